"""Attacks share a clip's decoded frames, and must see just what the file holds."""

from types import SimpleNamespace

import numpy as np
import pytest

from avlive.corpora.clip import Clip
from avlive.experiment import held_frames as module
from avlive.media import read
from avlive.media.recording import Recording
from avlive.media.write import write_video


@pytest.fixture
def passes(monkeypatch):
    """For each pass that was begun over a file, the pictures that it decoded."""
    begun, video_frames = [], read.video_frames

    def counted(*args, **kwargs):
        begun.append(decoded := [])
        return (decoded.append(picture) or picture for picture in video_frames(*args, **kwargs))

    monkeypatch.setattr(read, "video_frames", counted)
    return begun


def film(path, level):
    pictures = np.add.outer(np.arange(25) + level, np.zeros((32, 48))).astype(np.uint8)
    write_video(path, Recording(np.zeros(16_000, np.float32), lambda _: iter(pictures)), colour=False)
    return pictures


def seen(path, colour=False):
    frames = module.held_frames(Clip("a", "ann", str(path)), SimpleNamespace(pose=np.zeros((25, 2, 3))))
    return list(frames(colour))


def test_a_clip_is_decoded_once_whatever_is_drawn_on_its_frames(tmp_path, passes):
    pictures = film(tmp_path / "a.mp4", 50)
    seen(tmp_path / "a.mp4")[0][:] = 0
    np.testing.assert_allclose(seen(tmp_path / "a.mp4"), pictures, atol=3)
    assert len(passes) == 1
    assert seen(tmp_path / "a.mp4", colour=True)[0].shape == (32, 48, 3)


def test_a_replaced_file_is_read_again(tmp_path):
    for level in (50, 150):
        pictures = film(tmp_path / "a.mp4", level)
        np.testing.assert_allclose(seen(tmp_path / "a.mp4"), pictures, atol=3)


def test_a_long_clip_is_not_held(tmp_path, passes, monkeypatch):
    monkeypatch.setattr(module, "MOST_CLIP_BYTES", 24 * 32 * 48)
    film(tmp_path / "a.mp4", 50)
    assert len(seen(tmp_path / "a.mp4")) == len(seen(tmp_path / "a.mp4")) == 25
    assert list(map(len, passes)) == [1, 25, 25]
