"""Edited copies of an enrolment clip, against the sound prints in the frozen enrolment of format 2."""

import shutil
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest

from avlive import api
from avlive.core.arrays import unnest
from avlive.deploy.archive import read_archive
from avlive.deploy.enrolment_copies import BIN_COUNT, BLOCK_FRAMES, REACH_FRAMES, SCALINGS, is_copy
from avlive.deploy.freshness import COPY, PRINTS
from avlive.features.audio.sound_print import BITS, FINE_BINS, FIRST_BIN, sound_print
from avlive.media.read import read_audio, read_recording, read_sound
from avlive.media.recording import Recording
from avlive.media.write import write_video

FORMAT_2 = Path(__file__).with_name("format-2")


def filter_audio(audio, **filters):
    """``audio`` through FFmpeg's filters. The result is read as 16 kHz, so `asetrate` and `aresample` change speed."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=16_000, format="flt", layout="mono")
    nodes = [graph.add(name, str(value)) for name, value in filters.items()]
    graph.link_nodes(source, *nodes, graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.float32(audio)[None], format="flt", layout="mono")
    frame.rate, frame.pts = 16_000, 0
    graph.push(frame)
    graph.push(None)
    chunks = []
    try:
        while True:
            chunks.append(graph.pull().to_ndarray()[0])
    except EOFError:
        return np.concatenate(chunks)


def cut_frames(audio, *fractions):
    return np.delete(audio, [int(fraction * len(audio)) + np.arange(640) for fraction in fractions])


@cache
def read_frozen(name):
    return read_audio(str(FORMAT_2 / name))


def read_prints():
    return unnest(PRINTS, read_archive(next(FORMAT_2.glob("people/*.enrolment.npz")), "enrolment")[1])


EDITS = {
    "one-cut": lambda audio: cut_frames(audio, 0.5),
    "five-cuts": lambda audio: cut_frames(audio, 0.3, 0.4, 0.5, 0.6, 0.7),
    "faster-tempo": lambda audio: filter_audio(audio, atempo=1.03),
    "slower-tempo": lambda audio: filter_audio(audio, atempo=0.85),
    "faster-speed": lambda audio: filter_audio(audio, asetrate=16_480, aresample=16_000),
    "slower-speed": lambda audio: filter_audio(audio, asetrate=14_000, aresample=16_000),
    "higher-pitch": lambda audio: filter_audio(audio, asetrate=17_000, aresample=16_000, atempo=16 / 17),
    "trimmed-and-slower": lambda audio: filter_audio(audio[len(audio) // 4 : -len(audio) // 4], atempo=0.97),
    "halves-swapped": lambda audio: np.roll(audio, len(audio) // 2),
    "padded-with-speech": lambda audio: np.r_[np.tile(read_frozen("own.mp4"), 3), filter_audio(audio, atempo=1.05)],
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_enrolment_clip_is_a_copy_and_another_clip_edited_alike_is_not(edit):
    assert is_copy(EDITS[edit](read_frozen("enrolled.mp4")), read_prints())
    assert not is_copy(EDITS[edit](read_frozen("own.mp4")), read_prints())


@pytest.mark.parametrize("sample_count", [0, 700, 9000, 48_000])
def test_silence_and_short_audio_are_no_copies(sample_count):
    for audio in (np.zeros(sample_count, np.float32), read_frozen("own.mp4")[:sample_count]):
        assert not is_copy(audio, read_prints())
        assert not is_copy(read_frozen("enrolled.mp4"), {"0": sound_print(audio)})


def test_every_scaling_stays_within_the_frames_and_bins_that_are_read():
    tempos, pitches = np.transpose(SCALINGS)
    assert (BLOCK_FRAMES // 2 + 1) / tempos.min() <= REACH_FRAMES
    assert (FIRST_BIN - 0.5 + FINE_BINS * (BITS + 1)) * pitches.max() + 0.5 <= BIN_COUNT


def test_verify_rejects_an_enrolment_clip_less_one_frame(tmp_path):
    store = shutil.copytree(FORMAT_2 / "people", tmp_path / "people")
    recording = read_recording(str(FORMAT_2 / "enrolled.mp4"))
    frames = [frame.copy() for frame in recording.frames(True)]
    del frames[len(frames) // 2]
    write_video(tmp_path / "cut.mp4", Recording(cut_frames(recording.audio, 0.5), lambda _: iter(frames)))
    verdict = api.verify(next(store.glob("*.model.npz")), store, "ada", tmp_path / "cut.mp4")
    assert (verdict.accept, verdict.same_person, verdict.reason.startswith(COPY)) == (False, True, True)


def test_real_copies_are_found_and_other_takes_of_the_same_words_are_not(real_data):
    takes = [
        np.concatenate([read_sound(real_data / f"digits/{digit}_george_{take}.wav") for digit in range(6)])
        for take in range(5)
    ]
    prints = {str(index): sound_print(audio) for index, audio in enumerate(takes[:2])}
    assert not any(is_copy(audio, prints) for audio in takes[2:])
    assert all(is_copy(edit(takes[0]), prints) for edit in EDITS.values())
