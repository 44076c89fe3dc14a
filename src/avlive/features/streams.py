"""Operations along time, which is the first axis of a stream."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlive.core.arrays import Array, Floats
from avlive.media.recording import FRAME_RATE


def to_frame_rate(stream: Floats, *, seconds: float) -> Floats:
    """Average a (rows, columns) stream that spans ``seconds``, at any rate, over each video frame's interval."""
    frames = max(round(seconds * FRAME_RATE), 1)
    edges = np.minimum(np.arange(frames + 1) * len(stream) / (seconds * FRAME_RATE), len(stream))
    row = np.minimum(edges.astype(int), len(stream) - 1)
    area = np.cumsum(stream, axis=0, dtype=np.float64)[row] - (row + 1 - edges)[:, None] * stream[row]
    return (np.diff(area, axis=0) / np.diff(edges)[:, None]).astype(np.float32)


def with_context(stream: Floats, *, reach: int) -> Floats:
    """Each of (..., rows, columns) with ``reach`` rows before and after it, earliest first.

    The result is a read-only view, (..., rows, (2 * reach + 1) * columns), that takes no more memory than the stream.
    """
    *batch, rows, columns = stream.shape
    padded = stream.take(np.arange(-reach, rows + reach), axis=-2, mode="clip").reshape(*batch, -1)
    return sliding_window_view(padded, (2 * reach + 1) * columns, axis=-1)[..., ::columns, :]


def brightness(crops: Array) -> Floats:
    """The mean grey level of each of (frames, height, width) uint8 crops."""
    return np.ravel(cv2.reduce(crops.reshape(len(crops), -1), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)) / crops[0].size


def compute_quantile(rows: Floats, share: float) -> Floats:
    """`np.quantile` along the last axis. NumPy's vectorised sort is several times faster than its selection."""
    ordered = np.array(rows, order="C")
    ordered.sort()
    index, fraction = divmod(share * (ordered.shape[-1] - 1), 1)
    lower, upper = (ordered.take(int(index) + step, axis=-1, mode="clip") for step in (0, 1))
    return lower + fraction * (upper - lower)


def spread_frames(streams: Sequence[Array], *, most: int) -> Array:
    """Evenly spaced frames of all ``streams`` together, ``most`` at most."""
    starts = np.cumsum([0, *map(len, streams)])
    step = -(-starts[-1] // most)
    return np.concatenate([stream[-start % step :: step] for stream, start in zip(streams, starts, strict=False)])


def normalise_brightness(images: Array) -> Floats:
    """Give each of (frames, height, width) images zero mean and unit variance. A blank image stays blank."""
    pixels = images.astype(np.float32).reshape(len(images), -1)
    pixels -= pixels.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(pixels, pixels) / pixels.shape[1])
    pixels /= np.maximum(spread, 1)[:, None]  # under one grey level there is only rounding to amplify
    return pixels.reshape(images.shape)
