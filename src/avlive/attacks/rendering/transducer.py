"""Random loudspeakers: a frequency response, simulated or measured, and the distortion of a driven cone."""

from pathlib import Path

import numpy as np

from avlive.attacks.rendering.acoustics import (
    FILTER_HZ,
    compute_lowpass_db,
    compute_resonance_db,
    design_minimum_phase,
    draw_log_uniform,
)
from avlive.core.arrays import Floats
from avlive.core.errors import InputError
from avlive.core.seeds import seed_for
from avlive.features.audio.vad import moving_average
from avlive.features.fourier import apply_filter, build_phasors
from avlive.media.recording import SAMPLE_RATE

RESPONSE_SUFFIXES = (".wav", ".flac", ".aif", ".aiff")
ONSET_SHARE_OF_PEAK = 0.1
ONSET_MARGIN_SAMPLES = 8
ECHO_COUNT = 3
ECHO_DELAY_S = (0.0002, 0.002)
ECHO_GAIN = (0.1, 0.5)
LIMITER_REACH_SAMPLES = SAMPLE_RATE // 100


def draw_loudspeaker_response(*, bass_hz: float, treble_hz: float, rng: np.random.Generator) -> Floats:
    """A sealed (second-order) or vented (fourth-order) enclosure, a treble roll-off, resonances and echoes."""
    gain_db = compute_lowpass_db(bass_hz / FILTER_HZ, rng.uniform(0.7, 2.0))
    gain_db += rng.integers(2) * compute_lowpass_db(rng.uniform(0.5, 1) * bass_hz / FILTER_HZ)
    gain_db += rng.integers(1, 4) * compute_lowpass_db(FILTER_HZ / treble_hz, rng.uniform(0.6, 1.5))
    for _ in range(rng.integers(4, 10)):
        centre_hz = draw_log_uniform((min(bass_hz, 1000), 7500), rng)
        gain_db += compute_resonance_db(centre_hz, rng.normal(0, 6), draw_log_uniform((1, 8), rng))
    # Reflections in the enclosure and diffraction at its edges are short echoes, which comb-filter the midrange.
    delays_s, gains = rng.uniform(*ECHO_DELAY_S, ECHO_COUNT), rng.normal(0, rng.uniform(*ECHO_GAIN), ECHO_COUNT)
    echoes = build_phasors(-2 * np.pi * np.outer(FILTER_HZ, delays_s)) @ gains
    return design_minimum_phase(gain_db + 20 * np.log10(np.abs(1 + echoes * FILTER_HZ / (FILTER_HZ + bass_hz))))


def distort_audio(audio: Floats, *, bass_hz: float, drive: float, rng: np.random.Generator) -> Floats:
    """A limiter, then a motor whose force falls with cone excursion. A ``drive`` of 0 changes only the gain."""
    envelope = np.sqrt(moving_average(np.square(audio, dtype=np.float64), reach=LIMITER_REACH_SAMPLES).clip(min=0))
    limited = audio / (1 + 2 * drive * envelope / envelope.max())
    excursion = apply_filter(limited, design_minimum_phase(compute_lowpass_db(FILTER_HZ / bass_hz)))
    excursion *= drive / np.abs(excursion).max()
    rest_offset = rng.uniform(-0.4, 0.4)  # an asymmetric motor adds the even harmonics
    return limited / (1 + np.square(excursion + rest_offset))


def list_measured_responses(directory: str, *, for_training: bool) -> list[Path]:
    """The training half or the test half of the impulse response files below ``directory``."""
    root = Path(directory).expanduser()
    names = [file.relative_to(root) for file in root.rglob("[!.]*") if file.suffix.lower() in RESPONSE_SUFFIXES]
    if len(names) < 2:
        raise InputError(
            f"{directory}: `responses` must be a directory with at least 2 impulse responses "
            f"({', '.join(RESPONSE_SUFFIXES)}), one for training and one for tests; found {len(names)}"
        )
    return [root / name for name in sorted(names, key=seed_for)[for_training::2]]


def read_measured_response(path: Path) -> Floats:
    """An impulse response at `SAMPLE_RATE`, without the delay before its onset, which would shift the audio."""
    import librosa  # FFmpeg's resampler drops a file that is shorter than its filter, as some responses are

    try:
        response, _ = librosa.load(path, sr=SAMPLE_RATE)
    except (RuntimeError, librosa.ParameterError) as error:
        raise InputError(f"{path}: cannot read this impulse response: {error}") from None
    magnitude = np.abs(response)
    if not magnitude.any():
        raise InputError(f"{path}: this impulse response is silent")
    onset = int(np.argmax(magnitude >= ONSET_SHARE_OF_PEAK * magnitude.max()))
    return response[max(onset - ONSET_MARGIN_SAMPLES, 0) :]
