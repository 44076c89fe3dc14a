"""The probe with its lower face re-rendered and blended back, as a lip-sync generator does.

After the self-blended images of Shiohara and Yamasaki (CVPR 2022), with the temporal artefacts of video generators.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import cv2
import numpy as np

from avlive.attacks.base import Attack, Footage, TrainingDraw
from avlive.attacks.rendering.footage import frame_count
from avlive.attacks.rendering.geometry import mouth_poses
from avlive.core.arrays import Floats, Pixels
from avlive.core.limits import Count, NonNegative, Positive, Share
from avlive.features.camera import degraded_frames
from avlive.features.template import MOUTH, Window
from avlive.features.warp import Similarity, cut, warp
from avlive.media.recording import Frames, Recording

LOWER_FACE = Window(top=MOUTH.imag - 0.7, width=2.0, size=(80, 64))
MASK_RADII = ((0.55, 0.95), (0.45, 0.75))
"""Ranges of the mask's horizontal and vertical radius, in face units."""
FEATHER_SHARE = 0.3
FLICKER_GRID = (6, 8)
TRAINING_CRF = (18, 29)
TRAINING_EYE_DISTANCE = (30.0, 70.0)
"""In pixels. A training clip with a larger face is downscaled to a value in this range."""


@dataclass(frozen=True)
class SelfBlended(Attack):
    """The probe with its lower face blurred, lagged, jittered and blended back, at strengths drawn for every fake."""

    blur: Positive = 0.035
    """The greatest standard deviation of the blur, as a share of the distance between the eyes."""
    lag: Share = 0.4
    """The greatest weight of the previous frame in each rendered frame."""
    jitter: NonNegative = 0.006
    """The greatest standard deviation of the position from frame to frame, in the unit of `blur`."""
    flicker: NonNegative = 0.012
    """The greatest standard deviation of the local gain from frame to frame."""
    training_draws: Count = 1
    """Training fakes of each background clip. Each has a live counterpart with the same downscaling and compression."""

    keeps_sound: ClassVar[bool] = True

    def make(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
        return [Recording(probe.recording.audio, self._render_frames(probe, rng))]

    def make_training_draw(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> TrainingDraw:
        rng = rng.spawn(1)[0]  # so that training and tests draw different strengths from equal seeds
        eye_distance = np.median(np.hypot(*mouth_poses(probe.track)[:, :2, 0].T))
        scale = rng.uniform(*TRAINING_EYE_DISTANCE) / eye_distance
        height = round(scale * len(next(probe.recording.frames(False))))
        crf = rng.integers(*TRAINING_CRF)

        def recompress_frames(frames: Frames) -> Recording:
            scaled = degraded_frames(frames, f"height-{min(max(height, 32), 480)}")
            # A reader of grey frames does not pay for rendering in colour.
            encode = cache(lambda colour: degraded_frames(lambda _: scaled(colour), f"crf-{crf}"))
            return Recording(probe.recording.audio, lambda colour: encode(colour)(colour))

        fake = self._render_frames(probe, rng)
        return TrainingDraw([recompress_frames(fake)], [recompress_frames(probe.recording.frames)])

    def _render_frames(self, probe: Footage, rng: np.random.Generator) -> Frames:
        count, poses = frame_count(probe), mouth_poses(probe.track)
        to_mouth = Similarity(shift=-MOUTH) @ LOWER_FACE.to_face
        sigma = rng.uniform(0.3, 1) * self.blur * LOWER_FACE.density
        lag, jitter, flicker = rng.random(3) * [self.lag, self.jitter * LOWER_FACE.density, self.flicker]
        offsets = rng.normal(0, jitter, (count, 2)) @ [1, 1j]
        gains = rng.normal(1, flicker, (count, *FLICKER_GRID)).astype(np.float32)
        mask = _draw_mask(rng)

        def generate_frames(colour: bool) -> Iterator[Pixels]:
            rendered: Floats | None = None
            for index, frame in zip(range(count), probe.recording.frames(colour), strict=False):
                pose = Similarity(complex(*poses[index, :2, 0]), complex(*poses[index, :2, 2])) @ to_mouth
                patch = cut(frame, pose @ Similarity(1, offsets[index]), LOWER_FACE.size).astype(np.float32)
                patch = np.asarray(cv2.GaussianBlur(patch, (0, 0), sigma), np.float32)
                rendered = patch if rendered is None else np.asarray(cv2.addWeighted(patch, 1 - lag, rendered, lag, 0))
                gain = cv2.resize(gains[index], LOWER_FACE.size, interpolation=cv2.INTER_CUBIC)
                lit = np.clip(rendered * (gain[..., None] if colour else gain) + 0.5, 0, 255).astype(np.uint8)
                pasted, alpha = (warp(image, pose.inverse(), frame.shape[1::-1]) for image in (lit, mask))
                yield np.asarray(cv2.blendLinear(pasted, frame, alpha, 1 - alpha))

        return generate_frames


def _draw_mask(rng: np.random.Generator) -> Floats:
    """A feathered ellipse around the mouth in `LOWER_FACE`. It is 0 on the border, which `warp` repeats."""
    rows, columns = np.indices(LOWER_FACE.size[::-1])
    offsets = LOWER_FACE.to_face.zoom * (columns + 1j * rows) + LOWER_FACE.to_face.shift - (MOUTH + 0.1j)
    radius_x, radius_y = (rng.uniform(*limits) for limits in MASK_RADII)
    distances = np.hypot(offsets.real / radius_x, offsets.imag / radius_y)
    return np.clip((1 - distances) / FEATHER_SHARE, 0, 1).astype(np.float32)
