import numpy as np
import pytest

from avlive.evaluation.metrics import eer
from avlive.models.adaptive_weights import (
    adaptive_c,
    combine,
    fit_normalisation,
    fit_sigmoid,
    middle_of_best,
    normalise,
    row_eers,
    search_grid,
    sigmoid_curve,
)


@pytest.mark.parametrize("levels", [1, 2, 5, 1000])
def test_row_eers_equal_the_metric_with_ties(levels):
    rng = np.random.default_rng(levels)
    is_target = np.arange(23) < 7
    scores = (rng.integers(levels, size=(40, 23)) + levels // 3 * is_target).astype(float)
    expected = [eer(targets=row[is_target], negatives=row[~is_target]) for row in scores]
    np.testing.assert_allclose(row_eers(scores, is_target), expected, atol=1e-12)


@pytest.mark.parametrize("truth", [(-0.8, 1.4, 0.9, 31.0), (-1.0, 1.0, -0.5, 27.0), (0.1, 0.6, 1.5, 34.0)])
def test_known_sigmoid_is_recovered(truth):
    c_os, h, d, rho_os = truth
    rho = np.linspace(-36, -24, 7)
    np.testing.assert_allclose(fit_sigmoid(rho=rho, c=c_os + h / (1 + np.exp(d * (rho + rho_os)))), truth, atol=0.01)


@pytest.mark.parametrize("points", [1, 2, 3])
def test_few_points_are_met_and_never_overshot(points):
    rho, c = np.array([-30.0, -25.0, -27.0])[:points], np.array([0.5, -0.9, 0.1])[:points]
    sigmoid = fit_sigmoid(rho=rho, c=c)
    np.testing.assert_allclose(sigmoid_curve(rho, sigmoid), c, atol=1e-3)
    np.testing.assert_allclose(adaptive_c([-1e6, 1e6], sigmoid=sigmoid, best_c=c), [c.max(), c.min()], atol=1e-3)


def test_weights_follow_the_paper_and_sum_to_one():
    scores, c = np.array([[0.8], [0.2], [0.6]]), np.array([-1, -0.5, 0, 1])
    np.testing.assert_allclose(combine(scores[:2], c=c, lip_share=1, rule="sum"), [0.2, 0.4, 0.5, 0.8])
    np.testing.assert_allclose(combine(scores, c=-1, lip_share=0.25, rule="sum"), 0.5)
    np.testing.assert_allclose(np.exp(combine(scores[:2], c=0, lip_share=1, rule="product")), 0.4)


def test_normalisations_and_a_constant_module():
    scores = np.array([[1.0, 3.0], [7.0, 7.0]])
    for name, expected in ("minmax", [[0, 1], [0, 0]]), ("zsigmoid", [1 / (1 + np.exp([1, -1])), [0.5, 0.5]]):
        np.testing.assert_allclose(normalise(scores, fit_normalisation(scores, name), name), expected)


def test_search_covers_both_ends_and_takes_the_middle_of_equals():
    assert len(search_grid(0.01)) == 201
    assert search_grid(0.6).tolist() == [-1, -0.6, 0, 0.6, 1]
    assert middle_of_best(search_grid(0.5), np.array([0.3, 0.2, 0.1, 0.1, 0.1])) == 0.5
