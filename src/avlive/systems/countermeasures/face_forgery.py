"""Whether a generator has drawn the face, judged from how its regions change over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge

from avlive.core.arrays import Array, Arrays, Floats
from avlive.core.limits import NonNegative, Positive, Share
from avlive.evaluation.calibration import fit_gaussian_calibration
from avlive.evaluation.trials import ALL_RECORDED
from avlive.features.sample import Sample
from avlive.systems.base import Scores, Speaker, System
from avlive.systems.countermeasures.training_classes import split_classes

FACE_DYNAMICS = "face-dynamics"
LIVE = ""
EPSILON = 1e-9


class TrainingRows(NamedTuple):
    """One row for each live clip and each fake."""

    features: Floats
    attacks: Array
    """The attack's name, or `LIVE`."""
    speaker_indices: Array

    def select_rows(self, mask: Array) -> TrainingRows:
        return TrainingRows(*(column[mask] for column in self))


@dataclass(frozen=True)
class FaceForgery(System):
    """An LLR of a filmed face against a generated one: the soft minimum of one linear discriminant for each attack.

    It reads only the frames. An attack whose fakes it cannot separate from live clips, such as one that replaces only
    the audio, is ignored. If none is left, the score is 0 and the measure `abstains` is 1.
    """

    needs = (FACE_DYNAMICS,)
    gives_llr = True

    trains_on: tuple[str, ...] = (ALL_RECORDED,)
    """The attacks that it is trained on."""
    ridge: Positive = 3.0
    """Added to the variance of each standardised feature."""
    fake_weight: Share = 0.3
    """The fakes' share of the within-class covariance. The rest is the live clips'."""
    max_deviation: Positive = 3.0
    """Standardised features are clipped to this size, so that no single one decides."""
    folds: Annotated[int, Ge(2)] = 4
    """Folds of the training speakers. Their held-out scores select the attacks and calibrate the LLR."""
    min_separation: NonNegative = 0.5
    """An attack is ignored if its held-out fakes score fewer standard deviations than this below the live clips."""

    def fit(self, background: Sequence[Speaker], rng: np.random.Generator) -> Arrays:
        split_classes(background)  # raises if a class is empty
        rows = _stack_rows(background)
        names = sorted({*rows.attacks.tolist()} - {LIVE})
        margins, is_live = self._cross_validate(rows, names), rows.attacks == LIVE
        separations = [_measure_separation(margins[:, index], rows, name) for index, name in enumerate(names)]
        is_learnt = np.array(separations) >= self.min_separation
        learnt = np.array(names)[is_learnt]
        if not len(learnt):
            return {"attacks": learnt}
        is_used = is_live | np.isin(rows.attacks, learnt)
        margins, is_fake = margins[:, is_learnt], is_used & ~is_live
        live_scores, fake_scores = _combine_margins(margins[is_live]), _combine_margins(margins[is_fake])
        if len(learnt) > 1:
            # Without its own attack's margin, a fake stands for an unseen generator. At worst it scores as if live.
            other_margins = np.where(rows.attacks[is_fake, None] == learnt, np.inf, margins[is_fake])
            fake_scores = np.append(fake_scores, np.minimum(_combine_margins(other_margins), live_scores.mean()))
        calibration = fit_gaussian_calibration(targets=live_scores, negatives=fake_scores, min_variance=EPSILON)
        model = self._fit_discriminants(rows.select_rows(is_used), learnt.tolist())
        return model | {"attacks": learnt, "calibration": calibration}

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        if not len(model["attacks"]):
            return {"score": 0.0, "abstains": 1.0}
        margins = self._standardise(model, probe[FACE_DYNAMICS]) @ model["weights"]
        return {"score": np.polyval(model["calibration"], _combine_margins(margins)), "abstains": 0.0}

    def _cross_validate(self, rows: TrainingRows, names: Sequence[str]) -> Floats:
        """(rows, attacks): each row's margins under discriminants that were fitted without its speaker.

        With more features than clips, margins on the training rows would separate any two sets of clips.
        """
        # Speakers with the same attacks are adjacent in this order, so that each attack is spread over the folds.
        speaker_indices = dict.fromkeys(rows.speaker_indices[np.argsort(rows.attacks, kind="stable")[::-1]].tolist())
        fold_of = {speaker_index: rank % self.folds for rank, speaker_index in enumerate(speaker_indices)}
        fold_indices = np.array([fold_of[index] for index in rows.speaker_indices])
        margins = np.zeros((len(fold_indices), len(names)))
        for fold_index in np.unique(fold_indices):
            is_held_out = fold_indices == fold_index
            training = rows.select_rows(~is_held_out)
            if LIVE in training.attacks:
                model = self._fit_discriminants(training, names)
                margins[is_held_out] = self._standardise(model, rows.features[is_held_out]) @ model["weights"]
        return margins

    def _fit_discriminants(self, rows: TrainingRows, names: Sequence[str]) -> Arrays:
        """Each column of ``weights`` gives margins of unit within-class variance, or 0 for an attack with no rows."""
        is_live = rows.attacks == LIVE
        variances = (rows.features[is_live].var(axis=0) + rows.features.var(axis=0)) / 2
        model = {"centre": rows.features[is_live].mean(axis=0), "scale": np.sqrt(variances) + EPSILON}
        standardised = rows._replace(features=self._standardise(model, rows.features))
        shifts = np.array([_estimate_shift(standardised, name) for name in names])
        deviations = standardised.features.copy()
        for name in np.unique(rows.attacks):
            deviations[rows.attacks == name] -= deviations[rows.attacks == name].mean(axis=0)
        live_weight, fake_weight = (1 - self.fake_weight) / is_live.sum(), self.fake_weight / max((~is_live).sum(), 1)
        deviations *= np.sqrt(np.where(is_live, live_weight, fake_weight))[:, None]
        covariance = deviations.T @ deviations + self.ridge * np.eye(deviations.shape[1])
        directions = np.linalg.solve(covariance, shifts.T)
        spreads = np.linalg.norm(deviations @ directions, axis=0)
        return model | {"weights": directions / (spreads + EPSILON)}

    def _standardise(self, model: Arrays, features: Floats) -> Floats:
        return np.clip((features - model["centre"]) / model["scale"], -self.max_deviation, self.max_deviation)


