"""Following one face through a clip in a single pass, keeping only small pictures of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from avlive.core.arrays import Pixels
from avlive.features.face.detect import overlap
from avlive.features.face.detector import Detector
from avlive.features.face.register import Reference, correlate_patches
from avlive.features.face.turning import estimate_motion
from avlive.features.template import LEFT_EYE, MOUTH, NOSTRILS, RIGHT_EYE, Window
from avlive.features.track import HEAD_STEP
from avlive.features.warp import Similarity, cut
from avlive.media.recording import with_repeats

HEAD_CANVAS = Window(top=-2.5, width=4.4, size=(132, 150))
"""`template.HEAD` with room for the alignment's corrections."""
GOOD_MATCH = 0.85
"""A correlation with the reference below this may be a false fit, so a wider search is tried."""
LOST_MATCH = 0.6
MAX_DROP = 0.15
"""A turning head lowers the correlation gradually. A sudden drop is a damaged frame, a cover or a cut."""
RECUT_SHIFT = 0.1
"""Face units. A face that moved further than this since the last frame is cut out again."""
GLITCH_FRAMES = 2
"""A face lost for no longer than this is waited for, so that a damaged frame does not become a reference."""
MAX_SCAN_STEP = 50
CHECK_BELOW, CHECK_STEP = 0.9, 4
"""A fit with a lower correlation may have slid off a turning face, so the detector checks it every so many frames,
and after a jump or a gap."""
MAX_SLIP = 0.35
"""Face units from where the detector sees the eyes and the mouth."""
FLOW_MATCHES = 0.8, 0.93
"""Correlations with the reference between which the pose passes from that of the optical flow to the reference's."""
MIN_FLOW_MATCH = 0.8
"""The least correlation with the previous frame at which optical flow is trusted."""
FLOW_CHECK_STEP, MAX_FLOW_FRAMES = 20, 60
"""Optical flow drifts. So the detector checks it every so many frames, and unconfirmed it ends after so many."""
MAX_DRIFT = 0.5
"""Face units from the detector's pose, which is rough on a turned face."""
AT_REST = 1e-5
"""Face units. A fit that moved less than this is what the same frame would give again."""


class View(NamedTuple):
    """A small picture of the face."""

    picture: Pixels
    placement: Similarity
    """From the shot's face units to the picture's pixels."""


class Sighting(NamedTuple):
    """The face in one frame."""

    frame: int
    shot: int
    """Sightings of a shot were matched to one reference, so they share its face units, which are only roughly right."""
    pose: Similarity
    """From the shot's face units to frame pixels."""
    face: View
    head: View | None
    """In every `HEAD_STEP`th frame, and wherever the face is picked up."""


class Fit(NamedTuple):
    pose: Similarity
    view: View
    match: float
    """The correlation with the reference; 0 if only optical flow found the face."""


