"""Moving the mouth within its crops: back to the centre when the head turns, and at random for training."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from avlive.core.arrays import Array, Floats, Pixels
from avlive.core.limits import NonNegative, Positive
from avlive.features.face.deformation import LogBrightness, Thumbnails
from avlive.features.gaussian import blur, highpass, mirrored_weights, pooling_weights, smooth_noise
from avlive.features.template import JAW, LIPS, MOUTH, Window

STEP = 4  # frames between the places at which the mouth is looked for
REACH = 10  # pixels of the jaw crop
NOSE_AND_LIPS = np.s_[2:36, 14:50]
LIPS_IN_JAW = np.s_[:, 4:38, 9:55]
"""The part of jaw crops that `LIPS` covers."""
SEARCHED_ROWS = 22  # of the jaw's thumbnail: the mouth is in their middle
LEAST_POWER = 1e-6


@dataclass(frozen=True)
class MouthCentring:
    posture_frames: NonNegative = 3.0
    """Width (sigma) of the blur in time through which the mouth is followed as the head turns. At 0 it is not."""
    centring_frames: NonNegative = field(default=12.0, metadata={"unstored": 0.0})
    """Width (sigma) of the window in time in which the mouth is then located, to centre it. At 0 it is not."""
    centring_spread: tuple[Positive, Positive] = (0.5, 0.3)
    """Standard deviations of the prior on that location, across and down, in eye distances."""

    def centre_mouth(self, *, lips: Pixels, jaw: Pixels) -> tuple[Pixels, Pixels]:
        """Both crops with the mouth kept in its place. They follow the eyes, so it drifts as the head turns."""
        if self.posture_frames:
            drift = _estimate_drift(jaw, self.posture_frames)
            jaw = _warp_crops(jaw, JAW, np.eye(2), drift)
            if not self.centring_frames:
                lips = _warp_crops(lips, LIPS.resized(lips.shape[:0:-1]), np.eye(2), drift)
        if self.centring_frames:
            jaw = _warp_crops(jaw, JAW, np.eye(2), self.locate_mouth(jaw))
            lips = jaw[LIPS_IN_JAW]
        return lips, jaw

    def locate_mouth(self, jaw: Pixels) -> Floats:
        """(frames, 2): the mouth's offset from `MOUTH`, as x and y in face units.

        The mouth is a dark horizontal line that changes quickly. A turned face's outline changes too, but is vertical.
        """
        reducer = Thumbnails(dark_level=40.0)
        offsets = reducer.positions(JAW)[:SEARCHED_ROWS] - MOUTH
        levels = reducer.thumbnails(jaw, np.s_[:SEARCHED_ROWS, :])
        rows, columns = (np.arange(size) for size in offsets.shape)

        def get_weights(axis: Array, sigma: float) -> Floats:
            return pooling_weights(axis, len(axis), sigma)

        lines = (get_weights(rows, 2.0) - get_weights(rows, 0.5)) @ levels @ get_weights(columns, 1.5).T
        motion, darkness = (
            get_weights(rows, 1.5) @ blur(each**2, self.centring_frames) @ get_weights(columns, 3.5).T + LEAST_POWER
            for each in (highpass(lines, sigma=2), np.maximum(lines, 0))
        )
        log_prior = -0.5 * (
            (offsets.real / self.centring_spread[0]) ** 2 + (offsets.imag / self.centring_spread[1]) ** 2
        )
        # A weighted mean cannot jump between two candidates, as a peak would. High powers keep it near the peak.
        log_weights = 4 * np.log(motion) + 2 * np.log(darkness) + 6 * log_prior
        weights = np.exp(log_weights - log_weights.max(axis=(1, 2), keepdims=True)).reshape(len(jaw), -1)
        centres = weights @ np.column_stack([offsets.real.ravel(), offsets.imag.ravel()]) / weights.sum(1)[:, None]
        return blur(centres, self.centring_frames / 2)


def _estimate_drift(jaw: Pixels, sigma: float) -> Floats:
    """(frames, 2) in face units: how far nose and lips are from their usual place, if slower than ``sigma`` frames."""
    levels, radius, postures = LogBrightness().log_brightness(jaw).reshape(len(jaw), -1), int(4 * sigma + 0.5), []
    for frame in range(0, len(jaw), STEP):
        near = levels[max(frame - radius, 0) : frame + radius + 1]
        postures.append(pooling_weights(np.array([min(frame, radius)]), len(near), sigma, truncate=np.inf) @ near)
    shifts = _shifts(np.reshape(postures, (-1, *jaw.shape[1:])))
    path = blur(shifts.repeat(STEP, axis=0)[STEP // 2 :].astype(float), STEP * 0.6)
    return path.take(np.arange(len(jaw)), axis=0, mode="clip") / JAW.density


def jitter_jaw(jaw: Pixels, rng: np.random.Generator) -> Pixels:
    """The crops as another face, angle and camera might give them: stretched, sheared, drifting, in another gamma."""
    linear = np.exp(rng.normal(0, 0.12)) * np.eye(2) + rng.normal(0, 0.08, (2, 2))
    shifts = (rng.normal(0, 0.06, 2) + 0.03 * smooth_noise(len(jaw), 2, 6, rng)) * [1.5, 1]
    gamma = (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3))).astype(np.uint8)
    relit = np.asarray(cv2.LUT(jaw.reshape(len(jaw), -1), gamma), np.uint8)
    return _warp_crops(relit.reshape(jaw.shape), JAW, linear, shifts)


def turn_jaw(jaw: Pixels, degrees: float, rng: np.random.Generator) -> Pixels:
    """The crops wrapped around a cylinder that is turned by ``degrees``, lit from a side, before a plain background."""
    yaw, radius, middle = np.radians(degrees), rng.uniform(0.65, 1.0), JAW.pixel(MOUTH)[0]
    across = (np.arange(jaw.shape[2]) - middle) / JAW.density
    sines = across / radius + np.sin(yaw)
    sources, coverage = radius * (np.arcsin(sines.clip(-1, 1)) - yaw), np.clip(8 * (1 - sines * np.sign(yaw)), 0, 1)
    # A nod lifts or lowers the sides of a cylinder against its front.
    rows = np.arange(jaw.shape[1])[:, None] + rng.normal(0, 3) * abs(sources)
    columns = np.tile(sources * JAW.density + middle, (len(rows), 1))
    column_map, row_map = columns.astype(np.float32), rows.astype(np.float32)
    turned = np.array(
        [cv2.remap(crop, column_map, row_map, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for crop in jaw]
    )
    gain, background = np.exp(rng.normal(0, 0.5) * across) * coverage, 255 * rng.random() ** 2 * (1 - coverage)
    return (turned * gain.astype(np.float32) + background.astype(np.float32)).clip(0, 255).astype(np.uint8)


def _shifts(postures: Floats) -> Array:
    """The (x, y) at which the edges of each posture's nose and lips best match their usual look, by Pearson's r."""
    from scipy.fft import irfft2, rfft2

    side, places = postures.shape[1], 2 * REACH + 1
    rows, columns = (np.arange(part.start - REACH, part.stop + REACH).clip(0, side - 1) for part in NOSE_AND_LIPS)
    fine, coarse = (w[rows] @ postures @ w[columns].T for w in (mirrored_weights(side, 1.2), mirrored_weights(side, 5)))
    searched, (height, width) = fine - coarse, postures[0][NOSE_AND_LIPS].shape
    down, across = (
        np.tri(places, size + 2 * REACH, size - 1, np.float32) - np.tri(places, size + 2 * REACH, -1, np.float32)
        for size in (height, width)
    )
    sums, squares = (down @ each @ across.T for each in (searched, searched**2))
    spreads, spectra = np.sqrt(np.maximum(squares - sums**2 / (height * width), 1e-9)), rfft2(searched)
    corners = np.full((len(postures), 2), REACH)
    for _ in range(2):  # the usual look is sharper once the postures are aligned
        usual = np.mean(
            [each[y : y + height, x : x + width] for each, (x, y) in zip(searched, corners, strict=True)], 0
        )
        products = irfft2(spectra * rfft2(usual - usual.mean(), searched.shape[1:]).conj())[:, :places, :places]
        corners = np.column_stack(
            np.divmod((products / spreads).reshape(len(postures), -1).argmax(axis=1), places)[::-1]
        )
    return corners - REACH


def _warp_crops(crops: Pixels, window: Window, linear: Floats, shifts: Floats) -> Pixels:
    """``window``'s crops sampled through a (2, 2) map about the mouth, and (frames, 2) shifts in face units."""
    warped, mouth = np.empty(crops.shape, np.uint8), np.array(window.pixel(MOUTH))
    maps = np.dstack([np.tile(linear, (len(crops), 1, 1)), mouth - linear @ mouth + shifts * window.density])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for crop, affine, result in zip(crops, maps, warped, strict=True):
        cv2.warpAffine(crop, affine, window.size, result, flags, cv2.BORDER_REPLICATE)
    return warped
