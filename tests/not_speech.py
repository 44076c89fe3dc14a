"""Synthetic sounds that are no speech, at 16 kHz."""

import numpy as np

RATE = 16_000


def tone(seconds, rng):
    return np.sin(2 * np.pi * rng.uniform(100, 1000) * np.arange(int(seconds * RATE)) / RATE)


def beeps(seconds, rng):
    return tone(seconds, rng) * (np.arange(int(seconds * RATE)) * rng.uniform(2, 6) / RATE % 1 < 0.5)


def siren(seconds, rng):
    hertz = 600 + 300 * np.sin(2 * np.pi * rng.uniform(0.3, 3) * np.arange(int(seconds * RATE)) / RATE)
    return np.sin(2 * np.pi * np.cumsum(hertz) / RATE)


def noise(seconds, rng):
    """Between white and brown."""
    spectrum = np.fft.rfft(rng.normal(size=int(seconds * RATE)))
    return np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 50) ** rng.uniform(0, 1))


def bursts(seconds, rng):
    """Noise that comes and goes at the pace of syllables."""
    sound = noise(seconds, rng)
    return sound * np.sin(np.pi * rng.uniform(2, 5) * np.arange(len(sound)) / RATE) ** 4


def melody(seconds, rng, *, intervals=(0,), vibrato=0.0):
    decay, rolloff, beat, notes = rng.uniform(0, 12), rng.uniform(0.7, 2.5), rng.uniform(0.12, 0.4), []
    while sum(map(len, notes)) < seconds * RATE:
        time = np.arange(int(beat * rng.choice([1, 1, 2]) * RATE)) / RATE
        phase = 2 * np.pi * np.cumsum(1 + vibrato * np.sin(2 * np.pi * 5.5 * time)) / RATE
        pitches = 130 * 2 ** ((rng.integers(24) + np.array(intervals)) / 12)
        note = sum(np.sin(k * pitch * phase) / k**rolloff for pitch in pitches for k in range(1, 9))
        notes.append(note * np.exp(-decay * time) * np.minimum(np.minimum(time, time[::-1]) * 100, 1))
    return np.concatenate(notes)[: int(seconds * RATE)]


def violin(seconds, rng):
    return melody(seconds, rng, vibrato=rng.uniform(0.005, 0.02))


def chords(seconds, rng):
    return melody(seconds, rng, intervals=(0, rng.choice([3, 4]), 7))


def drums(seconds, rng):
    time = np.arange(int(rng.uniform(0.18, 0.35) * RATE)) / RATE
    kick = np.sin(2 * np.pi * np.cumsum(50 + 120 * np.exp(-30 * time)) / RATE) * np.exp(-14 * time)
    snare = (rng.normal(size=len(time)) / 2 + np.sin(2 * np.pi * 190 * time) / 2) * np.exp(-22 * time)
    hat = np.diff(rng.normal(size=len(time) + 1)) * np.exp(-60 * time) / 5
    return np.resize(np.concatenate([kick, hat, snare, hat]), int(seconds * RATE))


def band(seconds, rng):
    return sum(rng.uniform(0.5, 1.5) * part / part.std() for part in (f(seconds, rng) for f in (melody, chords, drums)))


SOUNDS = (tone, beeps, siren, noise, bursts, melody, violin, chords, drums, band)
