"""Periodicity of a signal's autocorrelation at the frame rate of a neural vocoder or codec.

A generator that upsamples frames treats each sample according to its index within the frame. The products
``x[t] * x[t + lag]`` then have spectral lines at multiples of the frame rate, which a talker does not produce.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Ge, Gt, Le, MinLen, MultipleOf
from numpy.lib.stride_tricks import sliding_window_view

from avlive.core.arrays import Floats
from avlive.core.limits import Count, NonNegative, Positive
from avlive.features.audio.vad import moving_average
from avlive.features.fourier import build_hann_window, compute_spectra, compute_stft, invert_spectra, overlap_add
from avlive.features.streams import compute_quantile
from avlive.media.recording import SAMPLE_RATE

WHITENING_WINDOW, WHITENING_HOP = 64, 16
"""In samples. A longer window would resolve, and so amplify, the spectral holes of a lossy codec."""
WHITENING_FRAMES, WHITENING_BINS, WHITENING_FLOOR = 9, 3, 1e-7
NOISE_QUANTILE = 0.1
TONE_REACH_BINS, LINE_REACH_BINS = 32, 64
"""Bins on each side that give the local level around a tone, and around a line of the cyclic spectrum."""
MAX_ALIASED_HZ = 7950.0
"""Audio that was upsampled from 8 kHz has a line at 8 kHz, so that line is not counted."""
ZERO_PADDING = 1.5
"""The FFT size over the segment length. A line between two bins loses at most 1.7 dB."""


@dataclass(frozen=True)
class Cyclostationarity:
    generator_rates_hz: Annotated[tuple[Positive, ...], MinLen(1)] = (16000, 22050, 24000, 44100, 48000)
    """Sample rates of generators. Each, divided by each of `generator_hops`, is a candidate frame rate."""
    generator_hops: tuple[Count, ...] = (2, 4, 5, 8, 10, 16, 20, 32, 40, 64, 80, 128, 160, 200, 256, 300, 320, 480, 512)
    """Upsampling factors of generators, from their input frames or from an inner layer to their output."""
    min_frame_rate_hz: Annotated[float, Ge(1)] = 50.0
    """Lower candidates are dropped, as AAC and MP3 have such frame rates."""
    excluded_rates_hz: tuple[Positive, ...] = (120.0, 1000.0)
    """Candidates that are dropped too: those of mains buzz, and of the packets of a USB microphone."""
    line_range_hz: tuple[Positive, Annotated[float, Gt(0), Le(SAMPLE_RATE)]] = (300.0, 12000.0)
    """The multiples of a frame rate that are counted. Lower ones also come from the pitch, mains hum and codecs."""
    lag_count: Annotated[int, Ge(8), Le(256), MultipleOf(2)] = 64
    """Lags of the autocorrelation. Sensitivity and CPU time both rise with it."""
    noise_weight: NonNegative = 2.0
    """The whitening divisor includes this multiple of each band's noise power, so that buzz in pauses counts less."""
    tone_ratio: Annotated[float, Gt(1)] = 3.0
    """A bin this many times the local mean magnitude is a steady tone, such as hum, and is removed."""

    def __post_init__(self) -> None:
        if not self._lines_hz:
            raise ValueError("no rate from generator_rates_hz and generator_hops has two multiples in line_range_hz")

    def measure_periodicity(self, segments: Sequence[Floats]) -> tuple[float, float]:
        """The highest z-score of any candidate's lines over all ``segments``, and that frame rate in hertz."""
        # Whitening gives a strong tone sidebands and reveals weak ones, so tones are removed before and after it.
        whitened = (whiten_audio(self._remove_tones(segment), noise_weight=self.noise_weight) for segment in segments)
        spectra = (self.compute_cyclic_power(self._remove_tones(segment)) for segment in whitened)
        z_scores = np.sum([self._sum_lines(spectrum) for spectrum in spectra], axis=0) / np.sqrt(len(segments))
        return float(z_scores.max()), list(self._lines_hz)[z_scores.argmax()]

    def compute_cyclic_power(self, audio: Floats) -> Floats:
        """The power spectra of the lag products, summed over the lags, from 0 Hz to the Nyquist frequency.

        The mean over the even lags, and that over the odd lags, is subtracted. That removes the product of a narrow
        band with its own mirror image, as from the transition band of a resampler.
        """
        from scipy.fft import next_fast_len

        fft_size, centre = 2 * next_fast_len(round(len(audio) * ZERO_PADDING / 2), real=True), self.lag_count // 2
        delayed = sliding_window_view(audio, self.lag_count + 1).T
        count, squares = delayed.shape[1], np.zeros(fft_size + 2)
        rows = np.empty((centre, fft_size), audio.dtype)
        for parity in (0, 1):
            later, earlier = delayed[centre + parity :][:centre], delayed[centre:0:-1]
            lag_mean = np.einsum("lt,lt->t", later, earlier) / centre
            offsets = np.vecdot(later, earlier) / count - lag_mean.mean()
            for products, first, second, offset in zip(rows[:, :count], later, earlier, offsets, strict=True):
                np.multiply(first, second, out=products)  # a row at a time, which stays in the CPU cache
                products -= lag_mean
                products -= offset
            rows[:, count:] = 0
            cv2.dft(rows, rows, cv2.DFT_ROWS)  # in place: bin 0, then real and imaginary parts in turn
            squares[1:-1] += np.einsum("lf,lf->f", rows, rows)
        return squares[::2] + squares[1::2]

    def _remove_tones(self, audio: Floats) -> Floats:
        from scipy.fft import next_fast_len

        fft_size = next_fast_len(len(audio), real=True)
        [spectrum] = compute_spectra(audio[None], fft_size)
        magnitudes = np.abs(spectrum)
        spectrum[magnitudes > self.tone_ratio * moving_average(magnitudes, reach=TONE_REACH_BINS)] = 0
        return invert_spectra(spectrum[None], fft_size)[0, : len(audio)]

    def _sum_lines(self, power: Floats) -> list[float]:
        """Each candidate's z-score. Its strongest line counts as its second, so that one line alone is no evidence."""
        levels = np.log(power + 1e-20)
        levels -= moving_average(levels, reach=LINE_REACH_BINS)
        levels /= np.sqrt(np.abs(moving_average(levels**2, reach=2 * LINE_REACH_BINS)) + 1e-12)
        bins_per_hz = (len(power) - 1) / (SAMPLE_RATE / 2)
        combs = (np.sort(levels[np.rint(lines_hz * bins_per_hz).astype(int)]) for lines_hz in self._lines_hz.values())
        return [(comb[:-1].sum() + comb[-2]) / np.sqrt(len(comb)) for comb in combs]

    @cached_property
    def _lines_hz(self) -> dict[float, Floats]:
        """By candidate frame rate, the distinct frequencies of its multiples after aliasing."""
        low_hz, high_hz = self.line_range_hz
        rates_hz = {rate / hop for rate in self.generator_rates_hz for hop in self.generator_hops}
        lines_hz = {}
        for rate_hz in sorted(
            rate for rate in rates_hz - set(self.excluded_rates_hz) if rate >= self.min_frame_rate_hz
        ):
            multiples = rate_hz * np.arange(low_hz // rate_hz + 1, high_hz // rate_hz + 1)
            aliased = np.unique(np.minimum(multiples, SAMPLE_RATE - multiples))
            lines_hz[rate_hz] = aliased[(aliased > low_hz) & (aliased < MAX_ALIASED_HZ)]
        return {rate_hz: lines for rate_hz, lines in lines_hz.items() if len(lines) > 1}


def whiten_audio(audio: Floats, *, noise_weight: float) -> Floats:
    """``audio`` divided by its local magnitude in time and frequency, which gives every band equal weight."""
    window = build_hann_window(WHITENING_WINDOW)
    spectra = compute_stft(audio, window, hop=WHITENING_HOP, padding=WHITENING_WINDOW)
    box = np.ones(WHITENING_BINS), np.ones(WHITENING_FRAMES)
    power = np.asarray(cv2.sepFilter2D(np.abs(spectra) ** 2, -1, *box, borderType=cv2.BORDER_REFLECT), np.float32)
    noise = compute_quantile(power.T, NOISE_QUANTILE)
    floor = noise_weight * noise + WHITENING_FLOOR * power.mean() + 1e-30
    spectra *= 1 / np.sqrt(power + floor)
    return overlap_add(invert_spectra(spectra) * window, hop=WHITENING_HOP)[WHITENING_WINDOW:][: len(audio)]
