"""What a config and a corpus make possible, worked out before anything is computed."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from avlive.core.errors import InputError
from avlive.core.registry import IMPORTED
from avlive.corpora.clip import Clip
from avlive.evaluation.trials import ALL_RECORDED, CLEAN, IMPOSTOR, Cell, is_control
from avlive.experiment.layers import Layer
from avlive.features.conditions import all_conditions, condition_name, parse_condition, parse_degradation
from avlive.features.extractor import STREAM_OF
from avlive.features.sample import AUDIO, TRACK
from avlive.protocols.given import refuse_shared_speakers
from avlive.protocols.joint import joined, joint_protocol, members_of
from avlive.protocols.splits import GIVEN, PAPER, STRICT, Protocol
from avlive.study.catalogue import Catalogue
from avlive.study.cells import Judging, MetricSettings
from avlive.study.config import Config, Corpus, load_config, unknown_name
from avlive.study.declared import declared_tables, variants
from avlive.study.paths import SEED_PREFIX, ResultPaths
from avlive.study.tables import OWN, Table, all_cells
from avlive.study.tandems import check_tandem_pairs
from avlive.study.training_plan import TrainingCorpus
from avlive.systems.base import enrols
from avlive.systems.challenge.prompted import CHECKS

SAME_PEOPLE = {"deepfaketimit": "vidtimit"}
"""Layouts whose speakers are another's, under the same names."""


class Study:
    """Everything that follows from the config alone. Building it checks the config."""

    def __init__(
        self,
        values: Mapping[str, Any],
        results: str = "results",
        instances: Mapping[tuple[str, str], Any] = {},
        *,
        is_further_seed: bool = False,
    ) -> None:
        self.values, self.results, self._instances, self._is_further_seed = values, results, instances, is_further_seed
        self.config: Config = load_config(values)
        self.catalogue = Catalogue(self.config, variants(self.config), instances)
        self.conditions = all_conditions(self.config.noise.kinds, self.config.noise.snr_db)
        self.metrics = MetricSettings(self.config.metrics.costs, self.config.metrics.resamples, self.config.seed)
        self.tables = declared_tables(self.config, self.catalogue)
        self.plan = cache(self._plan)
        self.corpora = {corpus.name: CorpusPlan(self, corpus) for corpus in self.config.corpora}
        self.catalogue.check_trains_on(self._check_against)
        for name in self.config.strict.systems:
            self.catalogue.pipeline(name, "strict.systems")
        for kind, files in self.config.noise.files.items():
            for file in files:
                if not Path(file).is_file():
                    raise InputError(f"in the config, noise.files.{kind}: no such file: {file}")
        for name in self.config.conditions:
            self.check_condition(name, key="conditions")
        for name in self.config.strict.attacks or ():
            self.catalogue.instance(name, "attacks", key="strict.attacks")
        for table in self.tables:
            for cell in table.cells:
                self.check_cell(cell, key=f"table {table.name}")
        recorded_cells = (plan.cells for plan in self.corpora.values() if plan.corpus.path)
        check_tandem_pairs(self.config, self.catalogue, all_cells(self.tables), recorded_cells)

    @cached_property
    def by_seed(self) -> dict[int, Study]:
        """This study for its first seed, and a copy for each further one."""
        return {self.config.seed: self} | {
            seed: Study({**self.values, "seed": seed, "seeds": []}, self.results, self._instances, is_further_seed=True)
            for seed in self.config.seeds[1:]
        }

    def locate(self, corpus: str) -> ResultPaths:
        if not self._is_further_seed:
            return ResultPaths(self.results, corpus)
        capped = {each.name for each in self.config.corpora if each.max_clips}
        resampled = [each.name for each in self.config.corpora if capped & {each.name, *each.train_on}]
        return ResultPaths(self.results, corpus, self.config.seed, tuple(resampled))

    def _plan(self, name: str) -> CorpusPlan:
        """That of a corpus of the config, of several joined as ``a+b``, or of a further seed as ``a/seed-2``."""
        corpus, _, seed = name.partition(f"/{SEED_PREFIX}")
        if seed:
            if seed not in map(str, self.config.seeds[1:]):
                raise InputError(f"{name} is no further seed of the config, whose seeds are {list(self.by_seed)}")
            return self.by_seed[int(seed)].plan(corpus)
        for member in members_of(name) or [name]:
            if member not in self.corpora:
                raise InputError(f"the config has no corpus {member!r}; it has {', '.join(self.corpora)}")
        return self.corpora.get(name) or JointPlan(self, Corpus.model_construct(name=name, layout="manifest"))

    def check_cell(self, cell: Cell, *, key: str) -> None:
        pipeline = self.catalogue.pipeline(cell.system, key)
        self._check_against(cell.against, key)
        for leaf in pipeline.leaves.values():
            self._check_against(leaf.negatives, f"the `negatives` of systems.{cell.system}")
        self.check_condition(cell.condition, key=key)

    def _check_against(self, name: str, key: str) -> None:
        if name not in (known := [IMPOSTOR, ALL_RECORDED, *self.catalogue.attacks]):
            recorded = [each for plan in self.corpora.values() if plan.corpus.path for each in plan.recorded]
            if name not in recorded:
                raise unknown_name(key, "attack", name, list(dict.fromkeys(known + recorded)))

    def check_condition(self, condition: str, *, key: str) -> None:
        kind, snr_db = parse_condition(condition)
        known = kind in self.config.noise.known_kinds and condition == condition_name(kind, snr_db)
        if condition != CLEAN and not known and not parse_degradation(condition):
            examples = ["reverb-600ms", "crf-36", "height-144", "fps-10"]
            raise unknown_name(key, "condition", condition, [*self.conditions, *examples])


