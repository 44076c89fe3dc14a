"""Finding repeated frames."""

from itertools import count, islice

import numpy as np

from avlive.media.recording import READ_AHEAD_BYTES, with_repeats


def test_frames_drawn_into_one_array_keep_their_pixels_and_repeats_are_marked():
    levels, canvas = [0, 0, 1, 2, 2, 2, 1], np.empty((READ_AHEAD_BYTES // 6, 4), np.uint8)[:, ::2]
    marked = list(with_repeats(np.add(canvas * 0, level, out=canvas) for level in levels))
    assert [(frame.shape, frame.min(), frame.max()) for frame, _ in marked] == [(canvas.shape, v, v) for v in levels]
    assert [is_repeat for _, is_repeat in marked] == [False, True, False, False, True, True, False]


def test_reading_ahead_is_bounded():
    indices = count()
    next(with_repeats(np.zeros((READ_AHEAD_BYTES // 8, 2), np.uint8) for _ in islice(indices, 20)))
    assert next(indices) == 4
