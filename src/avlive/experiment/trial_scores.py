"""The stages that score a protocol's trials with a calibrated model."""

from collections.abc import Mapping, Sequence

import numpy as np

from avlive.core.arrays import Array, unnest
from avlive.evaluation.trials import ScoreTable, concatenate
from avlive.experiment.decisions import DecisionRule
from avlive.experiment.equal_splits import map_splits
from avlive.experiment.fitting import Fitted, Learner
from avlive.experiment.scoring import score_split
from avlive.protocols.splits import Protocol, Split

KNOWN_SCORES = "scores"
"""In a model's file, the prefix of the clean tuning trials' measures, so that no later job scores them again."""


def score_trials(
    learner: Learner,
    protocol: Protocol,
    model: Mapping[str, Array],
    against: str,
    condition: str,
    tuning: ScoreTable | None = None,
) -> ScoreTable:
    """The calibrated scores and the decisions of the judged trials.

    A split that the ``tuning`` table of `score_tuning` holds is copied from there, and not scored again.
    """

    def get_raw_scores(split: Split) -> ScoreTable:
        if tuning:
            row_mask = (tuning["fold"] == split.name) & (tuning["condition"] == condition)
            if not tuning["failed"][row_mask].all():  # or it would have columns that other rows gave it
                return {name: column[row_mask] for name, column in tuning.items()}
        return _score_stored(learner, model, split, against, [condition])

    return concatenate([DecisionRule.of(model, split.name).apply(get_raw_scores(split)) for split in protocol.judged])


def score_tuning(
    learner: Learner, protocol: Protocol, model: Mapping[str, Array], against: str, conditions: Sequence[str]
) -> ScoreTable:
    """The raw scores of the tuning splits, which fusions are fitted on."""
    splits = protocol.tuning
    tables = map_splits(lambda split: _score_stored(learner, model, split, against, conditions), learner, splits)
    folds = np.array(list(tables), object).repeat([len(table["fold"]) for table in tables.values()])
    return concatenate(list(tables.values())) | {"fold": folds}


def _score_stored(
    learner: Learner, model: Mapping[str, Array], split: Split, against: str, conditions: Sequence[str]
) -> ScoreTable:
    known = unnest(f"{KNOWN_SCORES}/{split.name}", model)
    return score_split(learner, Fitted.of(model, split.name), split, against, conditions, known)
