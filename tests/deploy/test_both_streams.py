"""What `verify` says when voice or face does not support a claim."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import resample

from avlive.deploy.verdicts import judge
from avlive.experiment.decisions import DecisionRule
from avlive.features.sample import Sample

GATES = {"identity_llr": -9, "liveness_llr": 0, "weaker_stream_llr": 0, "both_streams_llr": 4.5, "speaking_margin": -1}
MODEL = SimpleNamespace(
    rule=DecisionRule(1, 0, {"score": -9, **GATES}),
    judges_liveness=True,
    synthetic=False,
    id="0" * 32,
    trained_against=[],
)


def judge_streams(voice, face, measured):
    audio = resample(np.random.default_rng(0).normal(size=measured.get("samples", 8000)), 8000)
    llrs = {"voice_llr": voice, "face_llr": face, "weaker_stream_llr": min(voice, face), "identity_llr": 0}
    others = {"both_streams_llr": voice + face, "speaking_margin": 0, "score": 0, "liveness_llr": 5, "accepted": False}
    return judge(MODEL, llrs | others | measured, Sample({"audio": audio}))


@pytest.mark.parametrize(
    ("voice", "face", "measured", "reason"),
    [
        (-5, 5, {}, "the voice is not that of the enrolled person"),
        (5, -5, {"v/snr_db": -12}, "the face is not that of the enrolled person"),
        (5, -3, {"face_condition_shift": 1}, "the face is not that of the enrolled person"),
        (-5, -5, {}, "voice and face together are not"),
        (-1.5, -1.5, {}, "voice and face together are not"),
        (-6.9, 5, {"v/snr_db": -3}, "the voice is not that of"),
        (5, 5, {"speaking_margin": -2}, "the face that speaks is not"),
    ],
)
def test_evidence_against_the_claim_is_someone_else(voice, face, measured, reason):
    verdict = judge_streams(voice, face, measured)
    assert (verdict.same_person, verdict.live, verdict.voice_llr, verdict.face_llr) == (False, True, voice, face)
    assert reason in verdict.reason and not verdict.is_undecided


@pytest.mark.parametrize(
    ("voice", "face", "measured", "reason"),
    [
        (-1, 5, {}, "the voice cannot confirm the identity, as its evidence is too weak; try a longer"),
        (-5, 5, {"v/snr_db": -3, "voice_condition_shift": 1}, "the sound is too noisy; try again in a quieter place"),
        (-6.9, 5, {"v/snr_db": -12}, "the sound is too noisy"),
        (-3, 5, {"v/unfamiliar": 1}, "enrolled on equipment unlike"),
        (-3, 5, {"samples": 4000}, "only a telephone's bandwidth"),
        (5, -3, {"f/quality": 0.1}, "the picture is too poor"),
        (3.5, 0.5, {"face_condition_shift": 1}, "enrol a clip from this camera with `avlive enrol --add`"),
        (-1, 5, {"voice_condition_shift": 1, "face_condition_shift": 1}, "enrol a clip from this microphone"),
    ],
)
def test_too_little_evidence_is_undecided_and_the_reason_gives_a_remedy(voice, face, measured, reason):
    verdict = judge_streams(voice, face, measured)
    assert (verdict.accept, verdict.same_person, verdict.is_undecided) == (False, None, True)
    assert reason in verdict.reason and verdict.reason.count("cannot confirm") == 1
