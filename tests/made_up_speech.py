"""English words as a buzz through the spectra of the acoustic model's states: speech that needs no recording."""

import numpy as np

from avlive.features.audio.recognition.acoustic_model import BANDS, DCT, acoustic_model
from avlive.features.audio.recognition.dictionary import pronunciations

STATE, PAUSE, EDGE = 640, 1600, 4800


def spoken(text, seed=0):
    """The sound, and each word's start and end in seconds."""
    model, rng = acoustic_model(), np.random.default_rng(seed)
    centres = np.geomspace(830, 7500, BANDS + 2)[1:-1] - 700
    hertz = np.fft.rfftfreq(2 * STATE, 1 / 16_000)
    emphasis = np.abs(1 - 0.97 * np.exp(2j * np.pi * hertz.clip(130) / 16_000))
    audio, times, at = np.zeros(16_000 * 30), [], EDGE
    for word in text.split():
        start = at
        for senone in model.senones(pronunciations(word)[0], left="SIL", right="SIL"):
            bands = model.weights[0, senone] @ model.means[0, model.phone_of[senone]] @ DCT
            gain = np.exp(np.interp(hertz, centres, bands) / 2) / emphasis
            piece = np.fft.irfft(gain * np.exp(2j * np.pi * rng.random(len(hertz))))
            audio[at - STATE // 2 :][: 2 * STATE] += piece * np.sin(np.linspace(0, np.pi, 2 * STATE))
            at += STATE
        times.append((start, at))
        at += PAUSE
    audio = audio[: at + EDGE] * 0.5 / np.abs(audio).max()
    return (audio + 1e-3 * rng.standard_normal(len(audio))).astype(np.float32), np.array(times) / 16_000
