"""Sound and pictures on one clock."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from avlive.core.arrays import Floats, Pixels

SAMPLE_RATE = 16_000
FRAME_RATE = 25
SAMPLES_PER_FRAME = SAMPLE_RATE // FRAME_RATE
READ_AHEAD_BYTES = 6 << 20

Frames = Callable[[bool], Iterator[Pixels]]
"""Starts a new pass over the pictures: grey (height, width), or BGR (height, width, 3) when called with True."""


@dataclass(frozen=True)
class Recording:
    """Sample 0 and frame 0 are the same instant. The two streams may end a little apart.

    Frames are made on demand, so that memory does not grow with a clip's length.
    """

    audio: Floats
    """Mono float32 at `SAMPLE_RATE`."""
    frames: Frames
    """Upright, at `FRAME_RATE`, all of one even size."""


def with_repeats(frames: Iterable[Pixels]) -> Iterator[tuple[Pixels, bool]]:
    """A copy of each frame, and whether it equals the one before.

    It reads `READ_AHEAD_BYTES` at a time. If the producer and the consumer took turns at every frame, each would evict
    the other's code and data from the CPU cache.
    """
    previous, pending = None, list[tuple[Pixels, bool]]()
    for frame in frames:
        pixels = bytearray(np.ascontiguousarray(frame).data)  # the next frame may be drawn into the same array
        pending.append((np.frombuffer(pixels, frame.dtype).reshape(frame.shape), pixels == previous))
        previous = pixels
        if len(pending) * len(pixels) >= READ_AHEAD_BYTES:
            yield from pending
            pending.clear()
    yield from pending
