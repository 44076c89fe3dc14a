"""The Fourier transforms, and what is built on them, against NumPy, SciPy and librosa."""

import librosa
import numpy as np
import pytest
from scipy import signal

from avlive.attacks.rendering.vocoders import MEL_WINDOW, invert_mel_spectrogram
from avlive.core.seeds import rng_for
from avlive.features.fourier import apply_filter, compute_minimum_phase, compute_spectra, invert_spectra
from avlive.features.spectrum import mel_filters


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("row_count", [1, 3])
@pytest.mark.parametrize(("length", "fft_size"), [(1, 1), (2, 2), (7, 7), (64, 64), (50, 75), (640, 1024)])
def test_transforms_equal_numpys(dtype, row_count, length, fft_size):
    rows = rng_for("rows").standard_normal((row_count, length), dtype)
    spectra, expected = compute_spectra(rows, fft_size), np.fft.rfft(rows, fft_size)
    np.testing.assert_allclose(spectra, expected, atol=1e-4, strict=True)
    np.testing.assert_allclose(invert_spectra(spectra, fft_size), np.fft.irfft(expected, fft_size), atol=1e-5)


@pytest.mark.parametrize("sample_count", [1, 2048, 20_000])
@pytest.mark.parametrize("tap_count", [1, 700, 5000])
def test_a_filter_equals_a_direct_convolution(sample_count, tap_count):
    audio, response = (rng_for(count).standard_normal(count) for count in (sample_count, tap_count))
    np.testing.assert_allclose(apply_filter(audio, response), np.convolve(audio, response)[:sample_count], atol=1e-2)


@pytest.mark.parametrize("cepstrum_length", [80, 257])
def test_minimum_phase_recovers_an_all_pole_filter(cepstrum_length):
    _, expected = signal.freqz([2], [1, -0.9, 0.4], 257, include_nyquist=True)
    [gains] = compute_minimum_phase(np.abs(expected[None]) ** 2, cepstrum_length=cepstrum_length)
    assert gains == pytest.approx(expected)


def test_an_unliftered_minimum_phase_filter_has_the_given_power():
    power = rng_for("power").uniform(0.1, 10, (2, 33))
    assert np.abs(compute_minimum_phase(power, cepstrum_length=33)) ** 2 == pytest.approx(power)


@pytest.mark.parametrize("hop", [128, 200])
def test_griffin_lim_equals_librosas(hop):
    audio, filters = rng_for("audio").standard_normal(5001, np.float32), mel_filters(bands=80, window=MEL_WINDOW).T
    magnitudes = np.linalg.pinv(filters) @ filters @ np.abs(librosa.stft(audio, n_fft=MEL_WINDOW, hop_length=hop))
    expected = librosa.griffinlim(magnitudes.clip(0), n_iter=4, hop_length=hop, length=len(audio), rng=rng_for(0))
    actual = invert_mel_spectrogram(audio, bands=80, hop=hop, iterations=4, rng=rng_for(0))
    np.testing.assert_allclose(actual, expected, atol=2e-3)
