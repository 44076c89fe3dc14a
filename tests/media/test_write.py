from dataclasses import replace
from itertools import islice, repeat

import av
import cv2
import numpy as np
import pytest
from flash_and_click import EVENT, click_time, flash_and_click, flash_time

from avlive.attacks.pipeline import through_codec
from avlive.core.errors import UnusableClip
from avlive.media.read import read_recording
from avlive.media.recording import Recording
from avlive.media.write import write_video


def stack(recording, colour=False):
    return np.array(list(recording.frames(colour)), float)


def motion(pictures):
    return np.abs(np.diff(pictures, axis=0)).mean(axis=(1, 2))


@pytest.mark.parametrize("colour", [True, False])
def test_a_written_video_reads_back_the_same(colour, tmp_path):
    source, path = flash_and_click(), tmp_path / "new folder" / "take:1 %d.mp4"
    write_video(path, source, colour=colour)
    copy = read_recording(str(path))
    assert click_time(copy.audio) == flash_time(copy.frames(False)) == EVENT
    np.testing.assert_allclose(copy.audio, source.audio, atol=0.03)
    assert np.abs(stack(copy) - stack(source)).mean() < 1.5
    with av.open(path) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].codec_context.format.name == "yuv420p"


def test_writing_twice_gives_the_same_bytes(tmp_path):
    for name in "ab":
        write_video(tmp_path / name, flash_and_click())
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("count", [0, 30])
def test_a_failed_write_leaves_the_old_file(count, tmp_path):
    def frames(colour):
        yield from islice(flash_and_click().frames(colour), count)
        if count:
            raise UnusableClip("damaged")

    path = tmp_path / "clip.mp4"
    path.write_text("old")
    with pytest.raises(UnusableClip):
        write_video(path, replace(flash_and_click(), frames=frames))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("colour", [True, False])
def test_the_codec_keeps_the_pictures_in_step_and_the_sound_untouched(colour):
    source = flash_and_click()
    coded = through_codec(source)
    assert coded.audio is source.audio
    assert np.abs(stack(coded, colour) - stack(source, colour)).reshape(40, -1).mean(axis=1).max() < 3


@pytest.mark.parametrize("colour", [True, False])
def test_the_codec_takes_grey_or_colour_pictures_of_any_even_size(colour):
    picture = np.full((470, 502, 3) if colour else (470, 502), 77, np.uint8)
    coded = through_codec(Recording(np.zeros(1, np.float32), lambda _: repeat(picture, 2)))
    np.testing.assert_allclose(next(coded.frames(colour)), picture, atol=2)


def test_the_codec_gives_grey_pictures_the_luma_that_it_gives_them_in_colour():
    grey = cv2.GaussianBlur(
        np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8), None, 1.5
    ).T.copy()
    grey[:, :8], grey[:, -8:] = 0, 255
    passes = {False: grey, True: grey[..., None].repeat(3, axis=3)}
    asked = []
    coded = through_codec(
        Recording(np.zeros(1, np.float32), lambda colour: asked.append(colour) or iter(passes[colour]))
    )
    assert np.abs(stack(coded, False) - stack(coded, False)).max() == 0
    assert asked == [False]
    assert np.abs(stack(coded, False) - stack(coded, True).mean(axis=3)).mean() < 0.5


def test_the_codec_holds_a_repeated_picture_but_not_one_that_is_drawn_over():
    texture = np.random.default_rng(0).integers(100, size=(48, 64), dtype=np.uint8)

    def frames(colour):
        picture = np.empty_like(texture)
        return (np.add(texture, level, out=picture) for level in (0, 0, 0, 50, 50, 0))

    result = stack(through_codec(Recording(np.zeros(1, np.float32), frames)), False)
    assert (result - texture).mean(axis=(1, 2)) == pytest.approx([0, 0, 0, 50, 50, 0], abs=0.5)
    assert np.diff(result, axis=0).any(axis=(1, 2)).tolist() == [False, False, True, False, True]


def test_the_codec_is_lossy_repeatable_and_has_no_key_frame_pulses():
    rng = np.random.default_rng(0)
    texture = cv2.GaussianBlur(rng.uniform(0, 255, (50, 70)), None, 1.5)
    pictures = (texture + rng.normal(0, 2, (700, 50, 70))).astype(np.uint8)
    coded = through_codec(Recording(np.zeros(1, np.float32), lambda _: iter(pictures)))
    result = stack(coded)
    np.testing.assert_array_equal(result, stack(coded))
    assert 0.3 < (result - pictures).std() < 2
    ratio = motion(result) / motion(pictures.astype(float))
    assert ratio.max() < 1.15 * np.median(ratio)


def test_the_codec_keeps_the_frame_differences_of_a_real_face(real_data):
    source = read_recording(str(real_data / "clips/fadg0-original.mov"))
    before, after = (
        np.array([picture[115:288, 192:320] for picture in each.frames(False)], float)
        for each in (source, through_codec(source))
    )
    np.testing.assert_allclose(motion(after), motion(before), rtol=0.15)
    assert np.median(motion(after) / motion(before)) == pytest.approx(1, abs=0.03)
