import numpy as np
from scipy.ndimage import gaussian_filter

from avlive.features.face.edges import Hog, blurred


def pictures(seed=0):
    texture = gaussian_filter(np.random.default_rng(seed).normal(size=(60, 60)), 2.5)
    return (120 + 30 * texture / texture.std())[None].astype(np.float32)


def cells(faces, **placement):
    maps = Hog().edge_maps(faces)
    return Hog().edge_cells(maps + Hog().mirror_maps(maps), **placement)


def gap(first, second):
    return np.linalg.norm(first - second)


def test_blur_is_gaussian():
    expected = gaussian_filter(pictures()[0], 1.5)
    np.testing.assert_allclose(blurred(pictures(), 1.5)[0, 8:-8, 8:-8], expected[8:-8, 8:-8], atol=0.05)


def test_a_mirror_image_has_the_same_description():
    np.testing.assert_allclose(cells(pictures()[..., ::-1]), cells(pictures()), atol=1e-3)


def test_exposure_gamma_and_side_light_change_little():
    face = pictures()
    stranger = gap(cells(face), cells(pictures(1)))
    for relit in (face / 2, 255 * (face / 255) ** 1.6, face * np.linspace(0.5, 1.5, 60)):
        assert gap(cells(relit), cells(face)) < 0.15 * stranger


def test_moving_the_grid_undoes_a_shift():
    lowered = np.roll(pictures(), 2, axis=1)
    assert gap(cells(lowered, shifts=[2]), cells(pictures())) < 0.6 * gap(cells(lowered), cells(pictures()))


def test_quality_falls_with_blur_and_with_grain():
    face = pictures()
    assert Hog().picture_quality(face) == 1
    assert Hog().picture_quality(blurred(face, 6)) < 0.5
    assert Hog().picture_quality(face + np.random.default_rng(1).normal(0, 70, face.shape)) < 0.5
    assert Hog().picture_quality(np.zeros_like(face)) == 0
