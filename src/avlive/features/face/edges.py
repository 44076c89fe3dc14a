"""Histograms of oriented gradients (HOG) of a face, which outlast changes of light and camera."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from avlive.core.arrays import Array, Floats
from avlive.core.limits import Count, NonNegative, Positive
from avlive.features.face.deformation import LogBrightness, gradients
from avlive.features.gaussian import pooling_weights

LEAST_EDGE = 1e-6  # as good as 0, and its fourth power is no denormal number, which would be slow


@dataclass(frozen=True)
class Hog(LogBrightness):
    orientations: Count = 4
    """Edge orientations. A histogram has two bins for each, as it keeps an edge's sign."""
    cell_pixels: Annotated[int, Ge(1), Le(12)] = 4
    """Spacing of the cells."""
    cell_sigma: Annotated[float, Ge(1)] = 3.0
    """Width of a cell's Gaussian window, in pixels."""
    side_pixels: Annotated[int, Ge(1), Le(8)] = 6
    """Columns at each side on which no cell is centred, as they show the scene behind a narrow face."""
    grain_sigma: Positive = 0.8
    """Blur that removes sensor noise, in pixels."""
    shading_sigma: Positive = 4.5
    """Blur that is subtracted to remove shading, in pixels."""
    contrast_sigma: Positive = 3.0
    """Blur that gives the local contrast, in pixels."""
    contrast_floor: NonNegative = 0.2
    """The share of the face's mean edge strength that is added to the local contrast."""
    quality_sigma: Positive | None = field(default=3.0, metadata={"unstored": None})
    """Blur that gives the coarse edges of the picture quality, in pixels. If null, `shading_sigma`."""
    quality_ratios: tuple[float, float, float, float] = (1.2, 1.5, 2.5, 3.2)
    """Ratios of fine to coarse edges at which quality starts to rise, reaches 1, starts to fall and is back at 0."""

    def __post_init__(self) -> None:
        if list(self.quality_ratios) != sorted(self.quality_ratios):
            raise ValueError("quality_ratios must rise")

    def edge_maps(self, faces: Array) -> Floats:
        """(bins, height, width) edge strength over local contrast, averaged over ``faces``."""
        brightness = self.log_brightness(faces)
        detail = blurred(brightness - blurred(brightness, self.shading_sigma), self.grain_sigma)
        down, right = gradients(detail)
        strength = np.sqrt(down**2 + right**2) + 1e-4
        contrast = blurred(strength, self.contrast_sigma) + self.contrast_floor * self._inner_mean(strength)
        return oriented_edges(down, right, strength, contrast, bins=2 * self.orientations).mean(axis=1)

    def mirror_maps(self, maps: Floats) -> Floats:
        """The (..., bins, height, width) `edge_maps` of the mirrored faces."""
        return maps[..., self.orientations - np.arange(2 * self.orientations), :, ::-1]

    def measure_asymmetry(self, maps: Floats) -> float:
        """1 less the cosine of (bins, height, width) `edge_maps` and their mirror image: about 0.1 from the front."""
        inner = blurred(maps, 2.0)[..., self.side_pixels : -self.side_pixels]
        inner = inner - inner.mean(axis=0)
        return float(1 - np.sum(inner * self.mirror_maps(inner)) / (np.sum(inner**2) + 1e-12))

    def edge_cells(self, maps: Floats, *, shifts: Sequence[float] = (0.0,), zoom: float = 1.0) -> Floats:
        """Pool the left half of symmetric (..., bins, height, width) `edge_maps` into root histograms of length 1.

        The grid of cells is first grown by ``zoom`` about the crop's centre, and moved down by each of ``shifts``
        pixels. Returns (..., shifts, cells, bins).
        """
        (*batch, bins, height, width), cell = maps.shape, self.cell_pixels
        rows = (np.arange(cell / 2, height, cell) - height / 2) * zoom + (height - 1) / 2
        columns = (np.arange(self.side_pixels + cell / 2, width / 2, cell) - width / 2) * zoom + (width - 1) / 2
        down = pooling_weights(np.add.outer(shifts, rows).ravel(), height, self.cell_sigma)
        cells = down @ (maps @ pooling_weights(columns, width, self.cell_sigma).T) + 1e-6
        cells = np.sqrt(cells / cells.sum(axis=-3, keepdims=True))
        return np.moveaxis(cells.reshape(*batch, bins, len(shifts), -1), -3, -1)

    def picture_quality(self, faces: Floats) -> float:
        """1 for (frames, height, width) faces that are sharp and clean, falling to 0 with blur or with grain."""
        return float(np.interp(self.measure_sharpness(faces), self.quality_ratios, [0, 1, 1, 0]))

    def measure_sharpness(self, faces: Floats) -> float:
        """The ratio of edge strength at the scale of `grain_sigma` to that at `quality_sigma`."""
        fine, coarse = (
            self._inner_mean(np.linalg.norm(gradients(blurred(faces, sigma)), axis=0)) + 1e-3
            for sigma in (self.grain_sigma, self.quality_sigma or self.shading_sigma)
        )
        return float(fine / coarse)

    def _inner_mean(self, images: Floats) -> np.floating:
        return images[..., self.side_pixels : -self.side_pixels].mean()


def oriented_edges(down: Floats, right: Floats, strength: Floats, contrast: Floats, *, bins: int) -> Floats:
    """(bins, ...): a gradient's ``strength`` over ``contrast``, times its cosine to each direction to the fourth."""
    angles = np.arange(bins, dtype=np.float32) * (2 * np.pi / bins)
    scaled = np.stack([right, down]) * (np.sqrt(np.sqrt(strength / contrast)) / strength)
    edges = np.column_stack([np.cos(angles), np.sin(angles)]) @ scaled.reshape(2, -1)
    edges.clip(LEAST_EDGE, np.inf, out=edges)
    edges *= edges
    edges *= edges
    return edges.reshape(bins, *strength.shape)


def blurred(images: Floats, sigma: float) -> Floats:
    """Gaussian blur of the last two axes."""
    rows, columns = (pooling_weights(np.arange(size), size, sigma) for size in images.shape[-2:])
    return rows @ images @ columns.T
