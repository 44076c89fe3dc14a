"""Finding faces with OpenCV's Haar cascade. A face is a pose: the similarity from face units to pixels."""

from collections.abc import Iterable, Sequence
from functools import cache

import cv2
import numpy as np

from avlive.core.arrays import Array, Floats, Pixels
from avlive.features.face.symmetry import level
from avlive.features.template import Window
from avlive.features.warp import Similarity, cut, turn
from avlive.media.opencv import cascade_file

FACE_CASCADE = "frontalface_alt2"
MAX_GAIN = 5

# The cascade's box on a typical face, in face units.
BOX_WIDTH = 2.95
BOX_CENTRE = 0.33j

SCAN_SIDE = 128
MAX_SHRINK = 3
"""Frames are searched shrunk towards `SCAN_SIDE`, by at most this: the cascade's smallest box is 20 pixels."""
SCAN_BORDER = 12
"""Added around the frame, as the box of a face that fills it sticks out."""
CLOSE_UP = Window(top=-1.82, width=4.3, size=(72, 72))
CLOSE_UP_SIDES = 40, 66
"""At twice its own size or more, the cascade tries every position rather than every other."""
MIN_VOTES = 15
"""Close up, a face fires the cascade at dozens of neighbouring places and sizes; other things at a few."""
PROFILE_CASCADE = "profileface"
MIN_PROFILE_VOTES = 8
PROFILE_ZOOM, PROFILE_SHIFT = 0.82, 0.5
"""The face within the profile cascade's box: its relative size, and its midline's offset in the box's face units."""


@cache
def _cascade(name: str) -> cv2.CascadeClassifier:
    path = cascade_file(name)
    return cv2.CascadeClassifier(path)


def detections(name: str, image: Array, *, sides: tuple[int, int], growth: float, neighbours: int = 0) -> Floats:
    """(boxes, 3): the centre's x and y, and the side, in a fixed order. ``sides`` is the smallest and the largest."""
    # OpenCV skips every window of low contrast, and so would miss a dimly lit face.
    darkest, lightest, _, _ = cv2.minMaxLoc(image)
    gain = min(255 / (lightest - darkest + 1), MAX_GAIN)
    image = cv2.convertScaleAbs(image, alpha=gain, beta=-gain * darkest)
    smallest, largest = ((side, side) for side in sides)
    found = _cascade(name).detectMultiScale(image, growth, neighbours, minSize=smallest, maxSize=largest)
    boxes = np.array(sorted(map(tuple, found)), float).reshape(-1, 4)[:, :3]
    boxes[:, :2] += (boxes[:, 2:] - 1) / 2
    return boxes


def find_faces(frame: Pixels, tilt: float = 0, known: Sequence[Similarity] = ()) -> list[Similarity]:
    """The faces within some 12 degrees of ``tilt``, largest first, but for the ``known`` ones."""
    small, to_frame = scan_view(frame, step=min(max(min(frame.shape) / SCAN_SIDE, 1), MAX_SHRINK), tilt=tilt)
    for pose in known:
        # The cascade spends most of its time on faces.
        face = to_frame.inverse() @ pose
        centre = face(BOX_CENTRE)
        cv2.circle(small, (round(centre.real), round(centre.imag)), round(1.3 * abs(face.zoom)), (128,), cv2.FILLED)
    boxes = detections(FACE_CASCADE, small, sides=(20, min(small.shape)), growth=1.25, neighbours=1)
    guesses = (to_frame @ _pose_of(box) for box in boxes)
    return distinct(filter(None, (_confirm(frame, level(frame, guess, reach=20, step=5)) for guess in guesses)), known)


def find_turned_faces(frame: Pixels) -> list[Similarity]:
    """The largest upright face that is turned too far for `find_faces`, if any: by the profile cascade, both ways."""
    small, to_frame = scan_view(frame, step=max(min(frame.shape) / SCAN_SIDE, 1), tilt=0)
    faces = []
    for facing in (-1, 1):
        for box in _detect_profiles(small, facing, sides=(30, min(small.shape)), growth=1.2, neighbours=1):
            to_image = to_frame @ _pose_of(box) @ CLOSE_UP.to_face
            boxes = _detect_profiles(cut(frame, to_image, CLOSE_UP.size), facing, sides=CLOSE_UP_SIDES, growth=1.1)
            if len(boxes) >= MIN_PROFILE_VOTES:
                faces.append(to_image @ _pose_of(boxes.mean(axis=0)) @ Similarity(PROFILE_ZOOM, facing * PROFILE_SHIFT))
    return distinct(faces, ())[:1]


def _detect_profiles(
    image: Pixels, facing: int, *, sides: tuple[int, int], growth: float, neighbours: int = 0
) -> Floats:
    """`detections` of faces that look left (``facing`` -1), which the cascade knows, or right (1)."""
    boxes = detections(PROFILE_CASCADE, image[:, ::-facing], sides=sides, growth=growth, neighbours=neighbours)
    if facing > 0:
        boxes[:, 0] = image.shape[1] - 1 - boxes[:, 0]
    return boxes


def scan_view(frame: Pixels, *, step: float, tilt: float) -> tuple[Pixels, Similarity]:
    """The frame shrunk by ``step`` and turned back by ``tilt`` degrees, and the map from that picture to the frame."""
    height, width = frame.shape
    size = round(width / step) + 2 * SCAN_BORDER, round(height / step) + 2 * SCAN_BORDER
    zoom = step * turn(tilt).zoom
    to_frame = Similarity(zoom, (complex(width - 1, height - 1) - zoom * complex(size[0] - 1, size[1] - 1)) / 2)
    return cut(frame, to_frame, size), to_frame


def distinct(candidates: Iterable[Similarity], known: Sequence[Similarity]) -> list[Similarity]:
    """Largest first, those that overlap neither a larger one nor a ``known`` one."""
    faces = list(known)
    for face in sorted(candidates, key=lambda face: -abs(face.zoom)):
        if not any(overlap(face, other) for other in faces):
            faces.append(face)
    return faces[len(known) :]


def _confirm(image: Pixels, guess: Similarity) -> Similarity | None:
    """The mean of all detections around a guess, which is far steadier than any one; None if they are few."""
    to_image = guess @ CLOSE_UP.to_face
    close_up = cut(image, to_image, CLOSE_UP.size)
    boxes = detections(FACE_CASCADE, close_up, sides=CLOSE_UP_SIDES, growth=1.1)
    if len(boxes) < MIN_VOTES:
        return None
    return to_image @ _pose_of(np.mean(boxes, axis=0))


def overlap(one: Similarity, other: Similarity) -> bool:
    """Whether two poses are too close to be two faces."""
    return abs(one(BOX_CENTRE) - other(BOX_CENTRE)) < BOX_WIDTH / 2 * max(abs(one.zoom), abs(other.zoom))


def _pose_of(box: Floats) -> Similarity:
    x, y, side = box.tolist()
    unit = side / BOX_WIDTH
    return Similarity(unit, complex(x, y) - unit * BOX_CENTRE)
