"""Finding, following and aligning a face."""

from avlive.features.face.tracker import FaceTracker

__all__ = ["FaceTracker"]
