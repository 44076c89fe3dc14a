"""Parquet and npz files of numpy arrays.

Arrays cross into Arrow as raw buffers: pyarrow's own converters import pandas, which would double a short job's time.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from avlive.core.arrays import Array, Arrays
from avlive.io.files import atomic
from avlive.io.tabular import unguard


def save_arrays(path: str | Path, arrays: Mapping[str, Any]) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: str | Path) -> Arrays:
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def write_columns(path: str | Path, columns: Mapping[str, Array]) -> None:
    table = pa.Table.from_arrays([encode_column(column) for column in columns.values()], names=list(columns))
    text_names = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    with atomic(path) as scratch:  # with the schema stored, pandas would read text as categories
        pq.write_table(table, scratch, use_dictionary=text_names, write_statistics=False, store_schema=False)


def read_columns(path: str | Path) -> Arrays:
    """Text is an array of `str` objects, so that a row takes 8 bytes however long the names are."""
    table = pq.ParquetFile(path, read_dictionary=pq.read_schema(path).names).read(use_threads=False)
    return {name: decode_column(table[name].combine_chunks()) for name in table.column_names}


def read_csv_columns(path: str | Path, names: Sequence[str]) -> list[list[str]]:
    """The columns ``names`` of a file that `write_table` wrote. Equal cells share one `str`."""
    from pyarrow import csv

    types = dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
    table = csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False, block_size=1 << 22),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=types, include_columns=names),
    )
    columns = (column.combine_chunks() for column in table.columns)
    texts = ((list(map(unguard, column.dictionary.to_pylist())), column.indices) for column in columns)
    return [np.array(values, object)[decode_column(indices)].tolist() for values, indices in texts]


def encode_bytes(values: Sequence[bytes], kind: Any) -> Any:
    """An Arrow array of the string or binary type ``kind``."""
    offsets = np.fromiter(accumulate(map(len, values), initial=0), np.int32, len(values) + 1)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(values))])


def encode_column(column: Array) -> Any:
    if column.dtype.kind in "UO":
        return _encode_texts(column.astype(object, copy=False))
    data = np.packbits(column, bitorder="little") if column.dtype == bool else np.ascontiguousarray(column)
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, pa.py_buffer(data)])


def _encode_texts(texts: Array) -> Any:
    """A dictionary array. Most rows share their `str` object, so they are grouped by its address before any is read."""
    by_address = encode_column(np.frombuffer(texts.tobytes(), np.intp)).dictionary_encode()
    example_rows = np.empty(len(by_address.dictionary), np.intp)
    example_rows[decode_column(by_address.indices)] = np.arange(len(texts))
    distinct = encode_bytes(list(map(str.encode, texts[example_rows].tolist())), pa.string())
    return distinct.dictionary_encode().take(by_address.indices)


def decode_column(column: Any) -> Array:
    if pa.types.is_dictionary(column.type):
        return np.array(column.dictionary.to_pylist(), object)[decode_column(column.indices)]
    if pa.types.is_boolean(column.type):
        return np.from_dlpack(column.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(column).copy()
