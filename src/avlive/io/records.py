"""Feature files: Parquet with a row for each clip, which holds its arrays or why it has none."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, count, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from avlive.core.arrays import LABEL_COLUMNS, Array, Arrays, stack
from avlive.core.cache import get_or_compute
from avlive.core.errors import InputError
from avlive.io.array_columns import decode_arrays, encode_arrays
from avlive.io.files import atomic
from avlive.io.storage import encode_bytes

GROUP_BYTES = 250_000
"""Records share a row group up to this size. A group is read as a whole, and each costs time and a footer's entry."""


class Record(NamedTuple):
    """What was made of one clip, or why nothing could be."""

    clip: str
    arrays: Mapping[str, Array] = {}
    failure: str = ""


def write_records(path: str | Path, records: Iterable[Record], *, packed: Sequence[str] = ()) -> None:
    """Write one row group at a time. Each array is a column of nested lists, but the ``packed`` crops are binary."""
    records, opening = iter(records), []
    for record in records:  # the first that did not fail settles the columns
        opening.append(record)
        if not record.failure:
            break
    template = opening[-1].arrays if opening and not opening[-1].failure else {}

    def encode_group(group: Sequence[Record]) -> Any:
        rows = [{} if record.failure else _match_template(record, template, path) for record in group]
        shapes = ({name: array.shape for name, array in row.items() if not array.size} for row in rows)
        labels = [r.clip for r in group], [r.failure for r in group], [json.dumps(s) if s else "" for s in shapes]
        columns = [encode_bytes(list(map(str.encode, texts)), pa.string()) for texts in labels]
        for name, example in template.items():
            columns.append(encode_arrays([row.get(name) for row in rows], example, is_packed=name in packed))
        return pa.Table.from_arrays(columns, names=[*LABEL_COLUMNS, *template])

    options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    # Only the high bytes of a float compress, so each byte gets a stream of its own.
    floats = [name + ".list.element" * array.ndim for name, array in template.items() if array.dtype.kind == "f"]
    schema = encode_group([]).schema
    with atomic(path) as scratch, pq.ParquetWriter(scratch, schema, use_byte_stream_split=floats, **options) as writer:
        for group in _group_records(chain(opening, records)):
            writer.write_table(encode_group(group))


def _match_template(record: Record, template: Mapping[str, Array], path: str | Path) -> Mapping[str, Array]:
    """The record's arrays, if the columns of ``template`` hold them without loss."""

    def fits(array: Array, example: Array) -> bool:
        is_text = array.dtype.kind == example.dtype.kind == "U"
        return not array.size or (array.ndim == example.ndim and (is_text or array.dtype == example.dtype))

    if record.arrays.keys() != template.keys() or not all(fits(record.arrays[n], template[n]) for n in template):
        found, expected = ({n: f"{a.ndim}-D {a.dtype}" for n, a in each.items()} for each in (record.arrays, template))
        raise InputError(f"{path}: clip {record.clip!r} has the arrays {found}, and earlier clips {expected}")
    return record.arrays


def _group_records(records: Iterable[Record]) -> Iterator[list[Record]]:
    group: list[Record] = []
    group_bytes = 0
    for record in records:
        record_bytes = len(record.clip) + sum(array.nbytes for array in record.arrays.values())
        if group and group_bytes + record_bytes > GROUP_BYTES:
            yield group
            group, group_bytes = [], 0
        # Copied, as a plug-in may reuse its buffer for the next clip.
        group.append(record._replace(arrays={name: array.copy() for name, array in record.arrays.items()}))
        group_bytes += record_bytes
    if group:
        yield group


class RecordSource(Protocol):
    """Records by their clip, wherever they are kept."""

    failures: dict[str, str]
    """Every record's failure, "" where there was none."""

    def read(self, clip: str, fields: Sequence[str] | None = None) -> Arrays:
        """Some arrays of a record that did not fail, or all. The caller may modify them."""

    def stacked(self, clips: Sequence[str]) -> Arrays:
        """The arrays of some records that did not fail, along a new first axis. Their shapes must agree."""
        return stack(list(map(self.read, clips)))


class _Index:
    """All of a `write_records` file but its arrays."""

    def __init__(self, path: str) -> None:
        file = pq.ParquetFile(path, pre_buffer=False)
        clips, failures, self.empty_shapes = file.read(LABEL_COLUMNS, use_threads=False).to_pydict().values()
        self.failures, self.rows = dict(zip(clips, failures, strict=True)), dict(zip(clips, count()))
        self.metadata, self.fields = file.metadata, file.schema_arrow.names[len(LABEL_COLUMNS) :]
        groups = map(self.metadata.row_group, range(file.num_row_groups))
        self.group_starts = [0, *accumulate(group.num_rows for group in groups)]
        self.nbytes = 200 * len(clips) + 10 * self.metadata.serialized_size  # an estimate, for the cache


class Records(RecordSource):
    """A `write_records` file. Its index and its decoded row groups are cached until the file changes."""

    def __init__(self, path: str | Path) -> None:
        self._path, status = str(path), Path(path).stat()
        self._version = self._path, status.st_ino, status.st_size, status.st_ctime_ns
        self._index = get_or_compute(self._version, lambda: _Index(self._path))
        self.failures = self._index.failures

    def read(self, clip: str, fields: Sequence[str] | None = None) -> Arrays:
        index = self._index
        names = [name for name in fields or index.fields if name in index.fields and not self.failures[clip]]
        group = bisect_right(index.group_starts, row := index.rows[clip]) - 1
        return {name: np.array(self._read_group(name, group)[row - index.group_starts[group]]) for name in names}

    def stacked(self, clips: Sequence[str]) -> Arrays:
        rows, starts = np.array(list(map(self._index.rows.__getitem__, clips))), np.array(self._index.group_starts)
        groups = starts.searchsorted(rows, "right") - 1
        bounds = np.flatnonzero(np.diff(groups, prepend=-1, append=-1)).tolist()
        runs = [(int(groups[start]), rows[start:stop] - starts[groups[start]]) for start, stop in pairwise(bounds)]

        def take_rows(name: str, group: int, indices: Array) -> Array:
            arrays = self._read_group(name, group)
            return np.array([arrays[index] for index in indices]) if isinstance(arrays, tuple) else arrays[indices]

        return {name: np.concatenate([take_rows(name, *run) for run in runs]) for name in self._index.fields}

    @cached_property
    def _file(self) -> Any:
        return pq.ParquetFile(self._path, metadata=self._index.metadata, pre_buffer=False)

    def _read_group(self, name: str, group: int) -> Array | tuple[Array, ...]:
        def decode() -> Array | tuple[Array, ...]:
            [column] = self._file.read_row_group(group, [name], use_threads=False).columns
            arrays = decode_arrays(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
            shapes = self._index.empty_shapes[slice(*self._index.group_starts[group : group + 2])]
            if not any(shapes):
                return arrays
            return tuple(
                np.empty(empty[name], array.dtype) if text and name in (empty := json.loads(text)) else array
                for array, text in zip(arrays, shapes, strict=True)
            )

        return get_or_compute((self._version, name, group), decode)


class RecordsInMemory(RecordSource):
    def __init__(self, records: Iterable[Record]) -> None:
        self._records = {record.clip: record for record in records}
        self.failures = {clip: record.failure for clip, record in self._records.items()}

    def read(self, clip: str, fields: Sequence[str] | None = None) -> Arrays:
        arrays = self._records[clip].arrays
        return {name: arrays[name].copy() for name in fields or arrays}
