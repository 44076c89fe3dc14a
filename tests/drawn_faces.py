"""Clips of the demo corpus's drawn face, placed by known transforms."""

from functools import cache

import cv2
import numpy as np

from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.drawn_face import EYE_DISTANCE, ORIGIN
from avlive.corpora.demo.filming import demo_recording
from avlive.features.face.tracker import FaceTracker
from avlive.features.template import FACE
from avlive.features.warp import Similarity, cut, turn

WALL = 135


@cache
def recording(speaker=0):
    demo = Demo()
    clips = demo.clips("unused")
    name = sorted({clip.speaker for clip in clips})[speaker]
    return demo_recording(demo, next(clip for clip in clips if clip.speaker == name))


@cache
def talking(speaker=0):
    return list(recording(speaker).frames(False))


def at(x, y, *, eyes=40, tilt=0):
    """A pose: the point between the eyes, their distance, and the tilt in degrees."""
    return Similarity(eyes * turn(tilt).zoom, complex(x, y))


def scene(*poses, size=(320, 240), speaker=0):
    """A wall with one photograph of the speaker at each pose."""
    return wall_of(*((pose, talking(speaker)[0]) for pose in poses), size=size)


def wall_of(*faces, size=(320, 240)):
    """Each face is a pose and a frame of `talking`."""
    frame = np.full(size[::-1], WALL, np.uint8)
    for pose, photograph in faces:
        to_photograph = Similarity(EYE_DISTANCE, complex(*ORIGIN)) @ pose.inverse()
        centre = pose(0.3j)
        head = cv2.circle(
            np.zeros_like(frame), (round(centre.real), round(centre.imag)), round(2 * abs(pose.zoom)), 1, -1
        )
        frame = np.where(head, cut(photograph, to_photograph, size), frame)
    return frame


def track(frames, **settings):
    return FaceTracker(**settings).track(lambda colour: iter(frames))


def poses_of(face_track):
    """From face units to frame pixels."""
    to_pixels = FACE.to_face.inverse()
    return [
        Similarity(complex(*pose[:, 0]), complex(*pose[:, 2])) @ to_pixels for pose in face_track.pose.astype(float)
    ]