class Subject:
    """A face that is being followed. ``canvas`` is the part of it to keep."""

    def __init__(self, canvas: Window, detector: Detector) -> None:
        self.pose = Similarity()
        self.last_seen = -1
        self.next_scan = 0
        """The first frame in which to ask the detector, should the face be lost."""
        self.awaited_until = -1
        """The last frame in which a loss may still be a glitch."""
        self._canvas = canvas
        self._to_face = canvas.to_face
        self._to_canvas = canvas.to_face.inverse()
        self._reference: Reference | None = None
        self._shot = 0
        self._last_match = 1.0
        self._detector = detector
        self._flow_frames = 0
        self._last_view: View | None = None

    def near_last_place(self, index: int, frame: Pixels) -> Fit | None:
        if self._reference is None:
            self._flow_frames += 1
            return None
        image = self._cut_canvas(frame, self.pose)
        fit = self._match(frame, self.pose, image, least=max(self._last_match - MAX_DROP, LOST_MATCH))
        self._flow_frames = 0 if fit and fit.match >= FLOW_MATCHES[0] else self._flow_frames + 1
        if self._detector.follows_turns and index <= self.awaited_until and not (fit and fit.match >= FLOW_MATCHES[1]):
            fit = self._follow_flow(frame, image, fit) or fit
            if fit and self._flow_frames and self._flow_frames % FLOW_CHECK_STEP == 0:
                return self._check_drift(frame, fit)
        if not (fit and (locate := self._detector.locate) and fit.match < CHECK_BELOW):
            return fit
        if index % CHECK_STEP and self.last_seen == index - 1 and _distance(fit.pose, self.pose) < MAX_SLIP / 2:
            return fit
        if (face := locate(frame, fit.pose)) is None:
            return None
        if _distance(fit.pose, face) < MAX_SLIP:
            return fit
        # No glitch, so nothing to wait for.
        self._reference, self.pose, self.awaited_until, self.next_scan = None, face, -1, index
        return None

    def pick_up(self, frame: Pixels, face: Similarity) -> Fit:
        """Go on from a detected ``face``: in the same shot if it matches the reference, or else in a new one."""
        view = View(self._cut_canvas(frame, face), self._to_canvas)
        if fit := self._match(frame, face, view.picture, least=GOOD_MATCH):
            return fit
        self._reference = Reference(view.picture, view.placement)
        self._shot += 1
        return Fit(face, view, 1.0)

    def put_off_scan(self, index: int) -> None:
        """The longer nobody is there, the less often it is worth looking."""
        self.next_scan = index + min(2 + (index - self.last_seen) // 5, MAX_SCAN_STEP)

    def seen(self, index: int, frame: Pixels, fit: Fit) -> Sighting:
        head = _head(frame, fit.pose) if index % HEAD_STEP == 0 or self.last_seen < index - 1 else None
        self.pose, self._last_match, self._last_view = fit.pose, fit.match, fit.view
        self.last_seen, self.awaited_until, self.next_scan = index, index + GLITCH_FRAMES, index + GLITCH_FRAMES + 1
        return Sighting(index, self._shot, fit.pose, fit.view, head)

    def _follow_flow(self, frame: Pixels, image: Pixels, fit: Fit | None) -> Fit | None:
        """The face moved on from the previous frame, and drawn towards the reference's ``fit`` if that is good."""
        if self._last_view is None:
            return None
        to_frame = self.pose @ self._to_face
        placement = estimate_motion(*self._last_view, image, self._to_canvas)
        if placement is None or correlate_patches(*self._last_view, image, placement) < MIN_FLOW_MATCH:
            return None
        pose, match = to_frame @ placement, fit.match if fit else 0.0
        if fit:
            weight = max((match - FLOW_MATCHES[0]) / (FLOW_MATCHES[1] - FLOW_MATCHES[0]), 0) ** 3
            pose = Similarity(
                pose.zoom + weight * (fit.pose.zoom - pose.zoom), pose.shift + weight * (fit.pose.shift - pose.shift)
            )
        if not _is_in_frame(pose, frame):
            return None
        return Fit(pose, View(image, to_frame.inverse() @ pose), match)

    def _check_drift(self, frame: Pixels, fit: Fit) -> Fit | None:
        """``fit``, unless the detector has not confirmed it for `MAX_FLOW_FRAMES`: then the detected face, if any."""
        face = next((face for face in self._detector.search(frame) if overlap(face, fit.pose)), None)
        if face and _distance(fit.pose, face) < MAX_DRIFT:
            self._flow_frames = 0
        if self._flow_frames < MAX_FLOW_FRAMES:
            return fit
        self._flow_frames, self._last_view = 0, None
        return self.pick_up(frame, face) if face else None

    def _cut_canvas(self, frame: Pixels, pose: Similarity) -> Pixels:
        return cut(frame, pose @ self._to_face, self._canvas.size)

    def _match(self, frame: Pixels, guess: Similarity, image: Pixels, *, least: float) -> Fit | None:
        """The current shot's face, if it is near ``guess`` and correlates with the reference by ``least``.

        ``image`` is the canvas at ``guess``.
        """
        if self._reference is None:
            return None
        fit = self._refine(self._reference, frame, guess, image)
        if fit.match < GOOD_MATCH:
            peak = self._reference.search(frame, guess)
            further = self._refine(self._reference, frame, peak, self._cut_canvas(frame, peak))
            # A near tie is the same fit again, and switching between the two would only add jitter.
            fit = further if further.match > fit.match + 0.02 else fit
        return fit if fit.match >= least and _is_in_frame(fit.pose, frame) else None

    def _refine(self, reference: Reference, frame: Pixels, pose: Similarity, image: Pixels) -> Fit:
        for is_recut in (False, True):
            image = self._cut_canvas(frame, pose) if is_recut else image
            placement, match = reference.refine(image, self._to_canvas)
            moved = self._to_face @ placement
            pose @= moved
            if abs(moved.shift) + abs(moved.zoom - 1) < RECUT_SHIFT:
                break
        return Fit(pose, View(image, placement), match)


class Follower:
    """Follows whoever is in view, across cuts too, for as long as there is only one face."""

    def __init__(self, canvas: Window, detector: Detector) -> None:
        self.frames = 0
        self.faces_seen = 1
        self._canvas = canvas
        self._detector = detector

    def follow(self, frames: Iterable[Pixels]) -> Iterator[Sighting]:
        """Yield the frames that have the face. It ends early once `faces_seen` is more than 1."""
        subject, detector, next_census = Subject(self._canvas, self._detector), self._detector, 0
        at_rest: Fit | None = None
        for index, (frame, repeats) in enumerate(with_repeats(frames)):
            self.frames = index + 1
            fit = at_rest if repeats and at_rest else subject.near_last_place(index, frame)
            if fit is None and index >= subject.next_scan:
                subject.put_off_scan(index)
                if faces := detector.search(frame):
                    fit = subject.pick_up(frame, faces[0])
                    self.faces_seen, next_census = len(faces), index + detector.census_step
            elif fit and index >= next_census:
                self.faces_seen = 1 + len(detector.find_faces(frame, 0, [fit.pose]))
                next_census = index + detector.census_step
            if self.faces_seen > 1:
                return
            is_settled = fit and fit.match >= LOST_MATCH and _distance(fit.pose, subject.pose) < AT_REST
            at_rest = fit if repeats and is_settled else None
            if fit:
                yield subject.seen(index, frame, fit)


def _distance(pose: Similarity, other: Similarity) -> float:
    """The furthest apart that they put an eye or the mouth, in ``other``'s face units."""
    return max(abs(pose(point) - other(point)) for point in (LEFT_EYE, RIGHT_EYE, MOUTH)) / abs(other.zoom)


def _is_in_frame(pose: Similarity, frame: Pixels) -> bool:
    nose = pose(NOSTRILS)
    return 0 <= nose.real < frame.shape[1] and 0 <= nose.imag < frame.shape[0]


def _head(frame: Pixels, pose: Similarity) -> View:
    to_face = HEAD_CANVAS.to_face
    return View(cut(frame, pose @ to_face, HEAD_CANVAS.size), to_face.inverse())
