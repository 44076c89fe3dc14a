"""Dividing a score table's trials by the value that the probe's clip has in a manifest column."""

import re
from collections.abc import Mapping

import numpy as np

from avlive.core.arrays import Array
from avlive.evaluation.counting import factorize
from avlive.evaluation.trials import IMPOSTOR, TARGET, ScoreTable

Groups = Mapping[str, Mapping[str, str]]
"""By column, the value of every clip of a corpus by the clip's id."""
SEPARATOR = "="
"""In the name of a subset, between the column and the value."""


def find_subgroup_rows(table: ScoreTable, groups: Groups) -> dict[str, Array]:
    """The row indices of each subset ``COLUMN=value`` that has trials.

    If only the fakes have values in a column, such as their generator, each of its subsets gets all live trials.
    """
    subsets: dict[str, Array] = {}
    for column, clip_values in groups.items():
        probe_codes, probes = factorize(table["probe"])
        is_live = (table["kind"] == TARGET) | (table["kind"] == IMPOSTOR)
        # A generated fake is named <clip>#<attack>-<number>.
        clips = (name if name in clip_values else name.rpartition("#")[0] for name in probes)
        codes, values = factorize(np.array([clip_values[clip] for clip in clips], object))
        codes = codes[probe_codes]
        has_value = np.array([value != "" for value in values], bool)[codes]
        is_shared = is_live & (has_value.any() and not has_value[is_live].any())
        for code in sorted(np.unique(codes[~is_shared]), key=lambda code: get_sort_key(values[code])):
            subsets[f"{column}{SEPARATOR}{values[code]}"] = np.flatnonzero((codes == code) | is_shared)
    return subsets


def get_sort_key(value: str) -> tuple[bool, list[str | float], str]:
    """Orders digits by their number, so that ``9-17`` precedes ``18-29``, and puts the empty value last."""
    parts = re.split("([0-9]+)", value.casefold())
    return not value, [float(part) if index % 2 else part for index, part in enumerate(parts)], value
