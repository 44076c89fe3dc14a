"""One stream of the claimed person with the other of a stranger. Both are genuine, so these test identity alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avlive.attacks.base import Footage, Restaging, Stage
from avlive.attacks.mismatch import Mismatch
from avlive.corpora.clip import Clip
from avlive.media.recording import Recording


@dataclass(frozen=True)
class VoiceSwap(Restaging):
    """The claimed face with another speaker's voice."""

    def stage(self, probe: Clip, strangers: Sequence[Clip], rng: np.random.Generator) -> Stage:
        return Stage(sound=strangers[int(rng.integers(len(strangers)))], pictures=probe, prompt=probe.words)

    def make(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
        return Mismatch().make(others[0], [probe], rng)


@dataclass(frozen=True)
class FaceSwap(Restaging):
    """The claimed voice with another speaker's face."""

    def stage(self, probe: Clip, strangers: Sequence[Clip], rng: np.random.Generator) -> Stage:
        return Stage(sound=probe, pictures=strangers[int(rng.integers(len(strangers)))], prompt=probe.words)

    def make(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
        return Mismatch().make(probe, others[:1], rng)
