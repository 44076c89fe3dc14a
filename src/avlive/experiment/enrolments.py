"""A trial list's enrolments, in blocks of bounded size that have one array for each of their parts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, count

import numpy as np

from avlive.core.arrays import Arrays
from avlive.core.errors import InputError
from avlive.experiment.batches import BATCH_SIZE
from avlive.protocols.splits import Claim

MAX_BLOCK_BYTES = 1 << 30
"""A job holds this much of a list's enrolments, plus one batch. A list that has more is enrolled while it is scored."""

Enrolments = Mapping[Claim, Arrays]
EnrolledBatch = tuple[Sequence[Claim], Arrays]
"""At most `BATCH_SIZE` claims, and their enrolments along the arrays' first axis."""


class StackedEnrolments(Enrolments):
    def __init__(self, claims: Sequence[Claim], arrays: Arrays) -> None:
        self._claims, self.arrays = claims, arrays

    @cached_property
    def _rows(self) -> dict[Claim, int]:
        return dict(zip(self._claims, count()))

    def __getitem__(self, claim: Claim) -> Arrays:
        row = self._rows[claim]
        return {name: array[row, ...] for name, array in self.arrays.items()}

    def __iter__(self) -> Iterator[Claim]:
        return iter(self._claims)

    def __len__(self) -> int:
        return len(self._claims)


def collect_all(batches: Iterator[EnrolledBatch], claim_count: int) -> Enrolments | None:
    """The enrolments of ``claim_count`` claims, or None as soon as they prove too large for one block."""
    if (first := next(batches, None)) and claim_count * _count_row_bytes(first) > MAX_BLOCK_BYTES:
        return None
    block = collect_block(chain([first] if first else [], batches), claim_count)
    return None if next(batches, None) else block


def collect_block(batches: Iterator[EnrolledBatch], claim_count: int) -> Enrolments:
    """The next block of at most ``claim_count`` enrolments. It is empty if ``batches`` is exhausted.

    They are stacked in place, so that none is held twice. If their shapes or dtypes differ, they are a dict.
    """
    batches = _limit_to_block(batches)
    collected: list[Claim] = []
    stacked: Arrays = {}
    for claims, arrays in batches:
        if any(len(rows) != len(claims) for rows in arrays.values()):
            raise InputError("enrol_each() must give arrays with a row for each clip")
        if not collected:
            row_count = min(claim_count, MAX_BLOCK_BYTES // _count_row_bytes((claims, arrays)) + BATCH_SIZE)
            stacked = {name: np.empty((row_count, *rows.shape[1:]), rows.dtype) for name, rows in arrays.items()}
        if _describe_rows(arrays) != _describe_rows(stacked):
            remaining = chain([(collected, stacked), (claims, arrays)], batches)
            return dict(chain.from_iterable(StackedEnrolments(*batch).items() for batch in remaining))
        for name, rows in arrays.items():
            stacked[name][len(collected) : len(collected) + len(claims)] = rows
        collected += claims
    return StackedEnrolments(collected, {name: rows[: len(collected)] for name, rows in stacked.items()})


def _limit_to_block(batches: Iterator[EnrolledBatch]) -> Iterator[EnrolledBatch]:
    total_bytes = 0
    while total_bytes < MAX_BLOCK_BYTES and (batch := next(batches, None)):
        total_bytes += len(batch[0]) * _count_row_bytes(batch)
        yield batch


def _count_row_bytes(batch: EnrolledBatch) -> int:
    claims, arrays = batch
    return max(sum(rows.nbytes for rows in arrays.values()) // len(claims), 1)


def _describe_rows(arrays: Arrays) -> dict[str, object]:
    return {name: (rows.shape[1:], rows.dtype) for name, rows in arrays.items()}
