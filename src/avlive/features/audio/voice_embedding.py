"""A speaker network's embedding of a clip."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from avlive.core.arrays import Arrays, Floats
from avlive.core.errors import UnusableClip
from avlive.core.limits import Count
from avlive.features.audio.fbank import HOP, POWER_FLOOR, WINDOW, Taper, kaldi_fbank
from avlive.features.audio.pitch import Pitch
from avlive.features.audio.vad import Vad, peak_normalised
from avlive.features.embedding import Embedder, unit_mean
from avlive.features.extractor import Extractor
from avlive.io.networks import Network
from avlive.media.recording import SAMPLE_RATE

PEAK = 2**15
"""Of 16-bit samples. The VAD always works at this scale, at which quiet bands stay above Kaldi's floor."""
SAMPLE_SCALES = {"povey": 1, "hamming": PEAK}
"""By window: 3D-Speaker trains on samples in [-1, 1], and WeSpeaker on 16-bit integers."""
HANGOVER_FRAMES = 3
LEAST_FRAMES, MOST_FRAMES = 50, 2000
"""Shorter speech is repeated, and longer speech is embedded in pieces."""
DEFAULT_PITCH = Pitch()


@dataclass(frozen=True)
class VoiceNetwork(Network):
    """By default 3D-Speaker's CAM++ (Wang et al. 2023). It must take Kaldi's filter bank, less its mean."""

    repository: str = "csukuangfj/speaker-embedding-models"
    revision: str = "0743f301363dec56491a490f6d6cbc9d67f9a3bf"
    filename: str = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
    sha256: str = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
    window: Taper = "povey"
    """Of the filter bank: povey for 3D-Speaker's networks, hamming for WeSpeaker's."""
    bands: Count = 80
    """Mel bands. They are the input's last axis, unless only the one before has this size."""
    noisy_below_db: float = -2.0
    """Below this blind SNR the VAD misses speech, so the whole clip is embedded too, and the two are averaged."""
    sample_scale: Annotated[float, Gt(0), Le(PEAK)] | None = field(default=None, metadata={"unstored": 2.0**15})
    """Full scale of the samples that the network was trained on; null means 1 with povey, and 32768 with hamming."""

    def embed(self, audio: Floats) -> Arrays:
        """The ``embedding`` of the speech, of length 1, with its ``seconds`` and the clip's blind ``snr_db``."""
        from scipy.ndimage import binary_dilation

        if len(audio) < WINDOW:
            raise UnusableClip("the sound is too short for the voice network")
        fbank, vad = kaldi_fbank(PEAK * peak_normalised(audio), bands=self.bands, window=self.window), Vad()
        if (audible := np.ptp(fbank, axis=1) > 0).any():  # digital silence would pass for a perfect SNR
            fbank = fbank[audible]
        power = np.exp(fbank)
        speech = binary_dilation(vad.is_speech(power, vad.noise_power(power)), iterations=HANGOVER_FRAMES)
        snr_db = vad.blind_snr_db(power)
        # The mean is taken off, so another scale changes only the level at which quiet bands meet Kaldi's floor.
        scale = self.sample_scale or SAMPLE_SCALES[self.window]
        fbank = np.maximum(fbank, np.log(POWER_FLOOR * np.float32(PEAK / scale) ** 2))
        views = [fbank[speech], fbank] if snr_db < self.noisy_below_db else [fbank[speech]]
        return {
            "embedding": unit_mean(np.stack(list(map(self._run, views)))),
            "seconds": np.array(speech.sum() * HOP / SAMPLE_RATE),
            "snr_db": np.array(snr_db),
        }

    def _run(self, fbank: Floats) -> Floats:
        _, frames, bands = self._embedder.shape
        if bands_first := (frames == self.bands != bands):
            frames = bands
        count = -(-len(fbank) // (frames or MOST_FRAMES))
        pieces = np.resize(fbank, (count, frames or max(len(fbank) // count, LEAST_FRAMES), self.bands))
        pieces -= pieces.mean(axis=1, keepdims=True)
        return unit_mean(self._embedder(pieces.mT if bands_first else pieces))

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self.path(), rank=3, takes="a filter bank of (batch, frames, bands)")


@dataclass(frozen=True)
class VoiceEmbedding(VoiceNetwork, Extractor):
    def extract(self, audio: Floats) -> Arrays:
        """The arrays of `embed`, and the ``pitch`` histogram with the default settings of `Pitch`."""
        return self.embed(audio) | {"pitch": DEFAULT_PITCH.pitch_histogram(audio)}
