"""An enrolment that was extended: one set of templates for each batch of clips, and one decision from all sets.

Templates are never merged, so this works for every system. The first set has no prefix, as in an enrolment that was
never extended.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np

from avlive.core.arrays import Arrays, nest, unnest
from avlive.systems.fusion.recommended import BOTH_STREAMS, STREAMS, WEAKER_STREAM

ADDED = "@added"
"""The prefix of the later sets. No system can have this name."""
CLAIM_LLRS = ("score", "identity_llr", BOTH_STREAMS, *STREAMS)


def split_template_sets(enrolment: Arrays) -> list[Arrays]:
    """The sets in the order of their enrolment, each as `Model.enrol` gave it."""
    return [enrolment, *takewhile(bool, (unnest(f"{ADDED}/{index}", enrolment) for index in count(1)))]


def append_template_set(enrolment: Arrays, templates: Arrays) -> Arrays:
    return enrolment | nest(f"{ADDED}/{len(split_template_sets(enrolment))}", templates)


def combine_measures(columns: Arrays, thresholds: Mapping[str, float]) -> dict[str, Any]:
    """One trial's measures, from ``columns`` with a row for each template set.

    They are those of the best set, but no LLR of the claim exceeds that of an even mixture of the sets. An impostor
    thus gains little from having several sets to match, and sets that agree cost a genuine probe nothing.
    """
    rank = columns.get("identity_llr", columns["score"])
    best_index = np.lexsort([rank, columns["accepted"]])[-1]
    measures = {name: values[best_index].item() for name, values in columns.items()}
    if len(rank) == 1:
        return measures
    for name in measures.keys() & CLAIM_LLRS:
        measures[name] = min(measures[name], float(np.logaddexp.reduce(columns[name]) - np.log(len(rank))))
    if WEAKER_STREAM in measures:
        measures[WEAKER_STREAM] = min(measures[name] for name in measures.keys() & {WEAKER_STREAM, *STREAMS})
    return measures | {"accepted": all(measures[name] >= threshold for name, threshold in thresholds.items())}
