"""Non-rigid motion of aligned crops, at a scale coarse enough that pixel noise and codecs hardly show."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Ge

from avlive.core.arrays import Array, Floats, Pixels
from avlive.core.limits import Count, Positive
from avlive.features.gaussian import pooling_weights
from avlive.features.template import Window

LEAST_CONTRAST = 1e-3
Box = tuple[slice, slice]
WHOLE = np.s_[:, :]
Side = Annotated[int, Ge(8)]
Extent = Annotated[float, Ge(0.2)]
Blur = Annotated[float, Ge(0.1)]


@dataclass(frozen=True)
class LogBrightness:
    dark_level: Positive = 10.0
    """Grey levels added before the logarithm, or the noise in shadows would dominate."""

    def log_brightness(self, crops: Array) -> Floats:
        """As float32. A change of exposure only adds a constant to it."""
        if crops.dtype != np.uint8 or not crops.size:
            return np.log(np.add(crops, self.dark_level, dtype=np.float32))
        table = self.log_brightness(np.arange(256))
        return np.reshape(cv2.LUT(crops.reshape(len(crops), -1), table), crops.shape)


@dataclass(frozen=True)
class Thumbnails(LogBrightness):
    thumbnail_side: Side = 32
    """Side in pixels to which a crop is reduced."""
    thumbnail_blur: Blur = 0.6
    """Width (sigma) of the blur that reduces it, in its new pixels."""

    def thumbnails(self, crops: Pixels, box: Box = WHOLE) -> Floats:
        """(frames, side, side) of log brightness, or only a ``box`` of rows and columns of them."""
        (rows, down), (columns, across) = (
            _build_crop_weights(old, self.thumbnail_side, self.thumbnail_blur, part.start, part.stop)
            for old, part in zip(crops.shape[1:], box, strict=True)
        )
        return weight_images(self.log_brightness(crops[:, down, across]), rows, columns)

    def changes(self, crops: Pixels, region: Array) -> Floats:
        """The `deformation` of a (side, side) ``region`` of the thumbnails."""
        box = support(region.T, margin=1), support(region, margin=1)
        return deformation(self.thumbnails(crops, box), region[box])

    def positions(self, window: Window) -> Array:
        """(side, side): where each pixel of a square ``window``'s thumbnail lies, as x + iy in face units."""
        offsets = (np.arange(self.thumbnail_side) + 0.5) * window.width / self.thumbnail_side
        return offsets - window.width / 2 + 1j * (window.top + offsets[:, None])


@dataclass(frozen=True)
class Motion(Thumbnails):
    lag_frames: Count = 2
    """Distance between frames that count as neighbours. At 1, a camera slower than 25 fps would repeat a picture."""

    def log_rms(self, changes: Floats, *, quantile: float, floor: float) -> float:
        """The log RMS of (frames, pixels) ``changes`` at a ``quantile`` of the frames, softly floored at ``floor``.

        Power is each frame's product with its neighbour: motion lasts that long, whereas sensor noise cancels.
        """
        powers = np.mean(changes[self.lag_frames :] * changes[: -self.lag_frames], axis=1)
        power = max(float(np.quantile(powers, quantile)), 0) if len(powers) else 0
        return float(np.log(power + floor**2) / 2)


def shrink(images: Floats, shape: tuple[int, int], *, blur: float) -> Floats:
    """Resample the last two axes to (height, width), with a Gaussian of ``blur`` output pixels."""
    return weight_images(images, *(_shrinking(*sides, blur) for sides in zip(images.shape[-2:], shape, strict=True)))


def weight_images(images: Floats, rows: Floats, columns: Floats) -> Floats:
    """``rows @ images @ columns.T``. Image by image, so that equal images give equal bits wherever they lie."""
    return rows @ images @ columns.T.copy()


@lru_cache(64)
def _shrinking(old: int, new: int, blur: float) -> Floats:
    step = old / new
    return pooling_weights((np.arange(new) + 0.5) * step - 0.5, old, blur * step, truncate=4 / min(blur * step, 1))


@lru_cache(64)
def _build_crop_weights(old: int, new: int, blur: float, start: int | None, stop: int | None) -> tuple[Floats, slice]:
    """The weights of the new pixels from ``start`` to ``stop``, and the old pixels that they apply to."""
    weights = _shrinking(old, new, blur)[start:stop]
    return weights[:, support(weights)].copy(), support(weights)


def support(matrix: Array, *, margin: int = 0) -> slice:
    """From the first to the last column that is not all zero, and ``margin`` more on each side."""
    used = np.flatnonzero(matrix.any(axis=0))
    return slice(max(used[0] - margin, 0), used[-1] + margin + 1)


def gradients(images: Floats) -> tuple[Floats, Floats]:
    """`np.gradient` down and across the last two axes. Taking the images as one row makes it twice as quick."""
    flat, (down, across) = images.ravel(), np.empty((2, *images.shape), images.dtype)
    for step, slopes in (images.shape[-1], down.ravel()), (1, across.ravel()):
        np.subtract(flat[2 * step :], flat[: -2 * step], out=slopes[step:-step])
        slopes[step:-step] *= 0.5
    for levels, slopes in (images.mT, down.mT), (images, across):
        slopes[..., 0], slopes[..., -1] = levels[..., 1] - levels[..., 0], levels[..., -1] - levels[..., -2]
    return down, across


def optical_flow(images: Floats, cells: tuple[int, int], *, blur: float, damping: float) -> Floats:
    """Lucas-Kanade flow into each frame from the one before: (frames, 2, *cells), as x then y, in pixels.

    ``blur`` is the window's sigma in cells, and ``damping`` the ridge, as a share of the mean squared gradient.
    """
    before = np.concatenate([images[:1], images[:-1]])
    dy, dx = gradients((images + before) / 2)
    dt = images - before
    xx, xy, yy, xt, yt = (
        shrink(a * b, cells, blur=blur) for a, b in [(dx, dx), (dx, dy), (dy, dy), (dx, dt), (dy, dt)]
    )
    ridge = damping * np.mean(xx + yy) + LEAST_CONTRAST**2
    xx, yy = xx + ridge, yy + ridge
    return np.stack([xy * yt - yy * xt, xy * xt - xx * yt], axis=1) / (xx * yy - xy**2)[:, None]


def pixels_in(images: Floats, region: Array) -> Floats:
    """``images[:, region]``, several times quicker."""
    return images.reshape(len(images), -1).compress(region.ravel(), axis=1)


def deformation(images: Floats, region: Array) -> Floats:
    """(frames, pixels of ``region``): each frame's difference from the mean that moving a flat picture cannot explain.

    Small affine motions, and changes of brightness, contrast and shading, are projected out. What is left is divided
    by the region's mean gradient, so it reads as a displacement in pixels whatever the contrast.
    """
    mean = images.mean(axis=0)
    dy, dx = (gradient[region] for gradient in gradients(mean))
    y, x = (place - place.mean() for place in np.nonzero(region))
    planes = np.stack([np.ones_like(x), x, y])
    flat = np.linalg.qr(np.vstack([planes * dx, planes * dy, planes, mean[region]]).T).Q.astype(np.float32)
    changes = pixels_in(images, region) - mean[region]
    contrast = max(float(np.sqrt(np.mean(dx**2 + dy**2))), LEAST_CONTRAST)
    return (changes - changes @ flat @ flat.T) / contrast
