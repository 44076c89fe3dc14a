import numpy as np
import pytest

from avlive.experiment.liveness_reasons import diagnose_liveness, list_unchecked_cues
from avlive.experiment.reasons import judge_part
from avlive.study.plan import Study
from avlive.systems.base import Tuning
from avlive.systems.fusion.identity_fusion import Identity
from avlive.systems.fusion.liveness_fusion import Liveness

CATALOGUE = Study({}).catalogue
CUES = ("motion_llr", "synchrony_llr", "naturalness_llr", "realism_llr", "playback_llr", "voice_forgery_llr")
# Mean scores, in the order of the leaves of `recommended`.
MEANS = {
    "target": (3, 3, 5, -1, 15, 4, 6, 6),
    "impostor": (0, 0, 5, -1, 15, 4, 6, 6),
    "photo": (3, 3, 0, -3.5, -60, 4, 6, 6),
    "mismatch": (3, 3, 1, -1, -60, 4, 6, 6),
    "shifted": (3, 3, 1, -1, 15, 4, 6, 6),
    "animated": (3, 3, 5, -1, -15, 4, 6, 6),
    "generated": (3, 3, 5, -1, 15, -6, 6, 6),
    "loudspeaker": (3, 3, 5, -1, 15, 4, -6, 6),
    "vocoded": (3, 3, 5, -1, 15, 4, 6, -6),
}
SPREADS = (0.7, 0.7, 0.7, 0.25, 2, 0.5, 0.5, 0.5)


def trials(kinds, seed=0):
    rng = np.random.default_rng(seed)
    kind = np.repeat(kinds, 400)
    scores = rng.normal([MEANS[name] for name in kind], SPREADS)
    evidence = {
        part: {"score": column} for part, column in zip(CATALOGUE.pipeline("recommended").leaves, scores.T, strict=True)
    }
    evidence["synchrony"]["offset_ms"] = rng.normal(0, 15, len(kind))
    evidence["robust-voice"]["snr_db"] = np.full(len(kind), 30.0)
    return Tuning(evidence, kind, np.full(len(kind), "clean"), np.resize(list("abcd"), len(kind)))


def fitted(name):
    fusion = CATALOGUE.pipeline(name)
    negatives = fusion.tuned_against("mismatch")
    model = fusion.fit(trials(["target", *negatives]), negatives)
    return lambda kind: fusion.fuse(model, trials([kind], seed=1).evidence)


@pytest.mark.parametrize(
    ("kind", "cue"),
    [
        ("photo", "motion_llr"),
        ("mismatch", "synchrony_llr"),
        ("animated", "naturalness_llr"),
        ("generated", "realism_llr"),
        ("loudspeaker", "playback_llr"),
        ("vocoded", "voice_forgery_llr"),
    ],
)
def test_the_lowest_cue_names_the_first_fault(kind, cue):
    fused = fitted("liveness")(kind)
    assert np.mean(fused["score"] < 0) > 0.98
    assert np.mean(np.argmin([fused[name] for name in CUES], axis=0) == CUES.index(cue)) > 0.98


def test_the_score_is_the_ratio_against_an_even_mixture():
    fused = fitted("liveness")("target")
    passed = np.min([fused[name] for name in CUES], axis=0) > 0
    assert passed.mean() > 0.98
    expected = -np.log(np.mean([np.exp(-fused[name]) for name in CUES], axis=0))
    np.testing.assert_allclose(fused["score"][passed], expected[passed])


