"""Cosine scoring, and the cohort statistic of adaptive score normalisation (AS-norm)."""

import math

import numpy as np

from avlive.core.arrays import Array, Floats

LEAST_SHARE_KEPT = 0.5
"""A poor recording lowers a target's cosine. It is scaled back up, but as if it kept at least this share."""


def l2_normalise(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-12)


def as_norm_offset(enrolled: Floats, probe: Floats, *, share: float) -> Floats:
    """What AS-norm takes off each trial's cosine: the mean of both sides' `average_top_cohort`.

    ``enrolled`` and ``probe`` are each side's (trials, cohort) cosines with the cohort.
    The member nearest to the enrolment is left out, as it may be the same speaker. AS-norm's division by the top
    cohort's spread is left out too: a few speakers estimate that so badly that it doubles the errors.
    """
    nearest, enrolled_mean = summarise_enrolled_side(enrolled, share=share)
    probe = np.atleast_2d(probe)
    return (enrolled_mean + average_top_cohort(probe, np.arange(len(probe)), nearest, share=share)) / 2


def summarise_enrolled_side(cosines: Floats, *, share: float) -> tuple[Array, Floats]:
    """For each row of (enrolments, cohort) cosines: its nearest member, and the top cohort mean of the others."""
    nearest = cosines.argmax(axis=1)
    return nearest, average_top_cohort(cosines, np.arange(len(cosines)), nearest, share=share)


def average_top_cohort(cosines: Floats, rows: Array, excluded: Array, *, share: float) -> Floats:
    """For each ``i``, the mean of the highest ``share`` of ``cosines[rows[i]]`` without member ``excluded[i]``, or 0.

    The mean of a fixed count would rise with the cohort's size.
    Each row is sorted once: without a value v, the k highest sum to the k + 1 highest less max(v, the lowest of those).
    """
    count, values = share * (cosines.shape[1] - 1), cosines[rows, excluded]
    descending, means = np.sort(cosines)[:, ::-1], np.zeros_like(values)
    for k, weight in ((math.floor(count), 1 - count % 1), (math.ceil(count), count % 1)):
        sums = descending[:, : k + 1].sum(axis=1)[rows] - np.maximum(values, descending[rows, k])
        means += weight * sums / (count or 1)
    return means
