"""Finding a reference picture of the upper face again, to a fraction of a pixel.

This is inverse-compositional Lucas-Kanade (Baker and Matthews) over a similarity, with brightness and
contrast projected out. The reference never changes, so errors do not add up over a clip.
"""

import math

import cv2
import numpy as np

from avlive.core.arrays import Floats, Pixels
from avlive.features.template import LEFT_EYE, RIGHT_EYE, Window
from avlive.features.warp import Similarity, cut, warp

PATCH = Window(top=-0.5, width=2.2, size=(44, 27))
"""Brows, eyes, nose and cheekbones: what speech does not move."""
PATCH_TO_FACE = PATCH.to_face
SEARCH = Window(top=PATCH.top - 1.5, width=PATCH.width + 3, size=(104, 87))
"""`PATCH` with room to move on each side, at the same density."""
MAX_STEPS = 12
SETTLED = 0.002
"""Face units. Steps shrink fast, so the error left is well below the last one."""


class Reference:
    """The upper face as ``image`` shows it at ``pose``."""

    def __init__(self, image: Pixels, pose: Similarity) -> None:
        small, pose = _at_patch_density(image, pose)
        self.patch = warp(small, pose @ PATCH_TO_FACE, PATCH.size)
        rows, columns = np.indices(self.patch.shape)
        points = (PATCH_TO_FACE.zoom * (columns + 1j * rows) + PATCH_TO_FACE.shift).ravel()
        down, across = np.gradient(self.patch.astype(float), 1 / PATCH.density)
        slope = (across + 1j * down).ravel()
        radial = slope * points.conj()
        motion = np.stack([radial.real, radial.imag, slope.real, slope.imag])
        light = np.stack([np.ones(len(points)), points.real, points.imag])
        # Blinks and glances are not head motion.
        from_eye = np.minimum(abs(points - LEFT_EYE), abs(points - RIGHT_EYE))
        weights = 1 - 0.95 * np.exp(-((from_eye / 0.26) ** 4))
        basis = np.vstack([motion, self.patch.ravel(), light])
        weighted = basis * weights
        self._solver = (np.linalg.pinv(weighted @ basis.T) @ weighted)[:5].astype(np.float32)
        centred = self.patch.ravel() - self.patch.mean()
        self._unit = centred / (np.linalg.norm(centred) + 1e-6)

    def refine(self, image: Pixels, pose: Similarity) -> tuple[Similarity, float]:
        """The pose near ``pose`` that fits best, and the correlation with the reference there."""
        small, start = _at_patch_density(image, pose)
        moved = Similarity()
        for _ in range(MAX_STEPS):
            patch = warp(small, start @ moved @ PATCH_TO_FACE, PATCH.size).ravel()
            grow, spin, right, down, contrast = (self._solver @ patch).tolist()
            if contrast < 0.1:
                return pose, 0.0
            step = Similarity(1 + complex(grow, spin) / contrast, complex(right, down) / contrast)
            moved @= step.inverse()
            if abs(moved.zoom - 1) > 0.4:
                return pose, 0.0
            if abs(step.zoom - 1) + abs(step.shift) < SETTLED:
                break
        return pose @ moved, self._correlation(patch)

    def search(self, image: Pixels, pose: Similarity) -> Similarity:
        """``pose`` shifted to the best match nearby, for a jump too long for `refine`."""
        around = cut(image, pose @ SEARCH.to_face, SEARCH.size).astype(np.float32)
        matches = cv2.matchTemplate(around, self.patch, cv2.TM_CCOEFF_NORMED)
        corner = SEARCH.to_face(complex(*cv2.minMaxLoc(matches)[3]))
        return pose @ Similarity(1, corner - PATCH_TO_FACE.shift)

    def _correlation(self, patch: Floats) -> float:
        centred = patch - patch.sum() / len(patch)
        return float(centred @ self._unit) / (math.sqrt(centred @ centred) + 1e-6)


def _at_patch_density(image: Pixels, pose: Similarity) -> tuple[Floats, Similarity]:
    """``image`` halved until it is about as coarse as `PATCH`, as floats, and ``pose`` in it."""
    while abs(pose.zoom) > 1.42 * PATCH.density:
        image, pose = np.asarray(cv2.pyrDown(image), np.uint8), Similarity(pose.zoom / 2, pose.shift / 2)
    return image.astype(np.float32), pose


def correlate_patches(first: Pixels, first_pose: Similarity, second: Pixels, second_pose: Similarity) -> float:
    """Pearson's r between the `PATCH` of two images."""
    patches = [
        cut(image, pose @ PATCH_TO_FACE, PATCH.size) for image, pose in ((first, first_pose), (second, second_pose))
    ]
    if not all(map(np.ptp, patches)):
        return 0.0
    return float(cv2.matchTemplate(patches[0], patches[1], cv2.TM_CCOEFF_NORMED)[0, 0])
