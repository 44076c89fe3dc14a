"""The control: a genuine recording treated as a fake."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avlive.attacks.base import Attack, Footage
from avlive.media.recording import Recording


@dataclass(frozen=True)
class Replay(Attack):
    """The probe itself, encoded like every fake. A system that tells it from live has learnt the encoder."""

    keeps_sound = True

    def make(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
        return [probe.recording]
