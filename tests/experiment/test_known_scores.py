"""Trials that calibration scored are not scored again, and give the tables that scoring them again would."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from avlive.attacks.base import Restaging, Stage
from avlive.attacks.swaps import FaceSwap, VoiceSwap
from avlive.core.seeds import rng_for
from avlive.corpora.clip import Clip
from avlive.experiment.fitting import Learner
from avlive.experiment.layers import Features, Sharing
from avlive.experiment.training import enroll_speakers, fit_decision_rules
from avlive.experiment.trial_scores import score_tuning
from avlive.io.records import Record, RecordsInMemory
from avlive.protocols.by_name import make_protocol
from avlive.protocols.splits import Design
from avlive.systems.base import System

CLIPS = [Clip(f"{person}-{take}", f"s{person}", session=str(take)) for person in range(4) for take in range(3)]
CLIPS += [Clip(f"forged-{person}", f"s{person}", attack="recorded") for person in range(4)]
PROTOCOL = make_protocol("strict", CLIPS, Design())
CONDITIONS = ["white-0db", "clean"]


class Reprompting(Restaging):
    def stage(self, probe, strangers, rng):
        return Stage(probe, probe, "other words")

    def make(self, probe, others, rng): ...


@dataclass
class Built:
    build: type


def open_layer(layer):
    """Clip 1-2 has no features, and the attack `flaky` cannot make one of its fakes."""
    fakes = [f"{clip.clip}#{layer.against}-{number}" for clip in CLIPS for number in (1, 2)]
    names = [clip.clip for clip in CLIPS] if layer.against == "impostor" else fakes
    failures = {"1-2": "silent"} | ({"0-2#flaky-1": "no face"} if layer.feature == "track" else {})
    return RecordsInMemory(Record(n, {layer.feature: rng_for(*layer, n).random(1)}, failures.get(n, "")) for n in names)


@dataclass(frozen=True)
class Counting(System):
    feature: str
    probes: list = field(default_factory=list)

    def score(self, model, claims, probe):
        self.probes.append(probe)
        levels = np.array([claim.get("level", 0) for claim in claims])
        return {"score": probe[self.feature][0] - levels, "prompt_length": len(probe.prompt)}


class Enrolling(Counting):
    def enrol(self, model, speaker):
        return {"level": speaker.samples[0][self.feature][0]}


class Liveness(Counting):
    negatives = "photo"


@pytest.mark.parametrize(
    ("system", "against", "scored_conditions"),
    [
        (Enrolling("lips"), "impostor", 0),
        (Enrolling("voice"), "impostor", 1),
        (Enrolling("voice"), "photo", 1),
        (Enrolling("lips"), "photo", 1),
        (Enrolling("lips"), "voice-swap", 0),
        (Enrolling("voice"), "voice-swap", 2),
        (Enrolling("lips"), "recorded", 1),
        (Enrolling("lips"), "reprompted", 1),
        (Enrolling("voice"), "flaky", None),
        (Liveness("lips"), "photo", 0),
        (Liveness("lips"), "face-swap", 0),
        (Liveness("voice"), "voice-swap", 1),
    ],
)
def test_known_trials_are_copied_and_all_others_scored(system, against, scored_conditions):
    sharing = Sharing(
        {"voice": ("audio",), "lips": ("video",)},
        sound_keepers=("photo", "flaky"),
        recorded=("recorded",),
        restaged={"voice-swap": Built(VoiceSwap), "face-swap": Built(FaceSwap), "reprompted": Built(Reprompting)},
    )
    learner = Learner(system, (system.feature,), Features(open_layer, sharing))
    model = enroll_speakers(learner, PROTOCOL, {})
    _, known = fit_decision_rules(learner, PROTOCOL, {}, model, [])

    def run_scoring(model, conditions):
        system.probes.clear()
        return score_tuning(learner, PROTOCOL, model, against, conditions), len(system.probes)

    (expected, _), (table, call_count) = run_scoring(model, CONDITIONS), run_scoring(model | known, CONDITIONS)
    assert list(table) == list(expected) and not table["failed"].all()
    for name, column in expected.items():
        np.testing.assert_array_equal(table[name], column, strict=True)
    if scored_conditions is not None:
        assert call_count == scored_conditions * run_scoring(model, ["clean"])[1]
