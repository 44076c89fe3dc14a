"""The speaker-level bootstrap of the EER, by weighting trials instead of copying them.

A trial weighs as often as its speaker was drawn, or the product of the two counts if it has two speakers.
All resamples bisect the ROC together, so that a trial is read a few times and not once per threshold.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from avlive.core.arrays import Array, Floats
from avlive.evaluation.metrics import error_counts

BLOCK = 1 << 22
"""The most numbers in one temporary array."""
PRODUCT_SPEEDUP = 64
"""About how many terms a matrix product sums in the time of one looked-up term."""
CACHED = 32


@dataclass(frozen=True)
class Trials:
    """One class of trials. Speakers are numbered from 0."""

    score: Floats
    claimed: Array
    probe_speaker: Array


def resampled_eers(*, targets: Trials, negatives: Trials, speakers: int, resamples: int, seed: int) -> Floats:
    """One EER a resample, NaN where it lacks a class. The draws follow from ``speakers`` and ``seed`` alone."""
    curve = _Curve(targets, negatives, speakers)
    batches = (_list_draws if speakers * resamples <= BLOCK // 16 else _draws)(speakers, resamples, seed)
    return np.concatenate([curve.eers(draws) for draws in batches])


@lru_cache(maxsize=4)
def _list_draws(speakers: int, resamples: int, seed: int) -> list[Floats]:
    """A study's cells share their draws: those of all speakers, and of each sex."""
    return list(_draws(speakers, resamples, seed))


def _draws(speakers: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Batches of (resamples, speakers + 1) counts. The last column is 1: the absent second speaker of a trial."""
    rng = np.random.default_rng(seed)
    batch = max(1, BLOCK // speakers)
    for done in range(0, resamples, batch):
        counts = rng.multinomial(speakers, np.full(speakers, 1 / speakers), size=min(batch, resamples - done))
        yield np.column_stack([counts, np.ones(len(counts))])


class _Curve:
    """The trials of both classes in order of score, cut at the ROC's corners."""

    def __init__(self, targets: Trials, negatives: Trials, speakers: int) -> None:
        self.pairs, scores = [], []
        for trials in (targets, negatives):
            order = np.argsort(trials.score)
            second = np.where(trials.probe_speaker == trials.claimed, np.int32(speakers), trials.probe_speaker)
            self.pairs.append(np.stack([trials.claimed[order], second[order]]))
            scores.append(trials.score[order])
        false_accepts, false_rejects = error_counts(*scores)
        # (corners, 2): how many targets and negatives are rejected, starting from none.
        self.cuts = np.column_stack([np.r_[0, false_rejects], np.r_[0, len(scores[1]) - false_accepts]])

    def eers(self, draws: Floats) -> Floats:
        last = len(self.cuts) - 1
        totals = self._weights(draws, 0, last)
        eers = np.full(len(draws), np.nan)
        usable = np.flatnonzero(totals.min(axis=0) > 0)
        # Resamples that cross between two corners, with the weight that each has rejected at those corners.
        pending = [(usable, 0, last, np.zeros((2, len(usable))), totals[:, usable])]
        while pending:
            rows, start, stop, before, after = pending.pop()
            if stop - start == 1:
                before, after = before / totals[:, rows], after / totals[:, rows]
                along = (1 - before.sum(axis=0)) / (after - before).sum(axis=0)
                eers[rows] = before[0] + along * (after[0] - before[0])
                continue
            middle = (start + stop) // 2
            rejected = before + self._weights(draws[rows], start, middle)
            # FRR >= FAR, in whole numbers so that rounding cannot pick an empty step.
            crossed = rejected[0] * totals[1, rows] >= (totals[1, rows] - rejected[1]) * totals[0, rows]
            if crossed.any():
                pending.append((rows[crossed], start, middle, before[:, crossed], rejected[:, crossed]))
            if not crossed.all():
                pending.append((rows[~crossed], middle, stop, rejected[:, ~crossed], after[:, ~crossed]))
        failed_targets = self._weights(draws, 0, 1)[0]
        eers[usable] = np.maximum(eers[usable], failed_targets[usable] / totals[0, usable])
        return eers

    def _weights(self, draws: Floats, start: int, stop: int) -> Floats:
        """(2, resamples): the weight of the targets and of the negatives between two corners."""
        spans = zip(self.pairs, self.cuts[start], self.cuts[stop], strict=True)
        return np.array([_weight(draws, pairs[:, first:last]) for pairs, first, last in spans])


def _weight(draws: Floats, pairs: Array) -> Floats:
    """For each resample, the weight of the trials whose two speakers are ``pairs``, (2, trials)."""
    size, (first, second) = draws.shape[1], pairs
    if size * size <= min(BLOCK, PRODUCT_SPEEDUP * len(first)):
        trials_by_pair = np.bincount(first.astype(np.int64) * size + second, minlength=size * size).reshape(size, size)
        return np.einsum("rs,rs->r", draws @ trials_by_pair.astype(np.float64), draws)
    if 2 * len(first) < size:
        return np.einsum("rt,rt->r", draws[:, first], draws[:, second])
    from scipy.sparse import csr_array

    sparse = csr_array((np.ones(len(first)), (first, second)), shape=(size, size))
    # A few resamples at a time, so that their counts stay in the processor's cache.
    parts = (np.ascontiguousarray(draws[done : done + CACHED].T) for done in range(0, len(draws), CACHED))
    return np.concatenate([np.einsum("sr,sr->r", sparse @ part, part) for part in parts])
