"""Short-time spectra of 16 kHz sound. Rows are frames; frame ``i`` is centred on sample ``i * hop``.

These equal librosa's, whose import alone would take longer than the `verify` or the scoring job that needs them.
"""

from dataclasses import dataclass
from functools import cache, reduce
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from avlive.core.arrays import Floats
from avlive.core.limits import Count, NonNegative
from avlive.features.fourier import build_hann_window, compute_stft
from avlive.media.recording import SAMPLE_RATE


@dataclass(frozen=True)
class MelBands:
    bands: Count = 64
    """Mel bands."""
    low_hz: NonNegative = 40.0
    """The bottom of the lowest band."""
    high_hz: Annotated[float, Ge(0), Le(SAMPLE_RATE / 2)] = 7600.0
    """The top of the highest band."""
    window_samples: Count = 512
    """Length of the analysis window, at 16 kHz."""

    def __post_init__(self) -> None:
        if self.bands < 3 or self.low_hz >= self.high_hz or not self.filters.any(axis=0).all():
            raise ValueError("from low_hz to high_hz there must be 3 or more bands, none too narrow for window_samples")

    @property
    def filters(self) -> Floats:
        return mel_filters(bands=self.bands, window=self.window_samples, low_hz=self.low_hz, high_hz=self.high_hz)

    def mel_power(self, audio: Floats) -> Floats:
        """(frames, bands) at 100 Hz."""
        return power_spectrum(audio, window=self.window_samples) @ self.filters


def power_spectrum(audio: Floats, *, window: int = 400, hop: int = 160) -> Floats:
    """Power in Hamming windows: (1 + samples // hop, window // 2 + 1). ``window`` and ``hop`` are in samples."""
    taper = np.hamming(window + 1)[:-1].astype(np.float32)
    return np.square(np.abs(compute_stft(centre_padded(audio, window), taper, hop=hop)))


def is_narrowband(audio: Floats) -> bool:
    """Whether the sound stops at about 4 kHz: the band above 5 kHz lies 30 dB below that from 2 to 3.5 kHz."""
    # Welch's method, without the second that scipy.signal takes to load. A Hamming window would leak too much.
    size = min(len(audio), 512)
    spectra = compute_stft(audio, build_hann_window(size), hop=-(-size // 2))
    hertz, power = np.fft.rfftfreq(size, 1 / SAMPLE_RATE), np.mean(np.abs(spectra) ** 2, axis=0)
    return bool(power[hertz > 5000].mean() < 1e-3 * power[(hertz > 2000) & (hertz < 3500)].mean())


def centre_padded(audio: Floats, window: int) -> Floats:
    """``audio`` as float32, with half a ``window`` of zeros at each end."""
    return np.pad(np.asarray(audio, np.float32), (window // 2, window - window // 2))


@cache
def mel_filters(*, bands: int, window: int = 400, low_hz: float = 0.0, high_hz: float = SAMPLE_RATE / 2) -> Floats:
    """Triangles of height 1, evenly spaced on the HTK mel scale: (window // 2 + 1, bands). Read-only."""
    corners = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    hertz = np.fft.rfftfreq(window, 1 / SAMPLE_RATE)[:, None]
    rising = (hertz - corners[:-2]) / np.diff(corners)[:-1]
    falling = (corners[2:] - hertz) / np.diff(corners)[1:]
    filters = np.minimum(rising, falling).clip(min=0).astype(np.float32)
    filters.flags.writeable = False
    return filters


def log_mel(audio: Floats, *, bands: int, window: int = 400, hop: int = 160, range_db: float = 80.0) -> Floats:
    """Natural log of the power in mel bands: (frames, bands).

    It is floored ``range_db`` below the clip's peak, so silence is finite and a gain only adds a constant.
    """
    power = power_spectrum(audio, window=window, hop=hop) @ mel_filters(bands=bands, window=window)
    floor = max(float(power.max()) * 10 ** (-range_db / 10), float(np.finfo(np.float32).tiny))
    return np.log(np.maximum(power, floor))


def deltas(stream: Floats, *, reach: int = 2) -> Floats:
    """Least-squares slope of each column over ``reach`` frames on each side. The end frames are repeated."""
    padded, rows = stream.take(np.arange(-reach, len(stream) + reach), axis=0, mode="clip"), len(stream)
    lags = range(1, reach + 1)
    scale = 2 * sum(lag**2 for lag in lags)
    return reduce(
        np.add, ((padded[reach + lag :][:rows] - padded[reach - lag :][:rows]) * (lag / scale) for lag in lags)
    )
