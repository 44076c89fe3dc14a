"""Following a turned head from frame to frame by sparse optical flow, where a fixed reference no longer fits."""

import cv2
import numpy as np

from avlive.core.arrays import Pixels
from avlive.features.warp import Similarity

GRID_POINTS = (np.linspace(-0.5, 0.5, 5) + 1j * np.linspace(-0.3, 1.3, 9)[:, None]).ravel()
"""Face units: from the brows to the lower lip, and narrow enough to stay on a face in profile."""
WINDOW_PIXELS = 13
RESIDUAL_SCALE = 0.02
"""Face units. A point this far from the fitted motion has half the weight."""
REWEIGHTING_STEPS = 4


def estimate_motion(previous: Pixels, placement: Similarity, current: Pixels, guess: Similarity) -> Similarity | None:
    """The face's placement in ``current``, from its ``placement`` in ``previous``. None if too few points are tracked.

    A turn narrows the face, which a similarity would take for a change of size. So the points' motion is fitted as an
    affine map, of which only the image of the midline is kept.
    """
    starts, ends = ((pose.zoom * GRID_POINTS + pose.shift).astype(np.complex64) for pose in (placement, guess))
    tracked, status, texture = cv2.calcOpticalFlowPyrLK(
        previous,
        current,
        starts.view(np.float32).reshape(-1, 2),
        ends.view(np.float32).reshape(-1, 2),
        winSize=(WINDOW_PIXELS, WINDOW_PIXELS),
        maxLevel=3,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
        minEigThreshold=1e-6,
    )
    valid = status.ravel() > 0
    if 2 * valid.sum() < len(valid):
        return None
    points = GRID_POINTS[valid]
    steps = (np.asarray(tracked).view(np.complex64).ravel()[valid] - guess.shift) / guess.zoom - points
    design = np.column_stack([np.ones(len(points)), points.real, points.imag])
    prior = np.sqrt(texture.ravel()[valid] / np.median(texture.ravel()[valid])).clip(0, 1.5)
    residuals = steps - complex(np.median(steps.real), np.median(steps.imag))
    for _ in range(REWEIGHTING_STEPS):
        weighted = design.T * prior / (1 + abs(residuals / RESIDUAL_SCALE) ** 2)
        motion = np.linalg.solve(weighted @ design + 1e-9 * np.eye(3), weighted @ steps)
        residuals = steps - design @ motion
    return guess @ Similarity(complex(1 - 1j * motion[2]), complex(motion[0]))
