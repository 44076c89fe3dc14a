"""The face front end: from a clip's frames to aligned crops."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from itertools import chain, groupby, islice
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from avlive.core.arrays import Array, Floats, Pixels
from avlive.core.errors import UnusableClip
from avlive.features.face.active_speaker import find_speaker
from avlive.features.face.crowd import Crowd
from avlive.features.face.detector import HAAR, HAAR_WITH_TURNS, Detector
from avlive.features.face.follow import Follower, Sighting, View
from avlive.features.face.rotation import find_quarter_turns, is_inverted, track_rotated
from avlive.features.face.yunet import YuNet
from avlive.features.template import FACE, HEAD, JAW, LIPS, MOUTH, Window
from avlive.features.track import HEAD_STEP, FaceTrack
from avlive.features.warp import Similarity, cut, warp
from avlive.io.networks import DetectorNetwork
from avlive.media.recording import FRAME_RATE, Frames

Side = Annotated[int, Ge(12), Le(128)]
OPENING_FRAMES = 10 * FRAME_RATE
"""A shot is aligned on its opening, so that later frames need not be held back."""
MOST_HELD_SIGHTINGS = 80 * FRAME_RATE
"""Of all faces, while the speaker is being chosen: some 40 MB. A clip with more is followed again."""
ALIGNMENT_FRAMES = 32
LEAST_LIGHT = 0.85
"""Darker frames, as in a fade, are left out of the alignment: their change would be taken for the mouth's."""


class FaceNotFound(UnusableClip):
    """The frames decode, but too few of them show an upright face."""


class Crops(NamedTuple):
    """One frame of a `FaceTrack`."""

    frame: int
    face: Pixels
    lips: Pixels
    jaw: Pixels
    head: Pixels | None
    pose: Floats
    lip_pose: Floats


@dataclass(frozen=True)
class FaceTracker:
    """Finds the face that is speaking, follows it, and cuts crops on a fixed template."""

    face_size: Side = FACE.size[0]
    """Side of the square face crop, in pixels."""
    lips_width: Side = LIPS.size[0]
    """Width of the lip crop, in pixels."""
    lips_height: Side = LIPS.size[1]
    """Height of the lip crop, in pixels."""
    detector: Literal["haar", "network"] = "haar"
    """OpenCV's cascades, or networks.detector, which also finds turned, small and tilted faces."""
    follow_turns: bool = field(default=True, metadata={"unstored": False})
    """Whether the cascades also search for profiles, and a head that turns away is followed by optical flow."""

    def __post_init__(self) -> None:
        if self.detector not in ("haar", "network"):
            raise ValueError(f"detector must be haar or network, not {self.detector!r}")

    @property
    def network(self) -> DetectorNetwork | None:
        """The network that it tracks with, if any: the hub's, unless it was given another by `using`."""
        return DetectorNetwork() if self.detector == "network" else None

    def using(self, network: DetectorNetwork) -> FaceTracker:
        """This tracker with ``network`` in place of the hub's. The cascades need none."""
        return _WithNetwork(**self.settings(), own=network) if self.network else self

    def settings(self) -> dict[str, Any]:
        """As under `face` in the config."""
        return {setting.name: getattr(self, setting.name) for setting in fields(FaceTracker)}

    def track(self, frames: Frames, audio: Floats | None = None) -> FaceTrack:
        """Raises `UnusableClip` unless a face is followed through at least half of the frames.

        ``audio`` only helps to choose among several faces. Frames that are stored sideways or upside down give upright
        crops, with poses that refer to the frames as they are stored.
        """
        detector = (
            YuNet(self.network.path()).detector() if self.network else HAAR_WITH_TURNS if self.follow_turns else HAAR
        )
        try:
            track = self._track_upright(frames, audio, detector)
        except FaceNotFound:
            if not (turns := find_quarter_turns(frames)):
                raise
        else:  # the network can take an inverted face for an upright one, which the cascade does not
            if not (self.network and is_inverted(track) and (turns := find_quarter_turns(frames))):
                return track
        return track_rotated(frames, turns, lambda upright: self._track_upright(upright, audio, detector))

    def _track_upright(self, frames: Frames, audio: Floats | None, detector: Detector) -> FaceTrack:
        face = FACE.resized((self.face_size, self.face_size))
        lips = LIPS.resized((self.lips_width, self.lips_height))
        canvas = _canvas_for(face, lips, JAW)

        def cropped(sightings: Iterator[Sighting]) -> list[Crops]:
            shots = groupby(sightings, key=lambda sighting: sighting.shot)
            return [crops for _, shot in shots for crops in _crop_shot(shot, detector, canvas, face=face, lips=lips)]

        follower = Follower(canvas, detector)
        seen = cropped(follower.follow(frames(False)))
        length, faces_seen = follower.frames, follower.faces_seen
        if faces_seen > 1:
            crowd = Crowd(canvas, detector)
            sightings = crowd.follow(frames(False))
            held = list(islice(sightings, MOST_HELD_SIGHTINGS))
            speaker = find_speaker(crowd, chain(held, sightings), audio)
            everyone = held if len(held) < MOST_HELD_SIGHTINGS else Crowd(canvas, detector).follow(frames(False))
            seen = cropped(sighting for number, sighting in everyone if number == speaker)
            length, faces_seen = crowd.frames, max(faces_seen, crowd.faces_seen)
        if not seen:
            raise FaceNotFound("no face found")
        if 2 * len(seen) < length:
            raise FaceNotFound(f"the face is lost for most of the clip: found in {len(seen)} of {length} frames")

        times = np.arange(length)
        filled = _nearest(seen, times)
        heads = _nearest([crops for crops in seen if crops.head is not None], times[::HEAD_STEP])
        return FaceTrack(
            face=np.array([crops.face for crops in filled]),
            lips=np.array([crops.lips for crops in filled]),
            jaw=np.array([crops.jaw for crops in filled]),
            head=np.array([crops.head for crops in heads]),
            pose=np.array([crops.pose for crops in filled], np.float32),
            lip_pose=np.array([crops.lip_pose for crops in filled], np.float32),
            found=times == [crops.frame for crops in filled],
            faces_seen=np.array(faces_seen),
        )


