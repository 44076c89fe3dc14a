"""`self-blended`, on the demo's drawn face."""

import cv2
import numpy as np
import pytest
from drawn_faces import recording, talking, track

from avlive.attacks.base import Footage
from avlive.attacks.rendering.geometry import mouth_poses
from avlive.attacks.self_blended import SelfBlended
from avlive.core.seeds import rng_for
from avlive.media.recording import Recording

FRAME_COUNT = 26


def read_frames(clip, colour=False):
    return np.array(list(clip.frames(colour)))


@pytest.fixture(scope="module")
def probe():
    grey = talking()[:FRAME_COUNT]
    frames = {False: grey, True: [cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) for frame in grey]}
    return Footage(Recording(recording().audio, lambda colour: iter(frames[colour])), track(grey))


def test_only_the_lower_face_changes_and_it_loses_detail(probe):
    (fake,) = SelfBlended().make(probe, [], rng_for(0))
    original, blended = read_frames(probe.recording), read_frames(fake)
    assert fake.audio is probe.recording.audio
    assert np.array_equal(blended, read_frames(fake))
    assert np.abs(read_frames(fake, colour=True)[..., 1] - blended.astype(int)).max() <= 1

    pose = mouth_poses(probe.track)[10]
    eye_distance, (x, y) = np.hypot(*pose[:2, 0]), pose[:2, 2].round().astype(int)
    rows, columns = np.nonzero(original[10] != blended[10])
    assert np.hypot(columns - x, rows - y).max() < 1.05 * eye_distance
    mouth = np.s_[:, y - 8 : y + 8, x - 12 : x + 12]
    before, after = (np.diff(frames[mouth].astype(float), axis=1).var() for frames in (original, blended))
    assert after < 0.7 * before


def test_a_training_fake_and_its_live_counterpart_are_degraded_alike(probe):
    (fake,), (live,) = SelfBlended().make_training_draw(probe, [], rng_for(0))
    fake_frames, live_frames = read_frames(fake), read_frames(live)
    assert fake_frames.shape == live_frames.shape
    assert len(live_frames) == FRAME_COUNT
    assert not np.array_equal(live_frames, read_frames(probe.recording))
    errors = cv2.blur(np.abs(fake_frames - live_frames.astype(float)).mean(axis=0), (9, 9))
    row, column = np.unravel_index(errors.argmax(), errors.shape)
    pose, scale = mouth_poses(probe.track).mean(axis=0), len(live_frames[0]) / len(talking()[0])
    assert np.hypot(*([column, row] - scale * pose[:2, 2])) < 0.5 * scale * np.hypot(*pose[:2, 0])
