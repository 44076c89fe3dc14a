"""Kaldi's log mel filter bank, which speaker networks are trained on."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlive.core.arrays import Floats
from avlive.features.fourier import compute_spectra
from avlive.media.recording import SAMPLE_RATE

WINDOW, HOP, FFT = 400, 160, 512
PRE_EMPHASIS = 0.97
LOW_HZ = 20.0
POWER_FLOOR = np.finfo(np.float32).eps
Taper = Literal["povey", "hamming"]
TAPERS = {"povey": np.hanning(WINDOW) ** 0.85, "hamming": np.hamming(WINDOW)}


def kaldi_fbank(audio: Floats, *, bands: int = 80, window: Taper = "povey") -> Floats:
    """(frames, bands) at 100 Hz, as `compute-fbank-feats` gives without dither. It needs `WINDOW` samples."""
    frames = sliding_window_view(audio.astype(np.float32), WINDOW)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= PRE_EMPHASIS * np.hstack([frames[:, :1], frames[:, :-1]])
    power = np.square(np.abs(compute_spectra(frames * TAPERS[window].astype(np.float32), FFT)))
    return np.log(np.maximum(power @ _filters(bands), POWER_FLOOR))


@cache
def _filters(bands: int) -> Floats:
    """(FFT // 2 + 1, bands). Unlike librosa's, these are triangles on the mel axis, not on that of hertz."""
    mels = np.log1p(np.fft.rfftfreq(FFT, 1 / SAMPLE_RATE) / 700)
    corners, step = np.linspace(np.log1p(LOW_HZ / 700), mels[-1], bands + 2, retstep=True)
    return np.maximum(1 - np.abs(mels[:, None] - corners[1:-1]) / step, 0).astype(np.float32)
