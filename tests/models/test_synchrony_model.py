import numpy as np
import pytest
from scipy.special import log_softmax

from avlive.features.gaussian import blur, highpass
from avlive.models.towers import Tower, TowerTraining, chance_spread, contrastive_gradients, cross_correlation


def test_gradients_are_those_of_the_contrastive_loss():
    rng = np.random.default_rng(0)
    towers = [Tower(*(0.5 * rng.normal(size=shape) for shape in [(size, 5), 5, (5, 2)])) for size in (3, 4)]
    inputs = [rng.normal(size=(12, size)) for size in (3, 4)]
    masks = [2.0 * rng.integers(2, size=(12, 5)) for _ in towers]

    def loss():
        first, second = (
            (np.maximum(rows @ tower.weights + tower.bias, 0) * mask @ tower.readout).reshape(2, 6, 2)
            for tower, rows, mask in zip(towers, inputs, masks, strict=True)
        )
        return -sum(np.trace(log_softmax(logits, axis)) for logits in first @ second.mT for axis in (0, 1))

    gradients = contrastive_gradients(towers, inputs, masks, length=6)
    for array, gradient in zip([*towers[0], *towers[1]], gradients, strict=True):
        before, nudge = loss(), 1e-7 * rng.normal(size=array.shape)
        array += nudge
        assert loss() - before == pytest.approx(np.sum(gradient * nudge), rel=1e-3)


def test_towers_find_a_link_that_no_linear_map_can():
    rng = np.random.default_rng(1)
    audio = rng.standard_normal((1, 3000, 2), np.float32)
    video = (np.abs(audio) - 0.8) / 0.6
    training = TowerTraining(hidden_units=32, training_steps=300)
    hear, see = training.fit_towers(audio=audio[:, :2500], video=video[:, :2500], rng=rng)
    heard, seen = (highpass(outputs, sigma=4) for outputs in (hear(audio[0, 2500:]), see(video[0, 2500:])))
    lags, cosines = cross_correlation(audio=heard, video=seen, reach=5)
    assert lags[cosines.argmax()] == 0
    assert cosines.max() > 0.5


@pytest.mark.parametrize("frames", [1, 7, 59, 64, 200])
def test_agreement_at_whole_frames_is_the_plain_sum(frames):
    audio, video = np.random.default_rng(frames).normal(size=(2, frames, 3))
    lags, cosines = cross_correlation(audio=audio, video=video, reach=5)
    expected = [np.trace(video @ audio.T, lag) for lag in range(-5, 6)] / np.linalg.norm(audio) / np.linalg.norm(video)
    np.testing.assert_allclose(cosines[lags % 1 == 0], expected, atol=1e-6)


@pytest.mark.parametrize("late", [-3.25, 0.5, 2.0])
def test_agreement_peaks_between_frames(late):
    def pulse(centre):
        return np.exp(-0.5 * np.square((np.arange(60)[:, None] - centre) / 2))

    lags, cosines = cross_correlation(audio=pulse(30 + late), video=pulse(30), reach=8)
    assert lags[cosines.argmax()] == late
    assert cosines.max() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("sigma", "outputs"), [(0.1, 8), (1.0, 8), (1.0, 1)])
def test_the_spread_of_chance_is_that_of_unrelated_streams(sigma, outputs):
    pairs = blur(np.random.default_rng(0).normal(size=(400, 2, 200, 8)), sigma, axis=2) * (np.arange(8) < outputs)
    cosines = [np.sum(a * v) / np.linalg.norm(a) / np.linalg.norm(v) for a, v in pairs]
    spreads = [chance_spread(audio=a, video=v, reach=8) for a, v in pairs[:10]]
    assert np.mean(spreads) == pytest.approx(np.std(cosines), rel=0.15)
