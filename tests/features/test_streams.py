import numpy as np
import pytest
from scipy.fft import dctn

from avlive.features.dct import patch_dct, zigzag
from avlive.features.gaussian import highpass
from avlive.features.streams import compute_quantile, normalise_brightness, spread_frames, to_frame_rate, with_context


@pytest.mark.parametrize("frames", [2, 30, 300])
def test_highpass_removes_the_blur_of_the_frames_that_exist(frames):
    stream = np.random.default_rng(0).standard_normal((frames, 2, 3)) + 100
    lags = np.abs(np.arange(frames)[:, None] - np.arange(frames))
    weights = np.exp(-0.5 * (lags / 4) ** 2) * (lags <= 16)
    expected = stream - np.tensordot(weights / weights.sum(axis=1, keepdims=True), stream, 1)
    np.testing.assert_allclose(highpass(stream, sigma=4), expected, atol=1e-5)


def test_highpass_of_a_constant_is_exactly_zero():
    assert not highpass(np.full((50, 4), 201, np.uint8), sigma=4).any()


def test_to_frame_rate_averages_whole_rows():
    stream = np.random.default_rng(0).standard_normal((400, 3))
    np.testing.assert_allclose(to_frame_rate(stream, seconds=4), stream.reshape(100, 4, 3).mean(axis=1), atol=1e-6)


@pytest.mark.parametrize("rate", [20, 62.5, 100, 125])
def test_to_frame_rate_keeps_time_at_any_rate(rate):
    times = (np.arange(60 * rate)[:, None] + 0.5) / rate
    np.testing.assert_allclose(to_frame_rate(times, seconds=60)[:, 0], (np.arange(1500) + 0.5) / 25, atol=0.4 / rate)


def test_context_repeats_the_ends():
    assert with_context(np.arange(3.0)[:, None], reach=1).tolist() == [[0, 0, 1], [0, 1, 2], [1, 2, 2]]


def test_spread_frames_are_even_across_streams():
    streams = np.split(np.arange(100), [7, 9, 55])
    assert spread_frames(streams, most=10).tolist() == list(range(0, 100, 10))
    assert len(spread_frames(streams, most=1000)) == 100


def test_brightness_and_contrast_are_removed():
    image = np.random.default_rng(0).integers(0, 100, (8, 8))
    dim, bright, blank = normalise_brightness(np.array([image, 2 * image + 30, 0 * image + 9], np.uint8))
    np.testing.assert_allclose([dim, bright], [(image - image.mean()) / image.std()] * 2, atol=1e-5)
    assert not blank.any()


def test_patch_dct_matches_scipy():
    assert zigzag(8)[:7] == [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3)]
    images = np.random.default_rng(0).integers(0, 256, (3, 60, 60), dtype=np.uint8)
    features = patch_dct(images)
    assert features.shape == (100, 3, 28)
    expected = dctn(images[2, 35:47, 10:22].astype(float), norm="ortho")
    np.testing.assert_allclose(features[72, 2], [expected[cell] for cell in zigzag(12)[:28]], atol=1e-2)


@pytest.mark.parametrize("count", [1, 2, 37])
@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_compute_quantile_equals_numpys(count, share):
    rows = np.random.default_rng(0).standard_normal((3, count))
    np.testing.assert_allclose(compute_quantile(rows, share), np.quantile(rows, share, axis=1))
