"""Voice and face together, each weighted by its measured quality."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from avlive.core.arrays import Array, Arrays, Floats, nest, unnest
from avlive.core.limits import Positive, Share
from avlive.evaluation.calibration import fit_logistic
from avlive.evaluation.trials import CLEAN, TARGET
from avlive.systems.base import Evidence, Fusion, Tuning
from avlive.systems.identity.capture_conditions import CONDITION_SHIFT

RIDGE_FOR_ONE_TRIAL = 0.02
LEAST_TRIALS = 20
LEAST_SNR_GAP_DB = 5.0
"""Noisy and quiet probes are calibrated apart if they differ by this much, with `LEAST_TRIALS` of each class."""
NO_DURATION_TERM = np.zeros(3)


@dataclass(frozen=True)
class Identity(Fusion):
    """The sum of two bounded log likelihood ratios (LLRs), one for each stream.

    Tuning trials from one studio overstate how well a person matches on other equipment. A stream's LLR is therefore
    that of a mixture of two kinds of target, the tuned one and a shifted one, weighted by its ``condition_shift``.
    """

    parts: dict[str, str] = field(default_factory=lambda: {"voice": "robust-voice", "face": "robust-face"})
    """A voice and a face system. Their measures ``snr_db``, ``quality`` and ``condition_shift`` are used if given."""
    most_for: Positive = 5.0
    """The most that one stream can say for a claim, in nats."""
    most_against: Positive = 7.0
    """The most that one stream can say against a claim, in nats. Above `most_for`, either stream has a veto."""
    snr_halving_db: Positive = 10.0
    """The voice's weight halves for each step of this size below the SNRs that it was tuned on."""
    least_face_weight: Share = 0.5
    """The face's weight at the worst picture quality. Above 0, or an impostor could be judged by voice alone."""
    shifted_voice_separation: Positive = 2.5
    """The most that a voice on other equipment is expected to score above impostors, in their standard deviations."""
    shifted_face_separation: Positive = 2.0
    """The same for a face on another camera, or in another pose or light."""
    min_shift_weight: Share = 0.01
    """The least weight of the shifted kind of target, as a change of conditions may go undetected."""

    gives_llr = True

    def __post_init__(self) -> None:
        if self.parts.keys() != {"voice", "face"}:
            raise ValueError(f"parts must be a voice system and a face system, not {self.parts}")

    def fit(self, tuning: Tuning) -> Arrays:
        is_target = tuning.kind == TARGET
        voice, face = (tuning.evidence[self.parts[role]] for role in ("voice", "face"))
        face_line = _fit_line(face["score"], is_target)  # first, as it refuses trials that lack a class
        snr_db = _measure(voice, "snr_db")
        bands = _snr_bands(snr_db, is_target)
        duration_term = _fit_duration_term(voice, is_target)
        voice_scores = _compensate_duration(voice, duration_term)
        model = {
            "duration_term": duration_term,
            "snr_db": np.array([np.median(snr_db[band]) for band in bands]),
            "lowest_snr_db": np.quantile(snr_db, [0.05]),
            "voice": np.array([_fit_line(voice_scores[band], is_target[band]) for band in bands]),
            "face": face_line,
        }
        streams = {
            "voice": (voice, bands, self.shifted_voice_separation),
            "face": (face, [np.ones_like(is_target)], self.shifted_face_separation),
        }
        clean_targets = is_target & (tuning.condition == CLEAN)
        for role, (stream, masks, separation) in streams.items():
            impostor_count = len(np.unique(stream["score"][~is_target]))
            if CONDITION_SHIFT in stream and impostor_count >= LEAST_TRIALS and clean_targets.any():
                lines = [_fit_shifted_line(stream["score"][mask], is_target[mask], separation) for mask in masks]
                tuned_shift = stream[CONDITION_SHIFT][clean_targets].mean(keepdims=True)
                model |= nest(f"shifted_{role}", {"lines": np.array(lines), "tuned_shift": tuned_shift})
        return model

    def fuse(self, model: Arrays, evidence: Evidence) -> Mapping[str, Array]:
        voice, face = (evidence[self.parts[role]] for role in ("voice", "face"))
        snr_db = _measure(voice, "snr_db")

        def compute_llr(role: str, stream: Mapping[str, Array], tuned_scores: Floats) -> Floats:
            def apply_lines(lines: Floats, scores: Floats) -> Floats:
                slope, offset = (np.interp(snr_db, model["snr_db"][: len(lines)], values) for values in lines.T)
                return slope * scores + offset

            llr = apply_lines(np.atleast_2d(model[role]), tuned_scores)
            if shifted := unnest(f"shifted_{role}", model):
                # The tuned line already allows for as much shift as its own target trials had.
                share = np.clip(stream[CONDITION_SHIFT] - shifted["tuned_shift"], self.min_shift_weight, 1)
                shifted_llr = apply_lines(shifted["lines"], stream["score"])
                with np.errstate(divide="ignore"):
                    llr = np.logaddexp(llr + np.log1p(-share), shifted_llr + np.log(share))
            return llr

        voice_weight = 0.5 ** (np.maximum(model["lowest_snr_db"] - snr_db, 0) / self.snr_halving_db)
        face_weight = np.interp(_measure(face, "quality"), [0, 1], [self.least_face_weight, 1])
        voice_scores = _compensate_duration(voice, model.get("duration_term", NO_DURATION_TERM))
        voice_llr = self._bounded(voice_weight * compute_llr("voice", voice, voice_scores))
        face_llr = self._bounded(face_weight * compute_llr("face", face, face["score"]))
        shifted_roles = [role for role in self.parts if unnest(f"shifted_{role}", model)]
        shifts = {f"{role}_{CONDITION_SHIFT}": evidence[self.parts[role]][CONDITION_SHIFT] for role in shifted_roles}
        return {"score": voice_llr + face_llr, "voice_llr": voice_llr, "face_llr": face_llr, **shifts}

    def _bounded(self, llr: Floats) -> Floats:
        """Softly clip an LLR to [-most_against, most_for] nats, so that one stream cannot outweigh the other."""
        return np.logaddexp(llr, -self.most_against) - np.logaddexp(0, llr - self.most_for)


