"""The shortcut check: it fires on what is planted, and holds its false alarms."""

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from avlive.corpora.clip import Clip
from avlive.io.tabular import read_table, write_table
from avlive.media.recording import Recording
from avlive.media.write import write_video
from avlive.report.incidentals import UNITS, incidentals
from avlive.report.shortcuts import find_shortcut, write_shortcuts
from avlive.study.cached import CachedCorpus
from avlive.study.paths import ResultPaths

RATE = 16_000


def sound(rng, silence=0.0):
    """A room's noise, a burst in place of speech, and the room again."""
    pieces = [
        (silence, 0),
        (rng.uniform(0.1, 0.4), 1e-3),
        (rng.uniform(0.8, 1.5), rng.uniform(0.05, 0.15)),
        (0.2, 1e-3),
    ]
    return np.concatenate([rng.normal(0, level, round(seconds * RATE)) for seconds, level in pieces]).astype("f4")


def test_the_properties_are_those_of_the_file(tmp_path):
    burst = resample_poly(np.random.default_rng(0).normal(0, 0.1, 8000), 4, 1)
    wavfile.write(tmp_path / "a.wav", 32_000, np.r_[np.zeros(8000), burst, np.zeros(24_000)].astype("f4"))
    found = incidentals("", str(tmp_path / "a.wav"))
    expected = {"length": 2, "leading silence": 250, "trailing silence": 750, "sample rate": 32, "bit rate": 1024}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert found["loudness"] == pytest.approx(-23, abs=0.5)
    assert 4 < found["bandwidth"] < 5.6  # the filter falls off from 4 kHz


@pytest.mark.parametrize("seed", range(3))
def test_it_fires_on_a_planted_leading_silence_and_not_without_it(tmp_path, seed):
    rng, paths, clips = np.random.default_rng(seed), ResultPaths(str(tmp_path), "c"), []
    for index, attack in enumerate([""] * 11 + ["padded"] * 3 + ["fair"] * 6):
        wavfile.write(file := tmp_path / f"{index}.wav", RATE, sound(rng, 0.03 * (attack == "padded")))
        clips.append(Clip(str(index), f"?:{index}", audio=str(file), attack=attack))
    (tmp_path / "empty.wav").touch()
    write_table(
        paths.manifest, Clip._fields, [*clips, Clip("x", "x", audio=str(tmp_path / "empty.wav"), attack="lost")]
    )
    write_shortcuts(CachedCorpus(paths), seed=seed)
    columns = read_table(paths.shortcuts, required=["attack", "found", "n_fake", "give_away"]).columns
    rows = {attack: rest for attack, *rest in zip(*columns.values(), strict=True)}
    assert (rows["fair"], rows["lost"], rows["all-recorded"][1]) == (["False", "6", ""], ["False", "0", ""], "9")
    assert rows["padded"][:2] == ["True", "3"]
    assert rows["padded"][2].startswith("leading silence (median 30 ms in fakes, 0 in live clips)")


def checked(values, is_fake, speakers):
    properties = [dict(zip(UNITS, row, strict=False)) for row in values]
    return find_shortcut(properties, is_fake, list(map(str, speakers)), seed=0)


def test_what_differs_between_speakers_by_chance_is_no_shortcut():
    speakers = np.repeat(range(12), 8)
    for rng in map(np.random.default_rng, range(4)):
        values = np.exp(rng.normal(3, 1, (12, 3))[speakers] + rng.normal(0, 0.05, (96, 3)))
        assert checked(values, speakers < 5, range(96)).found  # were the clips taken for independent
        result = checked(values, speakers < 5, speakers)
        assert result.by_speaker and not result.found


@pytest.mark.parametrize("speakers", [np.tile(range(6), 4), [0] * 24, [0] * 12 + [1] * 12])
def test_fakes_that_lie_between_the_live_clips_are_found_however_few_the_speakers(speakers):
    lengths = np.r_[[2] * 6, [9] * 6, [4] * 12] + np.random.default_rng(0).normal(0, 0.1, 24)
    assert checked(lengths[:, None], np.arange(24) >= 12, speakers).give_away.startswith("length")


def test_the_bit_rate_of_an_audio_only_clip_ignores_the_frames_in_its_file(tmp_path):
    rng = np.random.default_rng(0)
    audio, frames = rng.normal(0, 0.1, RATE).astype("f4"), rng.integers(0, 256, (25, 64, 64, 3), np.uint8)
    for name, shown in {"noise": frames, "black": 0 * frames}.items():
        write_video(tmp_path / f"{name}.mp4", Recording(audio, lambda colour, shown=shown: iter(shown)))
    noise, black = (incidentals("", str(tmp_path / f"{name}.mp4"))["bit rate"] for name in ("noise", "black"))
    assert noise == black
