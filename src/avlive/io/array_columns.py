"""Arrays of any shape as an Arrow column, with one array a row and one level of lists an axis."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from avlive.core.arrays import Array
from avlive.io.packing import pack, unpack
from avlive.io.storage import decode_column, encode_bytes, encode_column

COMPLEX_PARTS = ("real", "imag")


def encode_arrays(arrays: Sequence[Array | None], example: Array, *, is_packed: bool = False) -> Any:
    """A column of the dtype and rank of ``example``. None and an array with no elements become null."""
    present = {row: array for row, array in enumerate(arrays) if array is not None and array.size}
    if is_packed:
        column = encode_bytes(list(map(pack, present.values())), pa.binary())
    else:
        column = _encode_values(np.concatenate([example.ravel()[:0], *map(np.ravel, present.values())]))
        for axis in reversed(range(example.ndim)):
            shapes = [array.shape for array in present.values()]
            lengths = np.repeat([shape[axis] for shape in shapes], [math.prod(shape[:axis]) for shape in shapes])
            column = pa.ListArray.from_arrays(encode_column(np.r_[0, lengths.cumsum()].astype(np.int32)), column)
    if len(present) == len(arrays):
        return column
    indices = np.full(len(arrays), len(present))
    indices[list(present)] = range(len(present))
    return pa.concat_arrays([column, pa.nulls(1, column.type)]).take(encode_column(indices))


def decode_arrays(column: Any) -> Array | tuple[Array, ...]:
    """The arrays of `encode_arrays`, by row: one array with a first axis of rows if they are numbers of one shape.

    A null gives an array of the dtype with no meaning.
    """
    if pa.types.is_binary(column.type):
        return tuple(unpack(packed) if packed else np.empty(0, np.uint8) for packed in column.to_pylist())
    starts = np.arange(len(column) + 1)
    shapes = np.empty((len(column), 0), int)
    while pa.types.is_list(column.type):
        inner_starts = decode_column(column.offsets)[starts]
        lengths = (inner_starts[1:] - inner_starts[:-1]) // np.maximum(starts[1:] - starts[:-1], 1)
        shapes, starts, column = np.column_stack([shapes, lengths]), inner_starts, column.values
    values, bounds = _decode_values(column), starts.tolist()
    if values.dtype != object and (shapes == shapes[0]).all():
        return values[bounds[0] : bounds[-1]].reshape(len(shapes), *shapes[0])
    arrays = (
        values[start:stop].reshape(shape)
        for (start, stop), shape in zip(pairwise(bounds), shapes.tolist(), strict=True)
    )
    return tuple(array.astype(str) if values.dtype == object else array for array in arrays)


def _encode_values(values: Array) -> Any:
    if values.dtype.kind == "c":
        return pa.StructArray.from_arrays([encode_column(getattr(values, p)) for p in COMPLEX_PARTS], COMPLEX_PARTS)
    return encode_column(values).cast(pa.string()) if values.dtype.kind == "U" else encode_column(values)


def _decode_values(column: Any) -> Array:
    if pa.types.is_struct(column.type):
        real, imaginary = (_decode_values(column.field(part)) for part in COMPLEX_PARTS)
        return real + 1j * imaginary
    if pa.types.is_string(column.type):
        return np.array([text or "" for text in column.to_pylist()], object)
    # Without the validity buffer, which NumPy has no form for.
    return decode_column(pa.Array.from_buffers(column.type, len(column), [None, column.buffers()[1]], 0, column.offset))
