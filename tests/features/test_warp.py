import numpy as np
import pytest

from avlive.features.template import FACE, JAW, LEFT_EYE, LIPS, MOUTH
from avlive.features.warp import Similarity, cut, turn


def test_similarities_compose_and_invert_as_their_matrices_do():
    def square(similarity):
        return np.vstack([similarity.matrix(), [0, 0, 1]])

    for a, b, c, d in np.random.default_rng(0).normal(size=(20, 4, 2)) @ [1, 1j]:
        one, other = Similarity(a, b), Similarity(c, d)
        assert square(one @ other) == pytest.approx(square(one) @ square(other))
        assert square(one.inverse()) == pytest.approx(np.linalg.inv(square(one)))


@pytest.mark.parametrize("scale", [0.5, 1, 1.6, 2.2, 3.5, 5])
def test_a_cut_samples_where_its_pose_says(scale):
    rows, columns = np.indices((300, 300), np.float32)
    pose = Similarity(scale * turn(17).zoom, 101.3 + 60.7j)
    y, x = np.indices((16, 20))
    expected = pose(x + 1j * y)
    assert cut(columns, pose, (20, 16)) == pytest.approx(expected.real, abs=0.1)
    assert cut(rows, pose, (20, 16)) == pytest.approx(expected.imag, abs=0.1)


@pytest.mark.parametrize("scale", [1.7, 2.1, 3, 4.4, 7])
def test_stripes_too_fine_for_a_cut_turn_grey(scale):
    stripes = np.tile(np.array([0, 255], np.uint8), (300, 150))
    assert cut(stripes, Similarity(scale, 40 + 40j), (24, 24)).std() < 10


def test_a_cut_beyond_the_picture_repeats_its_border():
    picture = np.arange(100, dtype=np.uint8).reshape(10, 10)
    assert (cut(picture, Similarity(3, 500 + 500j), (4, 4)) == 99).all()


def test_the_template_puts_the_mouth_in_the_middle_of_lip_crops_of_any_size():
    assert LIPS.pixel(MOUTH) == pytest.approx((15.5, 11.5))
    assert LIPS.resized((40, 20)).share(MOUTH) == pytest.approx((0.5, 0.5))
    assert FACE.resized((90, 90)).share(LEFT_EYE) == pytest.approx(FACE.share(LEFT_EYE))
    assert JAW.pixel(MOUTH) == pytest.approx((31.5, 20), abs=0.5)
