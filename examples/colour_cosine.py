"""An example system on the extractor in colour_faces.py: the cosine between two embeddings.

systems:
  colour-cosine: {class: colour_cosine.py:ColourCosine}
"""

from dataclasses import dataclass

import numpy as np

from avlive.systems.base import System


@dataclass(frozen=True)
class ColourCosine(System):
    needs = ("colour-faces",)

    def fit(self, background, rng):
        return {"mean": np.mean([sample["colour-faces"] for speaker in background for sample in speaker.samples], 0)}

    def enrol(self, model, speaker):
        return {"face": np.mean([self.direction(model, sample) for sample in speaker.samples], axis=0)}

    def score(self, model, claims, probe):
        return {"score": [claim["face"] @ self.direction(model, probe) for claim in claims]}

    def direction(self, model, sample):
        departure = sample["colour-faces"] - model["mean"]
        return departure / np.linalg.norm(departure)
