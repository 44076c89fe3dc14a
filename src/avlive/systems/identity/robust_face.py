"""Face verification that tolerates changes of pose, light, focus and alignment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge, Le

from avlive.core.arrays import Arrays, Floats
from avlive.core.cache import memoised
from avlive.core.errors import UnusableClip
from avlive.core.limits import Count, NonNegative, Positive, Share
from avlive.features.face.edges import Hog
from avlive.features.sample import Sample
from avlive.features.track import FaceTrack
from avlive.systems.base import Scores, Speaker, System
from avlive.systems.identity.capture_conditions import CONDITION_SHIFT, CONDITIONS, measure_condition_shift
from avlive.systems.identity.face_augmentation import augment_faces
from avlive.systems.identity.speaking_face import LEAST_MARGIN, speaking_margin

BACKDROP_ROWS, BACKDROP_COLUMNS = slice(30, 70), (slice(8), slice(-8, None))  # of the head crop, beside the temples
LEAST_SPREAD = 1e-3


@dataclass(frozen=True)
class RobustFace(Hog, System):
    """The cell-wise similarity of HOG descriptors, after soft nuisance attribute projection (NAP)."""

    streams: ClassVar[tuple[str, ...]] = ("video",)
    gates: ClassVar[Mapping[str, float]] = {"speaking_margin": LEAST_MARGIN}

    frames: Count = 8
    """How many frames of a clip are looked at, spread evenly."""
    damping: NonNegative = 1000.0
    """How strongly NAP shrinks the directions in which one person's face varies; 0 leaves them."""
    augmentations: Annotated[int, Ge(0)] = 12
    """Simulated cameras, lamps and poses for each background speaker, from which NAP learns too."""
    search_shift: Annotated[float, Ge(0), Le(3)] = 2.0
    """The grid is also laid on a probe this many pixels higher and lower, and the best match counts."""
    search_zoom: Annotated[float, Ge(0), Le(0.08)] = 0.05
    """Likewise, it is laid larger and smaller by this share."""
    search_sideways: Annotated[int, Ge(0), Le(6)] = field(default=3, metadata={"unstored": 0})
    """Likewise, the probe is mirrored about an axis this many pixels to each side, as a turned face is off centre."""
    cosine_share: Share = 0.6
    """The cosine's share of a cell's similarity; a Gaussian kernel of the distance has the rest."""
    condition_scales: tuple[Positive, Positive, Positive, Positive, Positive, Positive] = (
        0.1,
        0.15,
        0.05,
        0.1,
        0.1,
        0.3,
    )
    """Usual differences on one camera: in log size, brightness, side light, asymmetry, sharpness and backdrop."""

    def fit(self, background: Sequence[Speaker], rng: np.random.Generator) -> Arrays:
        people, changes = [], []
        for speaker in background:
            faces = [self._faces(sample.track) for sample in speaker.samples]
            # Two frames are enough for a simulated clip.
            copies = [
                augment_faces(each[:: -(-self.frames // 2)], rng) for each in islice(cycle(faces), self.augmentations)
            ]
            clips = self._describe(np.stack([*map(self._get_edge_maps, faces), *map(self.edge_maps, copies)]))
            people.append(clips[: len(faces)].mean(axis=0))
            changes.append(clips - people[-1])
        _, sizes, axes = np.linalg.svd(np.concatenate(changes), full_matrices=False)
        kept = (1 + self.damping * sizes**2 / (np.sum(sizes**2) + 1e-12)) ** -0.5
        model = {"mean": np.mean(people, axis=0), "nuisance": axes * np.sqrt(1 - kept)[:, None]}
        spread = np.square(self._project(model, np.stack(people))).sum(axis=(0, 2)) / max(len(people) - 1, 1)
        # A few people say little about one cell's spread, so it is drawn toward that of all cells.
        return model | {"spread": np.maximum((spread + spread.mean()) / 2, LEAST_SPREAD)}

    def enrol(self, model: Arrays, speaker: Speaker) -> Arrays:
        tracks = [sample.track for sample in speaker.samples]
        clips = self._describe(np.stack([self._get_edge_maps(self._faces(track)) for track in tracks]))
        conditions = np.mean(list(map(self._describe_conditions, tracks)), axis=0)
        return {"faceprint": self._project(model, clips).mean(axis=0), CONDITIONS: conditions}

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        faces, match = self._faces(probe.track), partial(self._match, model, claims)
        axes = {-self.search_sideways, 0, self.search_sideways}
        maps = np.stack([np.roll(self._get_edge_maps(faces), axis, axis=-1) for axis in sorted(axes)])
        return {
            "score": match(maps).max(axis=0),
            "quality": self.picture_quality(faces) * float(probe.track.found.mean()),
            "speaking_margin": speaking_margin(
                probe.track, lambda groups: match(np.stack(list(map(self.edge_maps, groups)))), frames=self.frames
            ),
            CONDITION_SHIFT: measure_condition_shift(claims, self._describe_conditions(probe.track)),
        }

    def _match(self, model: Arrays, claims: Sequence[Arrays], maps: Floats) -> Floats:
        """(stacked `edge_maps`, claims): the similarity at the best placement of the grid."""
        shifts = (-self.search_shift, 0, self.search_shift)
        descriptors = self._describe(maps, [(shifts, 1 + sign * self.search_zoom) for sign in (-1, 0, 1)])
        enrolled = [claim["faceprint"] for claim in claims]
        scores = self._similarities(self._project(model, descriptors), enrolled, spread=model["spread"])
        return scores.reshape(len(claims), len(maps), 9).max(axis=2).T

    def _faces(self, track: FaceTrack) -> Floats:
        seen = np.flatnonzero(track.found)
        if not len(seen):
            raise UnusableClip("no face was found")
        chosen = seen[((np.arange(self.frames) + 0.5) * len(seen) / self.frames).astype(int)]
        return track.face[chosen].astype(np.float32)

    def _describe(self, maps: Floats, grids: Sequence[tuple[Sequence[float], float]] = (((0,), 1),)) -> Floats:
        """One descriptor a row: of each of ``maps`` in turn, under each grid's shifts (pixels down) at its zoom."""
        maps = maps + self.mirror_maps(maps)
        cells = np.concatenate([self.edge_cells(maps, shifts=shifts, zoom=zoom) for shifts, zoom in grids], axis=1)
        return cells.reshape(-1, cells[0, 0].size)

    @memoised
    def _get_edge_maps(self, faces: Floats) -> Floats:
        return self.edge_maps(faces)

    def _describe_conditions(self, track: FaceTrack) -> Floats:
        """The features of `condition_scales` in its units, with the backdrop on the left and on the right."""
        faces = self._faces(track)
        side = faces.shape[-1]
        cheeks = self.log_brightness(faces[:, side // 4 : -side // 4, side // 6 : -side // 6]).mean(axis=(0, 1))
        left, right = (half.mean() for half in np.array_split(cheeks, 2))
        features = [
            np.log(np.median(np.hypot(*track.pose[:, :, 0].T))),
            (left + right) / 2,
            left - right,
            self.measure_asymmetry(self._get_edge_maps(faces)),
            np.log(self.measure_sharpness(faces)),
            *(self.log_brightness(track.head[:, BACKDROP_ROWS, columns]).mean() for columns in BACKDROP_COLUMNS),
        ]
        return (np.array(features) / [*self.condition_scales, self.condition_scales[-1]]).astype(np.float32)

    def _project(self, model: Arrays, descriptors: Floats) -> Floats:
        """Take off the mean face and apply NAP: (rows, cells, bins)."""
        centred = descriptors - model["mean"]
        projected = centred - centred @ model["nuisance"].T @ model["nuisance"]
        return projected.reshape(len(descriptors), -1, 2 * self.orientations)

    def _similarities(self, probes: Floats, enrolled: Sequence[Floats], *, spread: Floats) -> Floats:
        """(enrolled, probes), at most 1. Cells weigh alike, so glasses or a fringe spoil only their own.

        The cosine survives blur and grain. The distance ignores what an unfamiliar camera adds to both faces.
        """
        probes = np.ascontiguousarray(probes.mT)  # NumPy is slow along a last axis as short as the bins
        squares, scores = np.square(probes).sum(axis=1), np.empty((len(enrolled), len(probes)))
        for cells, row in zip(enrolled, scores, strict=True):
            products, own = np.einsum("pbc,bc->pc", probes, cells.T.copy()), np.square(cells).sum(axis=1)
            cosine = products / np.sqrt(squares * own + 1e-30)
            kernel = np.exp((2 * products - squares - own) / spread)
            row[:] = np.mean(self.cosine_share * cosine + (1 - self.cosine_share) * kernel, axis=-1)
        return scores
