"""Linear-frequency cepstral coefficients (LFCCs), as in the MATLAB baseline of ASVspoof 2021."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le

from avlive.core.arrays import Floats
from avlive.core.limits import Count
from avlive.features.extractor import Extractor
from avlive.features.fourier import compute_stft
from avlive.features.spectrum import deltas
from avlive.media.recording import SAMPLE_RATE

FFT_SAMPLES = 1024
POWER_FLOOR = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Lfcc(Extractor):
    """Cepstra with their first and second differences. The recipe has no normalisation and no speech detection."""

    cepstra: Count = 19
    """How many coefficients to keep, the zeroth included."""
    bands: Annotated[int, Ge(1), Le(256)] = 70
    """Triangular filters, evenly spaced from 0 to `high_hz`."""
    high_hz: Annotated[float, Gt(0), Le(SAMPLE_RATE / 2)] = 8000.0
    """The top of the highest filter."""
    window_ms: Annotated[int, Ge(1), Le(64)] = 30
    """Length of the Hamming window. Frames overlap by half."""

    def __post_init__(self) -> None:
        if self.cepstra > self.bands:
            raise ValueError(f"cepstra ({self.cepstra}) must not exceed bands ({self.bands})")

    def extract(self, audio: Floats) -> Floats:
        """(frames, 3 * cepstra) float32. The last frame is padded with zeros."""
        from scipy.fft import dct

        hop = self.window_ms * SAMPLE_RATE // 2000
        padded = np.pad(audio, (0, max(-len(audio) % hop, 2 * hop - len(audio))))
        spectra = compute_stft(padded, np.hamming(2 * hop).astype(np.float32), hop=hop, fft_size=FFT_SAMPLES)
        band_power = np.square(np.abs(spectra)) @ _build_filters(self.bands, self.high_hz)
        cepstra = dct(np.log10(band_power + POWER_FLOOR), norm="ortho")[:, : self.cepstra]
        velocity = deltas(cepstra, reach=1)
        return np.hstack([cepstra, velocity, deltas(velocity, reach=1)])


@cache
def _build_filters(bands: int, high_hz: float) -> Floats:
    """(FFT_SAMPLES // 2 + 1, bands) triangles of height 1."""
    position = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)[:, None] * (bands + 1) / high_hz
    return np.maximum(1 - np.abs(position - np.arange(1, bands + 1)), 0).astype(np.float32)