def test_a_cue_without_evidence_is_left_out_and_the_verdict_says_so():
    fusion = Liveness({"realism": "realism", "playback": "playback"})
    evidence = {
        "realism": {"score": np.array([2.0, 2.0, -3.0])},
        "playback": {"score": np.zeros(3), "narrowband": np.array([0, 1, 1])},
    }
    fused = fusion.fuse({}, evidence)
    np.testing.assert_allclose(fused["score"], np.log([2 / (np.exp(-2) + 1), 2 * np.exp(2), 2 * np.exp(-3)]))
    reasons = [list_unchecked_cues({name: values[row] for name, values in fused.items()}) for row in (0, 1)]
    assert reasons[0] == []
    assert "telephone" in reasons[1][0]
    assert Liveness({"playback": "playback"}).fuse({}, evidence)["score"].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("measures", "text", "is_decided"),
    [
        ({"synchrony_llr": 3, "playback_llr": -4}, "spectrum of a loudspeaker", True),
        ({"synchrony_llr": 3, "playback_llr": -0.5}, "another microphone", False),
        ({"synchrony_llr": 3, "naturalness_llr": -4}, "as in an animation", True),
        ({"synchrony_llr": 3, "naturalness_llr": -0.5}, "that the face is filmed", False),
        ({"synchrony_llr": -4, "playback_llr": 0}, "dubbed", True),
        ({"synchrony_llr": -4, "sync_evidence": 0.5}, "4 s of speech", False),
        ({"synchrony_llr": 0.4, "realism_llr": 0.2}, "longer or clearer", False),
        ({"synchrony_llr": -0.5, "playback_llr": 0}, "longer or clearer", False),
        ({"synchrony_llr": -4, "too_brief": 1, "speech_s": 0.4}, "whole sentence", False),
    ],
)
def test_weak_evidence_is_no_finding(measures, text, is_decided):
    reason, actual = diagnose_liveness(measures)
    assert (text in reason, actual) == (True, is_decided)


@pytest.mark.parametrize(("cue", "limit"), [("synchrony_llr", 0.5), ("naturalness_llr", 0)])
def test_a_gated_cue_must_pass_by_itself_however_high_the_score_is(cue, limit):
    thresholds = {"score": 0, "liveness_llr": 1} | dict(CATALOGUE.pipeline("liveness").gates(["mismatch"]))
    measures = dict.fromkeys(["score", "liveness_llr", *CUES], 3)
    for llr, expected in ((limit - 0.1, False), (limit + 0.1, True)):
        assert judge_part(measures | {cue: llr}, thresholds, "liveness_llr")[0] == expected
    assert cue not in Liveness(**{f"min_{cue}": None}).gates
    assert not Liveness({"playback": "playback"}).gates


def test_motion_is_calibrated_as_two_gaussians():
    model = Liveness().fit(trials(["target", "photo", "mismatch"]))
    np.testing.assert_allclose(model["motion"], [2.5 / 0.25**2, 2.5 / 0.25**2 * 2.25], rtol=0.15)


def test_without_naturalness_an_animation_passes():
    fused = fitted("liveness@no-naturalness")("animated")
    assert "naturalness_llr" not in fused
    assert np.mean(fused["score"] > 0) > 0.98


def test_only_the_tight_variant_is_tuned_against_shifted():
    assert CATALOGUE.pipeline("liveness").tuned_against("shifted") == ("photo", "mismatch")
    tight = CATALOGUE.pipeline("liveness@tight")
    assert tight.tuned_against("shifted") == ("photo", "mismatch", "shifted")
    assert tight.parts["synchrony"].system.tolerance_ms == 80


def test_recommended_needs_both_the_person_and_life():
    fuse = fitted("recommended")
    for kind in MEANS:
        assert np.mean((fuse(kind)["score"] > 0) == (kind == "target")) > 0.95


def test_each_half_of_recommended_learns_from_its_own_negatives_alone():
    negatives = ["impostor", "photo", "mismatch", "shifted"]
    tuning, whole = trials(["target", *negatives]), CATALOGUE.pipeline("recommended")
    fused = whole.fuse(whole.fit(tuning, negatives), tuning.evidence)
    for name, half in ("identity_llr", Identity()), ("liveness_llr", Liveness()):
        rows = np.isin(tuning.kind, ["target", *half.tuned_against("")])
        evidence = {part: {key: all_[rows] for key, all_ in own.items()} for part, own in tuning.evidence.items()}
        model = half.fit(Tuning(evidence, tuning.kind[rows], tuning.condition[rows], tuning.claimed[rows]))
        np.testing.assert_allclose(fused[name], half.fuse(model, tuning.evidence)["score"])
    assert {"offset_ms", *CUES} <= fused.keys()
