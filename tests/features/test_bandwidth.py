"""Telling a telephone's bandwidth."""

import numpy as np
from scipy.signal import welch

from avlive.features.spectrum import is_narrowband


def test_the_limit_lies_where_scipys_welch_puts_it_even_beside_a_loud_low_tone():
    noise, hertz = np.fft.rfft(np.random.default_rng(0).normal(size=16_000)), np.arange(8001)
    tone = 1000 * np.sin(np.arange(16_000) * 0.1)
    for level_db in (-31, -29):
        audio = (tone + np.fft.irfft(noise * np.where(hertz > 4000, 10 ** (level_db / 20), 1))).astype(np.float32)
        bins, power = welch(audio, 16_000, nperseg=512)
        ratio = power[bins > 5000].mean() / power[(bins > 2000) & (bins < 3500)].mean()
        assert is_narrowband(audio) == (ratio < 1e-3) == (level_db < -30)
