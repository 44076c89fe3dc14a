"""`face-forgery`, on Gaussian features with known shifts."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from avlive.core.errors import InputError
from avlive.core.seeds import rng_for
from avlive.evaluation.metrics import eer
from avlive.features.sample import Sample
from avlive.systems.base import Speaker
from avlive.systems.countermeasures.face_forgery import FACE_DYNAMICS, FaceForgery

DIMENSIONS = 120
SYSTEM = FaceForgery()
BLURRED, WARPED = 1.2 * (np.arange(DIMENSIONS) // 20 == np.array([[0], [1]]))


def make_samples(vectors):
    return [Sample({FACE_DYNAMICS: vector}) for vector in vectors]


def draw_speakers(shifts, *, count=30, seed=0, noise=0.5, offset=0):
    """Each has one live clip, and for each attack a fake that is this clip plus the attack's shift and noise."""
    rng, speakers = rng_for("speakers", seed), []
    for live in offset + rng.standard_normal((count, 1, DIMENSIONS)):
        fakes = {name: make_samples(live + rng.normal(shift, noise, live.shape)) for name, shift in shifts.items()}
        speakers.append(Speaker(make_samples(live), fakes=fakes))
    return speakers


def score_shifted(model, shift=0, system=SYSTEM):
    samples = make_samples(shift + rng_for("probes").standard_normal((200, DIMENSIONS)))
    return np.array([system.score(model, [], sample)["score"] for sample in samples])


def test_it_detects_attacks_that_shift_in_opposite_directions():
    model = SYSTEM.fit(draw_speakers({"blurred": BLURRED, "sharpened": -BLURRED}), rng_for(0))
    assert np.mean(score_shifted(model) > 0) > 0.9
    assert np.mean(score_shifted(model, BLURRED) < 0) > 0.9
    assert np.mean(score_shifted(model, -BLURRED) < 0) > 0.9


def test_without_regularisation_the_discriminant_is_fishers():
    rng = rng_for("fisher")
    live, fakes = rng.standard_normal((2, 300, 5)) @ rng.standard_normal((5, 5))
    fakes += 1
    system = FaceForgery(ridge=1e-9, fake_weight=0.5, max_deviation=99)
    speakers = [Speaker(make_samples([a]), fakes={"x": make_samples([b])}) for a, b in zip(live, fakes, strict=True)]
    model = system.fit(speakers, rng)
    reference = LinearDiscriminantAnalysis().fit(np.vstack([live, fakes]), np.arange(600) < 300)
    scores = [system.score(model, [], sample)["score"] for sample in make_samples(live)]
    assert np.corrcoef(scores, reference.decision_function(live))[0, 1] > 0.99999
    np.testing.assert_allclose(scores, reference.decision_function(live), rtol=0.15, atol=0.2)


def test_the_llr_is_calibrated_on_held_out_speakers():
    """With 120 features and 30 speakers, training margins would promise a far larger LLR than new clips bear out."""
    model = SYSTEM.fit(draw_speakers({"faint": 0.3 * BLURRED}, noise=1), rng_for(0))
    live, fakes = score_shifted(model), score_shifted(model, 0.3 * BLURRED)
    cllr = (np.logaddexp(0, -live).mean() + np.logaddexp(0, fakes).mean()) / (2 * np.log(2))
    assert cllr < 1


@pytest.mark.parametrize("noise", [0, 0.3], ids=["same frames", "re-encoded frames"])
def test_an_attack_on_the_audio_alone_is_ignored(noise):
    dubbed = draw_speakers({"cloned-voice": 0}, seed=1, noise=noise)
    model = SYSTEM.fit(draw_speakers({"blurred": BLURRED}) + dubbed, rng_for(0))
    assert model["attacks"].tolist() == ["blurred"]
    assert eer(targets=score_shifted(model), negatives=score_shifted(model, BLURRED)) < 0.05
    assert SYSTEM.score(model, [], dubbed[0].samples[0])["abstains"] == 0
    assert SYSTEM.score(SYSTEM.fit(dubbed, rng_for(0)), [], dubbed[0].samples[0]) == {"score": 0, "abstains": 1}


def test_a_difference_between_corpora_is_not_learnt_as_an_attack():
    """All the fakes come from a corpus whose clips are offset by `WARPED`, and most live clips from another."""
    background = draw_speakers({"blurred": BLURRED}, offset=WARPED) + draw_speakers({}, count=90, seed=1)
    model = SYSTEM.fit(background, rng_for(0))
    live_scores = score_shifted(model)
    gap = live_scores.mean() - score_shifted(model, BLURRED).mean()
    assert abs(live_scores.mean() - score_shifted(model, WARPED).mean()) < 0.1 * gap


def test_fakes_without_a_live_clip_of_their_speaker_are_learnt():
    fakes = [Speaker([], fakes=speaker.fakes) for speaker in draw_speakers({"warped": WARPED}, seed=1)]
    model = SYSTEM.fit(draw_speakers({}) + fakes, rng_for(0))
    assert eer(targets=score_shifted(model), negatives=score_shifted(model, WARPED)) < 0.05


def test_one_speaker_cannot_be_validated_so_it_abstains():
    speakers = draw_speakers({"blurred": BLURRED}, count=1)
    assert SYSTEM.score(SYSTEM.fit(speakers, rng_for(0)), [], speakers[0].samples[0])["abstains"] == 1


def test_a_background_without_fakes_is_refused():
    with pytest.raises(InputError, match="30 live clips and 0 fakes"):
        SYSTEM.fit(draw_speakers({}), rng_for(0))
