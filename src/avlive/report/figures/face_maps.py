"""Maps over the face, drawn on a neutral outline unless the participants' faces may be shown.

Places are x + iy in shares of the face crop's side, so they hold for a crop of any size.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from avlive.core.arrays import Array, Floats
from avlive.experiment.fitting import Fitted
from avlive.features.template import CHIN, FACE, LEFT_EYE, MOUTH, MOUTH_WIDTH, NOSTRILS, RIGHT_EYE
from avlive.features.track import TRACK_FIELDS, FaceTrack
from avlive.io.linked_arrays import LinkedArrays
from avlive.plotting.palette import COLOURS
from avlive.plotting.style import create_panels
from avlive.report.figures.drawing import MAX_SPEAKERS, Drawing
from avlive.report.figures.model_plots import judged_splits
from avlive.report.results import Results
from avlive.study.cached import CachedCorpus
from avlive.study.paths import ResultPaths
from avlive.study.shelf import Shelf

PATCH, NODE_STEP = 12, 5  # pixels: the side of a node's patch, and from one node to the next, as in `patch_dct`
TILE, MARGIN = (1.1, 1.4), 0.05
TILES_ACROSS = 8
LONGEST_NAME = 14
LANDMARKS = {LEFT_EYE: "an eye", RIGHT_EYE: "an eye", NOSTRILS: "the nose", MOUTH: "the mouth", CHIN: "the chin"}
UNIT = "mutual information with the audio (bits)"


def first_tracks(paths: ResultPaths) -> dict[str, FaceTrack]:
    """The first live clip that was tracked, of each of the first `MAX_SPEAKERS`."""
    shelf = Shelf(paths.stream_index("video"))
    live = [clip for clip in CachedCorpus(paths).clips() if not clip.attack and not shelf.failures[clip.clip]]
    first = {clip.speaker: clip.clip for clip in live[::-1]}
    return {speaker: FaceTrack(**shelf.read(first[speaker], TRACK_FIELDS)) for speaker in sorted(first)[:MAX_SPEAKERS]}


def contact_sheet(tracks: Mapping[str, FaceTrack], width: float | None = None) -> Iterator[Drawing]:
    if not tracks:
        return
    figure, axes = create_panels(len(tracks), width, max_columns=4, size=(2.25, 0.85), min_size=(1, 0.55))
    for ax, (name, track) in zip(axes, tracks.items(), strict=True):
        right = 0.0
        for crop in (track.head[len(track.head) // 2], track.face[len(track.face) // 2], track.lips.mean(axis=0)):
            left, right = right, right + crop.shape[1] / crop.shape[0]
            ax.imshow(crop, cmap="gray", vmin=0, vmax=255, extent=(left, right, 1, 0), interpolation="bicubic")
        middle = (left + right) / 2
        ax.plot([left, right, middle, middle], [0.5, 0.5, 0, 1], "+", color=COLOURS[4], markersize=9)
        ax.set(title=name, xlim=(0, right), ylim=(1, 0))
        ax.set_axis_off()
    caption = (
        f"Head, face and mean lips of one clip of each speaker, up to {MAX_SPEAKERS}. "
        "The mouth should be level and between the marks."
    )
    yield Drawing("speakers", "speakers", "What the face tracker sees", caption, figure)


def node_maps(results: Results, tracks: Mapping[str, FaceTrack]) -> Iterator[Drawing]:
    """Each node's mutual information with the audio: for the corpus, and for each speaker."""
    faces, side = {name: track.face.mean(axis=0) for name, track in tracks.items()}, results.outline.face_size
    width = results.outline.figure_width
    for declared, protocol, system, _ in (model for model in results.outline.models if model.figure.kind == "node-map"):
        path = results.paths.model(protocol, system)
        backgrounds, speakers = [], dict[str, list[tuple[Floats, Floats]]]()
        stored = LinkedArrays(path)
        for fitted in (Fitted.of(stored, split) for split in judged_splits(path)):
            backgrounds.append(fitted.model["map"])
            for claim, enrolment in fitted.enrolments.items():
                speakers.setdefault(claim.speaker, []).append((enrolment["map"], enrolment["strength"]))
        name, section, source = declared.label.lower(), declared.section, f"({system}, {protocol} protocol)"
        yield Drawing(
            f"{name}-map",
            section,
            f"{declared.label} map {source}",
            *_corpus_map(np.mean(backgrounds, 0), faces, side, width),
        )
        title = f"{declared.label} map and articulation strength of each speaker {source}"
        if speakers:  # a long trial list's enrolments are not stored
            yield Drawing(f"{name}-speakers", section, title, *_speaker_maps(speakers, faces, side, width))


