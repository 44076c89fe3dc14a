"""Gaussian filters. Unless said otherwise, at an edge they average the samples that exist."""

from functools import lru_cache

import cv2
import numpy as np

from avlive.core.arrays import Array, Floats

BLOCK_ROWS = 64


def blur(values: Array, sigma: float, *, axis: int = 0) -> Floats:
    """Blur floats along ``axis``. ``sigma`` is in samples, and the kernel reaches 4 sigma."""
    columns, reach = values.swapaxes(axis, 0), int(4 * sigma + 0.5)
    rows, blurred = columns.reshape(len(columns), -1), np.empty(columns.shape, values.dtype)
    band = _build_band(sigma, reach, values.dtype)
    for start in range(0, len(rows), BLOCK_ROWS):  # matrix products, which are faster than a filter with so many taps
        first, block = max(start - reach, 0), blurred.reshape(rows.shape)[start : start + BLOCK_ROWS]
        near = rows[first : start + len(block) + reach]
        weights = band[: len(block), first - start + reach :][:, : len(near)]
        np.matmul(weights / weights.sum(axis=1, keepdims=True), near, out=block)
    return np.ascontiguousarray(blurred.swapaxes(axis, 0))


@lru_cache(32)
def _build_band(sigma: float, reach: int, dtype: np.dtype) -> Floats:
    """(`BLOCK_ROWS`, `BLOCK_ROWS` + 2 * reach): row ``i`` has the kernel from column ``i`` on."""
    lags = np.arange(-reach, BLOCK_ROWS + reach) - np.arange(BLOCK_ROWS)[:, None]
    return (np.exp(-0.5 * (lags / sigma) ** 2) * (np.abs(lags) <= reach)).astype(dtype)


def highpass(stream: Array, *, sigma: float) -> Floats:
    """``stream`` less its blur over ``sigma`` frames of the first axis, as float32. A constant gives exact zeros."""
    changes = np.subtract(stream, stream[0], dtype=np.float32)
    return changes - blur(changes, sigma)


def smooth_noise(count: int, curves: int, sigma: float, rng: np.random.Generator) -> Floats:
    """(count, curves) of blurred white noise with unit variance, which changes over about ``sigma`` frames."""
    margin = int(np.ceil(3 * sigma))
    blurred = blur(rng.standard_normal((count + 2 * margin, curves)), sigma)[margin:-margin]
    return blurred * np.sqrt(2 * np.sqrt(np.pi) * sigma)


def pooling_weights(centres: Array, size: int, sigma: float, *, truncate: float = 4.0) -> Floats:
    """(centres, size) float32 weights that sample a blurred axis between its pixels, which SciPy's filters cannot.

    They end at ``truncate`` sigmas, because denormal numbers slow a matrix product down many times.
    """
    return _pooling_weights(tuple(centres.tolist()), size, sigma, truncate)


@lru_cache(256)
def _pooling_weights(centres: tuple[float, ...], size: int, sigma: float, truncate: float) -> Floats:
    distance = np.abs(np.arange(size) - np.array(centres)[:, None]) / sigma
    weights = np.exp(-0.5 * distance**2) * (distance < truncate)
    return _read_only(weights / weights.sum(axis=1, keepdims=True))


@lru_cache(16)
def mirrored_weights(size: int, sigma: float) -> Floats:
    """(size, size) float32 weights that blur an axis as `cv2.GaussianBlur` does, which mirrors it at the edges."""
    return _read_only(cv2.GaussianBlur(np.eye(size), (1, 0), 0, sigmaY=sigma))


def _read_only(weights: Array) -> Floats:
    weights = weights.astype(np.float32)
    weights.flags.writeable = False
    return weights
