"""Vocoders without trained weights. Each analyses speech and synthesises as many samples from the parameters."""

from collections.abc import Callable
from functools import cache

import numpy as np

from avlive.core.arrays import Array, Floats
from avlive.features.audio.pitch import HOP as PITCH_HOP
from avlive.features.audio.pitch import Pitch
from avlive.features.fourier import (
    build_hann_window,
    build_phasors,
    compute_minimum_phase,
    compute_stft,
    invert_spectra,
    overlap_add,
)
from avlive.features.spectrum import mel_filters
from avlive.media.recording import SAMPLE_RATE

MEL_WINDOW, ENVELOPE_WINDOW = 1024, 512
ENVELOPE_SMOOTHING_HZ = 80.0
"""Standard deviation of the Gaussian that smooths the power spectrum across harmonics."""
ENVELOPE_CEPSTRA = 36
"""The lifter's length in samples, which is below the period of the highest pitch."""
GRIFFIN_LIM_MOMENTUM = 0.99


def invert_mel_spectrogram(audio: Floats, *, bands: int, hop: int, iterations: int, rng: np.random.Generator) -> Floats:
    """The pseudo-inverse of the mel magnitudes, with phases from fast Griffin-Lim (Perraudin et al. 2013)."""
    analyse, synthesize = _build_transforms(MEL_WINDOW, hop, len(audio))
    magnitudes = np.maximum(
        np.abs(analyse(audio)) @ mel_filters(bands=bands, window=MEL_WINDOW) @ _invert_filters(bands), 0
    )
    phases = 2 * np.pi * rng.random(magnitudes.shape[::-1]).T.astype(np.float32, order="C")
    spectra, previous = magnitudes * build_phasors(phases), np.zeros(magnitudes.shape, np.complex64)
    for _ in range(iterations):
        rebuilt = analyse(synthesize(spectra))
        previous *= -GRIFFIN_LIM_MOMENTUM / (1 + GRIFFIN_LIM_MOMENTUM)
        previous += rebuilt
        spectra, previous = previous, rebuilt
        spectra *= magnitudes / (np.abs(spectra) + 1e-20)
    return synthesize(spectra)


def synthesize_source_filter(audio: Floats, *, voiced_below_hz: float, hop: int, rng: np.random.Generator) -> Floats:
    """Pulses at the pitch of ``audio`` and noise, through its minimum-phase spectral envelope.

    Voiced frames have pulses below ``voiced_below_hz`` and noise above it. Unvoiced frames have only noise.
    """
    pitch_hz, voicing = Pitch().pitch_track(audio)
    centres = np.arange(len(pitch_hz)) * PITCH_HOP
    pulses = _synthesize_pulses(np.interp(np.arange(len(audio)), centres, pitch_hz), rng)
    analyse, synthesize = _build_transforms(ENVELOPE_WINDOW, hop, len(audio))
    speech_stft, pulse_stft, noise_stft = map(analyse, (audio, pulses, rng.standard_normal(len(audio))))
    bin_hz = np.fft.rfftfreq(ENVELOPE_WINDOW, 1 / SAMPLE_RATE)
    frame_voicing = np.interp(np.arange(len(speech_stft)) * hop, centres, voicing)
    pulse_share = np.outer(frame_voicing, 1 / (1 + (bin_hz / voiced_below_hz) ** 8)).astype(np.float32)
    excitation = np.sqrt(pulse_share) * pulse_stft + np.sqrt(1 - pulse_share) * noise_stft
    return synthesize(excitation * _estimate_envelope(np.abs(speech_stft) ** 2))


def _build_transforms(size: int, hop: int, sample_count: int) -> tuple[Callable[[Floats], Array], ...]:
    """The centred STFT of ``sample_count`` samples in Hann windows of ``size``, and its least-squares inverse."""
    window, span = build_hann_window(size), slice(size // 2, size // 2 + sample_count)
    coverage = overlap_add(np.broadcast_to(window**2, (1 + sample_count // hop, size)), hop=hop)[span]
    return (
        lambda audio: compute_stft(audio, window, hop=hop, padding=size // 2),
        lambda spectra: overlap_add(invert_spectra(spectra) * window, hop=hop)[span] / coverage,
    )


@cache
def _invert_filters(bands: int) -> Floats:
    return np.linalg.pinv(mel_filters(bands=bands, window=MEL_WINDOW))


def _synthesize_pulses(pitch_hz: Floats, rng: np.random.Generator) -> Floats:
    """A band-limited pulse train of unit power: the Dirichlet kernel of the harmonics below the Nyquist frequency."""
    half_phase = np.pi * ((np.cumsum(pitch_hz / SAMPLE_RATE) + rng.random()) % 1).clip(1e-9, 1 - 1e-9)
    harmonic_count = np.floor(SAMPLE_RATE / 2 / pitch_hz)
    return (np.sin((2 * harmonic_count + 1) * half_phase) / np.sin(half_phase) - 1) / np.sqrt(2 * harmonic_count)


def _estimate_envelope(power: Floats) -> Floats:
    """(frames, bins) complex minimum-phase gains."""
    from scipy.ndimage import gaussian_filter1d

    smooth_power = gaussian_filter1d(power, ENVELOPE_SMOOTHING_HZ * ENVELOPE_WINDOW / SAMPLE_RATE)
    return compute_minimum_phase(smooth_power + 1e-10 * power.mean(), cepstrum_length=ENVELOPE_CEPSTRA)
