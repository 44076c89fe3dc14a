"""One log likelihood ratio (LLR) for a live talker, from cues that must all hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from annotated_types import MinLen

from avlive.core.arrays import Array, Arrays
from avlive.core.limits import Count
from avlive.evaluation.calibration import fit_gaussian_calibration
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR, TARGET
from avlive.systems.base import Evidence, Fusion, Tuning
from avlive.systems.fusion.conjunction import AS_IT_IS, calibration_of, soft_minimum

CUES = {
    "synchrony": "synchrony",
    "motion": "mouth-motion",
    "naturalness": "naturalness",
    "realism": "realism",
    "playback": "playback",
    "voice_forgery": "voice-forgery@vocoded",
}
ABSTENTIONS = ("abstains", "narrowband")
"""A cue has no evidence on a trial where one of these measures is 1."""
CUE_GATES = ("synchrony_llr", "naturalness_llr")
"""The measures that can have a threshold of their own."""
SYNC_MEASURES = ("offset_ms", "speech_s", "mouth_hidden", "too_brief", "beyond_tolerance", "sync_evidence")
MOTIONLESS = ("photo",)  # not "still": so many easy trials would pull the threshold of equal errors down
LEAST_MOTION_SPREAD = 0.2


@dataclass(frozen=True)
class Liveness(Fusion):
    """The soft minimum of the cues' LLRs. It also gives each as ``<role>_llr``, and a cue's `SYNC_MEASURES`.

    Motion is judged first and the others in their order. Those after a negative one are given as 0, as they presuppose
    it, so that the lowest names the first fault. A cue with no evidence is left out, and given as 0 with a 1 in
    ``<role>_abstains``.
    """

    parts: dict[str, str] = field(default_factory=CUES.copy, metadata={"listed": 3})
    """Any number of cues. A further one is calibrated against the attack that its `negatives` names."""
    out_of_step: Annotated[tuple[str, ...], MinLen(1)] = ("mismatch",)
    """The attacks that synchrony is calibrated against. Add `shifted` only with a tight `tolerance_ms`."""
    min_synchrony_llr: float | None = field(default=0.5, metadata={"unstored": None})
    """What synchrony must reach by itself, or a camera on which the other cues score high would let dubs pass."""
    min_naturalness_llr: float | None = field(default=0.0, metadata={"unstored": None})
    """What naturalness must reach by itself, as the score's threshold is tuned on dubs, and not on animations."""
    trained_cues: tuple[str, ...] = ("face-forgery", "voice-forgery")
    """Systems that join `parts`, if it has all the default roles, wherever the training corpus can train them.

    The role of each is its name with underscores, so voice-forgery replaces the variant that needs no recorded fake.
    """
    min_training_fakes: Count = 20
    """The recorded fakes that the training corpus needs for that. The threshold is then tuned against them too."""

    gives_llr = True

    @property
    def gates(self) -> Mapping[str, float | None]:
        limits = zip(CUE_GATES, (self.min_synchrony_llr, self.min_naturalness_llr), strict=True)
        return {name: limit for name, limit in limits if limit is not None and name.removesuffix("_llr") in self.parts}

    def list_joinable_cues(self) -> tuple[str, ...]:
        return self.trained_cues if CUES.keys() <= self.parts.keys() else ()

    def tuned_against(self, against: str) -> tuple[str, ...]:
        has_trained_cue = any(part in self.trained_cues for part in self.parts.values())
        generated = (*MOTIONLESS * ("motion" in self.parts), *self.out_of_step * ("synchrony" in self.parts))
        return (*generated, *[ALL_RECORDED] * has_trained_cue)

    def calibrates_against(self, role: str, own: tuple[str, ...]) -> tuple[str, ...]:
        if role in ("motion", "synchrony", "naturalness"):  # the last gives an LLR, fitted on no fake
            return ()
        if self.parts[role] in self.trained_cues:
            return (ALL_RECORDED,)
        return tuple(kind for kind in own if kind != IMPOSTOR) or (*MOTIONLESS, *self.out_of_step)

    def fit(self, tuning: Tuning) -> Arrays:
        model = {}
        for role, part in self.parts.items():
            if role == "motion":
                scores, motionless = tuning.evidence[part]["score"], np.isin(tuning.kind, MOTIONLESS)
                model[role] = fit_gaussian_calibration(
                    targets=scores[tuning.kind == TARGET],
                    negatives=scores[motionless],
                    min_variance=LEAST_MOTION_SPREAD**2,
                )
            else:
                model[role] = calibration_of(part, tuning, self.out_of_step * (role == "synchrony"))
        return model

    def fuse(self, model: Arrays, evidence: Evidence) -> Mapping[str, Array]:
        roles = sorted(self.parts, key=lambda role: role != "motion")
        cues = [evidence[self.parts[role]] for role in roles]
        llrs: Array = np.array(
            [np.polyval(model.get(r, AS_IT_IS), cue["score"]) for r, cue in zip(roles, cues, strict=True)]
        )
        abstentions = {
            role: cue[name] for role, cue in zip(roles, cues, strict=True) for name in ABSTENTIONS if name in cue
        }
        abstains = np.array([abstentions.get(role, np.zeros(llrs.shape[1])) for role in roles]) == 1
        faults: Array = (llrs < 0) & ~abstains
        shown = np.where(abstains | (faults.cumsum(axis=0) > faults), 0, llrs)
        return {
            "score": soft_minimum(np.where(abstains, np.where(abstains.all(axis=0), 0, np.inf), llrs)),
            **{f"{role}_abstains": values for role, values in abstentions.items()},
            **{name: cue[name] for cue in reversed(cues) for name in SYNC_MEASURES if name in cue},
            **{f"{role}_llr": llr for role, llr in zip(roles, shown, strict=True)},
        }
