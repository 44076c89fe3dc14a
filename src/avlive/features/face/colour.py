"""Aligned colour faces of any size, cut from the frames along a track."""

from dataclasses import dataclass

import numpy as np

from avlive.core.arrays import Pixels
from avlive.features.template import FACE, Window
from avlive.features.track import FaceTrack
from avlive.features.warp import Similarity, cut
from avlive.media.read import select_frames
from avlive.media.recording import Frames

ARCFACE = Window(top=-1.48, width=3.18, size=(112, 112))
"""ArcFace's template, which most face networks expect: eyes at (38, 52) and (73, 52), the mouth in row 92."""


@dataclass(frozen=True)
class AlignedFaces:
    frames: Frames
    track: FaceTrack

    def cut(self, size: int = 112, *, most: int | None = None, window: Window = ARCFACE) -> Pixels:
        """(faces, size, size, 3) BGR, from the frames that have the face: all, or ``most`` of them, evenly spaced."""
        seen = np.flatnonzero(self.track.found)
        if most is not None and most < len(seen):
            seen = seen[((np.arange(most) + 0.5) * len(seen) / most).astype(int)]
        side, window = self.track.face.shape[1], window.resized((size, size))
        to_crop = FACE.resized((side, side)).to_face.inverse() @ window.to_face
        poses = {
            index: Similarity(complex(*self.track.pose[index, :, 0]), complex(*self.track.pose[index, :, 2]))
            for index in seen.tolist()
        }
        frames = zip(poses.values(), select_frames(self.frames, poses, colour=True), strict=False)
        return np.stack([cut(frame, pose @ to_crop, window.size) for pose, frame in frames])
