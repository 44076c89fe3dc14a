"""An example system: the mean spectrum of a voice, compared by its angle.

systems:
  spectrum: {class: long_term_spectrum.py:LongTermSpectrum, bands: 32}
"""

from dataclasses import dataclass

import numpy as np

from avlive.features.spectrum import log_mel
from avlive.systems.base import System


@dataclass(frozen=True)
class LongTermSpectrum(System):
    bands: int = 24  # every field is a setting in the config

    streams = ("audio",)

    def fit(self, background, rng):
        spectra = [self.spectrum(sample) for speaker in background for sample in speaker.samples]
        return {"mean": np.mean(spectra, axis=0), "spread": np.std(spectra, axis=0)}

    def enrol(self, model, speaker):
        return {"voice": np.mean([self.direction(model, sample) for sample in speaker.samples], axis=0)}

    def score(self, model, claims, probe):
        direction = self.direction(model, probe)
        return {"score": [claim["voice"] @ direction for claim in claims]}

    def direction(self, model, sample):
        departure = (self.spectrum(sample) - model["mean"]) / model["spread"]
        return departure / np.linalg.norm(departure)

    def spectrum(self, sample):
        levels = log_mel(sample.audio, bands=self.bands, window=400, hop=160).mean(axis=0)
        return levels - levels.mean()
