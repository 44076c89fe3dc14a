"""One log likelihood ratio (LLR) for the claimed person, live."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from avlive.core.arrays import Array, Arrays
from avlive.systems.base import Evidence, Fusion, Tuning
from avlive.systems.fusion.conjunction import AS_IT_IS, calibration_of, soft_minimum

STREAMS = ("voice_llr", "face_llr")
WEAKER_STREAM = "weaker_stream_llr"
"""The lesser of the `STREAMS`. It is infinite if no part tells them apart."""
BOTH_STREAMS = "both_streams_llr"
"""The sum of the `STREAMS`, or likewise infinite."""


@dataclass(frozen=True)
class Recommended(Fusion):
    """The soft minimum of its parts' LLRs, each given as ``<role>_llr``. To accept, each must pass by itself too."""

    parts: dict[str, str] = field(
        default_factory=lambda: {"identity": "identity", "liveness": "liveness"}, metadata={"max_listed": 3}
    )
    """The systems that must all accept, each with its own settings."""
    least_stream_llr: float = 0.0
    """The LLR that voice and face must each reach, in nats, so that neither can overrule the other."""
    least_both_streams_llr: float | None = field(default=5.0, metadata={"unstored": None})
    """What their sum must reach. Equal errors in one studio give a threshold too low for other equipment."""
    streams_in_score: bool = True
    """Whether the soft minimum takes in the LLRs of voice and face as well, so that the score counts against swaps."""
    stream_offset: float = field(default=2.0, metadata={"unstored": 0.0})
    """Nats added to those two there, as if swaps were rarer. At 0, a weak voice would blur the score against fakes."""

    gives_llr = True

    @property
    def gates(self) -> Mapping[str, float | None]:
        of_sum = {} if self.least_both_streams_llr is None else {BOTH_STREAMS: self.least_both_streams_llr}
        return {f"{role}_llr": None for role in self.parts} | {WEAKER_STREAM: self.least_stream_llr} | of_sum

    def tuned_against(self, against: str) -> tuple[str, ...]:
        return ()

    def calibrates_against(self, role: str, own: tuple[str, ...]) -> tuple[str, ...]:
        return own

    def fit(self, tuning: Tuning) -> Arrays:
        return {role: calibration_of(part, tuning) for role, part in self.parts.items() if part in tuning.uncalibrated}

    def fuse(self, model: Arrays, evidence: Evidence) -> Mapping[str, Array]:
        llrs = {
            f"{role}_llr": np.polyval(model.get(role, AS_IT_IS), evidence[part]["score"])
            for role, part in self.parts.items()
        }
        streams = [evidence[part][name] for part in self.parts.values() for name in STREAMS if name in evidence[part]]
        scored = np.array([*llrs.values(), *streams * self.streams_in_score])
        offsets = np.where(np.arange(len(scored)) < len(llrs), 0, self.stream_offset)
        score = soft_minimum(scored + offsets[:, None]) - soft_minimum(offsets)  # so the mixture's weights sum to 1
        gated = np.array(streams or [np.full(len(score), np.inf)])
        return {"score": score, **llrs, WEAKER_STREAM: gated.min(axis=0), BOTH_STREAMS: gated.sum(axis=0)}
