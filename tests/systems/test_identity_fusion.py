from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from avlive.core.errors import InputError
from avlive.systems.base import Tuning
from avlive.systems.fusion.identity_fusion import Identity


def evidence(voice, face, *, snr_db=20.0, quality=1.0):
    voice, face, snr_db, quality = np.broadcast_arrays(*map(np.atleast_1d, (voice, face, snr_db, quality)))
    return {"robust-voice": {"score": voice, "snr_db": snr_db}, "robust-face": {"score": face, "quality": quality}}


def tuning(*, each=2000, voice_gaps=(3.0,), snrs=(20.0,), face_gap=2.0):
    """Scores of unit variance about plus and minus half the gap, so the true log ratio is gap * score."""
    rng = np.random.default_rng(0)
    sign = np.tile(np.repeat([0.5, -0.5], each), len(snrs))
    voice = sign * np.repeat(voice_gaps, 2 * each) + rng.normal(size=len(sign))
    face = sign * face_gap + rng.normal(size=len(sign))
    snr_db = np.repeat(snrs, 2 * each) + rng.normal(0, 0.5, len(sign))
    kind = np.where(sign > 0, "target", "impostor")
    return Tuning(evidence(voice, face, snr_db=snr_db), kind, np.full(len(sign), "clean"), np.full(len(sign), "a"))


def fused(trials, *scores, **qualities):
    return Identity().fuse(Identity().fit(trials), evidence(*scores, **qualities))


def test_moderate_scores_get_their_true_likelihood_ratios():
    result = fused(tuning(), [0.5, -0.5], [1.0, 0.0])
    np.testing.assert_allclose(result["voice_llr"], [1.5, -1.5], atol=0.2)
    np.testing.assert_allclose(result["face_llr"], [2.0, 0.0], atol=0.2)
    np.testing.assert_allclose(result["score"], result["voice_llr"] + result["face_llr"])


def test_the_voice_counts_for_less_in_noise():
    result = fused(tuning(voice_gaps=(3.0, 1.0), snrs=(20.0, 0.0)), 1.0, 0.0, snr_db=[20.0, 10.0, 0.0])
    np.testing.assert_allclose(result["voice_llr"], [3, 2, 1], atol=0.3)


def test_tuned_on_clean_speech_alone_it_still_distrusts_noise():
    clean, noisy = fused(tuning(), 1.0, 0.0, snr_db=[20.0, 0.0])["voice_llr"]
    assert 0 < noisy < clean / 3


def test_a_poor_picture_counts_for_less_but_never_for_nothing():
    sharp, poor = fused(tuning(), 0.0, -1.0, quality=[1.0, 0.0])["face_llr"]
    assert poor == pytest.approx(sharp / 2, abs=0.05)


@pytest.mark.parametrize("each", [50, 2000])
def test_no_extreme_score_outweighs_a_clear_mismatch_of_the_other_stream(each):
    separated = tuning(each=each, voice_gaps=(12.0,), face_gap=12.0)
    score = fused(separated, [1e6, -6.0, 6.0], [-6.0, 1e6, 6.0])["score"]
    assert score[0] < 0 and score[1] < 0 and 5 < score[2] <= 10


def test_one_trial_of_each_kind_is_enough_for_modest_ratios():
    accepted, rejected = fused(tuning(each=1, voice_gaps=(12.0,), face_gap=12.0), [6.0, -6.0], [6.0, -6.0])["score"]
    assert -10 < rejected < 0 < accepted < 10


def test_a_stream_that_points_the_wrong_way_has_no_say():
    np.testing.assert_allclose(fused(tuning(voice_gaps=(-1.0,)), [-3.0, 3.0], 0.0)["voice_llr"], 0, atol=0.01)


def test_parts_need_no_quality_measures():
    trials = tuning()
    plain = {name: {"score": part["score"]} for name, part in zip("ab", trials.evidence.values(), strict=True)}
    fusion = Identity(parts={"voice": "a", "face": "b"})
    score = fusion.fuse(fusion.fit(Tuning(plain, trials.kind, trials.condition, trials.claimed)), plain)["score"]
    assert np.mean((score > 0) == (trials.kind == "target")) > 0.95


def add_measure(evidence, part, **measures):
    scores = evidence[part]["score"]
    return evidence | {part: evidence[part] | {k: np.broadcast_to(v, scores.shape) for k, v in measures.items()}}


def fit_with_measure(fusion, trials, part, **measures):
    return fusion.fit(replace(trials, evidence=add_measure(trials.evidence, part, **measures)))


@pytest.mark.parametrize("shift", [0.0, 0.3, 1.0])
def test_a_shifted_probe_gets_the_llr_of_a_mixture_of_targets(shift):
    fusion, scores = Identity(most_for=50, most_against=50), np.array([-2.0, -1.0, 0.0, 0.5])
    model = fit_with_measure(fusion, tuning(face_gap=4.0), "robust-face", condition_shift=0.0)
    actual = fusion.fuse(model, add_measure(evidence(0.0, scores), "robust-face", condition_shift=shift))["face_llr"]
    share = max(shift, fusion.min_shift_weight)
    targets = (1 - share) * norm.pdf(scores, 2) + share * norm.pdf(scores, -2 + fusion.shifted_face_separation)
    np.testing.assert_allclose(actual, np.log(targets / norm.pdf(scores, -2)), atol=0.3)


def test_tuning_trials_that_are_shifted_themselves_keep_their_calibration():
    model = fit_with_measure(Identity(), tuning(face_gap=4.0), "robust-face", condition_shift=1.0)
    probe = add_measure(evidence(0.0, 0.0), "robust-face", condition_shift=1.0)
    assert Identity().fuse(model, probe)["face_llr"] == pytest.approx(0, abs=0.3)


def test_duration_is_compensated_within_its_tuned_range():
    trials = tuning()
    frame_counts = np.random.default_rng(1).choice([100, 400], len(trials.kind))
    trials.evidence["robust-voice"]["score"] = trials.evidence["robust-voice"]["score"] + (frame_counts == 400)
    model = fit_with_measure(Identity(), trials, "robust-voice", speech_frames=frame_counts)
    probes = add_measure(evidence([0.5, 1.5, 1.5], 0.0), "robust-voice", speech_frames=[100, 400, 6000])
    np.testing.assert_allclose(Identity().fuse(model, probes)["voice_llr"], 1.5, atol=0.3)


def test_refusals():
    with pytest.raises(ValueError, match="a voice system and a face system"):
        Identity(parts={"voice": "mfcc"})
    trials = tuning(each=3)
    with pytest.raises(InputError, match="negative"):
        Identity().fit(Tuning(trials.evidence, np.full(6, "target"), trials.condition, trials.claimed))
