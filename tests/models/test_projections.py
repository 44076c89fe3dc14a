import numpy as np
import pytest

from avlive.models.projections import fit_pairs, fit_pca, pearson

METHODS = ["lsa", "cfa", "cca"]


@pytest.fixture(params=range(3))
def streams(request):
    rng = np.random.default_rng(request.param)
    hidden = rng.standard_normal((5000, 2))
    audio, video = (hidden @ rng.standard_normal((2, width)) + rng.standard_normal((5000, width)) for width in (6, 4))
    return {"audio": 5 + audio * np.arange(1, 7), "video": video - 3}


def centred(rows):
    return rows - rows.mean(axis=0)


def test_pca_gives_the_leading_singular_vectors_with_their_largest_entry_positive(streams):
    rows = streams["audio"]
    axes = np.linalg.svd(centred(rows), full_matrices=False).Vh[:3]
    axes *= np.sign([axis[np.abs(axis).argmax()] for axis in axes])[:, None]
    np.testing.assert_allclose(fit_pca(rows, components=3)(rows), centred(rows) @ axes.T, atol=1e-4)


@pytest.mark.filterwarnings("error")
def test_pca_takes_few_rows_and_constant_ones():
    assert not fit_pca(np.ones((3, 8), np.float32), components=5)(np.ones(8)).any()


def test_cca_matches_its_closed_form(streams):
    pairs = fit_pairs(**streams, method="cca", ridge=0)
    audio, video = (np.linalg.qr(centred(rows)).Q for rows in streams.values())
    np.testing.assert_allclose(pairs.correlations, np.linalg.svdvals(audio.T @ video), atol=1e-6)
    np.testing.assert_allclose(np.cov(pairs.audio(streams["audio"]).T, bias=True), np.eye(4), atol=1e-5)


def test_cfa_is_orthonormal_and_diagonalises_the_cross_covariance(streams):
    pairs = fit_pairs(**streams, method="cfa", ridge=0)
    cross = centred(streams["audio"]).T @ centred(streams["video"]) / 5000
    rotated = pairs.audio.basis.T @ cross @ pairs.video.basis
    np.testing.assert_allclose(pairs.audio.basis.T @ pairs.audio.basis, np.eye(4), atol=1e-6)
    np.testing.assert_allclose(rotated, np.diag(rotated.diagonal()), atol=1e-5)
    np.testing.assert_allclose(np.sort(rotated.diagonal())[::-1], np.linalg.svdvals(cross), atol=1e-5)


def test_lsa_splits_the_joint_singular_vectors(streams):
    joint = centred(np.hstack([streams["video"], streams["audio"]]))
    joint /= np.abs(joint).max(axis=0)
    axes = np.linalg.svd(joint, full_matrices=False).Vh[:4]
    expected = [abs(np.corrcoef(joint[:, :4] @ axis[:4], joint[:, 4:] @ axis[4:])[0, 1]) for axis in axes]
    np.testing.assert_allclose(
        fit_pairs(**streams, method="lsa", ridge=0).correlations, np.sort(expected)[::-1], atol=1e-6
    )


@pytest.mark.parametrize("method", METHODS)
def test_correlations_are_pearson_r_and_theta_keeps_at_least_one(streams, method):
    pairs = fit_pairs(**streams, method=method, ridge=1e-3)
    audio, video = pairs.audio(streams["audio"]), pairs.video(streams["video"])
    expected = np.corrcoef(audio.T, video.T).diagonal(4)
    np.testing.assert_allclose([pairs.correlations, pearson(audio, video)], [expected] * 2, atol=1e-5)
    assert pairs.above(pairs.correlations[2]).video.basis.shape == (4, 2)
    assert pairs.above(1.0).audio.basis.shape == (6, 1)


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_stream_correlates_with_nothing(method):
    audio, video = np.random.default_rng(0).standard_normal((50, 3), np.float32), np.full((50, 3), 0.1, np.float32)
    pairs = fit_pairs(audio=audio, video=video, method=method, ridge=0)
    assert not pairs.correlations.any()
    assert np.isfinite(pairs.video.basis).all()
    assert not pearson(audio, video).any()
