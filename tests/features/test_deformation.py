import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from avlive.features.face.deformation import Motion, Thumbnails, deformation, gradients, optical_flow, shrink
from avlive.features.gaussian import mirrored_weights
from avlive.features.template import JAW
from avlive.systems.liveness.naturalness import Naturalness

Y, X = np.mgrid[:32, :32].astype(np.float32)


def texture(x, y):
    return np.sin(x / 2.5) + np.cos(y / 2) + np.sin((x + y) / 3)


def test_shrinking_keeps_a_ramp_in_place():
    np.testing.assert_allclose(shrink(X, (8, 16), blur=0.6)[0, 3:-3], 2 * np.arange(3, 13) + 0.5, atol=1e-3)


def test_positions_agree_with_the_template():
    assert JAW.resized((32, 32)).pixel(Motion().positions(JAW)[5, 20]) == pytest.approx((20, 5))


def test_flow_measures_a_known_shift():
    flow = optical_flow(np.stack([texture(X, Y), texture(X - 0.4, Y + 0.2)]), (4, 4), blur=0.55, damping=0.1)
    assert not flow[0].any()
    np.testing.assert_allclose(flow[1].mean(axis=(1, 2)), [0.4, -0.2], rtol=0.3)  # damping takes a little off


def test_a_flat_picture_that_moves_hardly_deforms_and_one_that_parts_does():
    amounts, everywhere = np.linspace(-0.3, 0.3, 9), np.ones((32, 32), bool)
    moved = np.stack([(1 + a / 9) * texture(X + a, Y + a * X / 32) + a for a in amounts])
    parted = np.stack([texture(X, Y + a * np.sign(Y - 15.5)) for a in amounts])
    assert deformation(parted, everywhere).std() > 5 * deformation(moved, everywhere).std()
    np.testing.assert_allclose(deformation(parted / 3, everywhere), deformation(parted, everywhere), atol=1e-4)


@pytest.mark.parametrize("noise", [0, 1])
def test_log_rms_counts_motion_and_not_noise(noise):
    rng = np.random.default_rng(0)
    grain = noise * rng.normal(size=(200, 400))
    assert Motion().log_rms(0.5 + grain, quantile=0.5, floor=0.01) == pytest.approx(np.log(0.5), abs=0.05)
    assert Motion().log_rms(grain, quantile=0.5, floor=0.01) < np.log(0.1)


@pytest.fixture
def drift():
    return 0.02 * np.random.default_rng(0).normal(size=(100, 200)).cumsum(axis=0)


def test_novelty_falls_for_reused_footage_but_not_for_a_slow_camera(drift):
    time = np.arange(100)
    noise = 0.003 * np.random.default_rng(1).normal(size=drift.shape)
    assert Naturalness().novelty(drift) > 0
    assert Naturalness().novelty(drift[np.rint(np.floor(time * 0.6) / 0.6).astype(int)]) > 0
    assert Naturalness().novelty(drift[time % 40] + noise) < -0.5
    assert Naturalness().novelty(drift[np.abs(time - 50)] + noise) < -0.5


def test_blinks_alone_are_not_motion(drift):
    blinks = np.zeros_like(drift)
    blinks[20:24] = blinks[70:74] = 5
    assert Naturalness().motion(blinks) == pytest.approx(Naturalness().motion(0 * drift))
    assert Naturalness().motion(drift) > Naturalness().motion(blinks) + 2


@pytest.mark.parametrize("shape", [(3, 7, 5), (2, 2), (2, 9)])
def test_gradients_are_numpys(shape):
    images = np.random.default_rng(0).normal(size=shape[::-1]).T
    np.testing.assert_allclose(gradients(images), np.gradient(images, axis=(-2, -1)))


@pytest.mark.parametrize("box", [np.s_[5:14, 8:20], np.s_[:6, 20:]])
def test_a_region_changes_as_it_does_in_the_whole_thumbnails(box):
    crops, region = np.random.default_rng(0).integers(256, size=(6, 64, 64), dtype=np.uint8), np.zeros((32, 32), bool)
    region[box] = True
    whole = shrink(np.log(crops + np.float32(10)), (32, 32), blur=0.6)
    np.testing.assert_allclose(Thumbnails().changes(crops, region), deformation(whole, region), atol=1e-3)


@pytest.mark.parametrize("size", [12, 64])
def test_mirrored_weights_blur_as_scipy_does(size):
    values = np.random.default_rng(0).normal(size=size)
    np.testing.assert_allclose(
        mirrored_weights(size, 2.5) @ values, gaussian_filter1d(values, 2.5, mode="mirror"), atol=1e-5
    )
