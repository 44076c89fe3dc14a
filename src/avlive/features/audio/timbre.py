"""Mel and LPC cepstra of a clip's speech frames, and noise augmentation of the band powers that they come from."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from avlive.core.arrays import Floats
from avlive.core.cache import memoised
from avlive.core.limits import Count, Positive
from avlive.core.seeds import rng_for
from avlive.features.audio.noise import white
from avlive.features.audio.vad import Vad, peak_normalised
from avlive.features.spectrum import MelBands, deltas
from avlive.media.recording import SAMPLE_RATE

VIEWS = 2  # the mel bands, and their LPC envelope
DELTA_REACH = 2


@dataclass(frozen=True)
class Timbre(Vad, MelBands):
    power_floor: Positive = 1e-7
    """Added to every band's power, as a share of the clip's mean."""
    cepstra: Count = 32
    """Cepstra computed. The zeroth, which follows loudness, is then dropped, and only its delta kept."""
    delta_cepstra: Count = 16
    """How many of the lowest cepstra get a delta."""
    cmn_cepstra: Count = 6
    """How many of the lowest cepstra are mean-normalised (CMN): microphone and distance tilt the spectrum broadly."""
    full_mel_cmn: bool = field(default=True, metadata={"unstored": False})
    """Whether all cepstra of the mel view are mean-normalised, so that no microphone's response is left in it."""
    lpc_order: Count = 24
    """Poles of the LPC envelope."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cepstra > self.bands or 2 * self.lpc_order > self.window_samples:
            raise ValueError("cepstra may not exceed bands, nor lpc_order half of window_samples")

    @memoised
    def band_power(self, audio: Floats) -> Floats:
        """(frames, bands) at 100 Hz, with a mean of about 1. Frames of digital silence are left out."""
        power = self.mel_power(peak_normalised(audio))
        power = power / max(float(power.mean()), 1e-30) + self.power_floor
        audible = power[:, 2:].mean(axis=1) > 2 * self.power_floor  # the lowest bands hold what is left of an offset
        return power[audible] if audible.any() else power

    def with_noise(self, power: Floats, *, slope: float, snr_db: float, rng: np.random.Generator) -> Floats:
        """Add to band powers a noise whose density falls as frequency to the power ``slope``: 0 is white, 1 pink."""
        noise = self._white_power.take(rng.integers(1 << 20) + np.arange(len(power)), axis=0, mode="wrap")
        noise = noise * np.hypot(self._centres_hz, 150 * slope) ** -slope
        return (power + noise * (power.sum() / noise.sum() / 10 ** (snr_db / 10))).astype(np.float32)

    def with_noise_floor(self, power: Floats, floor: Floats) -> Floats:
        """Raise a clean clip's noise towards the spectrum ``floor``. A clip with as much noise in all is left alone."""
        noise, widths = self.noise_power(power), self.filters.sum(axis=0)
        lacking = np.maximum(floor - noise, 0) * max(1 - float(noise.sum() / floor.sum()), 0)
        flat = self._white_power.take(np.arange(len(power)), axis=0, mode="wrap") * (widths.mean() / widths)
        return power + flat * lacking

    @memoised
    def speech_cepstra(self, power: Floats) -> Floats:
        """(`VIEWS`, speech frames, cepstra - 1 + delta_cepstra) float32.

        The second view, the LPC envelope of the bands floored at the noise, keeps the formants and drops the harmonics.
        """
        from scipy.fft import dct
        from scipy.ndimage import maximum_filter1d

        noise = self.noise_power(power)
        speech = self.is_speech(power, noise)
        is_needed = maximum_filter1d(speech, 2 * DELTA_REACH + 1)  # other frames enter no speech frame's deltas
        power, speech = power[is_needed], speech[is_needed]
        views = []
        cmn_counts = self.cepstra if self.full_mel_cmn else self.cmn_cepstra, self.cmn_cepstra
        for view, cmn_count in zip((power, self.lpc_envelope(np.maximum(power, noise))), cmn_counts, strict=True):
            cepstra = dct(np.log(view), norm="ortho")[:, : self.cepstra]
            cepstra[:, :cmn_count] -= cepstra[speech, :cmn_count].mean(axis=0)
            slopes = deltas(cepstra[:, : self.delta_cepstra], reach=DELTA_REACH)
            views.append(np.hstack([cepstra[:, 1:], slopes])[speech])
        return np.stack(views)

    def lpc_envelope(self, power: Floats) -> Floats:
        """The spectral density, at each band's centre, of the linear predictor that fits each frame."""
        to_lags, cosines, sines = self._lpc_bases
        predictor, error = levinson_durbin(to_lags @ power.T)
        return (error / ((cosines @ predictor) ** 2 + (sines @ predictor) ** 2)).T.astype(np.float32)

    @cached_property
    def _white_power(self) -> Floats:
        return self.band_power(white(20 * SAMPLE_RATE, rng_for("training noise")))

    @cached_property
    def _centres_hz(self) -> Floats:
        return np.fft.rfftfreq(self.window_samples, 1 / SAMPLE_RATE) @ self.filters / self.filters.sum(axis=0)

    @cached_property
    def _lpc_bases(self) -> tuple[Floats, Floats, Floats]:
        """From band powers to autocorrelation, and from a predictor to its response at the bands' centres."""
        hertz, lags = np.fft.rfftfreq(self.window_samples, 1 / SAMPLE_RATE), np.arange(self.lpc_order + 1)
        # The end bands' densities carry on to 0 and 8 kHz, or poles would be spent on two cliffs.
        spread = np.array([np.interp(hertz, self._centres_hz, band) for band in np.diag(1 / self.filters.sum(axis=0))])
        phases = 2 * np.pi / SAMPLE_RATE * np.outer(self._centres_hz, lags)
        return np.fft.irfft(spread).T[lags], np.cos(phases), np.sin(phases)


def levinson_durbin(lags: Floats) -> tuple[Floats, Floats]:
    """The prediction error filter and its power for each column of (order + 1, frames) autocorrelations."""
    predictor = np.zeros_like(lags)
    predictor[0] = 1
    error = lags[0] * (1 + 1e-6)
    for order in range(1, len(lags)):
        reflection = -np.einsum("ij,ij->j", predictor[:order], lags[order:0:-1]) / error
        predictor[: order + 1] += reflection * predictor[order::-1]
        error *= 1 - reflection**2
    return predictor, error
