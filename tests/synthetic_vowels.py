"""A second of voiced syllables in a room, computed sample by sample, so that it has no frame rate."""

import numpy as np
from scipy import signal

from avlive.core.seeds import rng_for

SAMPLE_COUNT = 16_000


def synthesize_vowels(seed):
    rng = rng_for("vowels", seed)
    pitch_hz = np.linspace(rng.uniform(100, 130), rng.uniform(150, 190), SAMPLE_COUNT)
    phase = 2 * np.pi * np.cumsum(pitch_hz) / 16_000
    voice = sum(np.cos(harmonic * phase) / harmonic for harmonic in range(1, 40))
    for formant_hz in rng.uniform((400, 1100, 2300), (700, 1800, 3000)):
        voice = voice + 3 * signal.lfilter(*signal.iirpeak(formant_hz, 8, fs=16_000), voice)
    voice *= np.maximum(np.sin(np.linspace(0, 5 * np.pi, SAMPLE_COUNT)), 0)
    room = np.r_[1, 0.06 * rng.standard_normal(800) * np.geomspace(1, 0.03, 800)]
    voice = signal.fftconvolve(voice, room)[:SAMPLE_COUNT]
    return (0.1 * voice / voice.std() + 1e-3 * rng.standard_normal(SAMPLE_COUNT)).astype(np.float32)
