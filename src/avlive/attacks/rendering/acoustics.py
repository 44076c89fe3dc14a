"""Random rooms, microphones and ambient noise, and the filters that they are built from."""

import numpy as np

from avlive.core.arrays import Floats
from avlive.features.audio.noise import white
from avlive.features.fourier import apply_filter, compute_minimum_phase, invert_spectra
from avlive.media.recording import SAMPLE_RATE

FILTER_SAMPLES = 2048
FILTER_HZ = np.fft.rfftfreq(FILTER_SAMPLES, 1 / SAMPLE_RATE).clip(min=2.0)
"""The frequencies of every gain curve. The first is not 0, so that its logarithm is finite."""
MIN_GAIN_DB = -90.0
ROOM_SIZE_M = ((3.0, 3.0, 2.4), (8.0, 6.0, 3.5))
WALL_MARGIN_M = 0.3
REFLECTION_ORDER = 8
EARLY_SECONDS = 0.05
"""Reflections are image sources up to this delay, and decaying noise after it."""
DIRECTIVITY_FACTOR = (2.0, 5.0)
SABINE_S_PER_M = 0.161
SPEED_OF_SOUND_M_PER_S = 343.0


def draw_log_uniform(limits: tuple[float, float], rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(limits))))


def compute_lowpass_db(frequency_ratio: Floats, quality: float = 0.707) -> Floats:
    """The gain of a second-order low-pass at frequency / cutoff. The reciprocal ratio gives the high-pass."""
    return -10 * np.log10((1 - frequency_ratio**2) ** 2 + (frequency_ratio / quality) ** 2)


def compute_resonance_db(centre_hz: float, gain_db: float, quality: float) -> Floats:
    """A peak, or a dip for a negative ``gain_db``, at `FILTER_HZ`."""
    detuning, amplitude = (quality * (FILTER_HZ / centre_hz - centre_hz / FILTER_HZ)) ** 2, 10 ** (gain_db / 20)
    return 10 * np.log10((detuning + amplitude) / (detuning + 1 / amplitude))


def design_minimum_phase(gain_db: Floats) -> Floats:
    """The impulse response with ``gain_db`` at `FILTER_HZ` and the least delay."""
    power = 10 ** (np.maximum(gain_db, MIN_GAIN_DB) / 10)
    return invert_spectra(compute_minimum_phase(power[None], cepstrum_length=len(power)))[0]


def draw_room_response(*, distance_m: float, rt60_s: float, rng: np.random.Generator) -> Floats:
    """The impulse response of a random shoebox room, with a direct path of gain 1 at sample 0."""
    import pyroomacoustics

    offset = rng.standard_normal(3) * [1, 1, 0.3]
    offset *= distance_m / np.linalg.norm(offset)
    size = np.maximum(rng.uniform(*ROOM_SIZE_M), np.abs(offset) + 3 * WALL_MARGIN_M)
    margin = np.abs(offset) / 2 + WALL_MARGIN_M
    centre = rng.uniform(margin, size - margin)
    wall_area = 2 * size @ np.roll(size, 1)
    absorption = 1 - np.exp(-SABINE_S_PER_M * size.prod() / (wall_area * rt60_s))  # Eyring's formula
    materials = pyroomacoustics.Material(float(absorption))
    room = pyroomacoustics.ShoeBox(size, fs=SAMPLE_RATE, materials=materials, max_order=REFLECTION_ORDER)
    room.add_source(centre - offset / 2).add_microphone(centre + offset / 2).image_source_model()

    # The source faces the microphone, so its directivity weakens all but the direct path.
    images, directivity = room.sources[0], rng.uniform(*DIRECTIVITY_FACTOR)
    path_m = np.linalg.norm(images.images.T - (centre + offset / 2), axis=1)
    delays = np.rint((path_m - distance_m) / SPEED_OF_SOUND_M_PER_S * SAMPLE_RATE).astype(int)
    gains = images.damping[0] * distance_m / path_m / np.where(images.orders > 0, np.sqrt(directivity), 1)
    early_samples = round(EARLY_SECONDS * SAMPLE_RATE)
    early = np.bincount(delays, gains, early_samples)[:early_samples]

    seconds = np.arange(early_samples, rt60_s * SAMPLE_RATE) / SAMPLE_RATE
    diffuse_power = 4 * np.pi * distance_m**2 * SPEED_OF_SOUND_M_PER_S / (size.prod() * directivity * SAMPLE_RATE)
    return np.r_[early, rng.standard_normal(len(seconds)) * np.sqrt(diffuse_power) * 10 ** (-3 * seconds / rt60_s)]


def draw_microphone_response(rng: np.random.Generator) -> Floats:
    """A consumer microphone: a bass roll-off, a spectral tilt, and two broad peaks or dips."""
    gain_db = compute_lowpass_db(draw_log_uniform((20, 150), rng) / FILTER_HZ)
    gain_db += rng.normal(0, 1.0) * np.log2(FILTER_HZ.clip(min=100) / 1000)
    for _ in range(2):
        gain_db += compute_resonance_db(draw_log_uniform((150, 7000), rng), rng.normal(0, 3), rng.uniform(0.5, 1.5))
    return design_minimum_phase(gain_db)


def draw_ambient_noise(sample_count: int, rng: np.random.Generator) -> Floats:
    """Stationary noise that falls by 1.5 to 6 dB an octave above a random corner frequency."""
    gain_db = -rng.uniform(1.5, 6) * np.log2(np.hypot(1, FILTER_HZ / draw_log_uniform((40, 400), rng)))
    return apply_filter(white(sample_count + FILTER_SAMPLES, rng), design_minimum_phase(gain_db))[FILTER_SAMPLES:]
