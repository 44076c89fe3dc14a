"""What the tracker asks of a face detector."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from avlive.core.arrays import Pixels
from avlive.features.face.align import align
from avlive.features.face.detect import find_faces, find_turned_faces
from avlive.features.warp import Similarity


class Detector(NamedTuple):
    find_faces: Callable[[Pixels, float, Sequence[Similarity]], list[Similarity]]
    """A frame's faces near a tilt in degrees, largest first, but for the known ones."""
    align: Callable[[Pixels, Similarity], tuple[Similarity, complex]]
    """From steadied pictures of a face and its rough pose: the template's pose, and the mouth in face units."""
    tilts: tuple[float, ...]
    """Those that a full search tries, in order."""
    census_step: int
    """Frames between looks for a second face."""
    locate: Callable[[Pixels, Similarity], Similarity | None] | None = None
    """The face near a pose, if one is there. Only a detector that sees turned faces can check the tracking so."""
    follows_turns: bool = False
    """Whether a face that no longer fits its reference is followed by optical flow, and a profile is searched for."""

    def search(self, frame: Pixels) -> list[Similarity]:
        """The faces at the first of the `tilts` that has any, or else the turned ones."""
        faces = next(filter(None, (self.find_faces(frame, tilt, ()) for tilt in self.tilts)), [])
        return faces or (find_turned_faces(frame) if self.follows_turns else [])


HAAR = Detector(find_faces, align, tilts=(0, -20, 20), census_step=70)
HAAR_WITH_TURNS = HAAR._replace(follows_turns=True)
