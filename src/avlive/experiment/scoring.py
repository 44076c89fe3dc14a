"""Runs a split's trials and lays the raw scores out as a table."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, pairwise, repeat

import numpy as np

from avlive.core.arrays import Array, Arrays, unnest
from avlive.core.collector import collector_paused
from avlive.core.components import working_on
from avlive.core.errors import InputError, UnusableClip
from avlive.core.progress import progress
from avlive.corpora.clip import grouped
from avlive.evaluation.trials import IMPOSTOR, LABELS, OUTCOMES, TARGET, ScoreTable
from avlive.experiment.batches import BATCH_SIZE, Batches, StoredBatch
from avlive.experiment.enrolments import Enrolments, StackedEnrolments
from avlive.experiment.fitting import Fitted, Learner
from avlive.experiment.layers import Layer, Probe
from avlive.features.sample import Sample
from avlive.protocols.splits import Split, Trials
from avlive.systems.base import Scores, System, enrols
from avlive.systems.batched import BatchedSystem, is_batched

Measured = Iterator[tuple[Array, list[int], Arrays]]
"""The indices of some trials, those of some conditions, and the measures that the trials have in each of them."""


@collector_paused()
def _list_trials(learner: Learner, split: Split, against: str) -> tuple[list[Probe], Trials]:
    probes, enrolling = learner.features.tried(split, against), enrols(learner.system)
    if not enrolling:
        probes = [p._replace(stage=p.stage._replace(sound=p.clip, pictures=p.clip)) if p.stage else p for p in probes]
    return probes, split.trials_of([probe.clip for probe in probes], enrolling=enrolling)


def _find_known_measures(
    learner: Learner, split: Split, probes: Sequence[Probe], against: str, condition: str, known: Arrays
) -> Arrays:
    """The measures of the trials of ``probes`` if ``known`` has those of the very same samples, or else an empty dict.

    Noise does not reach a system that reads only frames, and an attack may leave all that a system reads as it was.
    """
    identify = partial(learner.features.identify_sample, learner.needs)
    if (clean := unnest(against, known)) and all(identify(probe, condition) == identify(probe) for probe in probes):
        return clean
    is_live = (not p.clip.attack and identify(p, condition) == identify(Probe.live(p.clip)) for p in probes)
    if not (probes and (live := unnest(IMPOSTOR, known)) and all(is_live)):
        return {}
    live_probes, trials = _list_trials(learner, split, IMPOSTOR)
    target_rows = grouped(np.flatnonzero(trials.is_true).tolist(), lambda row: live_probes[trials.probe[row]].clip)
    rows = [row for probe in probes for row in target_rows.get(probe.clip, ())]
    return {name: values[rows] for name, values in live.items()}


def score_split(
    learner: Learner, fitted: Fitted, split: Split, against: str, conditions: Sequence[str], known: Arrays | None = None
) -> ScoreTable:
    """Target and impostor trials if ``against`` is `IMPOSTOR`, and otherwise that attack's trials.

    ``known`` has, as ``<against>/<column>``, the number columns of clean tables that the same arguments gave earlier.
    """
    probes, trials = _list_trials(learner, split, against)

    # A fake is scored against the same claims as a live probe, so not even their number gives the label away.
    output_mask = trials.is_true | (against == IMPOSTOR)
    kept, output_indices = np.flatnonzero(output_mask), np.cumsum(output_mask) - 1
    pending = np.flatnonzero(np.isin(trials.probe, trials.probe[kept]))
    if fitted.is_deferred:
        claims = map(trials.claims.__getitem__, np.unique(trials.claim[pending]).tolist())
        blocks = learner.enrol_blocks(fitted.model, split, claims)
    else:
        blocks = iter([fitted.enrolments if enrols(learner.system) else {claim: {} for claim in trials.claims}])
    shape = len(conditions), len(kept)
    measures = {"failed": np.ones(shape, dtype=bool), "raw": np.full(shape, -np.inf)}
    pending_conditions = {}
    for index, name in enumerate(conditions):
        if not (found := _find_known_measures(learner, split, probes, against, name, known or {})):
            pending_conditions[index] = name
        for measure, values in found.items():
            measures.setdefault(measure, np.full(shape, np.nan))[index] = values
    scorer = _Scorer(learner, fitted.model, probes, trials, pending, against, pending_conditions, split.name)
    # Unlike a nested loop, this releases each block before the next is made.
    for trial_indices, condition_indices, scores in chain.from_iterable(map(scorer.score_block, blocks)):
        is_output = output_mask[trial_indices]
        columns = output_indices[trial_indices[is_output]]
        for name, values in {"failed": np.zeros(len(trial_indices), bool), **scores}.items():
            if (name := "raw" if name == "score" else name) not in measures:
                measures[name] = np.full(shape, np.nan)
            for index in condition_indices:
                measures[name][index][columns] = values[is_output]

    # The rows go by probe, then by condition, then by claim.
    order = np.tile(trials.probe[kept], len(conditions)).argsort(kind="stable")
    condition, trial = order // max(len(kept), 1), np.tile(kept, len(conditions))[order]
    probe, claim, same = trials.probe[trial], trials.claim[trial], np.zeros(len(order), int)
    labels: dict[str, tuple[Sequence[str], Array]] = {
        "claimed": ([each.speaker for each in trials.claims], claim),
        "probe": ([each.name for each in probes], probe),
        "probe_speaker": ([each.clip.speaker for each in probes], probe),
        "kind": ([IMPOSTOR, TARGET if against == IMPOSTOR else against], trials.is_true[trial].astype(int)),
        "condition": (conditions, condition),
        "sex": ([each.sex for each in trials.claims], claim),
        "fold": ([split.name], same),
        "enrolment": ([each.text for each in trials.claims], claim) if split.listed else ([""], same),
    }
    table = {name: np.array(texts, object)[rows] for name, (texts, rows) in labels.items()}
    table |= {name: values.ravel()[order] for name, values in measures.items()}
    if len(bad := np.flatnonzero(~table["failed"] & ~np.isfinite(table["raw"]))):
        named = ", ".join(f"{table['probe'][row]} as {table['claimed'][row]}" for row in bad[:10])
        raise InputError(f"{len(bad)} scores are NaN or infinite: {named}")
    return table


def score_sample(system: System, model: Arrays, enrolments: Sequence[Arrays], sample: Sample, name: str) -> Arrays:
    """Each measure as one float64 for each enrolment. ``name`` is the probe's, for messages."""
    with working_on(system, name):
        return _checked(system, system.score(model, enrolments, sample), len(enrolments))


