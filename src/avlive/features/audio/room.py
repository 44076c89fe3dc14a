"""Reverberation by Polack's statistical model of a room."""

import numpy as np

from avlive.core.arrays import Floats
from avlive.features.audio.noise import power
from avlive.features.fourier import apply_filter
from avlive.media.recording import SAMPLE_RATE

CRITICAL_RT60_S = 0.5
"""The room in which the reverberant energy equals the direct sound's. It grows with RT60, as at a fixed distance."""


def impulse_response(rt60_s: float, rng: np.random.Generator) -> Floats:
    """The direct sound, then Gaussian noise that decays by 60 dB in ``rt60_s``."""
    time = np.arange(1, round(rt60_s * SAMPLE_RATE)) / SAMPLE_RATE
    tail = rng.standard_normal(len(time)) * 10 ** (-3 * time / rt60_s)
    return np.r_[1.0, tail * np.sqrt(rt60_s / CRITICAL_RT60_S / np.sum(tail**2))]


def reverberate(audio: Floats, rt60_s: float, rng: np.random.Generator) -> Floats:
    """As long and as loud as ``audio``, and with the direct sound where it was."""
    wet = apply_filter(audio, impulse_response(rt60_s, rng))
    return (wet * np.sqrt(power(audio) / power(wet))).astype(np.float32)
