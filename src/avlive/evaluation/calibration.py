"""Calibrations that turn scores into natural-log likelihood ratios."""

import numpy as np
from numpy.typing import ArrayLike

from avlive.core.arrays import Array, Floats
from avlive.evaluation.score_checks import acquired

LEAST_SLOPE = 1e-3
"""The least slope, in nats per standard deviation: a useless score gets LLRs near 0, yet keeps its order."""


def fit_logistic(
    features: ArrayLike, is_target: ArrayLike, *, ridge: float = 1e-3, prior: float = 0.5
) -> tuple[Floats, float]:
    """Fit ``features @ weights + bias`` as a log likelihood ratio. ``features`` is (trials, scores).

    The targets together weigh ``prior`` and the rest ``1 - prior``, whatever their counts. The mean loss is
    penalised by ``ridge / 2`` times the squared weights of the standardised features, so units do not matter.
    Trials with a score of -inf are left out, and a constant feature gets no weight.
    """
    features, is_target = np.asarray(features, dtype=np.float64), np.asarray(is_target, dtype=bool)
    # Finite only if the whole row is, and NaN if any of it is NaN or +inf.
    worst = np.where(features < np.inf, features, np.nan).min(axis=1)
    acquired(worst[is_target], "target")
    acquired(worst[~is_target], "negative")
    features, is_target = features[worst > -np.inf], is_target[worst > -np.inf]
    weights, bias, centre, scale = _fit_standardised(features, is_target, is_target, prior=prior, ridge=ridge)
    return weights / scale, float(bias - weights / scale @ centre - np.log(prior / (1 - prior)))


def fit_calibration(*, targets: ArrayLike, negatives: ArrayLike) -> tuple[float, float]:
    """Fit ``slope * score + offset`` as a log likelihood ratio. The slope is always positive.

    Labels are smoothed as Platt does, so classes that separate get ratios as large as their counts can support.
    Trials with a score of -inf are left out.
    """
    targets, negatives = acquired(targets, "target"), acquired(negatives, "negative")
    scores = np.concatenate([targets, negatives])[:, None]
    is_target = np.arange(len(scores)) < len(targets)
    labels = np.where(is_target, 1 - 1 / (len(targets) + 2), 1 / (len(negatives) + 2))
    (weight,), bias, (centre,), (scale,) = _fit_standardised(scores, is_target, labels, prior=0.5, ridge=0.0)
    if weight < LEAST_SLOPE:
        weight, bias = LEAST_SLOPE, 0.0
    return float(weight / scale), float(bias - weight / scale * centre)


def fit_gaussian_calibration(*, targets: ArrayLike, negatives: ArrayLike, min_variance: float) -> Floats:
    """Slope and offset for two Gaussians of one variance. Unlike a logistic fit, it tells how wide a gap is."""
    targets, negatives = acquired(targets, "target"), acquired(negatives, "negative")
    variance = np.maximum((targets.var() + negatives.var()) / 2, min_variance)
    slope = np.maximum(targets.mean() - negatives.mean(), 0) / variance
    return np.array([slope, -slope * (targets.mean() + negatives.mean()) / 2])


def _fit_standardised(
    features: Floats, is_target: Array, labels: Array, *, prior: float, ridge: float
) -> tuple[Floats, float, Floats, Floats]:
    """Weights and bias for the standardised features, then their mean and scale. ``labels`` are from 0 to 1."""
    from sklearn.linear_model import LogisticRegression

    shares = np.where(is_target, prior / is_target.sum(), (1 - prior) / (~is_target).sum())
    centre = shares @ features
    spread = np.sqrt(shares @ (features - centre) ** 2)
    # A spread at the level of rounding error must not be blown up into evidence.
    scale = np.where(spread > 1e-12 * np.abs(centre), spread, np.maximum(np.abs(centre), 1.0))
    # scikit-learn takes only hard labels, so a soft one enters once in each class, with its share of the weight.
    by_class = shares * np.stack([1.0 - labels, labels])
    classes, rows = np.nonzero(by_class)
    # The weights carry the penalty's strength, as its parameter has another name from scikit-learn 1.10.
    weights = by_class[classes, rows] / max(ridge, 1e-30)
    regression = LogisticRegression(solver="newton-cg", tol=1e-8)
    regression.fit((features[rows] - centre) / scale, classes, sample_weight=weights)
    return regression.coef_[0], regression.intercept_[0], centre, scale
