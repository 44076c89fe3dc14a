"""How far a probe's recording conditions lie from an enrolment's, by features that say little about the person."""

from collections.abc import Sequence

import numpy as np

from avlive.core.arrays import Arrays, Floats

CONDITIONS = "conditions"
"""In an enrolment, its clips' mean condition vector."""
CONDITION_SHIFT = "condition_shift"
"""A measure from 0, for the enrolment's conditions, to 1, for other equipment or another room."""


def measure_condition_shift(claims: Sequence[Arrays], probe_conditions: Floats) -> Floats:
    """For each claim: 0 up to an RMS difference of 1 between the condition vectors, rising to 1 at a difference of 2.

    An enrolment that has no condition vector gets 0.
    """
    differences = np.array([claim.get(CONDITIONS, probe_conditions) for claim in claims]) - probe_conditions
    return np.clip(np.sqrt(np.square(differences).mean(axis=1)) - 1, 0, 1)
