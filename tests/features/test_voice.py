import numpy as np
import pytest
from scipy.fft import dct

from avlive.features.audio.mfcc import Mfcc
from avlive.features.spectrum import deltas, log_mel, mel_filters, power_spectrum


@pytest.fixture
def sound():
    time = np.arange(16_000) / 16_000
    chirp = np.sin(2 * np.pi * (200 * time + 1500 * time**2)) * np.sin(9 * time) ** 2
    return (0.3 * chirp + 0.01 * np.random.default_rng(0).standard_normal(len(time))).astype(np.float32)


@pytest.mark.parametrize("mfcc", [Mfcc(), Mfcc(cepstra=19, window_ms=25.0625, hop_ms=8, bands=26)])
def test_librosas_mfcc_are_the_dct_of_our_log_mel(sound, mfcc):
    sound[3000:5000] = 0
    spectrum = log_mel(sound, bands=mfcc.bands, window=int(16 * mfcc.window_ms), hop=int(16 * mfcc.hop_ms))
    cepstra = dct(spectrum, norm="ortho")[:, 1 : mfcc.cepstra + 1]
    expected = np.hstack([cepstra, deltas(cepstra)])
    features = mfcc.extract(sound)
    assert features.dtype == np.float32
    np.testing.assert_allclose(features, expected - expected.mean(axis=0), atol=1e-3)


@pytest.mark.parametrize("gain", [1e-5, 1e4])
def test_level_changes_nothing_even_with_digital_silence(sound, gain):
    sound[3000:9000] = 0
    np.testing.assert_allclose(Mfcc().extract(gain * sound), Mfcc().extract(sound), atol=1e-3, equal_nan=False)


@pytest.mark.parametrize("samples", [1, 100, 16_000])
def test_silence_gives_zeros(samples):
    assert not Mfcc().extract(np.zeros(samples, np.float32)).any()


def test_frame_is_centred_on_its_hop():
    click = np.zeros(48_000, np.float32)
    click[160 * 200] = 1
    power = power_spectrum(click)
    assert power.sum(axis=1).argmax() == 200
    np.testing.assert_allclose(power[200], 1, rtol=1e-5)


def test_mel_filters_keep_to_their_band():
    hertz = np.arange(201) * 40
    used = hertz[mel_filters(bands=10, low_hz=300, high_hz=3400).sum(axis=1) > 1e-6]
    assert (used.min(), used.max()) == (320, 3360)


def test_deltas_of_a_ramp_are_its_slope():
    np.testing.assert_allclose(deltas(3.0 * np.arange(12)[:, None], reach=3)[3:-3], 3)


def test_more_cepstra_than_bands_is_refused():
    with pytest.raises(ValueError, match="bands"):
        Mfcc(cepstra=20, bands=20)
