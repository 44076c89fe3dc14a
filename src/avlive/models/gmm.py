"""Diagonal Gaussian mixtures: one kernel for training, adaptation and scoring.

A log density is linear in the terms ``[x, x * x, 1]``, and the sufficient statistics are sums of the same terms.
So an EM step is two float32 matrix products, done in blocks that fit the processor's cache and summed in float64.
Frames are standardised first, or float32 would lose the variances.

Frames are (..., frames, dimensions). Leading axes, such as the nodes of a face grid, are independent mixtures.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from avlive.core.arrays import Arrays, Floats
from avlive.core.cache import memoised
from avlive.core.errors import InputError

BLOCK_VALUES = 1 << 16
NEGLIGIBLE_LOG = -40.0  # smaller posteriors would lead to denormal numbers, which are many times slower
LARGEST_LOG = 80.0  # whose exponential float32 can hold
NEGLIGIBLE_COUNT = 1e-6
SEEDING_FRAMES_PER_MIXTURE = 16
ROUGH_FRAMES_PER_MIXTURE = 100
LONGEST_STRIDE = 7


@dataclass(frozen=True)
class Gmm:
    weights: Floats
    """(..., mixtures)"""
    means: Floats
    """(..., mixtures, dimensions)"""
    variances: Floats
    """(..., mixtures, dimensions)"""

    def arrays(self) -> Arrays:
        """For storage. ``Gmm(**arrays)`` is the way back."""
        return {"weights": self.weights, "means": self.means, "variances": self.variances}


@dataclass(frozen=True)
class Statistics:
    """Zeroth- and first-order Baum-Welch statistics."""

    counts: Floats
    """(..., mixtures): the sum of each Gaussian's posteriors."""
    sums: Floats
    """(..., mixtures, dimensions): the frames, summed with those posteriors as weights."""