def _stack_rows(background: Sequence[Speaker]) -> TrainingRows:
    rows = [
        (sample[FACE_DYNAMICS], attack, speaker_index)
        for speaker_index, speaker in enumerate(background)
        for attack, samples in {LIVE: speaker.samples, **speaker.fakes}.items()
        for sample in samples
    ]
    features, attacks, speaker_indices = zip(*rows, strict=True)
    return TrainingRows(np.array(features, float), np.array(attacks), np.array(speaker_indices))


def _estimate_shift(rows: TrainingRows, attack: str) -> Floats:
    """The mean of a live clip's features less those of its fake.

    Each fake is compared with the nearest live clip of its own speaker, which cancels the person, the camera and the
    corpus. If its speaker has none, it is compared with the mean of all live clips.
    """
    is_live, differences = rows.attacks == LIVE, []
    live_mean = rows.features[is_live].mean(axis=0, keepdims=True)
    for fake, _, speaker_index in zip(*rows.select_rows(rows.attacks == attack), strict=True):
        own = rows.features[is_live & (rows.speaker_indices == speaker_index)]
        candidates = (own if len(own) else live_mean) - fake
        differences.append(candidates[np.argmin(np.sum(candidates**2, axis=1))])
    return np.mean(differences, axis=0) if differences else np.zeros(rows.features.shape[1])


def _measure_separation(margins: Floats, rows: TrainingRows, attack: str) -> float:
    """How far the attack's fakes lie below their speakers' live clips, in standard deviations of all live clips."""
    is_live, is_fake = rows.attacks == LIVE, rows.attacks == attack
    is_paired = is_live & np.isin(rows.speaker_indices, rows.speaker_indices[is_fake])
    gap = margins[is_paired if is_paired.any() else is_live].mean() - margins[is_fake].mean()
    return float(gap / (margins[is_live].std() + EPSILON))


def _combine_margins(margins: Floats) -> Floats:
    """The soft minimum over the last axis: a clip is live only if it resembles none of the attacks."""
    return -np.logaddexp.reduce(-margins, axis=-1)
