"""An example extractor: small colour faces, projected by the matrix in a weights file.

extractors:
  colour-faces: {class: colour_faces.py:ColourFaces, weights: weights.npy}

`python colour_faces.py` writes a weights.npy to try it with: a random projection.
"""

from dataclasses import dataclass

import numpy as np

from avlive.features.extractor import Extractor

SIDE = 24


@dataclass(frozen=True)
class ColourFaces(Extractor):
    weights: str  # a file that a setting names is an input: when it changes, the features are taken again

    needs = ("faces",)

    def extract(self, faces):
        pixels = faces.cut(SIDE, most=8).reshape(-1, SIDE * SIDE * 3).astype(np.float32)
        pixels = (pixels - pixels.mean(axis=1, keepdims=True)) / (pixels.std(axis=1, keepdims=True) + 1)
        return pixels.mean(axis=0) @ np.load(self.weights)


if __name__ == "__main__":
    np.save("weights.npy", np.random.default_rng(0).standard_normal((SIDE * SIDE * 3, 128), np.float32))
