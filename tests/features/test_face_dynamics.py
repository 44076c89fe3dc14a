"""`face-dynamics`, on textures with known motion and on the demo's drawn face."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from drawn_faces import talking, track

from avlive.core.seeds import rng_for
from avlive.features.face.face_dynamics import (
    CELL_X,
    CELL_Y,
    CROP,
    MOUTH_INDEX,
    MOUTH_TO_MOTION,
    REGIONS,
    FaceDynamics,
    compute_region_weights,
)

MOUTH_HEIGHT = 1.15
INNER_REGIONS = slice(7)  # the others touch the border of the crop, where new texture enters
EXTRACTOR = FaceDynamics()


def draw_sliding_texture(frame_count=16):
    """Crops of one texture that moves 2 pixels a frame."""
    noise = cv2.GaussianBlur(rng_for("texture").standard_normal((112, 96 + 2 * frame_count)), (0, 0), 2)
    texture = np.clip(128 + 30 * noise / noise.std(), 0, 255).astype(np.uint8)
    return [texture[:, 2 * index : 2 * index + 96].copy() for index in range(frame_count)]


def extract_vector(frames, face_track):
    return EXTRACTOR.extract(lambda colour: iter(frames), face_track)


@pytest.fixture(scope="module")
def clip():
    frames = talking()[:40]
    return frames, track(frames)


@pytest.mark.parametrize("mouth", [1j, 0.15 + 1.15j, -0.275 + 1.325j])
def test_region_weights_equal_the_share_of_each_regions_pixels_in_each_cell(mouth):
    points = (np.arange(96) - 47.5) / 40 + 1j * (CROP.top + (np.arange(112)[:, None] + 0.5) / 40)
    for region, weights in zip(REGIONS.values(), compute_region_weights(np.array([mouth]))[0], strict=True):
        offsets = points - (mouth if region.follows_mouth else 0)
        x, y = np.abs(offsets.real), offsets.imag
        mask = (region.top < y) & (y < region.bottom) & (region.inner < x) & (x < region.outer)
        np.testing.assert_allclose(weights, mask.reshape(14, 8, 12, 8).sum(axis=(1, 3)).ravel() / mask.sum(), atol=1e-6)


def test_the_mouth_is_followed_off_the_midline():
    expected = np.linspace(-0.3, 0.3, 200) + 1.25j
    distances = np.abs(CELL_X + 1j * CELL_Y - expected[:, None] - MOUTH_TO_MOTION * 1j)
    actual = EXTRACTOR.locate_moving_mouth(0.5 + 5 * np.exp(-((distances / 0.2) ** 2)), MOUTH_HEIGHT)
    assert np.abs(actual - expected).max() < 0.08


def test_optical_flow_explains_a_translation():
    levels = EXTRACTOR.measure_levels(draw_sliding_texture(), MOUTH_HEIGHT)
    assert levels.change.shape == (14, len(REGIONS), 4)
    assert np.max(np.median(levels.residual - levels.change, axis=0)[INNER_REGIONS, :3]) < np.log(0.25)


def test_flicker_raises_the_residual_of_its_own_region_only():
    crops = draw_sliding_texture()
    steady = EXTRACTOR.measure_levels(crops, MOUTH_HEIGHT)
    for crop in crops[::2]:
        crop[72:88, 32:64] = cv2.add(crop[72:88, 32:64], 12)
    rise = np.median(EXTRACTOR.measure_levels(crops, MOUTH_HEIGHT).residual - steady.residual, axis=0)[INNER_REGIONS, 3]
    assert rise.argmax() == MOUTH_INDEX
    assert rise[MOUTH_INDEX] > 2
    assert abs(rise[list(REGIONS).index("forehead")]) < 0.3


def test_frame_size_and_contrast_barely_change_the_vector(clip):
    frames, face_track = clip
    expected = extract_vector(frames, face_track)
    padded = [np.pad(frame, ((0, 60), (0, 100)), mode="edge") for frame in frames]
    np.testing.assert_allclose(extract_vector(padded, face_track), expected, atol=1e-3)
    dim = [np.rint(0.7 * frame).astype(np.uint8) for frame in frames]
    assert np.median(np.abs(extract_vector(dim, face_track) - expected)) < 0.1


def test_repeated_frames_and_frames_without_the_face_are_omitted(clip):
    frames, face_track = clip
    indices = np.append(np.repeat(np.arange(len(frames)), 2), 0)
    fields = {name: getattr(face_track, name)[indices] for name in ("pose", "lip_pose")}
    slowed_track = replace(face_track, **fields, found=np.arange(len(indices)) < len(indices) - 1)
    actual = extract_vector([frames[index] for index in indices], slowed_track)
    np.testing.assert_allclose(actual, extract_vector(frames, face_track), atol=2e-3)


@pytest.mark.parametrize("kind", ["still", "black", "one frame", "five frames"])
def test_a_degenerate_clip_gives_a_finite_vector_of_the_usual_length(kind, clip):
    frames, face_track = clip
    degenerate = {"still": frames[:1] * 20, "black": [0 * frames[0]] * 20, "one frame": frames[:1]}.get(
        kind, frames[:5]
    )
    vector = extract_vector(degenerate, face_track)
    assert vector.shape == (566,)
    assert np.isfinite(vector).all()
