"""Spectra of a clip's loud frames, in which a loudspeaker's frequency response shows."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlive.core.arrays import Arrays, Floats
from avlive.core.limits import Count, NonNegative, Positive
from avlive.features.audio.vad import peak_normalised
from avlive.features.extractor import Extractor
from avlive.features.fourier import build_hann_window, compute_stft
from avlive.media.recording import SAMPLE_RATE

WINDOW, HOP, FFT = 640, 256, 1024
BIN_HZ = np.fft.rfftfreq(FFT, 1 / SAMPLE_RATE)
CORNER_HZ = np.geomspace(325, 5450, 59) - 300
"""Bands are narrow enough to resolve the first harmonics. They end below the limit of an 11.025 kHz sample rate."""
BAND_HZ = CORNER_HZ[1:-1]
RUMBLE_BELOW_HZ = 150
PEAK_FRAME_COUNT = 5
"""The reference level is that of the fifth loudest frame, so that a click does not set it."""


@dataclass(frozen=True)
class ChannelSpectra(Extractor):
    """Band levels of the loudest frames, for `playback`. They do not depend on the clip's gain."""

    range_db: Positive = 22.0
    """How far below the clip's peak level a frame may be."""
    max_frames: Count = 128
    """The most frames to keep, evenly spaced."""
    level_step_db: NonNegative = field(default=1.0, metadata={"unstored": 0.0})
    """The levels are rounded to this step, which compresses them to about a quarter. At 0 they are not rounded."""

    def extract(self, audio: Floats) -> Arrays:
        """``levels_db`` is (frames, bands). ``treble_db`` is the level at 4.4 to 5.1 kHz less that at 2.5 to 3.4."""
        padded = np.pad(peak_normalised(audio), (0, max(WINDOW - len(audio), 0)))
        power = np.square(np.abs(compute_stft(padded, build_hann_window(WINDOW), hop=HOP, fft_size=FFT))) + 1e-10
        band_power = power @ _build_filters()
        level_db = 10 * np.log10(band_power[:, BAND_HZ > RUMBLE_BELOW_HZ].mean(axis=1))
        loud = np.flatnonzero(level_db >= np.sort(level_db)[-PEAK_FRAME_COUNT:][0] - self.range_db)
        selected = loud[np.linspace(0, len(loud) - 1, min(len(loud), self.max_frames)).astype(int)]
        spectrum = power.mean(axis=0)
        treble, midrange = (
            spectrum[slice(*np.searchsorted(BIN_HZ, band_hz))].mean() for band_hz in ((4400, 5100), (2500, 3400))
        )
        levels_db = 10 * np.log10(band_power[selected])
        if self.level_step_db:
            levels_db = self.level_step_db * np.rint(levels_db / self.level_step_db)
        return {"levels_db": levels_db, "treble_db": 10 * np.log10(treble / midrange)}


@cache
def _build_filters() -> Floats:
    """(FFT // 2 + 1, bands) triangles that each sum to 1."""
    filters = np.column_stack([np.interp(BIN_HZ, corners, [0, 1, 0]) for corners in sliding_window_view(CORNER_HZ, 3)])
    return (filters / filters.sum(axis=0)).astype(np.float32)
