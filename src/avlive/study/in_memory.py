"""A study with no files and no Snakemake. It calls the stages that the workflow's scripts call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from avlive.core.arrays import Arrays
from avlive.core.errors import InputError
from avlive.corpora.clip import by_speaker
from avlive.corpora.demo.filming import generate_speaker
from avlive.evaluation.trials import CLEAN, IMPOSTOR, Cell, ScoreTable, concatenate
from avlive.experiment.decoding import copies_among, decode_clips, refuse_shared_recordings, sound_prints
from avlive.experiment.degrading import DegradedSound, noise_records
from avlive.experiment.extracting import extract_layer
from avlive.experiment.fitting import Learner
from avlive.experiment.forging import Forger
from avlive.experiment.fusing import aligned, fit_folds, fuse_folds
from avlive.experiment.layers import DRAWS, Features, JointRecords, Layer, check_failures
from avlive.experiment.system_tree import Pipeline, build_pipeline
from avlive.experiment.tracking import track_clips
from avlive.experiment.training import calibrate_scores, enroll_speakers, fit_projections, train_backgrounds
from avlive.experiment.training_draws import TrainingDraws
from avlive.experiment.trial_scores import score_trials, score_tuning
from avlive.features.conditions import parse_condition
from avlive.features.front_end import FrontEnd
from avlive.features.sample import AUDIO, TRACK
from avlive.io.records import Record, RecordsInMemory, RecordSource
from avlive.protocols.by_name import PROTOCOLS
from avlive.protocols.joint import joined_copies
from avlive.protocols.splits import GIVEN, PAPER, STRICT, Protocol
from avlive.study.catalogue import KINDS
from avlive.study.cells import CELL_COLUMNS, cell_record, cell_rows
from avlive.study.config import unknown_name
from avlive.study.config_file import read_config_file
from avlive.study.plan import CorpusPlan, Study
from avlive.systems.base import Fusion, System

if TYPE_CHECKING:
    import pandas

Named = str | System | Fusion


def evaluate(
    systems: Named | Iterable[Named] | Mapping[str, System | Fusion],
    corpus: Mapping[str, Any],
    *,
    protocol: str | None = None,
    against: str | Sequence[str] = (IMPOSTOR,),
    conditions: str | Sequence[str] = (CLEAN,),
    config: Mapping[str, Any] | str | Path | None = None,
) -> pandas.DataFrame:
    """The rows that cells.csv would have for every system, kind of negative and condition.

    ``corpus`` is an entry of the config's ``corpora``. ``config``, a dict or a file, gives any other setting; its
    ``systems``, ``attacks`` and ``extractors`` may hold instances too. An instance goes by its class's name.
    The ``protocol`` is by default the corpus's own, or else `strict`.
    """
    import pandas

    if protocol is not None and protocol not in PROTOCOLS:
        raise unknown_name("protocol", "protocol", protocol, list(PROTOCOLS))
    values = read_config_file(config) if isinstance(config, str | Path) else dict(config or {})
    instances: dict[tuple[str, str], Any] = {}
    for section, (_, _, bases) in KINDS.items():
        given = values.get(section) or {}
        instances |= {(section, name): own for name, own in given.items() if isinstance(own, bases)}
        values[section] = {name: own for name, own in given.items() if not isinstance(own, bases)}
    named = _named(systems)
    instances |= {("systems", name): system for name, system in named.items() if not isinstance(system, str)}
    corpus = {"name": "corpus", **{key: str(v) if isinstance(v, Path) else v for key, v in corpus.items()}}
    corpora = [corpus, *(other for other in values.get("corpora", []) if other.get("name") != corpus["name"])]
    values |= {"corpora": corpora, "tables": [], "own_tables": [], "tandem": None}
    values["conditions"] = [name for name in _listed(conditions) if name != CLEAN]

    with TemporaryDirectory() as scratch:  # for the demo's recordings alone
        plan = Study(values, scratch, instances).corpora[str(corpus["name"])]
        if plan.downloads:
            raise InputError("evaluate does not download VidTIMIT: give its path")
        protocol = protocol or (GIVEN if plan.is_given else STRICT)
        cells = [Cell(protocol, *rest) for rest in product(named, _listed(against), _listed(conditions))]
        for cell in cells:
            plan.require(cell, key="the arguments of evaluate")
        records = []
        for own in plan.by_seed.values():
            groups, metrics, run = own.groups, own.study.metrics, InMemory(own)
            records += [cell_record(cell, run.trials(cell), own.judging(cell), metrics, groups) for cell in cells]
    rows = cell_rows(records, synthetic=plan.corpus.is_demo)
    return pandas.DataFrame(
        [[float("nan") if value is None else value for value in row] for row in rows], columns=CELL_COLUMNS
    )


class InMemory:
    """Computes what is asked of one corpus, and keeps it."""

    def __init__(self, plan: CorpusPlan, others: dict[str, InMemory] | None = None) -> None:
        """``others`` are the runs on the study's other corpora so far."""
        self._plan, self._config, self._catalogue = plan, plan.study.config, plan.catalogue
        self._others = {} if others is None else others
        for name in ("_layer", "_protocol", "_trained", "_scores", "_tuning", "_fusion", "_build"):
            setattr(self, name, cache(getattr(self, name)))
        for speaker in by_speaker(plan.clips) if plan.corpus.is_demo else ():
            generate_speaker(self._config.demo, speaker, plan.folder)

    def trials(self, cell: Cell) -> ScoreTable:
        return concatenate(list(map(self._scores, self._plan.score_sources(cell))))

    def _on(self, plan: CorpusPlan) -> InMemory:
        if plan is not self._plan and plan.corpus.name not in self._others:
            self._others[plan.corpus.name] = InMemory(plan, self._others)
        return self if plan is self._plan else self._others[plan.corpus.name]

    def _scores(self, cell: Cell) -> ScoreTable:
        protocol, system, against, condition = cell
        if not self._plan.is_fusion(system):
            return score_trials(*self._open(*cell[:3]), self._trained(protocol, system), against, condition)
        fitted = self._fusion(protocol, system, self._plan.negatives(system, against))
        pipeline, tables = self._build_pipeline(system), self._plan.fused_from(cell).values()
        leaves = aligned(
            {leaf: list(map(self._scores, own)) for leaf, own in zip(pipeline.leaves, tables, strict=True)}
        )
        return fuse_folds(pipeline, fitted, leaves, against=against, condition=condition)

    def _fusion(self, protocol: str, system: str, negatives: tuple[str, ...]) -> Arrays:
        pipeline = self._build_pipeline(system)
        tables = (self._tuned_on(protocol, leaf, negatives) for leaf in self._plan.leaves(system))
        leaves = aligned(dict(zip(pipeline.leaves, tables, strict=True)))
        return fit_folds(pipeline, leaves, negatives=negatives, tuned_on=self._protocol(protocol).tuned_on)

    def _tuned_on(self, protocol: str, system: str, negatives: Sequence[str]) -> list[ScoreTable]:
        source, tuned_in = self._plan.tuning_source(protocol)
        return [self._on(source)._tuning(tuned_in, system, kind) for kind in dict.fromkeys([IMPOSTOR, *negatives])]

    def _tuning(self, protocol: str, system: str, against: str) -> ScoreTable:
        trained, conditions = self._trained(protocol, system), self._plan.study.conditions
        return score_tuning(*self._open(protocol, system, against), trained, against, conditions)

    def _trained(self, protocol: str, system: str) -> Arrays:
        negatives, source = self._plan.list_calibration_negatives(system), self._plan.tuning_source(protocol)[0]
        learner, lists = self._open(protocol, system, *negatives)
        trainer = self._on(source)._learner(system, *source.list_training_attacks(system))
        trainer = replace(trainer, draw_sources=source.list_draw_sources(system))
        if source is self._plan:
            projections = fit_projections(trainer, lists) if self._plan.is_projecting(system) else None
            backgrounds, tuning = train_backgrounds(trainer, lists, projections), []
        else:
            backgrounds = trainer.fit_whole(source.clips, self._on(source)._copies, source.design(PAPER))
            tuning = self._tuned_on(protocol, system, negatives)
        return calibrate_scores(learner, lists, backgrounds, enroll_speakers(learner, lists, backgrounds), tuning)

    def _open(self, protocol: str, system: str, *against: str) -> tuple[Learner, Protocol]:
        lists, is_tuned = self._protocol(protocol), self._plan.is_calibrated(protocol, system)
        return self._learner(system, *against), lists if is_tuned else lists.untuned()

    def _learner(self, system: str, *against: str) -> Learner:
        needs = self._plan.needs(system)
        features = Features(self._layer, self._plan.get_system_sharing(system, against))
        return Learner(self._build("systems", system), needs, features)

    def _build(self, section: str, name: str) -> Any:
        return self._catalogue.buildable(section, name).build()

    def _build_pipeline(self, system: str) -> Pipeline:
        members = self._catalogue.pipeline(system).members
        return build_pipeline(system, {name: self._catalogue.buildable("systems", name) for name in members})

    def _protocol(self, name: str) -> Protocol:
        return self._plan.protocol(name).without(self._copies)

    @cached_property
    def _members(self) -> dict[str, InMemory]:
        """None, unless it is several training corpora joined."""
        return {plan.corpus.name: self._on(plan) for plan in self._plan.members if plan is not self._plan}

    @cached_property
    def _copies(self) -> dict[str, str]:
        if self._members:
            return joined_copies({name: member._copies for name, member in self._members.items()})
        prints, training = sound_prints(self._sound), self._plan.training
        fitted = {p.corpus.name: sound_prints(self._on(p)._sound) for p in (training.members if training else ())}
        refuse_shared_recordings(fitted | {self._plan.corpus.name: prints})
        manifest = str(self._plan.folder) if self._plan.corpus.layout == "manifest" else ""
        return copies_among(self._plan.clips, prints, manifest=manifest)

    @cached_property
    def _sound(self) -> RecordSource:
        return RecordsInMemory(decode_clips(self._plan.clips))

    def _layer(self, layer: Layer) -> RecordSource:
        if self._members and layer.condition != DRAWS:
            return JointRecords({name: member._layer(layer) for name, member in self._members.items()})
        if layer == Layer(AUDIO, layer.against) and layer.against != IMPOSTOR:
            return self._layer(Layer(TRACK, layer.against))  # a fake is one record
        records = self._sound if layer == Layer(AUDIO) else RecordsInMemory(self._records(layer))
        if layer in (Layer(AUDIO), Layer(TRACK)):
            check_failures(records.failures, self._config.max_failed_share, self._plan.streams_of(layer.feature)[0])
        if layer.feature == AUDIO and layer.condition != CLEAN:
            return DegradedSound(records, self._layer(layer._replace(condition=CLEAN)))
        return records

    def _records(self, layer: Layer) -> Iterator[Record]:
        (feature, against, condition), plan, seed = layer, self._plan, self._config.seed
        extractors = {} if feature in (AUDIO, TRACK) else {feature: self._build("extractors", feature)}
        front_end = FrontEnd(self._config.tracker, extractors)
        if layer == Layer(TRACK):
            return track_clips(plan.clips, front_end)
        features = Features(self._layer, plan.sharing([], [against]))
        if condition == DRAWS:
            draws = TrainingDraws(against, plan.get_draw_sources(against), features, seed=seed)
            return draws.extract_records(feature, front_end)
        if layer == Layer(TRACK, against):
            forger = Forger(self._build("attacks", against), against, features, seed=seed)
            return forger.records(plan.sources_of(against), front_end)
        probes = features.probes(plan.clips if condition == CLEAN else plan.probes, against)
        if feature == AUDIO:
            files = self._config.noise.files.get(parse_condition(condition)[0], [])
            return noise_records(probes, features, condition, files=files, seed=seed)
        return extract_layer(layer, probes, features, front_end)


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _named(systems: Named | Iterable[Named] | Mapping[str, System | Fusion]) -> dict[str, Named]:
    if isinstance(systems, Mapping):
        return dict(systems)
    named: dict[str, Named] = {}
    for system in [systems] if isinstance(systems, str | System | Fusion) else systems:
        name = system if isinstance(system, str) else type(system).__name__
        named[name if named.get(name, system) == system else f"{name}-{len(named) + 1}"] = system
    return named
