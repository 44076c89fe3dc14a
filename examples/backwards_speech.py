"""An example attack: the true pictures, with the sound played backwards.

attacks:
  backwards: {class: backwards_speech.py:BackwardsSpeech}
"""

from dataclasses import dataclass

from avlive.attacks.base import Attack
from avlive.media.recording import Recording


@dataclass(frozen=True)
class BackwardsSpeech(Attack):
    def make(self, probe, others, rng):
        return [Recording(probe.recording.audio[::-1].copy(), probe.recording.frames)]
