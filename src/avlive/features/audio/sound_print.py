"""Audio fingerprints, and the search for recordings that are copies of each other.

The bits are those of Haitsma and Kalker: the signs of a log spectrogram's differences over frequency and time. They
hold no level, spectral envelope or phase, so the sound cannot be rebuilt from them. Fine bits tell two takes of a
word apart. Coarse bits come through a codec unchanged often enough to be the keys of an index.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlive.core.arrays import Array, Floats
from avlive.features.fourier import compute_stft

WINDOW, HOP = 640, 160
BITS = 32
FIRST_BIN = 5
FINE_BINS, FINE_REACH = 4, 1
"""Bins in a band, which makes 125 to 3400 Hz, and the frames to either side between which the difference is taken."""
KEY_BINS, KEY_REACH, KEY_FRAMES = 2, 6, 9
"""The same for keys, and the frames over which their power is summed."""
RANGE_DB = 40
"""A loud frame has half of its fine bits marked as firm, and a frame this much quieter has none."""
STEADY = 0.3
"""A smaller difference of log powers is a steady sound, such as hum, and is never firm."""

STRIDE = 3
"""Frames that share a key."""
ANCHORS, WEAK_BITS = 16, 4
"""The index holds so many keys of each clip, under every setting of their weakest bits."""
MAX_BUCKET = 8
"""Anchors tried for one key, earliest first. A jingle would otherwise make every pair a candidate."""
CONTEXT = np.array([-6, -3, 0, 3, 6])
"""Frames around an anchor by which chance hits are dropped in bulk."""
BATCH = 256

MIN_FIRM = 200
MAX_ERROR, DOUBT = 0.25, 2.2
"""Of n firm bits, a share of MAX_ERROR - DOUBT / sqrt(n) may differ: two takes of a short word can be close."""
CHANCE_ERROR, STRETCH, MAX_EXCESS = 0.33, 30, 50
"""A stretch of so many frames with so many errors above that share is other speech, whatever else two clips share."""


def sound_print(audio: Array) -> Array:
    """The fingerprint of mono sound at 16 kHz: flat uint32, 933 bytes a second.

    First come `ANCHORS` rows of a frame's number, its key and the mask of the key's weakest bits, or zeros. Then for
    every `STRIDE` frames come the key of the middle one, and each one's fine bits and the mask of the firm ones.
    """
    anchors = np.zeros((ANCHORS, 3), np.uint32)
    if len(audio) < WINDOW + STRIDE * HOP:
        return anchors.ravel()
    power = compute_power(audio)[:, FIRST_BIN:]
    power = power[: len(power) // STRIDE * STRIDE]
    fine = _change(bands := _sum_bands(power, FINE_BINS), reach=FINE_REACH)
    coarse = _change(_around(_sum_bands(power, KEY_BINS), KEY_FRAMES // 2).sum(axis=-1), reach=KEY_REACH)

    # The quietest of its neighbours, so that the edge of digital silence is not loud.
    level = _around(10 * np.log10(bands.sum(axis=1)), FINE_REACH).min(axis=-1)
    loudness = 1 - (level.max() - level) / RANGE_DB
    firm_share = np.minimum(1.5 * loudness, 1)[:, None] / 2
    firm = (_rank(fine) >= BITS * (1 - firm_share)) & (np.abs(fine) > STEADY)

    # Each anchor is the surest key in its share of the firm bits.
    keys, weak = _packed(coarse > 0), _packed(_rank(coarse) < WEAK_BITS)
    margin = np.sort(np.abs(coarse))[:, WEAK_BITS : 2 * WEAK_BITS].mean(axis=1) * loudness
    usable = np.flatnonzero(firm.any(axis=1))
    shares = (np.cumsum(firm.sum(axis=1))[usable] - 1) * ANCHORS // max(int(firm.sum()), 1)
    for share in np.unique(shares):
        frames = usable[shares == share]
        frame = frames[margin[frames].argmax()]
        anchors[share] = frame, keys[frame], weak[frame]
    bits = np.stack([_packed(fine > 0), _packed(firm)], axis=1).reshape(-1, 2 * STRIDE)
    return np.append(anchors, np.column_stack([keys[STRIDE // 2 :: STRIDE], bits]))


def compute_power(audio: Array) -> Floats:
    """(frames, bins): the power spectrogram that the bits are taken from."""
    return np.square(np.abs(compute_stft(audio, np.hanning(WINDOW).astype(np.float32), hop=HOP))) + 1e-20


def unpack_fine_bits(print_: Array) -> tuple[Array, Array]:
    """Two arrays of (frames, `BITS`) zeros and ones: a sound print's fine bits, and which of them are firm."""
    bits = _frames(print_)[..., None] >> np.arange(BITS, dtype=np.uint32) & 1
    return bits[:, 0], bits[:, 1]


