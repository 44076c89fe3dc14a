"""The one path from an attack to the recordings that a system meets."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from avlive.attacks.base import Attack, Footage
from avlive.media.codec import decode_frames, encode_frames
from avlive.media.recording import Recording


def forge(attack: Attack, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
    """The attack's fakes of ``probe``, all through the same lossy codec."""
    return [through_codec(fake) for fake in attack.make(probe, others, rng)]


def through_codec(recording: Recording) -> Recording:
    """The pictures after a round trip through MPEG-4. The sound is untouched.

    They are coded when first read, and in grey for a reader that wants no colour, which is several times cheaper.
    """
    coded = cache(lambda colour: decode_frames(encode_frames(recording.frames, colour=colour)))
    return Recording(recording.audio, lambda colour: coded(colour)(colour))
