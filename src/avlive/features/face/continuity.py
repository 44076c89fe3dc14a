"""Whether a track shows one face throughout. It needs no model and no enrolment.

A turning head changes its looks as much as another person would, so distance alone cannot tell them apart. But a turn
makes the face lopsided, never holds still, and passes through looks of its own. A cut, a dissolve or a picture that is
slid in leads from one steady look to another, through nothing but mixtures of the two.
"""

import numpy as np

from avlive.core.arrays import Floats, Pixels
from avlive.core.cache import memoised
from avlive.features.face.deformation import Thumbnails, gradients, shrink
from avlive.features.face.edges import oriented_edges
from avlive.features.gaussian import pooling_weights
from avlive.features.streams import brightness
from avlive.features.track import FaceTrack

SIDE = 30
UPPER_FACE = np.s_[:, 1:18, 4:26]
BINS = 8
SHIFTS = (0, -1, 1)
"""Pixels up or down: a face that is picked up again is aligned anew."""
LAGS = (1, 2, 4, 6, 9, 13, 18, 24, 32, 42, 54)
"""The lengths of change that are looked for, in frames."""
BLOCK, STRIDE = 200, 130  # frames compared at once; blocks overlap by more than the longest lag
HELD_FRAMES, STEADY_FRAMES, TURN_FRAMES = 3, 6, 8
LEAST_NOVELTY = 0.1
CUT_FRAMES = 2
ANY_CHANGE = (8.0, 10.8, -11.0, -1.3, -2.7, -3.2, -11.9)
CUT = (4.1, 9.5, -11.2, -1.8, -2.2, -4.2, -17.9)
"""Logistic regressions on the cues' logarithms, bias last, fitted on spliced and whole clips."""


def continuity(track: FaceTrack) -> float:
    """Log odds of one face against a change of face, at the clip's most doubtful moment. Below 0, the face changes."""
    return _continuity(track.face[track.found])


@memoised
def _continuity(faces: Pixels) -> float:
    faces = _well_exposed(faces)
    starts = range(0, max(len(faces) - BLOCK + STRIDE, 1), STRIDE)
    rows = np.vstack([_cues(faces[start : start + BLOCK]) for start in starts])
    lags, cues = rows[:, 0], np.column_stack([np.log(rows[:, 1:] + 0.02), np.ones(len(rows))])
    return -float(np.concatenate([cues @ ANY_CHANGE, cues[lags <= CUT_FRAMES] @ CUT]).max(initial=-20))


def asymmetry(track: FaceTrack) -> float:
    """How lopsided the face usually is: about 0.1 to 0.2 from the front, and more when turned."""
    faces = track.face[track.found]
    return float(np.median(np.linalg.norm(_lopsided(*_edges(_detail(faces[:: len(faces) // 32 + 1]))), axis=1)))


def _well_exposed(faces: Pixels) -> Pixels:
    """Without the frames that are far darker or more burnt out than is usual in the clip."""
    level, burnt = brightness(faces), brightness((faces > 245).view(np.uint8))
    return faces[(level >= 0.3 * np.median(level)) & (burnt <= np.median(burnt) + 0.15)]


def _cues(faces: Pixels) -> Floats:
    """A row for each pair of frames that a change of face might lie between.

    The first column is their lag. The cues follow: how far the look on one side is from all on the other; how much the
    face's asymmetry changes; how large that asymmetry is; how restless the steadier side is; how much of the frames
    between is no mixture of the two; and how restless the whole clip is.
    """
    count = len(faces)
    if count < 2 * STEADY_FRAMES:
        return np.empty((0, len(CUT)))
    detail = _detail(faces)
    left, right = _edges(detail)
    looks = [_cells(each) for each in left + right]
    distances = [_distances(looks[0], look) for look in looks]
    apart = np.min([*distances, *(each.T for each in distances)], axis=0)
    lopsided = _lopsided(left, right)
    sizes, restless = np.linalg.norm(lopsided, axis=1), np.sort(distances[0])[:, STEADY_FRAMES]
    upper = detail[UPPER_FACE].reshape(count, -1)
    upper = upper / (np.linalg.norm(upper, axis=1, keepdims=True) + 1e-6)
    cosines, skew = upper @ upper.T, _distances(lopsided, lopsided)
    from_past, from_future = np.minimum.accumulate(apart), np.minimum.accumulate(apart[:, ::-1], axis=1)[:, ::-1]
    liveliness = np.quantile(distances[0].diagonal(TURN_FRAMES), 0.75)
    held, rows = np.arange(HELD_FRAMES)[:, None], []
    for lag in LAGS:
        a = np.arange(HELD_FRAMES - 1, count - lag - HELD_FRAMES + 1)
        b = a + lag
        novelty = np.maximum(from_past[a, b + held].min(axis=0), from_future[a - held, b].min(axis=0))
        between = a + np.arange(-2, lag + 3)[:, None]
        p, q, c = cosines[a, between], cosines[b, between], cosines[a, b]
        unmixed = np.maximum(1 - (p * p + q * q - 2 * c * p * q) / (1 - c * c + 1e-4), 0).sum(axis=0) / (lag + 2)
        skewed, steadier = np.maximum(sizes[a], sizes[b]), np.minimum(restless[a], restless[b])
        cues = np.broadcast_arrays(lag, novelty, skew[a, b], skewed, steadier, unmixed, liveliness)
        rows.append(np.column_stack(cues)[novelty > LEAST_NOVELTY])
    return np.vstack(rows)


def _detail(faces: Pixels) -> Floats:
    images = Thumbnails(thumbnail_side=SIDE).thumbnails(faces)
    return images - shrink(images, (SIDE, SIDE), blur=1.5)


def _edges(detail: Floats) -> tuple[Floats, Floats]:
    """Edge strength over the local contrast in the cells of the face's left half, and in those of its mirror image.

    Each is (`SHIFTS`, frames, `BINS` directions, cells).
    """
    down, across = gradients(detail)
    strength = np.sqrt(down**2 + across**2) + 1e-4
    contrast = shrink(strength, (SIDE, SIDE), blur=1.5) + 0.2 * strength.mean(axis=(1, 2), keepdims=True)
    edges, centres = oriented_edges(down, across, strength, contrast, bins=BINS), np.arange(0.5, SIDE, 2)
    rows = pooling_weights(np.add.outer(SHIFTS, centres).ravel(), SIDE, 1.1)
    columns = pooling_weights(np.r_[centres[1:7] + 1, SIDE - 2 - centres[1:7]], SIDE, 1.1)
    pooled = rows @ (edges.reshape(-1, SIDE) @ columns.T).reshape(BINS, len(detail), SIDE, -1)
    left, right = pooled.reshape(BINS, len(detail), len(SHIFTS), len(centres), 2, -1).transpose(4, 2, 1, 0, 3, 5)
    shape = len(SHIFTS), len(detail), BINS, -1
    return left.reshape(shape), right.reshape(shape)[:, :, BINS // 2 - np.arange(BINS)]


def _lopsided(left: Floats, right: Floats) -> Floats:
    return (_cells(left[0]) - _cells(right[0])) / 2


def _cells(edges: Floats) -> Floats:
    """Root histograms of (frames, `BINS`, cells), as one row of length 1 a frame."""
    edges = edges + 1e-6
    return np.sqrt(edges / (edges.sum(axis=1, keepdims=True) * edges.shape[2])).reshape(len(edges), -1)


def _distances(one: Floats, other: Floats) -> Floats:
    return np.sqrt(
        np.maximum(np.square(one).sum(axis=1)[:, None] + np.square(other).sum(axis=1) - 2 * one @ other.T, 0)
    )