def find_copies(prints: Mapping[str, Any], read: Callable[[Any], Array] = np.asarray) -> list[tuple[str, str]]:
    """Pairs of (later name, earlier name), in the mapping's order, that hold the same stretch of one recording.

    The stretch must be at least half of the sound of one of them, and they must agree wherever they overlap. Of more
    than `MAX_BUCKET` copies of one recording, each is paired with only some of the others.
    The mapping's values go through ``read`` each time that they are needed, so the prints need not fit in memory.
    """
    names = list(prints)

    def print_of(clip: int) -> Array:
        return np.asarray(read(prints[names[clip]]), np.uint32)

    pairs: set[tuple[int, int]] = set()
    for one, other, shift in _candidates(print_of, len(names)):
        pair = max(one, other), min(one, other)
        if pair not in pairs and _same(_frames(print_of(one)), _frames(print_of(other)), shift):
            pairs.add(pair)
    return [(names[later], names[earlier]) for later, earlier in sorted(pairs)]


def _around(rows: Floats, reach: int) -> Floats:
    """Each row with its neighbours, along a new last axis."""
    padded = rows.take(np.arange(-reach, len(rows) + reach), axis=0, mode="clip")
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


def _sum_bands(power: Floats, bin_count: int) -> Floats:
    """(frames, `BITS` + 1): the power in bands of ``bin_count`` bins."""
    return np.sum([power[:, offset::bin_count][:, : BITS + 1] for offset in range(bin_count)], axis=0)


def _change(bands: Floats, *, reach: int) -> Floats:
    """(frames, `BITS`): how the log ratio of neighbouring bands changes across each frame."""
    slopes = _around(np.diff(np.log(bands)), reach)
    return slopes[..., -1] - slopes[..., 0]


def _rank(change: Floats) -> Array:
    return np.abs(change).argsort().argsort()


def _packed(bits: Array) -> Array:
    return bits @ (1 << np.arange(BITS, dtype=np.uint32))


def _groups(print_: Array) -> Array:
    return print_[3 * ANCHORS :].reshape(-1, 1 + 2 * STRIDE)


def _frames(print_: Array) -> Array:
    """(frames, 2): the fine bits, and the mask of the firm ones."""
    return _groups(print_)[:, 1:].reshape(-1, 2)


