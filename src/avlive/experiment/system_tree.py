"""A system with its parts, and theirs: a tree of fusions whose leaves are plain systems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from avlive.core.arrays import Array, Arrays, nest, unnest
from avlive.core.components import Buildable, working_on
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR, TARGET
from avlive.experiment.decisions import Gates
from avlive.systems.base import Evidence, Fusion, System, Tuning, get_negatives


@dataclass(frozen=True)
class Pipeline:
    """A fusion's parts are fitted on the same tuning trials as itself, and so never on the trials that it judges."""

    name: str
    systems: Mapping[str, System | Fusion]
    """By name: this system, and at least all that are below it."""

    @property
    def system(self) -> System | Fusion:
        return self.systems[self.name]

    @cached_property
    def parts(self) -> dict[str, Pipeline]:
        roles = self.system.roles if isinstance(self.system, Fusion) else {}
        return {role: Pipeline(name, self.systems) for role, name in roles.items()}

    @cached_property
    def members(self) -> list[str]:
        """Its name, and all the names below it."""
        return list(dict.fromkeys([self.name, *(name for part in self.parts.values() for name in part.members)]))

    @cached_property
    def leaves(self) -> dict[str, System]:
        return {name: system for name in self.members if isinstance(system := self.systems[name], System)}

    @property
    def oracle(self) -> bool:
        return any(isinstance(system := self.systems[name], Fusion) and system.oracle for name in self.members)

    def tuned_against(self, against: str) -> tuple[str, ...]:
        """All the negatives that it is fitted on, when it is to be judged against ``against``."""
        if isinstance(self.system, System):
            return get_negatives(self.system)
        below = (kind for part in self.parts.values() if part.parts for kind in part.tuned_against(against))
        calibrating = (kind for kinds in self._uncalibrated(against).values() for kind in kinds)
        return tuple(dict.fromkeys([*self.system.tuned_against(against), *below, *calibrating]))

    def gates(self, negatives: Sequence[str]) -> Gates:
        """Its own gates and those of all its parts."""
        gates = {name: gate for part in self.parts.values() for name, gate in part.gates(negatives).items()}
        for name, least in self.system.gates.items():
            gates[name] = self.parts[name.removesuffix("_llr")]._among(negatives) if least is None else least
        return gates

    def fit(self, tuning: Tuning, negatives: Sequence[str]) -> Arrays:
        """From the evidence of the `leaves`. A part that is a fusion keeps its arrays under its role."""
        if isinstance(fusion := self.system, System):
            return {}
        model: Arrays = {}
        for role, part in self.parts.items():
            model |= nest(role, part.fit(tuning, negatives))
        uncalibrated = {
            name: self._unpool(kinds, negatives)
            for against in negatives
            for name, kinds in self._uncalibrated(against).items()
        }
        used = [*(self._unpool(fusion.tuned_against(each), negatives) for each in negatives), *uncalibrated.values()]
        rows = np.isin(tuning.kind, [TARGET, *(kind for kinds in used for kind in kinds)])
        evidence = self._evidence(model, tuning.evidence)
        evidence = {part: {name: values[rows] for name, values in own.items()} for part, own in evidence.items()}
        own = Tuning(evidence, tuning.kind[rows], tuning.condition[rows], tuning.claimed[rows], uncalibrated)
        with working_on(fusion, "its tuning trials"):
            return model | fusion.fit(own)

    def fuse(self, model: Arrays, leaves: Evidence) -> Mapping[str, Array]:
        """Its ``score`` and measures, with the measures of the fusions below it and all those that are gated."""
        if isinstance(fusion := self.system, System):
            return leaves[self.name]
        evidence = self._evidence(model, leaves)
        with working_on(fusion, "its parts' scores"):
            fused = fusion.fuse(model, evidence)
        below = ((part, name, values) for part in self.parts.values() for name, values in evidence[part.name].items())
        return {name: values for part, name, values in below if part.parts or name in part.system.gates} | dict(fused)

    def _evidence(self, model: Arrays, leaves: Evidence) -> Evidence:
        return {part.name: part.fuse(unnest(role, model), leaves) for role, part in self.parts.items()}

    def _uncalibrated(self, against: str) -> dict[str, tuple[str, ...]]:
        fusion = self.system
        assert isinstance(fusion, Fusion)
        raw = {role: part for role, part in self.parts.items() if not part.system.gives_llr}
        wanted = {part.name: fusion.calibrates_against(role, part.tuned_against(against)) for role, part in raw.items()}
        return {name: kinds for name, kinds in wanted.items() if kinds}

    def _among(self, negatives: Sequence[str]) -> tuple[str, ...]:
        own = self._unpool([kind for other in negatives for kind in self.tuned_against(other)], negatives)
        return tuple(kind for kind in negatives if kind in own)

    def _unpool(self, kinds: Sequence[str], negatives: Sequence[str]) -> tuple[str, ...]:
        """``kinds``, with the recorded ones among ``negatives`` for `ALL_RECORDED` if an attack is left out of it."""
        if ALL_RECORDED in negatives or ALL_RECORDED not in kinds:
            return tuple(kinds)
        named = {IMPOSTOR, *self.tuned_against(IMPOSTOR)}
        return (*kinds, *(kind for kind in negatives if kind not in named))


def build_pipeline(name: str, components: Mapping[str, Buildable]) -> Pipeline:
    """A pipeline to fit or fuse with. Only its fusions run, so a leaf's libraries need not be installed."""
    declared = {member: component.declare() for member, component in components.items()}
    fusions = {member: components[member].build() for member in declared if isinstance(declared[member], Fusion)}
    return Pipeline(name, declared | fusions)