@dataclass(frozen=True, kw_only=True)
class _WithNetwork(FaceTracker):
    """Apart from `FaceTracker`, whose fields are the config's keys."""

    own: DetectorNetwork

    @property
    def network(self) -> DetectorNetwork:
        return self.own


def _canvas_for(*windows: Window) -> Window:
    """What to keep of each frame: the crops with room to correct them, a little finer than the finest."""
    density = 1.1 * max(window.density for window in windows)
    top = min(window.top for window in windows) - 0.4
    bottom = max(window.top + window.size[1] / window.density for window in windows) + 0.5
    width = max(window.width for window in windows) + 0.7
    return Window(top, width, (math.ceil(width * density), math.ceil((bottom - top) * density)))


def _crop_shot(
    shot: Iterator[Sighting], detector: Detector, canvas: Window, *, face: Window, lips: Window
) -> Iterator[Crops]:
    opening = list(islice(shot, OPENING_FRAMES))
    on_eyes, on_mouth = _anchors([sighting.face for sighting in opening], detector, canvas)
    from_face, from_head = on_eyes @ face.to_face, on_eyes @ HEAD.to_face
    from_lips, from_jaw = on_mouth @ lips.to_face, on_mouth @ JAW.to_face
    last = None
    for frame, _, pose, view, head in chain(opening, shot):
        if view is not last:
            last = view
            crops = Crops(
                frame,
                face=cut(view.picture, view.placement @ from_face, face.size),
                lips=cut(view.picture, view.placement @ from_lips, lips.size),
                jaw=cut(view.picture, view.placement @ from_jaw, JAW.size),
                head=None,
                pose=(pose @ from_face).matrix(),
                lip_pose=(pose @ from_lips).matrix(),
            )
        yield crops._replace(
            frame=frame, head=cut(head.picture, head.placement @ from_head, HEAD.size) if head else None
        )


def _anchors(views: list[View], detector: Detector, canvas: Window) -> tuple[Similarity, Similarity]:
    """From the template's face units to the shot's: with the template placed on the eyes, and on the mouth."""
    to_face = canvas.to_face
    spaced = views[:: math.ceil(len(views) / ALIGNMENT_FRAMES)]
    steadied = np.array([warp(view.picture, view.placement @ to_face, canvas.size) for view in spaced])
    light = steadied.mean(axis=(1, 2))
    pose, mouth = detector.align(steadied[light >= LEAST_LIGHT * np.median(light)], to_face.inverse())
    return to_face @ pose, to_face @ pose @ Similarity(1, mouth - MOUTH)


def _nearest(seen: list[Crops], times: Array) -> list[Crops]:
    """For each of ``times``, the crops that are nearest in time."""
    frames = np.array([crops.frame for crops in seen])
    return [seen[index] for index in np.searchsorted((frames[1:] + frames[:-1]) / 2, times)]