def _checked(system: System, scores: Scores, trials: int) -> Arrays:
    if not isinstance(scores, dict) or not {"score", *vars(type(system)).get("gates", ())} <= scores.keys():
        raise InputError(f'{type(system).__name__}.score() must return a dict that has "score" and its gates')
    scores = scores | {k: v for k, v in system.gates.items() if k not in scores}  # inherited, and not measured
    if taken := scores.keys() & {*LABELS, *OUTCOMES} - {"score"}:
        raise InputError(f"a system may not call a measure {taken.pop()!r}: the score table has that column")
    return {name: np.full(trials, np.asarray(values, np.float64)) for name, values in scores.items()}


@dataclass
class _Scorer:
    learner: Learner
    model: Arrays
    probes: Sequence[Probe]
    trials: Trials
    pending: Array
    """The indices of the trials to score, each probe's together."""
    against: str
    conditions: dict[int, str]
    """The conditions to score, by their index."""
    split_name: str

    def __post_init__(self) -> None:
        self._claim_indices = dict(zip(self.trials.claims, count()))
        self._label = f"{self.against} trials of {self.split_name}"

    def score_block(self, enrolments: Enrolments) -> Measured:
        """The pending trials whose claims are among ``enrolments``."""
        claim_rows = np.full(len(self.trials.claims) + 1, -1)  # the last is for enrolments that no trial claims
        claim_rows[list(map(self._claim_indices.get, enrolments, repeat(-1)))] = np.arange(len(enrolments))
        pending = self.pending[claim_rows[self.trials.claim[self.pending]] >= 0]
        groups = self._group_conditions() if len(pending) else []
        is_live, system = self.against == IMPOSTOR, self.learner.system
        if is_live and isinstance(enrolments, StackedEnrolments) and is_batched(system, "score", "score_pairs"):
            for group in groups:
                yield from self._score_batches(enrolments, claim_rows, pending, group)
        else:
            yield from self._score_probes(enrolments, pending, groups)

    def _group_conditions(self) -> list[list[int]]:
        """The indices of the conditions, grouped by their features: each group is scored once."""
        source, against, needs = self.learner.features.source, self.probes[0].against, self.learner.needs

        def list_layers(index: int) -> tuple[Layer, ...]:
            return tuple(source(Layer(name, against, self.conditions[index])) for name in needs)

        return list(grouped(self.conditions, list_layers).values())

    def _score_probes(self, enrolments: Enrolments, pending: Array, groups: Sequence[list[int]]) -> Measured:
        learner, starts = self.learner, np.flatnonzero(np.diff(self.trials.probe[pending], prepend=-1, append=-1))
        for start, stop in pairwise(progress(starts.tolist(), self._label)):
            indices = pending[start:stop]
            probe = self.probes[self.trials.probe[indices[0]]]
            claims = [enrolments[self.trials.claims[claim]] for claim in self.trials.claim[indices].tolist()]
            for group in groups:
                sample = None
                try:
                    sample = learner.features.sample(learner.needs, probe, self.conditions[group[0]])
                    yield indices, group, score_sample(learner.system, self.model, claims, sample, f"clip {probe.name}")
                except UnusableClip as error:
                    if sample:  # what the front end could not use is in failures.csv
                        logging.getLogger("avlive").warning("%s cannot use %s: %s", learner.system, probe.name, error)

    def _score_batches(
        self, enrolments: StackedEnrolments, claim_rows: Array, pending: Array, group: list[int]
    ) -> Measured:
        system, clips = self.learner.system, [probe.clip for probe in self.probes]
        assert isinstance(system, BatchedSystem)
        source = Batches(self.learner.features, self.learner.needs, self.conditions[group[0]])
        pending = pending[source.usable(clips)[self.trials.probe[pending]]]
        for start in progress(range(0, len(pending), BATCH_SIZE), self._label):
            indices = pending[start : start + BATCH_SIZE]
            probes, rows = self.trials.probe[indices], claim_rows[self.trials.claim[indices]]
            is_first = np.diff(probes, prepend=-1) != 0
            batch = StoredBatch(source, [clips[probe] for probe in probes[is_first].tolist()])
            claims = {name: array.take(rows, axis=0) for name, array in enrolments.arrays.items()}
            try:
                scores = system.score_pairs(self.model, claims, batch, is_first.cumsum() - 1)
                scores = _checked(system, scores, len(indices))
            except Exception:  # one at a time, only the clip to blame fails, and is named
                yield from self._score_probes(enrolments, indices, [group])
            else:
                yield indices, group, scores
