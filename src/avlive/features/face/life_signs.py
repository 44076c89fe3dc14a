"""Measures of a tracked face that tend to be lower where a generator has drawn it. Each is a natural log."""

from dataclasses import dataclass

import cv2
import numpy as np

from avlive.core.arrays import Array, Floats, Pixels
from avlive.core.cache import memoised
from avlive.core.limits import Count, NonNegative, Positive, Share
from avlive.features.face.deformation import Box, Motion, Thumbnails, support, weight_images
from avlive.features.gaussian import highpass, mirrored_weights
from avlive.features.template import FACE, HEAD, JAW, MOUTH, Window

HAIR = Window(top=-1.55, width=1.95, size=(52, 27))
EYES = Window(top=-0.27, width=1.69, size=(44, 14))
LIPS_ALONE = Window(top=0.88, width=0.92, size=(24, 14))
AROUND_HAIR = slice(48)  # the rows of a head crop in which the flow is found
HAIR_STEPS = 3  # between the head crops that are compared: 600 ms
LEAST_CHANGE = 1e-6


@dataclass(frozen=True)
class Novelty(Motion):
    segment_frames: Count = 125
    """Length of the segments that are measured apart: given long enough, any face looks as it once did."""
    far_frames: Count = 8
    """Distance from which two frames count as different moments."""
    novelty_quantile: Share = 0.3
    """The quantile of the frames at which novelty is read."""
    novelty_damping: NonNegative = 0.3
    """The share of the median pixel's spread that is added to each pixel's own before dividing by it."""
    noise_quantile: Share = 0.1
    """The quantile of the squared distances between neighbouring frames that is taken as the sensor noise."""
    noise_shares: tuple[Share, Share] = (0.7, 0.1)
    """The share of that noise which is taken off every squared distance, and the least share that is left."""
    motion_floor: Positive = 0.005
    """The least motion, in pixels."""

    def __post_init__(self) -> None:
        if self.far_frames <= self.lag_frames or self.segment_frames < 2 * self.far_frames:
            raise ValueError("far_frames must exceed lag_frames, and be at most half of segment_frames")

    def segments(self, crops: Array) -> list[Array]:
        return np.array_split(crops, max(round(len(crops) / self.segment_frames), 1))

    def novelty(self, changes: Floats) -> float:
        """The log ratio of a frame's distance from its closest match at another moment to that from its neighbours.

        Eyes, skin and pose never all come back at once, so a filmed face gives about 0. Reused pictures give less.
        """
        frames, lag = len(changes), self.lag_frames
        if frames < 2 * self.far_frames:
            return 0.0
        # Pixels are standardised, or the lips alone would decide, and they do repeat themselves.
        spread = changes.std(axis=0)
        rows = (changes / (spread + self.novelty_damping * np.median(spread) + self.motion_floor / 10)).astype(float)
        products = rows @ rows.T / rows.shape[1]
        squares = np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)
        # Sensor noise adds the same to every squared distance, which would hide reuse.
        removed, left = np.multiply(self.noise_shares, np.quantile(squares.diagonal(lag), self.noise_quantile))
        distances = np.sqrt(np.maximum(squares - removed, left)) + 1e-3
        near = (distances.diagonal(lag)[:-lag] + distances.diagonal(lag)[lag:]) / 2
        time = np.arange(frames)
        far = np.where(np.abs(time[:, None] - time) >= self.far_frames, distances, np.inf).min(axis=1)
        return float(np.quantile(np.log(far[lag:-lag] / near), self.novelty_quantile))

    def mouth_novelty(self, jaws: Pixels) -> float:
        """The `novelty` of the lips alone. Teeth, tongue and lips rarely meet in the same way twice."""
        place = self.positions(JAW) - MOUTH
        lips = (np.abs(place.real) < 0.5) & (np.abs(place.imag - 0.03) < 0.3)
        return self.novelty(self.changes(jaws, lips))


def eye_abruptness(faces: Pixels, small: Thumbnails) -> float:
    """The eyes' quickest change from frame to frame, over their usual one. Real blinks and glances are sudden."""
    place = small.positions(FACE)
    upper = (np.abs(place.real) < 0.85) & (place.imag > -0.3) & (place.imag < 0.65)
    eyes = (np.abs(np.abs(place.real) - 0.5) < 0.27) & (np.abs(place.imag) < 0.17)
    steps = np.mean(np.diff(small.changes(faces, upper)[:, eyes[upper]], axis=0, prepend=0)[1:] ** 2, axis=1)
    quickest, usual = np.quantile(steps if len(steps) else [0], [0.97, 0.5]) + 100 * LEAST_CHANGE
    return float(np.log(quickest / usual) / 2)


def mouth_detail(faces: Floats) -> float:
    """How fine the detail that changes is at the mouth, against that at the eyes. ``faces`` are in log brightness."""
    side = faces.shape[1]
    resizing = cv2.resize(np.eye(side, dtype=np.float32), (side, FACE.size[0]), interpolation=cv2.INTER_AREA)
    blurs = [resizing, *(mirrored_weights(len(resizing), sigma) @ resizing for sigma in (0.8, 1, 2.5))]

    def fine_and_coarse(rows: slice, columns: slice) -> list[np.floating]:
        sharp, least, less, most = (_weighted(faces, weights[rows], weights[columns]) for weights in blurs)
        return [highpass(band, sigma=6).std() + LEAST_CHANGE for band in (sharp - least, less - most)]

    mouth, eyes = (fine_and_coarse(*_part(FACE, part)) for part in (LIPS_ALONE, EYES))
    return float(np.log(mouth[0] / mouth[1] * eyes[1] / eyes[0]))


def hair_change(heads: Pixels) -> tuple[float, float]:
    """How much hair and forehead change, in grey levels: after the best smooth warp, and before it.

    Turning brings other strands, highlights and shadows into view, which no warp of one picture does.
    """
    tops, last = heads[:, AROUND_HAIR], len(heads) - 1
    starts = range(0, max(len(heads) - HAIR_STEPS, 1), 2)
    changes = [_change(tops[start], tops[min(start + HAIR_STEPS, last)]) for start in starts]
    after, before = np.log(np.array(changes) + 0.1).mean(axis=0).tolist()
    return after, before


@memoised
def _change(first: Pixels, second: Pixels) -> Floats:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    search.setVariationalRefinementIterations(2)
    flow = search.calc(first, second, np.zeros((*first.shape, 2), np.float32))
    flags = cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP
    warped = cv2.remap(second.astype(np.float32), flow[..., 0], flow[..., 1], flags, None, cv2.BORDER_REPLICATE)
    return (np.array([warped, second]) - first)[:, *_part(HEAD, HAIR)].std(axis=(1, 2))


def _weighted(images: Floats, rows: Array, columns: Array) -> Floats:
    down, across = support(rows), support(columns)
    return weight_images(images[:, down, across], rows[:, down], columns[:, across])


def _part(window: Window, part: Window) -> Box:
    """The rows and columns of ``window``'s crops that ``part``, of the same density, covers."""
    x, y = np.rint(window.pixel(part.to_face(0))).astype(int)
    return np.s_[y : y + part.size[1], x : x + part.size[0]]
