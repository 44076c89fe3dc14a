"""The one shape that all scores share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avlive.core.arrays import Array
from avlive.features.conditions import CLEAN as CLEAN

TARGET = "target"
IMPOSTOR = "impostor"
ALL_RECORDED = "all-recorded"
"""A corpus's recorded attacks together."""
CONTROL = "replay"
"""The attack that is a genuine recording. Nothing is fitted on it, and no worst case counts it."""
LABELS = ("claimed", "probe", "probe_speaker", "kind", "condition", "sex", "fold", "enrolment")
OUTCOMES = ("score", "threshold", "accepted", "failed", "raw")

ScoreTable = dict[str, Array]
"""Columns of equal length, one row a trial. A study's text columns are arrays of `str` objects.

claimed, probe, probe_speaker, kind, condition: text. ``kind`` is `TARGET`, `IMPOSTOR` or an attack's name.
score: the calibrated natural-log likelihood ratio, or -inf where ``failed``.
failed: the probe or the enrolment could not be processed.
threshold: the a-priori threshold of the trial's fold.
accepted: the a-priori decision. The score reaches the threshold, and the measures pass any gates.
sex, fold: text; the claimed speaker's.
enrolment: text; its name in a trial list, or "".
raw: the score before calibration. A system's further measures follow.
"""


class Cell(NamedTuple):
    """One system, against impostors or one attack, in one condition and protocol."""

    protocol: str
    system: str
    against: str = IMPOSTOR
    condition: str = CLEAN


def is_control(against: str) -> bool:
    """Whether ``against`` is the control or a variant of it, such as ``replay@x``."""
    return against.partition("@")[0] == CONTROL


def concatenate(tables: Sequence[ScoreTable]) -> ScoreTable:
    """Stack tables. A measure that one of them lacks, as all its trials failed, is NaN there."""
    if len(tables) == 1:
        return dict(tables[0])
    names = dict.fromkeys(name for table in tables for name in table)
    return {
        name: np.concatenate([table.get(name, np.full(len(table["kind"]), np.nan)) for table in tables])
        for name in names
    }
