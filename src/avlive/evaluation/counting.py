"""Taking the trials that a metric is about out of a score table."""

from typing import Any

import numpy as np

from avlive.core.arrays import Array
from avlive.core.errors import InputError, name_some
from avlive.evaluation.trials import IMPOSTOR, TARGET, ScoreTable


def select(table: ScoreTable, rows: Array) -> ScoreTable:
    return {name: column[rows] for name, column in table.items()}


def factorize(column: Any) -> tuple[Array, list[str]]:
    """Return each row's index into the distinct values of a text column, and those values."""
    import pandas as pd

    codes, values = pd.factorize(column)
    return codes.astype(np.int32), values.tolist()


def attacks_in(table: ScoreTable) -> list[str]:
    return sorted({*factorize(table["kind"])[1]} - {TARGET, IMPOSTOR})


def checked_table(table: ScoreTable, *, against: str) -> ScoreTable:
    """The table with float64 scores that are -inf exactly where ``failed``. Both classes must be there."""
    score = table["score"].astype(np.float64, copy=False)
    if (score[table["failed"]] != -np.inf).any():
        score = np.where(table["failed"], -np.inf, score)
    refuse_trials(table, ~(score < np.inf), "the score is NaN or +inf")
    for kind in (TARGET, against):
        if not (table["kind"] == kind).any():
            present = ", ".join(sorted(factorize(table["kind"])[1])) or "none"
            raise InputError(f"there are no {kind} trials; the kinds of trial present are: {present}")
    return table | {"score": score, "failed": score == -np.inf}


def refuse_trials(table: ScoreTable, faulty: Array, fault: str) -> None:
    if len(rows := np.flatnonzero(faulty)):
        names = (f"{table['probe'][row]} claiming {table['claimed'][row]} ({table['kind'][row]})" for row in rows)
        raise InputError(f"{fault} in these trials: {name_some(names, len(rows))}")


def counted(table: ScoreTable, kind: str) -> Array:
    """The rows of ``kind`` that enter its rate: a failed live probe is a rejection, a failed attack is no trial."""
    rows = table["kind"] == kind
    return rows if kind in (TARGET, IMPOSTOR) else rows & ~table["failed"]
