import numpy as np
import pytest
from drawn_faces import scene

from avlive.io.records import Record, Records, write_records


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 7), (20, 12, 16), (0,)])
@pytest.mark.parametrize("spread", [0, 3, 12, 256])
def test_packed_crops_come_back_exactly(tmp_path, shape, spread):
    crops = (250 + np.random.default_rng(spread).integers(spread + 1, size=shape)).astype(np.uint8)
    write_records(tmp_path / "a.parquet", [Record("a", {"face": crops[::-1], "other": crops})], packed=["face"])
    read = Records(tmp_path / "a.parquet").read("a")
    np.testing.assert_array_equal(read["face"], crops[::-1], strict=True)
    np.testing.assert_array_equal(read["other"], crops, strict=True)


def test_a_noisy_picture_that_hardly_moves_packs_to_under_half(tmp_path):
    picture = scene()[:120, :120]
    crops = (picture + np.random.default_rng(0).normal(0, 0.5, (40, *picture.shape))).round().clip(0, 255).astype("u1")
    write_records(tmp_path / "a.parquet", [Record("a", {"face": crops})], packed=["face"])
    assert (tmp_path / "a.parquet").stat().st_size < 0.4 * crops.size
