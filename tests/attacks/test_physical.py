"""The attacks `loudspeaker`, `screen` and `recapture`."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import signal

from avlive.attacks.base import Footage
from avlive.attacks.loudspeaker import Loudspeaker
from avlive.attacks.recapture import Recapture
from avlive.attacks.rendering import acoustics, transducer
from avlive.attacks.screen import Screen
from avlive.core.errors import InputError
from avlive.core.seeds import rng_for
from avlive.features.fourier import apply_filter
from avlive.media.recording import Recording

NOISE = 0.1 * rng_for("noise").standard_normal(16_000, np.float32)


def make_footage():
    def generate_frames(colour):
        return iter(np.full((6, 96, 128, 3) if colour else (6, 96, 128), 120, np.uint8))

    return Footage(Recording(NOISE, generate_frames), replace(Footage.from_audio(NOISE).track, found=np.ones(6, bool)))


def render_frames(attack, colour=False):
    return np.array(list(attack.make(make_footage(), [], rng_for(0))[0].frames(colour)), float)


def measure_bass_db(audio):
    hertz, power = signal.welch(audio, 16_000, nperseg=512)
    return 10 * np.log10(power[(hertz > 60) & (hertz < 150)].mean() / power[(hertz > 1000) & (hertz < 3000)].mean())


@pytest.mark.parametrize("seed", range(5))
def test_a_replay_keeps_length_power_and_timing_without_frames(seed):
    [fake] = Loudspeaker().make(Footage.from_audio(NOISE), [], rng_for(seed))
    assert (fake.audio.dtype, len(fake.audio), list(fake.frames(False))) == (np.float32, len(NOISE), [])
    assert np.mean(fake.audio**2) == pytest.approx(np.mean(NOISE**2), rel=1e-3)
    assert abs(np.abs(signal.correlate(fake.audio, NOISE)).argmax() - len(NOISE) + 1) < 160


def test_the_live_counterpart_differs_only_by_the_device(tmp_path):
    probe = Footage.from_audio(NOISE)
    draw = Loudspeaker(bass_hz=(800, 800)).make_training_draw(probe, [], rng_for(0))
    assert measure_bass_db(draw.fakes[0].audio) < measure_bass_db(draw.live[0].audio) - 10
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", [0.5, 0, 0], 16_000)
    ideal = Loudspeaker(responses=str(tmp_path), drive=(0, 0)).make_training_draw(probe, [], rng_for(0))
    np.testing.assert_allclose(ideal.fakes[0].audio, draw.live[0].audio, atol=1e-4)


def test_training_and_tests_share_no_device(tmp_path):
    attack, probe = Recapture(), make_footage()
    [first], [second] = (attack.make(probe, [], rng_for(0)) for _ in range(2))
    [training] = attack.make_training_draw(probe, [], rng_for(0)).fakes
    assert np.array_equal(first.audio, second.audio)
    assert not np.allclose(first.audio, training.audio, atol=0.01)
    assert not np.array_equal(next(first.frames(False)), next(training.frames(False)))
    for index in range(5):
        (tmp_path / f"{index}.WAV").touch()
    halves = [transducer.list_measured_responses(str(tmp_path), for_training=flag) for flag in (False, True)]
    assert sorted(halves[0] + halves[1]) == sorted(tmp_path.iterdir())


def test_bad_settings_name_their_cause(tmp_path):
    with pytest.raises(ValueError, match="rt60_s must be"):
        Recapture(rt60_s=(0.5, 0.2))
    attack = Loudspeaker(responses=str(tmp_path))
    with pytest.raises(InputError, match="at least 2 impulse responses"):
        attack.make(make_footage(), [], rng_for(0))
    for name in "ab":
        (tmp_path / f"{name}.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"\.wav: cannot read"):
        attack.make(make_footage(), [], rng_for(0))


def test_a_room_has_the_requested_reverberation_time():
    from pyroomacoustics.experimental import measure_rt60

    response = acoustics.draw_room_response(distance_m=1.0, rt60_s=0.5, rng=rng_for(0))
    assert response[0] == pytest.approx(1, abs=1e-3)
    assert measure_rt60(response, 16_000, decay_db=30) == pytest.approx(0.5, rel=0.15)


def test_a_minimum_phase_filter_equals_scipys_butterworth():
    numerator, denominator = signal.butter(2, 300, "highpass", fs=16_000)
    response = acoustics.design_minimum_phase(acoustics.compute_lowpass_db(300 / acoustics.FILTER_HZ))
    assert np.corrcoef(apply_filter(NOISE, response), signal.lfilter(numerator, denominator, NOISE))[0, 1] > 0.99


@pytest.mark.parametrize("artefact", ["moire", "banding", "glare"])
def test_each_screen_artefact_marks_a_flat_frame_and_moves(artefact):
    plain = Screen(moire=0, banding=0, glare=0, noise=1e-6)
    assert np.ptp(render_frames(plain)) == 0
    attack = replace(plain, **{artefact: 0.3})
    grey, colour = render_frames(attack), render_frames(attack, colour=True)
    assert np.ptp(grey[0]) > 5
    assert not np.array_equal(grey[0], grey[-1])
    assert np.abs(colour @ [0.114, 0.587, 0.299] - grey).mean() < 1.5