class CorpusPlan(TrainingCorpus):
    """A corpus within its study: what it is trained on, and the declared tables that it can give."""

    def __init__(self, study: Study, corpus: Corpus) -> None:
        super().__init__(corpus, study.config, study.locate(corpus.name), study.catalogue)
        self.study = study

    # Training

    @cached_property
    def training(self) -> CorpusPlan | None:
        if not self.corpus.train_on:
            return None
        training = self.study.plan("+".join(sorted(set(self.corpus.train_on))))
        for member in training.members:
            self._refuse_speakers_of(member, f"in {member.corpus.name}, the train_on of {self.corpus.name}")
        for one, other in combinations(training.members, 2):  # each is the background of the other's tuning trials
            one._refuse_speakers_of(other, f"in {other.corpus.name}, which train_on joins with {one.corpus.name}")
        return training

    def _refuse_speakers_of(self, fitted: CorpusPlan, where: str) -> None:
        layouts = {SAME_PEOPLE.get(plan.corpus.layout, plan.corpus.layout) for plan in (self, fitted)}
        if len(layouts) == 1 or "manifest" in layouts:  # two public corpora's ids meet only by chance
            refuse_shared_speakers(fitted.clips, self.clips, where)

    @property
    def by_seed(self) -> dict[int, CorpusPlan]:
        return {seed: study.plan(self.corpus.name) for seed, study in self.study.by_seed.items()}

    @property
    def downloads(self) -> list[str]:
        """The corpora that must be downloaded before its clips can be listed and checked."""
        names = (*(member.corpus.name for member in self.members), *self.corpus.train_on)
        return [name for name in names if self.study.plan(name).is_downloaded]

    def judging(self, cell: Cell) -> Judging:
        calibrated = self.is_calibrated(cell.protocol, cell.system)
        return Judging(cell.protocol != PAPER and calibrated, calibrated, cell.against in self.recorded)

    # Tables

    @cached_property
    def _declared(self) -> list[Table]:
        names = self.recorded[:-1] if len(self.recorded) == 2 or self.corpus.leave_one_attack_out else self.recorded
        protocol = GIVEN if self.is_given else self.whole_protocol
        return declared_tables(self.study.config, self._catalogue, recorded=names, protocol=protocol)

    @cached_property
    def tables(self) -> list[Table]:
        """The declared tables, less the cells that this corpus cannot give."""
        kept = (
            replace(table, entries=[entry for entry in table.entries if not self.get_skip_reason(entry.cell)])
            for table in self._declared
        )
        return [table for table in kept if table.entries]

    @cached_property
    def cells(self) -> list[Cell]:
        return all_cells(self.tables)

    @cached_property
    def tuned_grids(self) -> dict[str, Table]:
        """By name, the tables of the sweeps for which there are tuning trials to select a point on."""
        grids = (table for table in self.tables if table.grid)
        return {table.name: table for table in grids if all(map(self.get_selection_negatives, table.cells))}

    def get_selection_negatives(self, cell: Cell) -> tuple[str, ...]:
        """The kinds of tuning trial by which ``cell`` is ranked in a grid. Empty if the corpus lacks them."""
        source, tuned_in = self.tuning_source(cell.protocol)
        kinds: tuple[str, ...] = (cell.against,)
        if self.corpus.leave_one_attack_out and cell.against in self.recorded:
            kinds = tuple(kind for kind in source.recorded if kind not in (cell.against, ALL_RECORDED))
        if is_control(cell.against) or not self.is_calibrated(cell.protocol, cell.system):
            return ()
        enrolling = any(map(enrols, self.get_pipeline(cell.system).leaves.values()))
        return tuple(kind for kind in kinds if not source._lacking(tuned_in, kind, enrolling, True))

    @cached_property
    def tuned(self) -> set[tuple[str, str, str]]:
        """The protocol, plain system and attack of each table of tuning scores that the cells' fusions need."""
        return {
            (cell.protocol, leaf, kind)
            for cell in self.cells
            if self.is_fusion(cell.system)
            for leaf in self.leaves(cell.system)
            for kind in (IMPOSTOR, *self.negatives(cell.system, cell.against))
        }

    @cached_property
    def features_used(self) -> list[str]:
        leaves = dict.fromkeys(leaf for cell in self.cells for leaf in self.leaves(cell.system))
        return list(dict.fromkeys(feature for leaf in leaves for feature in self.needs(leaf)))

    @cached_property
    def streams_used(self) -> list[str]:
        kinds = {kind for cell in self.cells for kind in (cell.against, *self.negatives(cell.system, cell.against))}
        if any(self.is_rendered(kind) and not self.is_audio_only(kind) for kind in kinds):
            return list(self.streams)
        return sorted({stream for feature in self.features_used for stream in self.streams_of(feature)})

    @cached_property
    def attacks_used(self) -> list[str]:
        """Those of the cells whose fakes the study renders."""
        return list(filter(self.is_rendered, dict.fromkeys(cell.against for cell in self.cells)))

    @cached_property
    def stages_used(self) -> dict[str, Layer]:
        """The streams, attacks and extractors at which a clip can fail, by their names in failures.csv."""
        stages = {stream: Layer(AUDIO if stream == "audio" else TRACK) for stream in self.streams_used}
        stages |= {attack: Layer(TRACK, attack) for attack in self.attacks_used}
        return stages | {n: Layer(n) for n in self.features_used if n not in STREAM_OF and not self.is_prompted(n)}

    @cached_property
    def export_obstacle(self) -> str:
        """Why the corpus cannot give model.npz, or ""."""
        pipeline = self.get_pipeline(self.study.config.model)
        if pipeline.oracle or any(self._catalogue.system(leaf).source == IMPORTED for leaf in pipeline.leaves):
            return f"`{pipeline.name}` cannot judge a new clip, as it is an oracle or has a part that ran elsewhere."
        if pipeline.leaves.keys() & set(CHECKS):
            checks = " and ".join(CHECKS)
            return f"`{pipeline.name}` needs a prompt. `verify` adds {checks} to any model: choose another."
        return self.get_skip_reason(Cell(self.whole_protocol, pipeline.name), live_only=True)

    @cached_property
    def skipped(self) -> list[str]:
        """What the declared tables leave out and why, a sentence a reason."""
        reasons = [self.get_skip_reason(cell) for cell in all_cells(self._declared)]
        if self.is_given and {t.name for t in self.study.tables if t.group != OWN} - {t.name for t in self._declared}:
            reasons.append("The corpus has a protocol of its own, so the tables of the paper protocol are skipped.")
        if not self.is_given and (loose := sum(self.places[c.clip].loose for c in self.clips if not c.attack)):
            reasons.append(
                f"{loose} live clips have no speaker, or one with under three clips, so nobody enrols on them."
            )
        return list(dict.fromkeys(filter(None, reasons)))

    def require(self, cell: Cell, *, key: str, live_only: bool = False) -> None:
        """Raise unless the config and the corpus can give ``cell``, or with ``live_only`` its score table."""
        self.study.check_cell(cell, key=key)
        if obstacle := self.get_skip_reason(cell, live_only=live_only):
            raise InputError(f"corpus {self.corpus.name} cannot give {'/'.join(cell)}. {obstacle}")


class JointPlan(CorpusPlan):
    """Several training corpora as one. It has no features of its own, and only the protocol `strict`."""

    @property
    def members(self) -> list[CorpusPlan]:  # type: ignore[override]
        return [self.study.corpora[name] for name in members_of(self.corpus.name)]

    @cached_property
    def clips(self) -> list[Clip]:
        return joined({member.corpus.name: member.clips for member in self.members})

    @cached_property
    def attack_sources(self) -> dict[Clip, list[Clip]]:
        return {probe: others for member in self.members for probe, others in member.attack_sources.items()}

    @cached_property
    def whole_protocol(self) -> str:
        return STRICT

    @cached_property
    def cells(self) -> list[Cell]:
        return []

    def _protocol(self, name: str) -> Protocol:
        return joint_protocol({member.corpus.name: member.clips for member in self.members}, self.design(STRICT))
