"""model.npz: a fitted system with all that it needs to judge a new clip."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from avlive.core.arrays import Arrays, Floats, nest, unnest
from avlive.core.components import Component, working_on
from avlive.core.errors import InputError, UnusableClip
from avlive.deploy import format_1
from avlive.deploy.archive import Header, read_archive, write_archive
from avlive.deploy.stored_components import (
    Plugins,
    describe,
    describe_network,
    get_unstored_settings,
    network_settings,
    rebuild,
)
from avlive.deploy.template_sets import combine_measures, split_template_sets
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR
from avlive.experiment.decisions import DecisionRule
from avlive.experiment.scoring import score_sample
from avlive.experiment.system_tree import Pipeline
from avlive.features.face.tracker import FaceTracker
from avlive.features.front_end import FrontEnd
from avlive.features.sample import AUDIO, TRACK, Sample
from avlive.io.files import atomic
from avlive.io.networks import DetectorNetwork
from avlive.media.recording import Recording
from avlive.systems.base import Evidence, Speaker, enrols, features_of
from avlive.systems.fusion.recommended import Recommended

KIND = "model"


class Origin(NamedTuple):
    corpus: str
    synthetic: bool
    protocol: str
    recorded_attacks: tuple[str, ...] = ()


class Thresholds(NamedTuple):
    """The chief thresholds of the decision rule, each named after its measure. None if the rule has no such gate."""

    score: float
    identity_llr: float | None
    liveness_llr: float | None


@dataclass(frozen=True)
class Model:
    id: str
    """Follows from the file's content. Enrolments name it."""
    path: Path
    corpus: str
    synthetic: bool
    """Trained on the demo corpus, and so of no use on real people."""
    front_end: FrontEnd
    pipeline: Pipeline
    rule: DecisionRule
    arrays: Arrays
    header: Header
    """As in the file, which may since have been replaced."""
    plugins: tuple[type, ...]

    @property
    def thresholds(self) -> Thresholds:
        least = self.rule.thresholds
        return Thresholds(least["score"], least.get("identity_llr"), least.get("liveness_llr"))

    @cached_property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([AUDIO, *(n for leaf in self.pipeline.leaves.values() for n in features_of(leaf))]))

    @property
    def judges_identity(self) -> bool:
        return any(map(enrols, self.pipeline.leaves.values())) and IMPOSTOR in self.pipeline.tuned_against(IMPOSTOR)

    @property
    def judges_liveness(self) -> bool:
        return set(self.pipeline.tuned_against(IMPOSTOR)) != {IMPOSTOR}

    @property
    def trained_against(self) -> list[str]:
        """The attacks that a part was trained on, or that a calibration or threshold was tuned against."""
        learnt = (attack for leaf in self.pipeline.leaves.values() for attack in leaf.trains_on)
        names = {*self.pipeline.tuned_against(IMPOSTOR), *learnt} - {IMPOSTOR}
        if ALL_RECORDED in names and (recorded := self.header.get("recorded_attacks")):
            names = {*names, *recorded} - {ALL_RECORDED}
        return sorted(names)

    @cached_property
    def for_liveness(self) -> Model:
        """Less the parts that only judge a claim, where the others do not depend on them. Its score means nothing."""
        whole, parts = self.pipeline, self.pipeline.parts
        if type(whole.system) is not Recommended or "liveness" not in parts:
            return self
        kept = [role for role in parts if role == "liveness" or not all(map(enrols, parts[role].leaves.values()))]
        fusion = replace(whole.system, parts={role: parts[role].name for role in kept})
        return replace(self, pipeline=Pipeline(whole.name, {**whole.systems, whole.name: fusion}))

    def sample(self, recording: Recording, *, prompt: str = "") -> Sample:
        return self.front_end.sample(recording, self.needs, prompt=prompt)

    def hears(self, feature: str) -> bool:
        """Whether a feature is taken from the sound alone."""
        return feature == AUDIO or (feature != TRACK and tuple(self.front_end.extractors[feature].needs) == (AUDIO,))

    def with_sound(self, sample: Sample, audio: Floats) -> Sample:
        """``sample`` with other sound, and with the features that come from sound alone taken again."""
        heard = self.front_end.sample(Recording(audio, lambda _: iter(())), filter(self.hears, self.needs))
        return sample.with_features(**heard.features)

    def enrol(self, samples: Iterable[Sample]) -> Arrays:
        speaker = Speaker(list(samples))
        enrolment: Arrays = {}
        for name, leaf in self.pipeline.leaves.items():
            with working_on(leaf, "the enrolment"):
                enrolment |= nest(name, leaf.enrol(self.part_arrays(name), speaker))
        return enrolment

    def evidence(self, claims: Sequence[Arrays], probe: Sample, leaves: Iterable[str] | None = None) -> Evidence:
        """The raw measures of some plain systems, or of all, with a number for each enrolment in ``claims``."""
        systems = self.pipeline.leaves
        return {
            name: score_sample(
                systems[name], self.part_arrays(name), [unnest(name, c) for c in claims], probe, "the clip"
            )
            for name in (systems if leaves is None else leaves)
        }

    def fuse(self, evidence: Evidence) -> Arrays:
        """The columns of a study's score table, and the plain systems' own measures as ``<system>/<measure>``."""
        fused = {}
        if all(np.isfinite(own["score"]).all() for own in evidence.values()):
            fused = dict(self.pipeline.fuse(unnest("fusion", self.arrays), evidence))
        if not fused or not np.isfinite(fused["score"]).all():
            raise UnusableClip("a score came out as NaN or infinite")
        own = {f"{name}/{key}": values for name, leaf in evidence.items() for key, values in leaf.items()}
        return self.rule.apply({"raw": fused.pop("score"), **fused}) | own

    def measure(self, enrolment: Arrays, probe: Sample) -> dict[str, Any]:
        return combine_measures(self.fuse(self.evidence(split_template_sets(enrolment), probe)), self.rule.thresholds)

    def measure_unclaimed(self, recording: Recording) -> tuple[Sample, dict[str, Any]]:
        """A clip as `for_liveness` sees it, and its measures. A part that wants an enrolment gets the clip's own."""
        model = self.for_liveness
        probe = model.sample(recording)
        return probe, model.measure(model.enrol([probe]), probe)

    def part_arrays(self, name: str) -> Arrays:
        return unnest(f"parts/{name}", self.arrays)