def _index(print_of: Callable[[int], Array], clips: int) -> tuple[Array, Array, Array]:
    """Sorted entries, each a key above an anchor's number; and by that number, the anchor's frame and its context."""
    entries = np.empty(clips * ANCHORS << WEAK_BITS, np.uint64)
    places = np.zeros(clips * ANCHORS, np.int32)
    contexts = np.zeros((len(places), len(CONTEXT), 2), np.uint32)
    settings = np.arange(1 << WEAK_BITS)[:, None] >> np.arange(WEAK_BITS) & 1
    count = 0
    for clip, print_ in enumerate(map(print_of, range(clips))):
        anchors = print_[: 3 * ANCHORS].reshape(ANCHORS, 3).astype(np.int64)
        used = np.flatnonzero(anchors[:, 2])
        (place, key, weak), numbers = anchors[used].T, clip * ANCHORS + used
        places[numbers] = place
        contexts[numbers] = _frames(print_).take(place[:, None] + CONTEXT, axis=0, mode="clip")
        flips = 1 << np.nonzero(weak[:, None] >> np.arange(BITS) & 1)[1].reshape(-1, WEAK_BITS)
        keys = key[:, None] ^ flips @ settings.T
        entries[count : count + keys.size] = (keys << BITS | numbers[:, None]).ravel()
        count += keys.size
    entries[:count].sort()
    return entries[:count], places, contexts


def _candidates(print_of: Callable[[int], Array], clips: int) -> Iterator[list[int]]:
    """Two clips that have a key in common, and by how many frames it comes later in the first."""
    entries, places, contexts = _index(print_of, clips)
    for first in range(0, clips, BATCH):
        batch = [_groups(print_of(clip)) for clip in range(clips)[first : first + BATCH]]
        groups, starts = np.concatenate(batch), STRIDE * np.cumsum([0, *map(len, batch)])
        frames = groups[:, 1:].reshape(-1, 2)
        loud = np.flatnonzero(groups[:, 2::2].any(axis=1))
        loud = loud[groups[loud, 0].argsort()]  # Sorted keys are found several times faster.
        keys = groups[loud, 0].astype(np.uint64) << BITS
        low = entries.searchsorted(keys)
        counts = entries.searchsorted(keys | 0xFFFFFFFF, "right") - low
        hit, nth = np.nonzero(np.arange(MAX_BUCKET) < counts[:, None])
        anchor, clip = entries[low[hit] + nth].astype(np.uint32), starts.searchsorted(STRIDE * loud[hit], "right") - 1
        for step in range(STRIDE):
            at = STRIDE * loud[hit] + step
            around = np.clip(at[:, None] + CONTEXT, starts[clip, None], starts[clip + 1, None] - 1)
            errors, firm = (count.sum(axis=1) for count in _compare(frames[around], contexts[anchor]))
            found = np.stack([first + clip, anchor // ANCHORS, at - starts[clip] - places[anchor]], axis=1)
            likely = (errors < CHANCE_ERROR * firm - 1.5 * np.sqrt(firm)) & (found[:, 0] != found[:, 1])
            yield from np.unique(found[likely], axis=0).tolist()


def _compare(one: Array, other: Array) -> tuple[Array, Array]:
    """For each frame, how many firm bits differ and how many there are. A bit that is firm in both counts twice."""
    differ, masks = one[..., 0] ^ other[..., 0], (one[..., 1], other[..., 1])
    return np.add(*(np.bitwise_count(differ & mask) for mask in masks)), np.add(*map(np.bitwise_count, masks))


def _same(one: Array, other: Array, shift: int) -> bool:
    """Whether the frames of ``one`` from ``shift`` on are those of ``other``."""
    # Silence at either end may have been added in place of what was trimmed.
    mine, theirs = np.flatnonzero(one[:, 1]), np.flatnonzero(other[:, 1]) + shift
    start = max(mine[0], theirs[0])
    stop = max(min(mine[-1], theirs[-1]) + 1, start)
    shared = one[start:stop], other[start - shift : stop - shift]
    errors, firm = _compare(*shared)
    count = firm.sum()
    return bool(
        count >= MIN_FIRM
        and errors.sum() < MAX_ERROR * count - DOUBT * np.sqrt(count)
        and np.convolve(errors - CHANCE_ERROR * firm, np.ones(STRETCH)).max() < MAX_EXCESS
        and any(
            2 * np.bitwise_count(part[:, 1]).sum() >= np.bitwise_count(whole[:, 1]).sum()
            for part, whole in zip(shared, (one, other), strict=True)
        )
    )
