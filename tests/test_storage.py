import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from avlive.core.errors import InputError
from avlive.io.files import atomic
from avlive.io.linked_arrays import Link, LinkedArrays, save_linked_arrays
from avlive.io.records import Record, Records, write_records
from avlive.io.storage import load_arrays, read_columns, read_csv_columns, save_arrays, write_columns
from avlive.io.tabular import write_table


@pytest.mark.parametrize("rows", [0, 1, 11])
def test_columns_come_back_and_pandas_reads_them(tmp_path, rows):
    columns = {
        "name": np.array(["Zoë K", "007", "", "=1+1"] * 3)[:rows],
        "score": np.array([1.5, -np.inf, np.nan] * 8)[: 2 * rows : 2],
        "failed": np.arange(rows) % 3 == 0,
    }
    write_columns(tmp_path / "t.parquet", columns)
    for found in (read_columns(tmp_path / "t.parquet"), pd.read_parquet(tmp_path / "t.parquet")):
        for name, column in columns.items():
            np.testing.assert_array_equal(list(found[name]), column)
    assert not isinstance(found["name"].dtype, pd.CategoricalDtype)


def test_records_keep_shapes_types_and_failures(tmp_path):
    arrays = {"crops": np.arange(24, dtype=np.uint8).reshape(2, 3, 4), "count": np.array(2)}
    write_records(tmp_path / "r.parquet", [Record("bad", failure="no face"), Record("good", arrays)])
    records = Records(tmp_path / "r.parquet")
    assert records.failures == {"bad": "no face", "good": ""}
    found = records.read("good")
    assert found.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


@pytest.mark.parametrize("length", [0, 3, 4000, 40_000])
def test_small_records_share_row_groups_and_are_read_in_any_order(tmp_path, length):
    rng = np.random.default_rng(0)
    made = {
        f"c{n}": {"rows": rng.random((2, length)), "turned": rng.random((3, 2)).T, "word": np.array("x" * (n % 3))}
        for n in range(30)
    }
    write_records(
        tmp_path / "r.parquet", [Record("bad", failure="silent"), *map(Record, made, made.values(), strict=True)]
    )
    assert pq.ParquetFile(tmp_path / "r.parquet").num_row_groups == {4000: 10, 40_000: 31}.get(length, 1)
    records, clips = Records(tmp_path / "r.parquet"), ["c29", "c0", "c1", "c0", "c17"]
    for name in made["c0"]:
        for clip in clips:
            np.testing.assert_array_equal(records.read(clip, [name])[name], made[clip][name], strict=True)
            records.read(clip)[name][...] = 0  # a system may write to its sample
        np.testing.assert_array_equal(records.stacked(clips)[name], [made[clip][name] for clip in clips], strict=True)


ARRAYS = {
    "scalar": lambda n: np.array(n / 2),
    "flags": lambda n: np.arange(n) % 2 == 0,
    "half": lambda n: np.arange(n, dtype=np.float16),
    "spectrum": lambda n: np.arange(2 * n).reshape(n, 2).astype(np.complex64) * (1 + 2j),
    "boxes": lambda n: np.arange(n * 4, dtype=np.uint32).reshape(n, 4),
    "ragged": lambda n: np.arange(6 * n, dtype=np.float32).reshape(2, n, 3),
    "words": lambda n: np.array([["é", "x" * n]] * max(n, 1)),
}


def test_arrays_of_any_shape_and_type_come_back_and_pandas_reads_them_as_numbers(tmp_path):
    records = [Record(f"c{n}", {name: make(n) for name, make in ARRAYS.items()}) for n in (0, 3, 1)]
    write_records(tmp_path / "r.parquet", [*records[:2], Record("bad", failure="silent"), records[2]])
    for clip, arrays, _ in records:
        for name, found in Records(tmp_path / "r.parquet").read(clip).items():
            np.testing.assert_array_equal(found, arrays[name], strict=name != "words")
    frame = pd.read_parquet(tmp_path / "r.parquet").set_index("clip")
    np.testing.assert_array_equal(np.stack(frame.boxes["c3"]), ARRAYS["boxes"](3), strict=True)
    assert (frame.scalar["c3"], frame.boxes["bad"], frame.failure["bad"]) == (1.5, None, "silent")


def test_a_clip_whose_array_the_column_would_round_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"clip 'b' has the arrays .*float64.*int64"):
        write_records(tmp_path / "r.parquet", [Record("a", {"x": np.array(0)}), Record("b", {"x": np.array(0.5)})])


def test_a_rewritten_file_is_not_read_from_the_cache(tmp_path):
    for value in (1.0, 2.0):
        write_records(tmp_path / "r.parquet", [Record("a", {"x": np.full(3, value)})])
        assert Records(tmp_path / "r.parquet").read("a")["x"][0] == value


def test_pickles_are_neither_written_nor_read(tmp_path):
    with pytest.raises(ValueError, match="pickle"):
        save_arrays(tmp_path / "m.npz", {"x": np.array([{}])})
    assert not list(tmp_path.iterdir())
    np.savez(tmp_path / "m.npz", x=np.array([{}]))
    with pytest.raises(ValueError, match="pickle"):
        load_arrays(tmp_path / "m.npz")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_csv_columns_give_back_the_text_that_was_written(tmp_path):
    texts = ["007", "", "=1+1", "'=1", " padded ", 'a,"b"\nc', "NA", "Zoë", "007"]
    write_table(tmp_path / "t.csv", ["text", "unread", "empty"], ([text, 1, ""] for text in texts))
    assert read_csv_columns(tmp_path / "t.csv", ["empty", "text"]) == [[""] * len(texts), texts]
    write_table(tmp_path / "t.csv", ["text"], [])
    assert read_csv_columns(tmp_path / "t.csv", ["text"]) == [[]]


def test_a_text_column_may_mix_shared_and_equal_objects(tmp_path):
    texts = np.array([f"name {index % 3}" for index in range(8)], object)[np.random.default_rng(0).integers(8, size=60)]
    write_columns(tmp_path / "t.parquet", {"name": texts[::2]})
    assert pd.read_parquet(tmp_path / "t.parquet")["name"].tolist() == texts[::2].tolist()


def test_rows_of_one_shape_are_stacked_across_row_groups_with_and_without_failures(tmp_path):
    rows = np.random.default_rng(0).random((40, 2, 2000), np.float32)
    records = (Record(f"c{n}", {"x": row}, failure="silent" * (n == 20)) for n, row in enumerate(rows))
    write_records(tmp_path / "r.parquet", records)
    indices = [39, 0, 1, 14, 15, 16, 21, 0]
    stacked = Records(tmp_path / "r.parquet").stacked([f"c{n}" for n in indices])
    np.testing.assert_array_equal(stacked["x"], rows[indices], strict=True)


def test_linked_arrays_are_renamed_by_prefix_and_move_with_their_directory(tmp_path):
    save_arrays(source := tmp_path / "old/sources/s.npz", {"a/x": 1, "a/y": 2, "ab/x": 3})
    save_linked_arrays(tmp_path / "old/models/m.npz", {"own": 4}, [Link(source, "a/", "a/model/"), Link(source, "ab/")])
    (tmp_path / "old").rename(tmp_path / "new")
    assert dict(LinkedArrays(tmp_path / "new/models/m.npz")) == {"own": 4, "a/model/x": 1, "a/model/y": 2, "x": 3}
    assert load_arrays(tmp_path / "new/models/m.npz").keys() == {"own", "links"}