def save_model(
    path: str | Path,
    origin: Origin,
    *,
    name: str,
    systems: Mapping[str, Component],
    tracker: FaceTracker,
    extractors: Mapping[str, Component],
    leaves: Mapping[str, Arrays],
    fusion: Arrays,
    rule: DecisionRule,
) -> None:
    """``name`` is the system that decides, and ``systems`` has it with all that is below it."""
    header = origin._asdict() | {
        "system": name,
        "systems": {name: describe(system, "system") for name, system in systems.items()},
        "face": tracker.settings(),
        "detector": tracker.network and describe_network(tracker.network),
        "extractors": {name: describe(extractor, "extractor") for name, extractor in extractors.items()},
        "calibration": [rule.slope, rule.offset],
        "thresholds": rule.thresholds,
    }
    arrays = nest("fusion", fusion)
    for leaf, fitted in leaves.items():
        arrays |= nest(f"parts/{leaf}", fitted)
    with atomic(path) as scratch, scratch.open("wb") as file:
        write_archive(file, KIND, header, arrays)


def load_model(path: str | Path, *, plugins: Plugins = ()) -> Model:
    """Open a model. ``plugins`` are the classes of any parts that are not built in: the file cannot import them."""
    (stored, arrays), plugins = read_archive(path, KIND), tuple(plugins)
    try:
        header = format_1.migrated(stored) if stored["version"] == 1 else stored
        systems, extractors = (
            {name: rebuild(own, plugins, Path(path), stored["version"]) for name, own in header[section].items()}
            for section in ("systems", "extractors")
        )
        pipeline, (slope, offset) = Pipeline(header["system"], systems), header["calibration"]
        gates = {name: least for leaf in pipeline.leaves.values() for name, least in leaf.gates.items()}
        rule = DecisionRule(slope, offset, gates | header["thresholds"])
        tracker = FaceTracker(**get_unstored_settings(FaceTracker) | header["face"])
        if tracker.network:
            tracker = tracker.using(DetectorNetwork(**network_settings(header["detector"], Path(path))))
        front_end = FrontEnd(tracker, extractors)
        origin = header["id"], Path(path), header["corpus"], header["synthetic"]
        return Model(*origin, front_end, pipeline, rule, arrays, stored, plugins)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} has settings that this avlive does not know ({error}): upgrade avlive") from None


def resolve_model(model: Model | str | Path, plugins: Plugins) -> Model:
    """``model``, loaded if it is a path, with ``plugins`` added to those that it was loaded with."""
    if isinstance(model, Model):
        return replace(model, plugins=(*model.plugins, *plugins))
    return load_model(model, plugins=plugins)
