"""The sound and the mouth as streams at the frame rate, with the speaker, microphone and camera normalised out."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from avlive.core.arrays import Floats, Pixels
from avlive.core.limits import Count, NonNegative, Positive
from avlive.features.face.deformation import Blur, Side, Thumbnails, gradients, optical_flow, shrink
from avlive.features.gaussian import highpass
from avlive.features.spectrum import MelBands
from avlive.features.streams import normalise_brightness, to_frame_rate
from avlive.media.recording import FRAME_RATE, SAMPLE_RATE

TINY = 1e-4
EDGE_FLOOR = 0.05  # share of the mean gradient


@dataclass(frozen=True)
class Articulation(Thumbnails, MelBands):
    bands: Count = 20
    """Mel bands."""
    low_hz: NonNegative = 60.0
    """The bottom of the lowest band."""
    window_samples: Count = 400
    """Length of the analysis window, at 16 kHz."""
    spectra_per_frame: Annotated[int, Ge(1), Le(4)] = field(default=2, metadata={"unstored": 1})
    """Mel spectra to a video frame. A plosive is shorter than a frame."""
    band_floor: NonNegative = 1e-3
    """Added to a band's power, as a share of its mean, so that studio silence looks like any other."""
    spectrum_floor: Positive = 1e-5
    """The same as a share of all bands' mean, so that what a telephone line leaves above 4 kHz stays flat."""
    mouth_cells: tuple[Side, Side] = (12, 10)
    """Rows and columns of the grids of the lips' appearance and of the jaw's optical flow."""
    lip_blur: Blur = 0.4
    """Width (sigma) of a cell of the lips, in cells."""
    flow_blur: Blur = 0.55
    """Width (sigma) of the optical flow's window, in cells."""
    flow_damping: NonNegative = 0.1
    """The flow's ridge, as a share of the mean squared gradient: smooth skin gets no flow rather than a wild one."""
    edge_cells: tuple[Side, Side] | None = field(default=(10, 8), metadata={"unstored": None})
    """Rows and columns of the grid of edge strengths, from the nostrils to below the lips. Null leaves it out."""
    phrase_frames: Positive = 12.0
    """Width (sigma) of the blur in time that is taken from both streams: posture, light and channel."""
    head_rows: Annotated[int, Ge(0)] = 2
    """The top rows of the flow's grid. Their mean is the nose's motion, which is taken from all cells."""

    def sound_stream(self, audio: Floats) -> Floats:
        """(frames, `spectra_per_frame` * bands): high-passed log mel power, whatever the gain. Silence gives zeros."""
        power = self.mel_power(audio)
        floor = self.band_floor * power.mean(axis=0) + self.spectrum_floor * power.mean() + np.finfo(np.float32).tiny
        seconds, steps = len(audio) / SAMPLE_RATE, self.spectra_per_frame
        frame_count = max(round(seconds * FRAME_RATE), 1)
        levels = to_frame_rate(np.log1p(power / floor), seconds=steps * seconds)
        changes = highpass(levels.take(range(steps * frame_count), 0, mode="clip"), sigma=steps * self.phrase_frames)
        return _unit_rms(changes / np.sqrt(changes.std(axis=0) + TINY)).reshape(frame_count, -1)

    def mouth_stream(self, *, lips: Pixels, jaw: Pixels) -> Floats:
        """(frames, features): the appearance and edges of the lips, and the optical flow of lips, jaw and cheeks.

        Speech moves both sides of a face alike, and light and head turns do not, so only the symmetric part is kept.
        """
        look = shrink(normalise_brightness(lips), self.mouth_cells, blur=self.lip_blur)
        thumbnails = self.thumbnails(jaw)
        flow = optical_flow(thumbnails, self.mouth_cells, blur=self.flow_blur, damping=self.flow_damping)
        if self.head_rows:
            flow -= flow[:, :, : self.head_rows].mean(axis=(2, 3), keepdims=True)
        parts = [_folded(look, sign=1), np.hstack([_folded(flow[:, 0], sign=-1), _folded(flow[:, 1], sign=1)])]
        if self.edge_cells:
            parts.append(_pool_edges(thumbnails, self.edge_cells))
        return np.hstack([_compressed(highpass(part, sigma=self.phrase_frames)) for part in parts])


def _pool_edges(jaws: Floats, cells: tuple[int, int]) -> Floats:
    """The root strength of rising, falling and vertical edges in each of the ``cells`` around the mouth, folded."""
    side = jaws.shape[1]
    down, across = gradients(np.ascontiguousarray(jaws[:, side // 16 : side * 11 // 16, side // 8 : -(side // 8)]))
    contrast = np.sqrt(down**2 + across**2).mean() + TINY
    pooled = (shrink(edges, cells, blur=0.5) for edges in (np.maximum(down, 0), np.maximum(-down, 0), abs(across)))
    return np.hstack([_folded(np.sqrt(edges / contrast + EDGE_FLOOR), sign=1) for edges in pooled])


def _folded(images: Floats, *, sign: int) -> Floats:
    """The left half plus ``sign`` times the mirrored right half, one row a frame."""
    return (images + sign * images[..., ::-1])[..., : images.shape[-1] // 2].reshape(len(images), -1)


def _compressed(stream: Floats) -> Floats:
    """Each frame's RMS brought to its square root, so that one gasp or tracking slip does not outweigh a sentence."""
    stream = _unit_rms(stream)
    return _unit_rms(stream / (np.mean(stream**2, axis=1, keepdims=True) + 0.1) ** 0.25)


def _unit_rms(stream: Floats) -> Floats:
    return stream / max(float(np.sqrt(np.mean(stream**2))), TINY)