def fit_gmm(
    frames: Floats, *, mixtures: int, iterations: int = 20, rng: np.random.Generator, variance_floor: float = 1e-3
) -> Gmm:
    """Seed as k-means++ does, then run EM. ``variance_floor`` is a share of each dimension's overall variance.

    Early steps only move the Gaussians roughly into place, so where frames are plenty they see a sample of them.
    The last third of the steps see every frame.
    """
    if frames.shape[-2] < mixtures:
        raise InputError(f"{frames.shape[-2]} frames cannot train {mixtures} mixtures: add clips or lower 'mixtures'")
    scaling, terms = _standardise(frames)
    means = _seed(terms[..., : frames.shape[-1], :], mixtures, rng)
    gmm = Gmm(np.full(means.shape[:-1], 1 / mixtures), means, np.ones_like(means))
    stride = min(max(frames.shape[-2] // (ROUGH_FRAMES_PER_MIXTURE * mixtures), 1), LONGEST_STRIDE)
    rough_steps = 2 * iterations // 3
    gmm = _em(gmm, np.ascontiguousarray(terms[..., ::stride]), rough_steps, variance_floor)
    return scaling.unstandardised(_em(gmm, terms, iterations - rough_steps, variance_floor))


def refine_gmm(gmm: Gmm, frames: Floats, *, iterations: int, variance_floor: float = 1e-3) -> Gmm:
    """Run EM from ``gmm``."""
    scaling, terms = _standardise(frames)
    return scaling.unstandardised(_em(scaling.standardised(gmm), terms, iterations, variance_floor))


def log_joint(gmm: Gmm, frames: Floats, *, means: Floats | None = None) -> Floats:
    """log(weight * density) of each Gaussian at each frame: (..., mixtures, frames) float32.

    Adapted ``means`` replace the mixture's own, and may add a leading axis of clients.
    """
    scaling, coefficients = _prepare_kernel(gmm)
    if means is not None:
        coefficients = _coefficients(scaling.standardised(replace(gmm, means=means)), log_scale=scaling.log_scale)
    return coefficients @ scaling.terms(frames)


def posteriors(gmm: Gmm, frames: Floats) -> Floats:
    """Each Gaussian's posterior at each frame: (..., mixtures, frames) float32, never quite zero."""
    return _softmax(log_joint(gmm, frames))


def log_likelihood(gmm: Gmm, frames: Floats) -> Floats:
    """The log density of each frame: (..., frames) float32."""
    return _logsumexp(log_joint(gmm, frames))


def statistics(gmm: Gmm, frames: Floats) -> Statistics:
    scaling, coefficients = _prepare_kernel(gmm)
    moments = _moments(coefficients, scaling.terms(frames))
    sums = moments[..., : frames.shape[-1]] * scaling.scale + moments[..., -1:] * scaling.centre
    return Statistics(counts=moments[..., -1], sums=sums)


def map_means(prior: Floats, seen: Statistics, *, relevance: float) -> Floats:
    """``(sums + relevance * prior) / (counts + relevance)``. A Gaussian that saw nothing keeps its prior mean."""
    relevance = max(relevance, NEGLIGIBLE_COUNT)
    return (seen.sums + relevance * prior) / (seen.counts[..., None] + relevance)


def adapt_means(ubm: Gmm, frames: Floats, *, relevance: float) -> Floats:
    """The MAP means of ``frames``: (..., mixtures, dimensions)."""
    return map_means(ubm.means, statistics(ubm, frames), relevance=relevance)


def log_likelihood_ratios(ubm: Gmm, client_means: Floats, frames: Floats) -> Floats:
    """The mean LLR of each client to one unbatched ``ubm``, from (clients, mixtures, dimensions) means.

    Each client has its own matrix product, so its score does not depend on the others, even in the last bit.
    """
    scaling = _Scaling.of(ubm)
    terms, dimensions = scaling.terms(frames), frames.shape[-1]
    standard = scaling.standardised(ubm)
    log_shares = _coefficients(standard) @ terms
    log_shares -= _logsumexp(log_shares.copy())
    # Clients share the UBM's variances, so the squared terms cancel and half the product is enough.
    moves = (client_means - ubm.means).astype(np.float32) / scaling.scale
    slopes = moves / standard.variances.astype(np.float32)
    offsets = -np.vecdot(slopes, standard.means.astype(np.float32) + moves / 2)
    shifts, terms = np.concatenate([slopes, offsets[..., None]], axis=-1), terms[[*range(dimensions), -1]]
    ratios = np.empty((len(shifts), len(frames)), np.float32)
    for clients in _blocks(len(shifts), log_shares.size, least=1):
        logs = shifts[clients] @ terms
        logs += log_shares
        ratios[clients] = np.log(np.exp(logs.clip(-LARGEST_LOG, LARGEST_LOG, out=logs), out=logs).sum(axis=-2))
    # Ratios are near 1, which saves the search for each frame's peak. The rare client for whom they are not is redone.
    for client in np.flatnonzero(np.abs(ratios).max(axis=1) > LARGEST_LOG / 2):
        ratios[client] = _logsumexp(shifts[client] @ terms + log_shares)
    return ratios.mean(axis=1, dtype=np.float64)


class _Scaling(NamedTuple):
    """The standardised space in which the kernel works. Both fields are (..., 1, dimensions)."""

    centre: Floats
    scale: Floats

    @staticmethod
    def of(gmm: Gmm) -> _Scaling:
        weights = gmm.weights[..., None, :]
        centre = weights @ gmm.means
        scale = np.sqrt(weights @ (gmm.variances + np.square(gmm.means - centre)))
        return _Scaling(centre.astype(np.float32), scale.astype(np.float32))

    @property
    def log_scale(self) -> Floats:
        return np.log(self.scale, dtype=np.float64).sum(axis=-1)

    def standardised(self, gmm: Gmm) -> Gmm:
        return Gmm(gmm.weights, (gmm.means - self.centre) / self.scale, gmm.variances / np.square(self.scale))

    def unstandardised(self, gmm: Gmm) -> Gmm:
        return Gmm(gmm.weights, gmm.means * self.scale + self.centre, gmm.variances * np.square(self.scale))

    def terms(self, frames: Floats) -> Floats:
        """``[x, x * x, 1]`` of the standardised frames: (..., 2 * dimensions + 1, frames)."""
        *batch, count, dimensions = frames.shape
        terms = np.empty((*batch, 2 * dimensions + 1, count), np.float32)
        for block in _blocks(count, dimensions):
            linear = terms[..., :dimensions, block]
            np.subtract(frames[..., block, :].mT, self.centre.mT, out=linear)
            linear /= self.scale.mT
            np.square(linear, out=terms[..., dimensions:-1, block])
        terms[..., -1, :] = 1
        return terms


@memoised
def _prepare_kernel(gmm: Gmm) -> tuple[_Scaling, Floats]:
    """The scaling and the `_coefficients` of ``gmm``, which cost as much as a clip's frames do."""
    scaling = _Scaling.of(gmm)
    return scaling, _coefficients(scaling.standardised(gmm), log_scale=scaling.log_scale)


def _blocks(count: int, width: int, *, least: int = 256) -> list[slice]:
    step = max(BLOCK_VALUES // width, least)
    return [slice(start, start + step) for start in range(0, count, step)]


def _standardise(frames: Floats) -> tuple[_Scaling, Floats]:
    """The frames' mean and scale, and their standardised terms. A constant dimension gets a scale of 1."""
    averaging = np.full((1, frames.shape[-2]), 1 / frames.shape[-2], np.float32)
    offsets = frames - frames[..., :1, :]  # exactly zero where constant
    mean = averaging @ offsets
    offsets -= mean
    spread = np.sqrt(averaging @ np.square(offsets, out=offsets))
    scaling = _Scaling(
        (frames[..., :1, :] + mean).astype(np.float32), np.where(spread > 0, spread, 1).astype(np.float32)
    )
    return scaling, scaling.terms(frames)


def _seed(columns: Floats, mixtures: int, rng: np.random.Generator) -> Floats:
    """k-means++ seeding on a sample of (..., dimensions, frames), for all leading axes at once."""
    count = columns.shape[-1]
    points = columns[..., rng.choice(count, min(count, SEEDING_FRAMES_PER_MIXTURE * mixtures), replace=False)]
    norms = np.square(points).sum(axis=-2, keepdims=True)
    means = [points[..., :1]]
    nearest = np.full_like(norms, np.inf)
    for draw in rng.random((mixtures - 1, *norms.shape[:-1], 1)):
        distance = norms - 2 * means[-1].mT @ points + np.square(means[-1]).sum(axis=-2, keepdims=True)
        nearest = np.minimum(nearest, np.maximum(distance, 0))
        ladder = nearest.cumsum(axis=-1)
        chosen = (ladder < draw * ladder[..., -1:]).sum(axis=-1, keepdims=True)
        means.append(np.take_along_axis(points, chosen, axis=-1))
    return np.concatenate(means, axis=-1).mT.astype(np.float64)


def _coefficients(gmm: Gmm, *, log_scale: Floats | float = 0.0) -> Floats:
    """What multiplies the terms to give log(weight * density): (..., mixtures, 2 * dimensions + 1)."""
    dimensions = gmm.means.shape[-1]
    linear = gmm.means / gmm.variances
    coefficients = np.empty((*linear.shape[:-1], 2 * dimensions + 1), np.float32)
    coefficients[..., :dimensions] = linear
    coefficients[..., dimensions:-1] = -0.5 / gmm.variances
    log_peak = np.log(gmm.weights) - 0.5 * np.log(2 * np.pi * gmm.variances).sum(axis=-1) - log_scale
    coefficients[..., -1] = log_peak - 0.5 * (linear * gmm.means).sum(axis=-1)
    return coefficients


def _exponentiate(logs: Floats) -> Floats:
    """Overwrite (..., mixtures, frames) logs with exp(logs - peak), and return each frame's peak."""
    peak = logs.max(axis=-2, keepdims=True)
    logs -= peak
    np.exp(logs.clip(NEGLIGIBLE_LOG, 0, out=logs), out=logs)
    return peak[..., 0, :]


def _softmax(logs: Floats) -> Floats:
    _exponentiate(logs)
    logs *= 1 / logs.sum(axis=-2, keepdims=True)
    return logs


def _logsumexp(logs: Floats) -> Floats:
    peak = _exponentiate(logs)
    return peak + np.log(logs.sum(axis=-2))


def _moments(coefficients: Floats, terms: Floats) -> Floats:
    """The terms summed under each Gaussian's posteriors: (..., mixtures, 2 * dimensions + 1) float64."""
    moments = np.zeros(coefficients.shape)
    for member in np.ndindex(terms.shape[:-2]):
        for block in _blocks(terms.shape[-1], coefficients.shape[-2]):
            part = terms[member][:, block]
            moments[member] += (part @ _softmax(coefficients[member] @ part).T).T
    return moments


def _em(gmm: Gmm, terms: Floats, iterations: int, variance_floor: float) -> Gmm:
    dimensions = gmm.means.shape[-1]
    for _ in range(iterations):
        moments = _moments(_coefficients(gmm), terms)
        counts = moments[..., -1:]
        means = moments[..., :dimensions] / counts
        variances = np.maximum(moments[..., dimensions:-1] / counts - np.square(means), variance_floor)
        gmm = Gmm(counts[..., 0] / counts.sum(axis=-2), means, variances)
    return gmm
