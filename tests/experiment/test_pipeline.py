"""Fusions of fusions, and the decision rule, on scores with a known answer."""

from dataclasses import dataclass

import numpy as np
import pytest

from avlive.core.arrays import nest
from avlive.core.errors import InputError
from avlive.experiment.decisions import DecisionRule
from avlive.experiment.fusing import fit_pipeline, fuse_folds
from avlive.study.plan import Study
from avlive.systems.base import System

MEANS = {
    "robust-voice": {"target": 4.5, "impostor": 0},
    "robust-face": {"target": 4.5, "impostor": 0},
    "synchrony": {"target": 5, "mismatch": 1, "shifted": 1, "photo": 0},
    "mouth-motion": {"target": 0, "photo": -6},
    "naturalness": {"target": 15},
    "realism": {"target": 15},
    "playback": {"target": 15},
    "voice-forgery@vocoded": {"target": 15},
    "blinks": {"target": 100, "puppet": 94},
}
"""A kind that is not listed scores as a target does."""


@dataclass(frozen=True)
class Blinks(System):
    negatives = "puppet"
    gates = {"eyes_seen": 0.5}  # noqa: RUF012

    def score(self, model, claims, probe):
        raise AssertionError


def pipeline(name, **systems):
    return Study({"systems": systems}, instances={("systems", "blinks"): Blinks()}).catalogue.pipeline(name)


def leaf_tables(tree, kinds, seed):
    kind, rng = np.repeat(kinds, 300), np.random.default_rng(seed)
    labels = dict.fromkeys(["claimed", "probe", "probe_speaker", "sex", "fold", "enrolment"], np.full(len(kind), "a"))
    labels |= {"kind": kind, "condition": np.full(len(kind), "clean"), "failed": np.zeros(len(kind), bool)}
    labels |= dict.fromkeys(["speaking_margin", "continuity"], np.ones(len(kind)))
    raw = {leaf: rng.normal([MEANS[leaf].get(k, MEANS[leaf]["target"]) for k in kind]) for leaf in tree.leaves}
    labels |= dict.fromkeys(["continuity", "speaking_margin"], np.ones(len(kind)))
    return {
        leaf: labels | {"raw": scores, "eyes_seen": np.arange(len(kind)) % 10 * 1.0} for leaf, scores in raw.items()
    }


def judged(tree, kinds):
    negatives = tree.tuned_against("impostor")
    model, rule = fit_pipeline(tree, leaf_tables(tree, ["target", *negatives], 0), negatives)
    stored = nest("a", nest("model", model) | rule.arrays())
    assert DecisionRule.of(stored, "a") == rule
    return rule, fuse_folds(tree, stored, leaf_tables(tree, kinds, 1), against="impostor", condition="clean")


def test_recommended_is_identity_and_liveness_with_their_own_settings():
    _, usual = judged(pipeline("recommended", recommended={"streams_in_score": False}), ["target"])
    _, bounded = judged(pipeline("recommended", identity={"most_for": 1.0}), ["target"])
    assert bounded["identity_llr"].max() <= 2 < usual["identity_llr"].max()
    np.testing.assert_array_equal(bounded["liveness_llr"], usual["liveness_llr"])
    halves = np.exp(-usual["identity_llr"]), np.exp(-usual["liveness_llr"])
    np.testing.assert_allclose(usual["raw"], -np.log(np.mean(halves, axis=0)))


@pytest.mark.parametrize(("stream", "leaf"), [("voice_llr", "robust-voice"), ("face_llr", "robust-face")])
def test_neither_stream_decides_alone(monkeypatch, stream, leaf):
    monkeypatch.setitem(MEANS, leaf, MEANS[leaf] | {"swap": 2})
    _, table = judged(pipeline("recommended"), ["swap"])
    no_gates = {"least_stream_llr": -99, "least_both_streams_llr": None, "streams_in_score": False}
    _, ungated = judged(pipeline("recommended", recommended=no_gates), ["swap"])
    assert (ungated[stream][ungated["accepted"]] < 0).sum() > 30
    assert (table[stream][table["accepted"]] >= 0).all()
    assert (table["identity_llr"][table["accepted"]] >= 5).all()
    assert table["accepted"].any()


def test_the_streams_bound_the_score_too(monkeypatch):
    monkeypatch.setitem(MEANS, "robust-face", MEANS["robust-face"] | {"swap": 0})
    _, table = judged(pipeline("recommended"), ["swap"])
    claims = np.array([table[f"{name}_llr"] for name in ("identity", "liveness", "voice", "face")])
    np.testing.assert_allclose(table["raw"], -np.log(np.average(np.exp(-claims), 0, np.exp([0, 0, -2, -2]))))


def test_an_identity_part_of_one_stream_can_still_accept():
    _, table = judged(pipeline("recommended", recommended={"parts": {"identity": "robust-face"}}), ["target"])
    assert table["accepted"].mean() > 0.8


def test_a_trial_is_accepted_only_if_it_reaches_every_threshold():
    rule, table = judged(pipeline("recommended"), ["target", "impostor", "mismatch"])
    assert rule.thresholds.keys() >= {"score", "identity_llr", "liveness_llr"}
    reached = {name: table[name] >= least for name, least in rule.thresholds.items()}
    np.testing.assert_array_equal(table["accepted"], np.all(list(reached.values()), axis=0))
    assert (reached["score"] & ~table["accepted"]).any()
    assert table["accepted"][table["kind"] == "target"].mean() > 0.9 > 0.1 > table["accepted"][300:].mean()


def test_a_further_cue_is_calibrated_against_its_own_attack_and_keeps_its_gate():
    tree = pipeline("recommended", liveness={"parts": {"blinks": "blinks"}})
    assert tree.tuned_against("impostor") == ("impostor", "photo", "mismatch", "puppet")
    _, table = judged(tree, ["target", "puppet"])
    live = table["kind"] == "target"
    assert np.median(table["blinks_llr"][live]) > 3 > -3 > np.median(table["blinks_llr"][~live])
    assert not table["accepted"][table["eyes_seen"] == 0].any()
    assert table["accepted"][live & (table["eyes_seen"] > 0)].mean() > 0.85


@pytest.mark.parametrize(
    ("systems", "leaves"),
    [
        ({"liveness": {"parts": ["synchrony"]}}, "robust-voice robust-face synchrony"),
        (
            {"liveness": {"parts": {"motion": None}}},
            "robust-voice robust-face synchrony naturalness realism playback voice-forgery@vocoded",
        ),
        ({"recommended": {"parts": {"identity": "mfcc", "liveness": "synchrony"}}}, "mfcc synchrony"),
        ({"recommended": {"parts": ["mfcc", "association", "blinks"]}}, "mfcc association blinks"),
    ],
)
def test_parts_by_role_or_in_order(systems, leaves):
    assert list(pipeline("recommended", **systems).leaves) == leaves.split()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"most_for": 2.0}, "unknown key 'most_for'"),
        ({"parts": ["mfcc", "face-grid", "synchrony", "realism"]}, "by role"),
    ],
)
def test_the_settings_of_its_parts_are_not_taken_for_those_of_recommended(settings, message):
    with pytest.raises(InputError, match=message):
        Study({"systems": {"recommended": settings}})
