import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from avlive.models.cohort import average_top_cohort, l2_normalise
from avlive.models.supervector import fit_supervectors, mean_log_likelihood, supervector


def test_normalising_leaves_a_zero_vector_alone():
    np.testing.assert_allclose(l2_normalise(np.array([[3.0, 4.0], [0.0, 0.0]])), [[0.6, 0.8], [0, 0]])


def top_cohort_mean(scores, share):
    """With one more member, who is left out."""
    return average_top_cohort(np.r_[99.0, scores][None], np.array([0]), np.array([0]), share=share).item()


def test_the_top_cohort_mean_is_that_of_the_top_share():
    assert top_cohort_mean(np.arange(10.0), share=0.3) == pytest.approx(8)
    assert top_cohort_mean(np.array([0.2]), share=0.3) == pytest.approx(0.2)
    assert top_cohort_mean(np.array([]), share=0.3) == 0


@pytest.mark.parametrize("size", [16, 64, 400])
def test_the_top_cohort_mean_hardly_depends_on_the_cohorts_size(size):
    cohorts = np.random.default_rng(0).normal(size=(300, size))
    tail_mean = norm.pdf(norm.isf(0.3)) / 0.3
    assert np.mean([top_cohort_mean(cohort, share=0.3) for cohort in cohorts]) == pytest.approx(tail_mean, abs=0.1)


def test_likelihood_is_that_of_the_unrotated_frames():
    rng = np.random.default_rng(0)
    truth = multivariate_normal([1, -2], [[9, 4], [4, 4]])
    frames = truth.rvs(4000, random_state=rng).astype(np.float32)
    model = fit_supervectors(frames, mixtures=1, iterations=12, floor=0.05, rng=rng)
    assert mean_log_likelihood(model, frames) == pytest.approx(truth.logpdf(frames).mean(), abs=0.01)


def test_frames_shifted_alike_point_alike():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 6, (4, 10))

    def frames(shift, count=400):
        return (centres[rng.integers(4, size=count)] + shift + rng.normal(size=(count, 10))).astype(np.float32)

    model = fit_supervectors(frames(0, 2000), mixtures=4, iterations=12, floor=0.05, rng=rng)
    first, again, other = (supervector(model, frames(np.eye(10)[axis]), relevance=4) for axis in (0, 0, 1))
    assert np.linalg.norm(first) == pytest.approx(1)
    assert first @ again > 0.75
    assert abs(first @ other) < 0.3
