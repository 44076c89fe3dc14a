"""Copy synthesis: the probe's speech analysed and synthesised again by a vocoder (Wang and Yamagishi 2023)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Ge, Le, MinLen

from avlive.attacks.base import Attack, Footage
from avlive.attacks.rendering import vocoders
from avlive.core.errors import UnusableClip
from avlive.core.limits import Count, Positive
from avlive.features.audio.noise import power
from avlive.media.recording import Recording

Hop = Annotated[int, Ge(16), Le(vocoders.ENVELOPE_WINDOW // 2)]
BandCount = Annotated[int, Ge(8), Le(256)]


@dataclass(frozen=True)
class Vocoded(Attack):
    """The probe's own frames, with its speech resynthesised by a vocoder at the same length, timing and power."""

    methods: Annotated[tuple[Literal["griffin-lim", "source-filter"], ...], MinLen(1)] = (
        "griffin-lim",
        "source-filter",
    )
    """The vocoders. Each fake draws one of them, and one value from each of the lists below."""
    hops: Annotated[tuple[Hop, ...], MinLen(1)] = (80, 128, 160, 200, 256)
    """Frame shifts, in samples at 16 kHz."""
    mel_bands: Annotated[tuple[BandCount, ...], MinLen(1)] = (80, 100, 128)
    """Sizes of the mel spectrogram that `griffin-lim` inverts."""
    iterations: Annotated[tuple[Count, ...], MinLen(1)] = (16, 32)
    """Iteration counts of `griffin-lim`."""
    voiced_below_hz: Annotated[tuple[Positive, ...], MinLen(1)] = (2000.0, 4000.0, 6000.0)
    """Frequencies above which `source-filter` excites voiced frames with noise in place of pulses."""
    training_draws: Count = 1
    """Fakes of each background clip for a system that trains on this attack."""

    keeps_pictures: ClassVar[bool] = True
    needs_frames: ClassVar[bool] = False

    def make(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
        audio = probe.recording.audio
        if not power(audio):
            raise UnusableClip("the audio is silent")
        padded = np.pad(audio, (0, max(vocoders.MEL_WINDOW - len(audio), 0)))
        hop = int(rng.choice(self.hops))
        if rng.choice(self.methods) == "griffin-lim":
            bands, iterations = int(rng.choice(self.mel_bands)), int(rng.choice(self.iterations))
            fake = vocoders.invert_mel_spectrogram(padded, bands=bands, hop=hop, iterations=iterations, rng=rng)
        else:
            cutoff_hz = rng.choice(self.voiced_below_hz)
            fake = vocoders.synthesize_source_filter(padded, voiced_below_hz=cutoff_hz, hop=hop, rng=rng)
        fake = fake[: len(audio)]
        return [Recording((fake * np.sqrt(power(audio) / power(fake))).astype(np.float32), probe.recording.frames)]
