"""The `vocoded` attack."""

import numpy as np
import pytest
from scipy import signal
from synthetic_vowels import synthesize_vowels

from avlive.attacks.base import Footage
from avlive.attacks.vocoded import Vocoded
from avlive.core.errors import UnusableClip
from avlive.core.seeds import rng_for
from avlive.features.audio.pitch import Pitch
from avlive.features.spectrum import log_mel

METHODS = ("griffin-lim", "source-filter")


def vocode_audio(audio, seed=0, **settings):
    [fake] = Vocoded(**settings).make(Footage.from_audio(audio), [], rng_for("vocoded", seed))
    return fake.audio


@pytest.mark.parametrize("method", METHODS)
def test_the_fake_has_the_probes_length_power_spectrogram_and_pitch_in_another_waveform(method):
    audio = synthesize_vowels(0)[:15_555]
    fake = vocode_audio(audio, methods=(method,))
    assert (fake.shape, fake.dtype) == (audio.shape, np.float32)
    assert fake.std() == pytest.approx(audio.std(), rel=1e-2)

    levels, fake_levels = (log_mel(each, bands=12, range_db=40) for each in (audio, fake))
    assert np.corrcoef(levels.ravel(), fake_levels.ravel())[0, 1] > 0.9
    delay = signal.correlate(*(np.exp(each).sum(axis=1) for each in (levels, fake_levels))).argmax() - len(levels) + 1
    assert delay == 0
    (pitch_hz, voicing), (fake_pitch_hz, _) = map(Pitch().pitch_track, (audio, fake))
    assert np.median(np.abs(fake_pitch_hz / pitch_hz - 1)[voicing == 1]) < 0.02
    assert abs(np.corrcoef(audio, fake)[0, 1]) < 0.6


@pytest.mark.parametrize("method", METHODS)
def test_the_seed_determines_the_fake(method):
    audio = synthesize_vowels(1)[:4000]
    first, repeated, other = (vocode_audio(audio, seed, methods=(method,)) for seed in (0, 0, 1))
    assert np.array_equal(first, repeated) and not np.allclose(first, other)


@pytest.mark.parametrize("method", METHODS)
def test_audio_shorter_than_a_window_or_with_digital_silence_gives_a_finite_fake(method):
    speech = synthesize_vowels(2)[2000:2300]
    for audio in (speech, np.pad(speech, 3000)):
        fake = vocode_audio(audio, methods=(method,))
        assert len(fake) == len(audio) and np.isfinite(fake).all() and fake.any()


def test_the_frames_are_the_probes():
    probe = Footage.from_audio(synthesize_vowels(3)[:4000])
    [fake] = Vocoded().make(probe, [], rng_for("vocoded", 0))
    assert fake.frames is probe.recording.frames


def test_silence_is_refused():
    with pytest.raises(UnusableClip, match="silent"):
        vocode_audio(np.zeros(8000, np.float32))