def _measure(evidence: Mapping[str, Array], name: str) -> Floats:
    """A system without this measure is taken to be equally good on every probe."""
    return evidence.get(name, np.ones(len(evidence["score"])))


def _fit_duration_term(voice: Mapping[str, Array], is_target: Array) -> Floats:
    """The weight of the log of ``speech_frames`` beside the score, and its tuned range. Short probes score lower."""
    durations = np.log(_measure(voice, "speech_frames"))
    if min(is_target.sum(), (~is_target).sum()) < LEAST_TRIALS or not np.ptp(durations):
        return NO_DURATION_TERM
    (slope, weight), _ = fit_logistic(np.column_stack([voice["score"], durations]), is_target)
    return np.array([min(weight / slope, 0) if slope > 0 else 0, *np.quantile(durations, [0.01, 0.99])])


def _compensate_duration(voice: Mapping[str, Array], term: Floats) -> Floats:
    weight, shortest, longest = term
    return voice["score"] + weight * np.clip(np.log(_measure(voice, "speech_frames")), shortest, longest)


def _snr_bands(snr_db: Floats, is_target: Array) -> list[Array]:
    """Masks of the noisier and the quieter half of the trials, or one mask of all if there is too little to tell."""
    noisy = snr_db < np.median(snr_db)
    halves = [noisy, ~noisy]
    enough = all(np.sum(half & kind) >= LEAST_TRIALS for half in halves for kind in (is_target, ~is_target))
    if enough and np.median(snr_db[~noisy]) - np.median(snr_db[noisy]) >= LEAST_SNR_GAP_DB:
        return halves
    return [np.ones_like(is_target)]


def _fit_shifted_line(scores: Floats, is_target: Array, max_separation: float) -> Floats:
    """The LLR line of two Gaussians with the impostors' spread, at most ``max_separation`` times that apart."""
    mean, spread = scores[~is_target].mean(), max(float(scores[~is_target].std()), 1e-12)
    separation = np.clip((scores[is_target].mean() - mean) / spread, 0, max_separation)
    return separation * np.array([1 / spread, -mean / spread - separation / 2])


def _fit_line(scores: Floats, is_target: Array) -> Floats:
    """Slope and offset to a log likelihood ratio; both 0 if the scores point the wrong way."""
    # A face score is repeated in every noise condition, and is no more evidence for that.
    ridge = RIDGE_FOR_ONE_TRIAL / max(len(np.unique(scores)), 1)
    (slope,), offset = fit_logistic(scores[:, None], is_target, ridge=ridge)
    return np.array([slope, offset] if slope > 0 else [0.0, 0.0])
