"""Where the parts of a face sit in each crop.

Lengths are in face units. The origin is midway between the eyes, x runs along the eye line, y runs down,
and 1 is about the distance between the eyes. `FACE` and `HEAD` hang from the eyes. `LIPS` and `JAW` hang
from the mouth, as found once for the clip, so they too follow the head and not the lips.

    JAW.pixel(MOUTH)        # (x, y) of the mouth in a `jaw` crop
    FACE.share(LEFT_EYE)    # the same as shares of the width and height, for a crop of any size
"""

from typing import NamedTuple

from avlive.features.warp import Similarity

# Points are x + iy. Left and right are the viewer's. Nose, chin and mouth corners are typical, not measured.
LEFT_EYE = -0.5 + 0j
RIGHT_EYE = 0.5 + 0j
NOSTRILS = 0.75j
MOUTH = 1.15j
CHIN = 1.85j
MOUTH_WIDTH = 0.8


class Window(NamedTuple):
    """An upright rectangle on the face, centred on its midline, and the pixels that it is sampled at."""

    top: float
    width: float
    size: tuple[int, int]
    """(width, height) in pixels."""

    @property
    def density(self) -> float:
        """Pixels to a face unit."""
        return self.size[0] / self.width

    @property
    def to_face(self) -> Similarity:
        """From pixels to face units."""
        step = 1 / self.density
        return Similarity(step, complex((step - self.width) / 2, self.top + step / 2))

    def pixel(self, point: complex) -> tuple[float, float]:
        """(x, y) of a point of the face, in pixels."""
        place = self.to_face.inverse()(point)
        return place.real, place.imag

    def share(self, point: complex) -> tuple[float, float]:
        """(x, y) of a point of the face, from 0 at the left or top edge to 1 at the other."""
        x, y = self.pixel(point)
        return (x + 0.5) / self.size[0], (y + 0.5) / self.size[1]

    def resized(self, size: tuple[int, int]) -> Window:
        """The window of the same centre and width with other pixels."""
        growth = size[1] / size[0] - self.size[1] / self.size[0]
        return Window(self.top - growth * self.width / 2, self.width, size)


FACE = Window(top=-0.5, width=2.3, size=(60, 60))
"""Eyes at (16.5, 12.5) and (42.5, 12.5), the mouth near (29.5, 42.5), the chin near the bottom edge."""
LIPS = Window(top=MOUTH.imag - 0.45, width=1.2, size=(32, 24))
"""The mouth at the centre, two thirds as wide as the crop."""
JAW = Window(top=MOUTH.imag - 0.55, width=1.7, size=(64, 64))
"""Nostrils near row 5, the mouth at (31.5, 20) and 30 pixels wide, the chin near row 47."""
HEAD = Window(top=-2.1, width=3.6, size=(96, 112))
"""Eyes at (34, 55.5) and (61, 55.5), the mouth near row 86, the chin near row 105."""