def _corpus_map(grid: Floats, faces: Mapping[str, Array], side: int, width: float | None) -> tuple[str, Figure]:
    figure, (ax,) = create_panels(1, width, size=(5, 3))
    face = np.mean([*faces.values()], axis=0) if faces else None
    figure.colorbar(
        _tile(ax, grid, face, side=side, corner=0j, most=float(grid.max())),
        label=UNIT.replace(" with", "\nwith"),
        shrink=0.9,
    )
    ax.set(xlim=(-MARGIN, 1 + MARGIN), ylim=(1 + MARGIN, -MARGIN))
    row, column = (PATCH / 2 + NODE_STEP * np.array(np.unravel_index(grid.argmax(), grid.shape))) / side
    nearest = min(LANDMARKS, key=lambda point: abs(complex(*FACE.share(point)) - complex(column, row)))
    caption = (
        "How much the motion at each node of the face grid has to do with the sound, over the background speakers. "
        f"The peak, {grid.max():.3f} bits, is nearest to {LANDMARKS[nearest]}."
    )
    return caption, figure


def _speaker_maps(
    speakers: Mapping[str, list[tuple[Floats, Floats]]], faces: Mapping[str, Array], side: int, width: float | None
) -> tuple[str, Figure]:
    """``speakers`` has the map and the strength of each one's enrolments."""
    speakers = dict(sorted(speakers.items())[:MAX_SPEAKERS])
    maps = {name: np.mean([grid for grid, _ in own], axis=0) for name, own in speakers.items()}
    strengths = {name: float(np.mean([strength for _, strength in own])) for name, own in speakers.items()}
    across = min(TILES_ACROSS, len(maps), int(width / 0.75) if width else TILES_ACROSS)
    down = -(-len(maps) // across)
    figure, (ax,) = create_panels(1, width, size=(across + 0.9, max(1.25 * down, 2)), min_size=(0.1, 2))
    most = max(float(grid.max()) for grid in maps.values())
    for index, speaker in enumerate(sorted(maps, key=lambda name: (-strengths[name], name))):
        corner = complex(index % across * TILE[0], index // across * TILE[1])
        image = _tile(ax, maps[speaker], faces.get(speaker), side=side, corner=corner, most=most)
        name = speaker if len(speaker) <= LONGEST_NAME else f"{speaker[:6]}\N{HORIZONTAL ELLIPSIS}{speaker[-7:]}"
        text = f"{name}\n{strengths[speaker]:.3f}"
        ax.text(corner.real + 0.5, corner.imag + 1 + MARGIN, text, ha="center", va="top", fontsize="small")
    ax.set(xlim=(-MARGIN, across * TILE[0]), ylim=(down * TILE[1], -MARGIN))
    figure.colorbar(image, label=UNIT.replace(" with", "\nwith"), shrink=min(0.9, 2.5 / down), fraction=0.04, pad=0.02)
    caption = (
        f"The map of each speaker, up to {MAX_SPEAKERS}, from enrolment and on one scale. "
        "The number is the articulation strength: the mean over the nodes that are scored, in bits. "
        "The strongest comes first."
    )
    return caption, figure


def _tile(ax: Axes, grid: Floats, face: Array | None, *, side: int, corner: complex, most: float) -> AxesImage:
    def extent(start: float, length: float) -> tuple[float, float, float, float]:
        left, top = corner.real + start, corner.imag + start
        return left, left + length, top + length, top

    if face is None:
        outline = _outline() + corner
        ax.plot(outline.real, outline.imag, color="white", linewidth=1.5, alpha=0.7)  # shows on the darkest nodes
        ax.plot(outline.real, outline.imag, color="#222222", linewidth=0.7)
    else:
        ax.imshow(face, cmap="gray", extent=extent(0, 1))
    ax.set_axis_off()
    nodes = extent((PATCH - NODE_STEP) / 2 / side, NODE_STEP * len(grid) / side)
    opacity = 1 if face is None else 0.55
    return ax.imshow(grid, cmap="YlOrBr", vmin=0, vmax=most, extent=nodes, alpha=opacity, interpolation="none")


def _outline() -> Array:
    """A schematic face, with NaN between the strokes."""

    def arc(centre: complex, width: float, height: float, turns: tuple[float, float] = (0, 1)) -> Array:
        angles = 2 * np.pi * np.linspace(*turns, 40)
        return centre + width / 2 * np.cos(angles) + 0.5j * height * np.sin(angles)

    strokes = [
        arc(0.1j, 2.2, 2 * (CHIN.imag - 0.1), (-0.05, 0.55)),
        *(arc(eye, 0.44, 0.18) for eye in (LEFT_EYE, RIGHT_EYE)),
        *(arc(eye - 0.18j, 0.6, 0.24, (0.56, 0.94)) for eye in (LEFT_EYE, RIGHT_EYE)),
        arc(NOSTRILS - 0.1j, 0.44, 0.24, (0, 0.5)),
        arc(MOUTH, MOUTH_WIDTH, 0.3),
        arc(MOUTH, MOUTH_WIDTH, 0),
    ]
    places = ([complex(*FACE.share(point)) for point in stroke] for stroke in strokes)
    return np.concatenate([[*stroke, complex(np.nan, np.nan)] for stroke in places])
