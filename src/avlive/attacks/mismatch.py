"""The probe's sound over the pictures of another clip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avlive.attacks.base import Attack, Footage
from avlive.attacks.rendering.footage import frame_count, other_clip, played
from avlive.media.recording import Recording


@dataclass(frozen=True)
class Mismatch(Attack):
    """Liu and Huang's attack: the right face and the right voice, saying different things."""

    needs_second_clip = True
    keeps_sound = True

    def make(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
        source, count = other_clip(probe, others, rng), frame_count(probe)
        return [Recording(probe.recording.audio, lambda colour: (frame for _, frame in played(source, count, colour)))]
