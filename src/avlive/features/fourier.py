"""Real Fourier transforms of the rows of float arrays, and the short-time transform and the filters built on them.

OpenCV's transform is up to twice as fast as SciPy's, and most so at powers of two.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlive.core.arrays import Array, Floats


def compute_spectra(rows: Floats, fft_size: int | None = None) -> Array:
    """`np.fft.rfft` of (rows, samples), in their precision. An ``fft_size`` pads them with zeros."""
    size = fft_size or rows.shape[1]
    parts = np.zeros((len(rows), size // 2 * 2 + 2), rows.dtype)
    # OpenCV omits the imaginary part of bin 0, so one column to the right its layout is that of complex numbers.
    packed = parts[:, 1 : size + 1]
    if size > rows.shape[1]:
        packed[:, : rows.shape[1]], rows = rows, packed
    cv2.dft(rows, packed, cv2.DFT_ROWS)
    parts[:, 0], parts[:, 1] = parts[:, 1], 0
    return parts.view(np.result_type(parts, np.complex64))


def invert_spectra(spectra: Array, fft_size: int | None = None) -> Floats:
    """`np.fft.irfft` of (rows, bins). An odd ``fft_size`` must be given."""
    size = fft_size or 2 * (spectra.shape[1] - 1)
    packed = np.ascontiguousarray(spectra).view(spectra.real.dtype)[:, 1 : size + 1].copy()
    packed[:, 0] = spectra[:, 0].real
    return np.asarray(cv2.idft(packed, packed, cv2.DFT_ROWS | cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT))


def build_hann_window(size: int) -> Floats:
    """Periodic, as float32."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def compute_stft(audio: Floats, window: Floats, *, hop: int, padding: int = 0, fft_size: int | None = None) -> Array:
    """(frames, bins) complex64, of ``audio`` with ``padding`` zeros at each end."""
    padded = np.zeros(len(audio) + 2 * padding, np.float32)
    padded[padding : padding + len(audio)] = audio
    return compute_spectra(sliding_window_view(padded, len(window))[::hop] * window, fft_size)


def overlap_add(frames: Floats, *, hop: int) -> Floats:
    """The sum of (frames, samples) with frame ``i`` at sample ``i * hop``. It ends with up to ``2 * hop`` zeros."""
    starts = range(0, frames.shape[1], hop)
    summed = np.zeros((len(frames) + len(starts), hop), frames.dtype)
    for index, start in enumerate(starts):
        block = frames[:, start : start + hop]
        summed[index : index + len(frames), : block.shape[1]] += block
    return summed.ravel()


def apply_filter(audio: Floats, response: Floats) -> Floats:
    """``audio`` convolved with an impulse ``response`` and cut to its own length, as float32."""
    fft_size = 1 << (2 * len(response) + 1024).bit_length()
    hop = fft_size - len(response) + 1
    blocks = np.zeros((len(audio) // hop + 2, hop), np.float32)
    blocks[0, : len(response)], blocks[1:].ravel()[: len(audio)] = response, audio
    spectra = compute_spectra(blocks, fft_size)
    return overlap_add(invert_spectra(spectra[1:] * spectra[0]), hop=hop)[: len(audio)]


def compute_minimum_phase(power: Floats, *, cepstrum_length: int) -> Array:
    """Complex gains of the causal, minimum-phase filters whose power responses are the rows of ``power``, liftered."""
    fft_size = 2 * (power.shape[1] - 1)
    cepstra = invert_spectra(np.log(power) + 0j)[:, :cepstrum_length]
    cepstra[:, :: fft_size // 2] /= 2  # the two terms that are their own mirror images
    log_gains = compute_spectra(cepstra, fft_size)
    return np.exp(log_gains.real) * build_phasors(log_gains.imag)


def build_phasors(angles: Floats) -> Array:
    """``exp(1j * angles)``, several times faster."""
    return np.cos(angles) + 1j * np.sin(angles)
