"""The claimed person, live, saying the prompt in one take: what `verify` asks of a response to a challenge."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from avlive.systems.fusion.recommended import Recommended

CHECKS = ("challenge", "joins")
"""The systems that a prompt adds. Each gives an LLR that must reach 0."""


@dataclass(frozen=True)
class Prompted(Recommended):
    parts: dict[str, str] = field(default_factory=lambda: {name: name for name in ("identity", "liveness", *CHECKS)})
    """The systems that must all accept."""

    @property
    def gates(self) -> Mapping[str, float | None]:
        return {**super().gates, **{f"{role}_llr": 0.0 for role in CHECKS if role in self.parts}}
