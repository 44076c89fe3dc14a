from functools import cache
from itertools import combinations

import numpy as np
import pytest
from recording_variants import Variant, resave
from scipy.signal import resample_poly

from avlive.corpora.demo.synthetic_voice import articulate, speak
from avlive.features.audio import sound_print as module
from avlive.features.audio.sound_print import find_copies, sound_print
from avlive.media.read import read_audio
from avlive.media.recording import SAMPLE_RATE, Recording

ENCODINGS = {
    "aac": Variant("m4a", video_codec=None),
    "mp3-stereo": Variant("mp3", video_codec=None, audio_codec="libmp3lame", sample_rate=44_100, gains=(0.3, 0.2)),
    "opus": Variant("ogg", video_codec=None, audio_codec="libopus", sample_rate=8_000),
    "flac-8-khz": Variant("flac", video_codec=None, audio_codec="flac", sample_rate=8_000),
}


@cache
def take(number):
    """One voice says one phrase, as the demo's speakers do."""
    voice = {"traits": lambda _, count: np.zeros(count), "rng": np.random.default_rng(number)}
    return speak(articulate("ba si gu mo le da ni fu go", steps=240, **voice), sex="male", **voice)


def copies(sounds):
    return find_copies({name: sound_print(np.float32(sound)) for name, sound in sounds.items()})


def encoded(sound, encoding, folder):
    return read_audio("", resave(Recording(sound, None), ENCODINGS[encoding], folder)[0])


def jingle(seconds):
    time = np.arange(SAMPLE_RATE // 8) / SAMPLE_RATE
    notes = np.random.default_rng(0).uniform(200, 600, int(seconds * 8))
    tune = np.concatenate([sum(np.sin(2 * np.pi * k * f * time) / k for k in range(1, 7)) for f in notes])
    return tune * take(0).std() / tune.std()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_re_encoded_and_trimmed_copy_is_found_among_other_takes(encoding, tmp_path):
    sounds = {number: take(number) for number in range(6)}
    assert copies(sounds | {"copy": encoded(take(2), encoding, tmp_path)[4877:-3001]}) == [("copy", 2)]


@pytest.mark.parametrize("cut", [1, 80, 239, 333, 20_001])
def test_a_copy_may_be_cut_at_any_sample_and_start_with_silence(cut):
    excerpt = np.concatenate([np.zeros(SAMPLE_RATE), 0.01 * take(0)[cut : cut + 12_000]])
    assert copies({"excerpt": excerpt, "whole": take(0)}) == [("whole", "excerpt")]


def test_copies_that_are_trimmed_at_opposite_ends_are_found():
    assert copies({"start": take(0)[:-7000], "end": take(0)[7000:]}) == [("end", "start")]


@pytest.mark.parametrize(
    "dress",
    [
        lambda sound, _: sound,
        lambda sound, _: np.pad(sound, 5 * SAMPLE_RATE),
        lambda sound, _: np.pad(sound, 80_000) + 0.03 * (np.arange(len(sound) + 160_000) * 60 / SAMPLE_RATE % 1 - 0.5),
        lambda sound, _: sound + 0.3 * jingle(3)[: len(sound)],
        lambda sound, _: np.concatenate([jingle(6), sound]),
        lambda sound, number: np.concatenate([jingle(1), sound][:: 1 if number % 2 else -1]),
    ],
    ids=["plain", "silence", "hum", "jingle-under", "long-jingle-before", "jingle-at-either-end"],
)
def test_takes_that_share_other_sound_are_not_copies(dress):
    sounds = {number: dress(take(number), number) for number in range(12)}
    assert copies(sounds | {"copy": sounds[1][99:]}) == [("copy", 1)]


def test_what_holds_too_little_is_nobodys_copy():
    sounds = [np.zeros(0), np.zeros(9000), take(0)[9000:9500], take(0)[9000:10_200], np.sin(np.arange(9000) / 5)]
    assert copies(dict(enumerate(sounds * 2))) == copies({}) == []


def test_every_one_of_many_copies_is_reported_and_other_clips_are_not_compared(monkeypatch):
    compared, same = [], module._same
    monkeypatch.setattr(module, "_same", lambda *pair: compared.append(pair) or same(*pair))
    monkeypatch.setattr(module, "BATCH", 7)
    assert copies({number: take(number) for number in range(30)}) == []
    assert len(compared) < 30
    assert {later for later, _ in copies(dict.fromkeys(range(20), take(0)))} == set(range(1, 20))


def test_a_print_does_not_hold_the_spectral_envelope():
    duller = np.convolve(take(0), [0.1, 0.08])[:-1].astype(np.float32)
    one, other = (module._frames(sound_print(sound))[:, 0] for sound in (take(0), duller))
    assert np.bitwise_count(one ^ other).mean() < 1


def test_real_digits_are_told_from_their_other_takes_but_not_from_their_copies(real_data):
    sounds = {path.stem: read_audio("", str(path)) for path in sorted(real_data.glob("digits/[479]_*.wav"))}
    long = [name for name, sound in sounds.items() if len(sound) > 0.35 * SAMPLE_RATE][::5]
    made = {f"{name} copy": resample_poly(resample_poly(sounds[name][277:-300], 1, 2), 2, 1) for name in long}
    assert copies(sounds | made) == [(f"{name} copy", name) for name in long]
    # The closest takes stay apart at every shift, whether or not the index offers them.
    frames = [module._frames(sound_print(sound)) for name, sound in sounds.items() if name.startswith("7_george")]
    assert not any(module._same(*pair, shift) for pair in combinations(frames, 2) for shift in range(-15, 16))
