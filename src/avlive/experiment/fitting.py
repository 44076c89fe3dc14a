"""A system fitted on one split: its background model and its enrolments."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import compress, repeat, takewhile
from operator import attrgetter
from typing import cast

import numpy as np

from avlive.core.arrays import Array, Arrays, nest
from avlive.core.collector import collector_paused
from avlive.core.components import working_on
from avlive.core.errors import InputError, UnusableClip
from avlive.core.progress import progress
from avlive.core.seeds import rng_for
from avlive.corpora.clip import Clip
from avlive.experiment.background import build_speakers, load_draws, select_recorded_fakes
from avlive.experiment.batches import BATCH_SIZE, Batches, StoredBatch
from avlive.experiment.capping import load_within
from avlive.experiment.enrolments import EnrolledBatch, Enrolments, StackedEnrolments, collect_all, collect_block
from avlive.experiment.layers import Features, Probe
from avlive.experiment.training_draws import DrawSources, TrainingDraws
from avlive.features.sample import Sample
from avlive.protocols.splits import Claim, Design, Split, make_whole_split
from avlive.systems.base import Projecting, Speaker, System, enrols
from avlive.systems.batched import BatchedSystem, is_batched

Samples = Mapping[Clip, Sample]
STACKED = "enrolments"
"""In a model's file, the key of a trial list's enrolments, which have a row for each claim."""
DEFERRED = "deferred"


@dataclass(frozen=True)
class Fitted:
    model: Arrays
    enrolments: Enrolments
    """A claim is missing if none of its clips could be used."""
    is_deferred: bool = False
    """Whether `enrolments` is empty as they would exceed `MAX_BLOCK_BYTES`. Scoring then makes them."""

    def arrays(self) -> Arrays:
        stored = {"claims": np.array(list(self.enrolments), dtype=str).reshape(-1, 3), **nest("model", self.model)}
        if self.is_deferred:
            return stored | {DEFERRED: np.array(True)}
        if isinstance(self.enrolments, StackedEnrolments):
            return stored | nest(STACKED, self.enrolments.arrays)
        for index, enrolment in enumerate(self.enrolments.values()):
            stored |= nest(str(index), enrolment)
        return stored

    @staticmethod
    @collector_paused()
    def of(stored: Mapping[str, Array], split: str) -> Fitted:
        """From `arrays` nested under the split's name, as in a model's file."""
        owners: dict[str, Arrays] = defaultdict(dict)
        for key in stored:
            if key.startswith(f"{split}/"):
                owner, _, name = key.removeprefix(f"{split}/").partition("/")
                owners[owner][name] = stored[key]
        claims = list(map(Claim, *owners["claims"][""].T.tolist(), strict=True))
        if STACKED in owners:
            return Fitted(owners["model"], StackedEnrolments(claims, owners[STACKED]))
        enrolments = {claim: owners[str(index)] for index, claim in enumerate(claims)}
        return Fitted(owners["model"], enrolments, is_deferred=DEFERRED in owners)


@dataclass(frozen=True)
class Learner:
    """A system, with the features of the corpus that it learns from."""

    system: System
    needs: tuple[str, ...]
    features: Features
    draw_sources: Mapping[str, DrawSources] = field(default_factory=dict)
    """For a fit: by generated attack in the system's `trains_on`."""

    @cached_property
    def _open_draws(self) -> Callable[[str, int], TrainingDraws]:
        return cache(lambda attack, seed: TrainingDraws(attack, self.draw_sources[attack], self.features, seed=seed))

    def fit_projection(self, split: Split) -> Arrays:
        return self._learn_background(split, cast(Projecting, self.system).fit_projection)

    def fit_background(self, split: Split, projection: Arrays | None = None) -> Arrays:
        """``projection`` is the split's from `fit_projection`, if that step is done."""
        if type(self.system).fit is System.fit:
            return {}
        fit = partial(cast(Projecting, self.system).fit_projected, projection) if projection else self.system.fit
        return self._learn_background(split, lambda background: fit(background, rng_for(split.design.seed, "fit")))

    def _learn_background(self, split: Split, learn: Callable[[list[Speaker]], Arrays]) -> Arrays:
        seconds, seed = split.design.max_background_seconds, split.design.seed
        draws = {attack: self._open_draws(attack, seed) for attack in self.draw_sources}
        recorded = select_recorded_fakes(split, self.system.trains_on, self.features.sharing.left_out)
        try:
            samples = dict(self._load(split.background, seconds, seed))
            drawn = load_draws(draws, samples, max_seconds=seconds, seed=seed)
            for clips in recorded.values() if samples else ():
                samples |= self._load(clips, seconds / len(recorded), seed)
            subject = f"the background of {split.name}"
            return self._learn(lambda usable: learn(build_speakers(split, usable, drawn)), samples, subject)
        except UnusableClip as error:
            raise InputError(f"the background clips of {split.name} cannot be used: {error}") from None

    def fit_whole(self, clips: Sequence[Clip], copies: Container[str], design: Design) -> Arrays:
        """The background model of a whole corpus, for the exported model or for another corpus."""
        if not self.system.trains_on:
            return self.fit_background(make_whole_split([clip for clip in clips if clip.clip not in copies], design))
        split = make_whole_split(clips, design)  # the draws are planned before the copies are known
        return self.fit_background(replace(split, background=[c for c in split.background if c.clip not in copies]))

    def enrol(self, model: Arrays, split: Split) -> Fitted:
        if not enrols(self.system):  # so no enrolment can fail
            return Fitted(model, {claim: {} for claim in split.enrolments})
        if not split.listed:
            return Fitted(model, dict(self._enrol_singly(model, split, split.enrolments)))
        enrolments = collect_all(self._enrol_batches(model, split, list(split.enrolments)), len(split.enrolments))
        return Fitted(model, enrolments or {}, is_deferred=enrolments is None)

    def enrol_blocks(self, model: Arrays, split: Split, claims: Iterable[Claim]) -> Iterator[Enrolments]:
        """Deferred enrolments, made on demand. No reference to an earlier block is kept.

        A speaker's claims are adjacent, so that a probe's target trials mostly fall in one block.
        """
        ordered = sorted(claims, key=attrgetter("speaker", "text"))
        return takewhile(
            len, map(collect_block, repeat(self._enrol_batches(model, split, ordered)), repeat(len(ordered)))
        )

    def _enrol_singly(self, model: Arrays, split: Split, claims: Collection[Claim]) -> Iterator[tuple[Claim, Arrays]]:
        def enrol(samples: Samples) -> Arrays:
            return self.system.enrol(model, Speaker(list(samples.values()), split.group(next(iter(samples)).sex)))

        seconds = np.inf if split.listed else split.design.max_enrolment_seconds  # a trial list stays whole
        for claim in progress(claims, f"enrolling {split.name}"):
            with suppress(UnusableClip):
                samples = self._load(split.enrolments[claim], seconds, split.design.seed)
                yield claim, self._learn(enrol, samples, f"the enrolment of {claim.speaker}")

    def _enrol_batches(self, model: Arrays, split: Split, claims: list[Claim]) -> Iterator[EnrolledBatch]:
        """A trial list's enrolments: in batches those of one clip, if the system can, and then the others."""
        remaining = claims
        if isinstance(self.system, BatchedSystem) and is_batched(self.system, "enrol", "enrol_each"):
            clip_lists = list(map(split.enrolments.__getitem__, claims))
            source, first_clips = Batches(self.features, self.needs), [clips[0] for clips in clip_lists]
            is_single = source.usable(first_clips) & [len(clips) == 1 for clips in clip_lists]
            remaining = list(compress(claims, ~is_single))
            claims, clips = list(compress(claims, is_single)), list(compress(first_clips, is_single))
            for start in progress(range(0, len(claims), BATCH_SIZE), f"enrolling {split.name}"):
                span = slice(start, start + BATCH_SIZE)
                try:
                    yield claims[span], self.system.enrol_each(model, StoredBatch(source, clips[span]))
                except Exception:  # one at a time, only the clip to blame fails, and is named
                    remaining += claims[span]
        for claim, enrolment in self._enrol_singly(model, split, remaining):
            yield [claim], {name: np.asarray(array)[None] for name, array in enrolment.items()}

    def _load(self, clips: Sequence[Clip], seconds: float, seed: int) -> Samples:
        return load_within(seconds, clips, lambda clip: self.features.sample(self.needs, Probe.live(clip)), seed)

    def _learn(self, learn: Callable[[Samples], Arrays], samples: Samples, subject: str) -> Arrays:
        """Learn from the usable clips. If that fails, the clips to blame are those that alone fail in the same way."""
        if not samples:
            raise UnusableClip("none has the features that the system needs")
        try:
            return learn(samples)
        except Exception as error:
            blamed = [clip for clip in samples if _failure(learn, {clip: samples[clip]}) is type(error)]
            blamed = blamed if len(blamed) < len(samples) else []
            names = "".join(f", clip {clip.clip}" for clip in blamed[:10])
            if not (blamed and isinstance(error, UnusableClip)):
                with working_on(self.system, subject + names):
                    raise
            logging.getLogger("avlive").warning("%s leaves out%s: %s", subject, names[1:], error)
        return self._learn(learn, {clip: samples[clip] for clip in samples if clip not in blamed}, subject)


def _failure(learn: Callable[[Samples], Arrays], samples: Samples) -> type[Exception] | None:
    try:
        learn(samples)
    except Exception as error:
        return type(error)
    return None
