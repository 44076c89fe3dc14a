"""How the texture of each face region changes over time, before and after optical flow has explained the motion.

Filmed skin moves with the face and keeps its fine detail. A generator draws each frame again, which leaves a coarse
residual even where the mouth rests, or it warps one portrait, which leaves too little residual as the head turns.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from annotated_types import Ge

from avlive.core.arrays import Array, Floats, Pixels
from avlive.core.limits import Positive, Share
from avlive.features.extractor import FRAMES, Extractor
from avlive.features.gaussian import blur
from avlive.features.template import FACE, LIPS, MOUTH, Window
from avlive.features.track import FaceTrack
from avlive.features.warp import Similarity, cut
from avlive.media.recording import Frames, with_repeats

CROP = Window(top=-0.8, width=2.4, size=(96, 112))
"""Forehead to chin, at 40 pixels between the eyes whatever the size of the face in the frame."""
CELL_PIXELS = 8
GRID_SIZE = (CROP.size[0] // CELL_PIXELS, CROP.size[1] // CELL_PIXELS)
CELL_SIDE = CELL_PIXELS / CROP.density
CELL_X = CELL_SIDE * (np.tile(np.arange(GRID_SIZE[0]), GRID_SIZE[1]) + 0.5) - CROP.width / 2
CELL_Y = CELL_SIDE * (np.repeat(np.arange(GRID_SIZE[1]), GRID_SIZE[0]) + 0.5) + CROP.top
"""The cells' centres in face units, row by row."""
MAX_MOUTH_HEIGHT = 1.45
"""In face units below the eyes. A lower mouth would put the chin outside `CROP`."""
MOUTH_TO_MOTION = 0.05
"""How far below the closed mouth the centre of its motion lies, in face units."""


class Region(NamedTuple):
    """A pair of rectangles that mirror each other about the midline, in face units."""

    top: float
    bottom: float
    inner: float
    outer: float
    follows_mouth: bool = False
    """Whether its origin is the mouth instead of the point between the eyes."""


REGIONS = {
    "forehead": Region(-0.8, -0.4, 0, 0.6),
    "eyes": Region(-0.2, 0.2, 0.2, 0.8),
    "midface": Region(0.2, 0.5, 0, 0.8),
    "nose": Region(-0.6, -0.3, 0, 0.4, follows_mouth=True),
    "mouth": Region(-0.15, 0.25, 0, 0.4, follows_mouth=True),
    "cheeks": Region(-0.4, 0.2, 0.4, 0.8, follows_mouth=True),
    "chin": Region(0.35, 0.7, 0, 0.4, follows_mouth=True),
    "jawline": Region(-0.2, 0.7, 0.8, 1.2, follows_mouth=True),
    "temples": Region(-0.6, 0.4, 0.8, 1.2),
}
MIDFACE_INDEX, MOUTH_INDEX = (list(REGIONS).index(name) for name in ("midface", "mouth"))


class BandLevels(NamedTuple):
    """Natural logs of mean absolute grey levels. Each is (frames, regions, 4 spatial bands from fine to coarse)."""

    texture: Floats
    change: Floats
    """The difference from the previous frame."""
    acceleration: Floats
    """The second difference."""
    residual: Floats
    """The difference from the previous frame after it is warped by the optical flow."""
    residual_change: Floats
    long_residual: Floats
    """As `residual`, but over `FaceDynamics.long_lag_frames`, and with a row for fewer frames."""
    brightness_residual: Floats
    """(frames, regions): the signed mean of the coarsest residual, less the midface's, as the log of its size."""


