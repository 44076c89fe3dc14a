"""The stages that fit a plain system under a protocol. Each returns arrays whose keys start with the split's name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from avlive.core.arrays import Arrays, nest, unnest
from avlive.evaluation.trials import CLEAN, IMPOSTOR, LABELS, ScoreTable, concatenate
from avlive.experiment.decisions import DecisionRule, fit_rule
from avlive.experiment.equal_splits import map_splits
from avlive.experiment.fitting import Fitted, Learner
from avlive.experiment.scoring import score_split
from avlive.experiment.trial_scores import KNOWN_SCORES
from avlive.protocols.splits import Protocol, Split
from avlive.systems.base import get_negatives

UNCALIBRATED = DecisionRule(1.0, 0.0, {"score": float("nan")})


def fit_projections(learner: Learner, protocol: Protocol) -> Arrays:
    """The cross-modal projection of a `Projecting` system, from each split's background clips."""
    return _nest_by_split(map_splits(learner.fit_projection, learner, protocol.splits.values(), is_fit=True))


def train_backgrounds(learner: Learner, protocol: Protocol, projections: Arrays | None = None) -> Arrays:
    """Each split's background model, such as a UBM. ``projections`` are those of `fit_projections`."""

    def fit_background(split: Split) -> Arrays:
        return learner.fit_background(split, projections and unnest(split.name, projections))

    return _nest_by_split(map_splits(fit_background, learner, protocol.splits.values(), is_fit=True))


def enroll_speakers(learner: Learner, protocol: Protocol, backgrounds: Arrays) -> Arrays:
    """Each split's enrolments.

    ``backgrounds`` are those of `train_backgrounds` or, under `train_on`, the training corpus's one model.
    """
    splits = protocol.splits.values()
    fitted = map_splits(lambda split: learner.enrol(_get_background(backgrounds, split), split), learner, splits)
    return _nest_by_split({name: replace(each, model={}).arrays() for name, each in fitted.items()})


def calibrate_scores(
    learner: Learner,
    protocol: Protocol,
    backgrounds: Arrays,
    enrolments: Arrays,
    carried_tuning: Sequence[ScoreTable] = (),
) -> Arrays:
    """The whole model: the two earlier stages' arrays, and the rules of `fit_decision_rules`."""
    rules, _ = fit_decision_rules(learner, protocol, backgrounds, enrolments, carried_tuning)
    return _nest_backgrounds(protocol, backgrounds) | enrolments | rules


def fit_decision_rules(
    learner: Learner, protocol: Protocol, backgrounds: Arrays, enrolments: Arrays, carried_tuning: Sequence[ScoreTable]
) -> tuple[Arrays, Arrays]:
    """Each judged split's calibration and threshold, and under `KNOWN_SCORES` the measures of the trials it scored.

    The rules come from the clean trials of its tuning splits or, under `train_on`, from the ``carried_tuning`` scores.
    """
    enrolled = _nest_backgrounds(protocol, backgrounds) | enrolments
    system, rules = learner.system, {}
    negatives = get_negatives(system, learner.features.sharing.left_out)

    def score_kinds(split: Split) -> dict[str, ScoreTable]:
        fitted, kinds = Fitted.of(enrolled, split.name), dict.fromkeys([IMPOSTOR, *negatives])
        return {kind: score_split(learner, fitted, split, kind, [CLEAN]) for kind in kinds}

    tuning = map_splits(score_kinds, learner, protocol.tuning)
    for name, tuning_names in protocol.tuned_on.items():
        tables = carried_tuning or [table for other in tuning_names for table in tuning[other].values()]
        rule = fit_rule(concatenate(tables), negatives, system.gates) if tables else UNCALIBRATED
        rules[name] = rule.arrays()
    known = {
        f"{KNOWN_SCORES}/{name}/{kind}/{column}": values
        for name, by_kind in tuning.items()
        for kind, table in by_kind.items()
        for column, values in table.items()
        if column not in LABELS
    }
    return _nest_by_split(rules), known


def get_background_prefix(split: Split) -> str:
    """What the keys of the split's background model start with. Under `train_on` all splits share one."""
    return "" if split.design.carried else f"{split.name}/"


def _nest_backgrounds(protocol: Protocol, backgrounds: Arrays) -> Arrays:
    return _nest_by_split(
        {name: nest("model", _get_background(backgrounds, split)) for name, split in protocol.splits.items()}
    )


def _get_background(backgrounds: Arrays, split: Split) -> Arrays:
    return backgrounds if split.design.carried else unnest(split.name, backgrounds)


def _nest_by_split(models: Mapping[str, Arrays]) -> Arrays:
    return {key: array for name, model in models.items() for key, array in nest(name, model).items()}
