"""A face network's embeddings of a clip."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from avlive.core.arrays import Arrays, Floats, Pixels
from avlive.core.errors import InputError
from avlive.core.limits import Positive
from avlive.features.embedding import Embedder
from avlive.features.extractor import FACES, Extractor
from avlive.features.face.colour import AlignedFaces
from avlive.features.face.edges import blurred
from avlive.io.networks import Network

USUAL_SIDE = 112
FRAMES_A_FACE, LEAST_FACES, MOST_FACES = 10, 8, 24
COARSE_SIDES = (28, 20)
"""One face is embedded again as if it had so few pixels, to show what a poor picture does to its embedding."""
TAKES = "square colour faces, as (batch, 3, side, side) or (batch, side, side, 3)"


@dataclass(frozen=True)
class FaceNetwork(Network):
    """By default SFace (Zhong et al. 2021), as OpenCV's model zoo has it. It must take faces on ArcFace's template."""

    repository: str = "opencv/face_recognition_sface"
    revision: str = "3d7082438a6e4551e840c9b2bb60b71e8da4b524"
    filename: str = "face_recognition_sface_2021dec.onnx"
    sha256: str = "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
    mean: float = 0.0
    """It is given (pixel - mean) / std, from pixels of 0 to 255. SFace takes 0 and 1, most ArcFaces 127.5 and 127.5."""
    std: Positive = 1.0
    colours: Literal["rgb", "bgr"] = "rgb"
    """The order of its channels."""


@dataclass(frozen=True)
class FaceEmbedding(FaceNetwork, Extractor):
    needs = (FACES,)

    def extract(self, faces: AlignedFaces) -> Arrays:
        """(faces, size) ``embeddings`` of evenly spaced frames, and their mean ``sharpness``.

        ``coarse_embeddings`` and ``coarse_sharpness`` are those of the middle face at each of `COARSE_SIDES`.
        """
        count = int(np.clip(faces.track.found.sum() // FRAMES_A_FACE, LEAST_FACES, MOST_FACES))
        crops = faces.cut(self._embedder.shape[2] or USUAL_SIDE, most=count)
        coarse = [_coarsen(crops[len(crops) // 2], side) for side in COARSE_SIDES]
        all_crops, count = np.concatenate([crops, coarse]), len(crops)
        embeddings, sharpness = self._embed(all_crops), _measure_sharpness(all_crops)
        return {
            "embeddings": embeddings[:count],
            "sharpness": np.asarray(sharpness[:count].mean()),
            "coarse_embeddings": embeddings[count:],
            "coarse_sharpness": sharpness[count:],
        }

    def _embed(self, crops: Pixels) -> Floats:
        pixels = (crops[..., :: -1 if self.colours == "rgb" else 1].astype(np.float32) - self.mean) / self.std
        return self._embedder(pixels.transpose(0, 3, 1, 2) if self._embedder.shape[1] == 3 else pixels)

    @cached_property
    def _embedder(self) -> Embedder:
        embedder = Embedder(self.path(), rank=4, takes=TAKES)
        if embedder.shape[1:] not in ([3, side := embedder.shape[2], side], [side, side, 3]):
            raise InputError(f"the network {self.path()} must take {TAKES}, and takes {embedder.shape}")
        return embedder


def _coarsen(crop: Pixels, side: int) -> Pixels:
    import cv2

    small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, crop.shape[:2], interpolation=cv2.INTER_CUBIC))


def _measure_sharpness(crops: Pixels) -> Floats:
    """For each face, the ratio of fine to coarse detail within it: 1 for a blur, and 2 or more for a good picture."""
    unit = crops.shape[1] / USUAL_SIDE
    edge = round(20 * unit)
    grey = crops.astype(np.float32) @ np.ones(3, np.float32) / 3  # `mean` is slow on a short axis
    levels = np.stack([blurred(grey, sigma * unit) for sigma in (1, 2, 4)])
    fine, coarse = np.abs(np.diff(levels, axis=0))[..., edge:, edge:-edge].mean(axis=(2, 3)) + 1e-3
    return 2 * fine / coarse