@dataclass(frozen=True)
class FaceDynamics(Extractor):
    """One vector of motion and residual statistics by face region and spatial band, for `face-forgery`.

    Each is a log ratio or a correlation within the clip, so none measures its length, frame size or contrast.
    """

    needs = (FRAMES, "track")

    long_lag_frames: Annotated[int, Ge(2)] = 12
    """The interval over which the long-term residual is measured."""
    rest_share: Share = 0.33
    """The share of the frames in which the mouth counts as resting, and also the share in which it counts as moving."""
    mouth_search: tuple[Positive, Positive] = (0.3, 0.2)
    """How far the moving mouth may be from the tracked one, across and down: standard deviations in face units."""
    mouth_smoothing_frames: Positive = 12.0
    """Standard deviation of the time window over which the moving mouth is located."""
    level_floor: Positive = 0.01
    """Grey levels that are added before taking a log, so that a frozen frame gives a finite value."""

    def extract(self, frames: Frames, track: FaceTrack) -> Floats:
        crops, min_count = list(_cut_crops(frames, track)), max(self.long_lag_frames, 5) + 1
        # A repeated frame shows the frame rate, not the face. A still has no other frames, and is still measured.
        distinct = [crop for crop, is_repeat in crops if not is_repeat]
        selected = distinct if len(distinct) >= min_count else [crop for crop, _ in crops]
        padded = islice(cycle(selected + selected[-2:0:-1]), max(len(selected), min_count))
        return self.summarise_levels(self.measure_levels(padded, _measure_mouth_height(track)))

    def measure_levels(self, crops: Iterable[Pixels], mouth_height: float) -> BandLevels:
        """``crops`` are grey and cut on `CROP`, and more than `long_lag_frames`. ``mouth_height`` is in face units."""
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(1)
        history: deque[tuple[Pixels, Floats]] = deque(maxlen=self.long_lag_frames + 1)
        differences: deque[tuple[Floats, Floats]] = deque(maxlen=2)
        short_rows, signed_rows, long_rows = [], [], {}

        def compute_residual(lag: int) -> Floats:
            (crop, bands), (earlier_crop, earlier_bands) = history[-1], history[-1 - lag]
            field = flow.calc(crop, earlier_crop, None)  # type: ignore[call-overload]
            flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
            return bands - cv2.remap(earlier_bands, field, None, flags, None, cv2.BORDER_REPLICATE)

        for index, crop in enumerate(crops):
            history.append((crop, bands := _split_bands(crop)))
            if index:
                differences.append((bands - history[-2][1], compute_residual(1)))
            if index > 1:
                (last_change, last_residual), (change, residual) = differences
                images = (bands, change, change - last_change, residual, residual - last_residual)
                short_rows.append([_pool_cells(image) for image in images])
                signed_rows.append(cv2.resize(residual[..., 3], GRID_SIZE, interpolation=cv2.INTER_AREA).reshape(-1, 1))
            if index >= self.long_lag_frames and (index - self.long_lag_frames) % -(-self.long_lag_frames // 2) == 0:
                long_rows[index - 2] = _pool_cells(compute_residual(self.long_lag_frames))

        cells = np.array(short_rows).swapaxes(0, 1)
        weights = compute_region_weights(self.locate_moving_mouth(cells[3, ..., 1], mouth_height))
        signed = (weights @ np.array(signed_rows))[..., 0]
        long = weights[list(long_rows)] @ np.array(list(long_rows.values()))
        levels = (*(weights @ cells), long, np.abs(signed - signed[:, [MIDFACE_INDEX]]))
        return BandLevels(*(np.log(each + self.level_floor) for each in levels))

    def locate_moving_mouth(self, residuals: Floats, mouth_height: float) -> Array:
        """(frames,) points x + iy: the centroid of the ``residuals`` (frames, cells) near the tracked mouth.

        The track keeps the mouth on the midline, which it leaves when the head turns.
        """
        midface = residuals @ compute_region_weights(np.zeros(1))[0, MIDFACE_INDEX]
        log_ratios = blur(np.log(residuals / (midface[:, None] + self.level_floor) + 0.05), self.mouth_smoothing_frames)
        offsets = np.array([CELL_X, CELL_Y - mouth_height - MOUTH_TO_MOTION]).T / self.mouth_search
        weights = np.exp(3 * log_ratios - np.sum(offsets**2, axis=1) / 2)
        return np.asarray(weights @ (CELL_X + 1j * (CELL_Y - MOUTH_TO_MOTION)) / weights.sum(axis=1))

    def summarise_levels(self, levels: BandLevels) -> Floats:
        """Medians and quantiles over the frames, which a cut or a jump of the tracker does not move."""
        texture, change, acceleration, residual, residual_change, long_residual, brightness_residual = levels
        order = np.argsort(change[:, MOUTH_INDEX, 1] - change[:, MIDFACE_INDEX, 1])
        count = max(int(self.rest_share * len(order)), 1)
        resting, moving = residual[order[:count]], residual[order[-count:]]
        resting_excess = np.delete(resting - resting[:, [MIDFACE_INDEX]], MIDFACE_INDEX, axis=1)
        ratios = [
            # np.diff runs over the bands, and so gives the slope of the spatial spectrum.
            *map(np.diff, (resting, resting_excess, moving, residual, residual_change, long_residual)),
            resting_excess,
            (resting - texture[order[:count]])[..., :3],
            brightness_residual - residual[..., 3],
            acceleration - change,
            residual_change - residual,
            long_residual - np.median(residual, axis=0),
        ]
        statistics = [np.median(ratio, axis=0) for ratio in ratios]
        # Pauses lower the first quantile, and blinks and bursts of speech raise the last.
        quantiles = np.quantile([change[..., :3], residual[..., :3]], [0.1, 0.5, 0.9], axis=1)
        statistics.append(np.diff(quantiles, axis=0))

        appearance = texture[..., [0, 1, 3]]
        flicker, drift = np.abs(np.diff(appearance, 2, axis=0)), np.abs(appearance[3:] - appearance[:-3])
        statistics.append(np.log((flicker.mean(axis=0) + 1e-5) / (drift.mean(axis=0) + 1e-5)))
        steps = np.diff(np.concatenate([appearance, change[..., 1:2], residual[..., ::2]], axis=2), axis=0)
        statistics += [_correlate_regions(steps, index) for index in (MIDFACE_INDEX, MOUTH_INDEX)]
        return np.concatenate([each.ravel() for each in statistics]).astype(np.float32)


def compute_region_weights(mouths: Array) -> Floats:
    """(frames, regions, cells): each cell's share of each of `REGIONS`. ``mouths`` are x + iy, one for each frame."""

    def measure_overlap(centres: Floats, start: float, stop: float) -> Floats:
        return np.maximum(np.minimum(centres + CELL_SIDE / 2, stop) - np.maximum(centres - CELL_SIDE / 2, start), 0)

    weights = []
    for top, bottom, inner, outer, follows_mouth in REGIONS.values():
        x = CELL_X - follows_mouth * mouths.real[:, None]
        y = CELL_Y - follows_mouth * np.minimum(mouths.imag, MAX_MOUTH_HEIGHT)[:, None]
        areas = measure_overlap(y, top, bottom) * (measure_overlap(x, inner, outer) + measure_overlap(-x, inner, outer))
        weights.append(areas / areas.sum(axis=1, keepdims=True))
    return np.stack(weights, axis=1, dtype=np.float32)


def _cut_crops(frames: Frames, track: FaceTrack) -> Iterator[tuple[Pixels, bool]]:
    """The crop of each frame that has the face, and whether that frame repeats the previous one."""
    to_face_crop = FACE.resized(track.face.T.shape[:2]).to_face.inverse() @ CROP.to_face
    for pose, is_found, (frame, is_repeat) in zip(track.pose, track.found, with_repeats(frames(False)), strict=False):
        if is_found:
            yield cut(frame, _read_pose(pose) @ to_face_crop, CROP.size), is_repeat


def _measure_mouth_height(track: FaceTrack) -> float:
    """The median distance of the mouth below the eyes, in face units."""
    to_face = FACE.resized(track.face.T.shape[:2]).to_face
    mouth = LIPS.resized(track.lips.T.shape[:2]).to_face.inverse()(MOUTH)
    poses = zip(map(_read_pose, track.pose), map(_read_pose, track.lip_pose), strict=True)
    return float(np.median([(to_face @ face.inverse() @ lips)(mouth).imag for face, lips in poses]))


def _read_pose(matrix: Floats) -> Similarity:
    return Similarity(complex(*matrix[:, 0]), complex(*matrix[:, 2]))


def _split_bands(crop: Pixels) -> Floats:
    """(height, width, 4): three band-pass images about an octave apart and the low-pass rest, which sum to ``crop``."""
    sharp = crop.astype(np.float32)
    fine = cv2.GaussianBlur(sharp, (5, 5), 0.9)
    medium = cv2.GaussianBlur(fine, (9, 9), 1.8)
    coarse = cv2.blur(medium, (13, 13))
    return np.asarray(cv2.merge([sharp - fine, fine - medium, medium - coarse, coarse]))


def _pool_cells(bands: Floats) -> Floats:
    """(cells, bands): the mean absolute value in each cell."""
    cells = cv2.resize(np.abs(bands), GRID_SIZE, interpolation=cv2.INTER_AREA)
    return np.asarray(cells, np.float32).reshape(-1, bands.shape[2])


def _correlate_regions(series: Floats, reference_index: int) -> Floats:
    """Fisher's z of each other region's winsorised correlation with one. ``series`` is (frames, regions, measures)."""
    centred = series - np.median(series, axis=0)
    clipped = np.clip(centred, *np.quantile(centred, [0.05, 0.95], axis=0))
    unit = clipped / (np.sqrt(np.mean(clipped**2, axis=0)) + 1e-9)
    correlations = np.mean(unit * unit[:, [reference_index]], axis=0)
    return np.arctanh(0.98 * np.delete(correlations, reference_index, axis=0))
