"""Measures of the waveform that tell a vocoder's output from a talker, whatever the voice and the words."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Ge

from avlive.core.arrays import Array, Floats
from avlive.core.errors import UnusableClip
from avlive.core.limits import Count, Positive
from avlive.features.audio.cyclostationarity import Cyclostationarity
from avlive.features.audio.vad import peak_normalised
from avlive.features.extractor import Extractor
from avlive.features.fourier import build_hann_window, compute_minimum_phase, compute_stft
from avlive.media.recording import SAMPLE_RATE

WINDOW, HOP = 512, 160
BIN_HZ = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
SPEECH_BINS = (BIN_HZ > 100) & (BIN_HZ < 3400)
PULSE_BINS = (BIN_HZ > 60) & (BIN_HZ < 4000)
PHASE_BINS = (BIN_HZ >= 2000) & (BIN_HZ < 3500)
ENVELOPE_SIGMA_BINS, ENVELOPE_CEPSTRA, ENVELOPE_FLOOR = 5, 40, 1e-4
MIN_SECONDS = 0.1


@dataclass(frozen=True)
class VocoderArtefacts(Cyclostationarity, Extractor):
    """Frame-rate periodicity, pulse shape and phase coherence, for `voice-forgery`. Gain and polarity change none."""

    segment_s: Annotated[float, Ge(1)] = 4.0
    """The clip is divided into equal segments of at most this length."""
    max_segments: Count = 2
    """How many of them are analysed, the loudest. More would accumulate a codec's weak periodicity in a long clip."""
    range_db: Positive = 18.0
    """How far below the 95th percentile of the frame levels a frame may be, for the pulse and phase measures."""

    def extract(self, audio: Floats) -> dict[str, float]:
        """``periodicity`` is a z-score, which is about 2 for a talker, and ``frame_rate_hz`` the rate that gave it."""
        if len(audio) < MIN_SECONDS * SAMPLE_RATE:
            raise UnusableClip(f"the audio lasts {len(audio) / SAMPLE_RATE:.3f} s, and the minimum is {MIN_SECONDS} s")
        if not np.ptp(audio):
            raise UnusableClip("the audio is silent")
        segment_count = int(np.ceil(len(audio) / SAMPLE_RATE / self.segment_s))
        segments = np.array_split(peak_normalised(audio).astype(np.float32), segment_count)
        loudest = sorted(filter(np.ptp, segments), key=np.var)[-self.max_segments :] or segments[:1]
        periodicity, frame_rate_hz = self.measure_periodicity(loudest)
        measures = self._measure_waveform(np.concatenate(loudest))
        return {"periodicity": periodicity, "frame_rate_hz": frame_rate_hz, **measures}

    def _measure_waveform(self, audio: Floats) -> dict[str, float]:
        window = build_hann_window(WINDOW)
        spectra = compute_stft(audio, window, hop=HOP, padding=WINDOW)
        power = np.square(np.abs(spectra[1:-1]))
        speech_power = power[:, SPEECH_BINS].mean(axis=1)
        is_loud = speech_power >= np.percentile(speech_power, 95) * 10 ** (-self.range_db / 10)
        floor = ENVELOPE_FLOOR * speech_power[is_loud, None] + 1e-20
        kernel_size, power = (8 * ENVELOPE_SIGMA_BINS + 1, 1), power[is_loud]
        envelopes = cv2.GaussianBlur(power, kernel_size, ENVELOPE_SIGMA_BINS, borderType=cv2.BORDER_REFLECT) + floor

        # The second difference of a bin's phase over time is 0 for a steady partial.
        band = spectra[:, PHASE_BINS]
        phasors = np.sign(band) + (band == 0)
        acceleration = phasors[2:][is_loud] * np.square(phasors[1:-1][is_loud].conj()) * phasors[:-2][is_loud]
        weights = (power[:, PHASE_BINS] + floor) / envelopes[:, PHASE_BINS]
        residuals = spectra[1:-1][is_loud] * compute_minimum_phase(1 / envelopes, cepstrum_length=ENVELOPE_CEPSTRA)
        return {
            "pulse_skewness": _measure_skewness(residuals * PULSE_BINS, window),
            "phase_coherence": float(np.average(acceleration.real, weights=weights)),
        }


def _measure_skewness(spectra: Array, window: Floats) -> float:
    """The modulus of the analytic signals' mean third moment. It is high where all harmonics peak at one instant."""
    from scipy.fft import ifft

    centre = slice(WINDOW // 4, -WINDOW // 4)
    analytic = ifft(spectra, WINDOW)[:, centre] * (1 / window[centre])
    power = np.square(np.abs(analytic))
    return float(np.abs(np.mean((analytic * power).mean(axis=1) / (power.mean(axis=1) ** 1.5 + 1e-30))))
