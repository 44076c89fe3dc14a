import cv2
import numpy as np
import pytest
from drawn_faces import at, poses_of, scene, track

from avlive.features.face.detect import find_faces, find_turned_faces
from avlive.features.face.turning import estimate_motion
from avlive.features.template import MOUTH
from avlive.features.warp import Similarity, turn, warp
from avlive.media.read import read_frames

MIDDLE = at(160, 100)
HEAD_RADIUS = 55


def turn_head(frame, degrees):
    """The frame wrapped around an upright cylinder, which is rotated by ``degrees``."""
    rows, columns = np.indices(frame.shape, np.float32)
    angles = np.arcsin(np.clip((columns - 160) / HEAD_RADIUS, -1, 1)) - np.radians(degrees)
    sources = 160 + HEAD_RADIUS * np.sin(np.clip(angles, -np.pi / 2, np.pi / 2))
    sources = np.where(abs(columns - 160) < HEAD_RADIUS, sources, columns).astype(np.float32)
    return cv2.remap(frame, sources, rows, cv2.INTER_LINEAR)


def get_mouth_error(angles, **settings):
    """The largest distance of the tracked mouth from the true one, in eye distances, and the `found` mask."""
    result = track([turn_head(scene(MIDDLE), angle) for angle in angles], **settings)
    mouths = np.array([pose(MOUTH) for pose in poses_of(result)])
    return abs(mouths - mouths[0] - HEAD_RADIUS * np.sin(np.radians(angles))).max() / 40, result.found


@pytest.mark.parametrize("direction", [-1, 1])
def test_the_mouth_is_followed_as_the_head_turns_away_and_back(direction):
    angles = direction * 60 * np.sin(np.linspace(0, np.pi, 36))
    error, found = get_mouth_error(angles)
    assert found.all()
    assert error < 0.2 < get_mouth_error(angles, follow_turns=False)[0]


def test_motion_is_that_of_the_midline_when_the_face_narrows():
    frame, expected = scene(MIDDLE), Similarity(1, 3 - 2j) @ turn(3, about=MIDDLE.shift)
    narrowed = cv2.warpAffine(frame, np.array([[0.92, 0, 0.08 * 160], [0, 1, 0]]), (320, 240))
    actual = estimate_motion(frame, MIDDLE, warp(narrowed, expected.inverse(), (320, 240)), MIDDLE)
    assert [actual(0), actual(MOUTH)] == pytest.approx([expected(MIDDLE(0)), expected(MIDDLE(MOUTH))], abs=0.4)


def test_a_blank_frame_gives_no_motion():
    blank = np.zeros((240, 320), np.uint8)
    assert estimate_motion(blank, MIDDLE, blank, MIDDLE) is None


def test_optical_flow_stops_following_a_face_that_dissolves_into_a_texture():
    blobs = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(240, 320)), (0, 0), 4)
    face, texture = scene(MIDDLE), cv2.normalize(blobs, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    shares = np.clip((np.arange(200) - 100) / 15, 0, 1)
    found = track([cv2.addWeighted(face, 1 - share, texture, share, 0) for share in shares]).found
    assert found[:100].all()
    assert not found[175:].any()


def test_a_real_profile_is_found_on_either_side(real_data):
    if not (video := real_data / "paired-voices/lrs20/real.mp4").exists():
        pytest.skip("AVLIVE_DATA has no paired-voices")
    frame = next(read_frames(str(video))(False))
    assert not find_faces(frame)
    [face], [mirrored] = find_turned_faces(frame), find_turned_faces(frame[:, ::-1].copy())
    assert face(MOUTH).real > 0.55 * frame.shape[1]
    assert mirrored(MOUTH) == pytest.approx(frame.shape[1] - 1 - face(MOUTH).conjugate(), abs=2)
