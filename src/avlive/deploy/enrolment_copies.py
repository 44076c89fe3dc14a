"""Whether a probe is an edited copy of an enrolment clip, from the sound prints that the enrolment stores.

`find_copies` needs one constant offset between two clips. Here short blocks of the probe are aligned with the prints
by a local alignment (Smith and Waterman 1981) that may jump, so cuts and reordering cost little. The probe's
spectrogram is first scaled in time and in frequency, to undo a change of tempo, pitch or speed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlive.core.arrays import Array, Floats
from avlive.features.audio import sound_print as prints
from avlive.features.audio.sound_print import BITS, FINE_BINS, FIRST_BIN

Scaling = tuple[float, float]
BLOCK_FRAMES, STEP_FRAMES = 24, 6
"""The length of a block and the distance between two blocks, in frames of 10 ms."""
SCALINGS = (
    *((1.04**step, 1.0) for step in range(-7, 8)),
    *((tempo, 1.01**step) for step in range(-23, 24) if step for tempo in (1.0, 1.01**step)),
)
"""(tempo, pitch) of the probe relative to the original: tempo alone, pitch alone, and both, as resampling gives."""
REACH_FRAMES, BIN_COUNT = 18, 173
"""The frames on each side of its centre, and the lowest bins, that a block reads under any of the `SCALINGS`."""
SEARCH_BLOCKS = (6, 24)
"""All `SCALINGS` are tried with one block in six, within these limits. The best two are then aligned."""
CHUNK_BLOCKS = 256
"""Probe blocks that are compared at once, which bounds the memory."""
WEAK_BIT_WEIGHT = 0.3
MAX_CHANGE = 1.5
"""The probe's differences of log power are clipped to this, as the stored bits hold only their signs."""
BASE_COSINE = 0.2
"""What a block of other speech reaches by chance. An alignment gains each block's excess over it."""
SKIP_FRAMES, SKIP_COST, JUMP_COST = 8, 0.15, 1.0
"""The cost of moving the offset by up to `SKIP_FRAMES`, and by more. One frame is free."""
MIN_BLOCKS = 16
"""The gain is divided by no fewer blocks, as two takes of a single word can be close."""
MIN_SIMILARITY = 0.38
"""Other takes by one speaker reach 0.28 in real recordings, and 0.34 in the demo's synthetic voices."""


def is_copy(audio: Floats, enrolled: Mapping[str, Array]) -> bool:
    """Whether ``audio`` repeats a clip of the sound prints ``enrolled``. `find_copies` also finds very short copies."""
    if any("probe" in pair for pair in prints.find_copies({**enrolled, "probe": prints.sound_print(audio)})):
        return True
    return measure_similarity(audio, enrolled.values()) >= MIN_SIMILARITY


def measure_similarity(audio: Floats, enrolled: Iterable[Array]) -> float:
    """About the mean cosine of aligned blocks, over the shorter of ``audio`` and a typical ``enrolled`` clip."""
    clips = [blocks for blocks in map(_build_reference_blocks, enrolled) if blocks.any()]
    if not clips or len(audio) < prints.WINDOW + 2 * BLOCK_FRAMES * prints.HOP:
        return BASE_COSINE
    references, probe = np.vstack(clips), _Probe.from_audio(audio)
    centres, loudness = probe.find_loud_blocks()

    section_count = min(np.clip(len(centres) // 6, *SEARCH_BLOCKS), len(centres))
    loudest = [each[loudness[each].argmax()] for each in np.array_split(np.arange(len(centres)), section_count)]
    audible = np.vstack([blocks[blocks.any(axis=1)] for blocks in clips])
    blocks = probe.build_blocks(centres[loudest], SCALINGS)
    cosines = np.concatenate([(chunk @ audible.T).max(axis=1) for chunk in _split_chunks(blocks)])
    ranking = np.sort(cosines.reshape(len(SCALINGS), -1))[:, -3:].sum(axis=1).argsort()

    gain = _align_blocks(probe, centres, ((1.0, 1.0), *(SCALINGS[index] for index in ranking[-2:])), references)
    reference_count = float(np.median([blocks.any(axis=1).sum() for blocks in clips])) / STEP_FRAMES
    return BASE_COSINE + gain / max(min(len(centres), reference_count), MIN_BLOCKS)


@dataclass(frozen=True)
class _Probe:
    power: Floats
    """(frames, `BIN_COUNT`)"""
    loudness: Floats
    """(frames,) from 0 to 1, as `sound_print` weighs frames."""

    @classmethod
    def from_audio(cls, audio: Floats) -> _Probe:
        power = prints.compute_power(audio)[:, :BIN_COUNT]
        level_db = 10 * np.log10(power[:, FIRST_BIN : FIRST_BIN + FINE_BINS * (BITS + 1)].sum(axis=1))
        loudness = 1 - (np.quantile(level_db, 0.97) - level_db) / prints.RANGE_DB
        return cls(power, np.clip(1.5 * loudness, 0, 1))

    def find_loud_blocks(self) -> tuple[Array, Floats]:
        """The centre frames of the blocks that are at least half as loud as the loudest, and their loudness."""
        loudness = sliding_window_view(self.loudness, BLOCK_FRAMES)[::STEP_FRAMES].mean(axis=1)
        indices = np.flatnonzero(loudness >= loudness.max() / 2)
        return indices * STEP_FRAMES + BLOCK_FRAMES // 2, loudness[indices]

    def build_blocks(self, centres: Array, scalings: tuple[Scaling, ...]) -> Floats:
        """For each scaling and centre, a unit row of the differences whose signs are the fine bits, unscaled."""
        frames = (centres[:, None] + np.arange(-REACH_FRAMES, REACH_FRAMES + 1)).clip(0, len(self.power) - 1)
        filters, pitch_indices, interpolation = _build_resamplers(scalings)
        levels = np.log(self.power[frames.ravel()] @ filters).reshape(*frames.shape, -1, BITS + 1)
        slopes = np.diff(levels).transpose(2, 0, 1, 3)[pitch_indices]
        changes = (interpolation[:, 2:] - interpolation[:, :-2])[:, None] @ slopes
        changes.clip(-MAX_CHANGE, MAX_CHANGE, out=changes)
        changes *= (self.loudness[frames] @ interpolation[:, 1:-1].mT)[..., None]
        return _normalise_rows(changes.reshape(-1, BLOCK_FRAMES * BITS))


@lru_cache(4)
def _build_resamplers(scalings: tuple[Scaling, ...]) -> tuple[Floats, Array, Floats]:
    """The filters from bins to the bands of each distinct pitch, each scaling's index among those pitches, and its
    linear interpolation from the frames around a centre to a block's frames and one more at each end.
    """
    tempos, pitches = np.transpose(scalings)
    pitches, pitch_indices = np.unique(pitches, return_inverse=True)
    edges = np.outer(pitches, FIRST_BIN - 0.5 + FINE_BINS * np.arange(BITS + 2)) + 0.5
    filters = np.diff((edges - np.arange(BIN_COUNT)[:, None, None]).clip(0, 1)).reshape(BIN_COUNT, -1)
    times = (np.arange(BLOCK_FRAMES + 2) - BLOCK_FRAMES // 2 - 1) / tempos[:, None]
    interpolation = np.maximum(1 - np.abs(times[..., None] - np.arange(-REACH_FRAMES, REACH_FRAMES + 1)), 0)
    return filters.astype(np.float32), pitch_indices, interpolation.astype(np.float32)


def _build_reference_blocks(sound_print: Array) -> Floats:
    """A unit row of signed bits for the block at each frame, or zeros where few of the bits are firm."""
    bits, firm = (each.ravel().astype(np.float32) for each in prints.unpack_fine_bits(sound_print))
    if len(bits) < (width := BLOCK_FRAMES * BITS):
        return np.empty((0, width), np.float32)
    signs = (2 * bits - 1) * np.maximum(firm, WEAK_BIT_WEIGHT)
    has_sound = sliding_window_view(firm, width)[::BITS].mean(axis=1, keepdims=True) > 0.1
    return _normalise_rows(sliding_window_view(signs, width)[::BITS] * has_sound.astype(np.float32))


def _align_blocks(probe: _Probe, centres: Array, scalings: tuple[Scaling, ...], references: Floats) -> float:
    """The gain of the best local alignment of the probe's blocks with the ``references``, under any of ``scalings``."""
    gains, best_gain = np.zeros((len(scalings), len(references)), np.float32), 0.0
    advances = np.rint(np.outer(np.diff(centres, prepend=0), [tempo for tempo, _ in scalings])).astype(int)
    chunks = (probe.build_blocks(chunk, scalings) @ references.T - BASE_COSINE for chunk in _split_chunks(centres))
    excesses = (excess for chunk in chunks for excess in chunk.reshape(len(gains), -1, len(references)).swapaxes(0, 1))
    free_move, skip = (np.ones((1, 2 * reach + 1), np.uint8) for reach in (1, SKIP_FRAMES))
    for excess, starts in zip(excesses, -advances % len(references), strict=True):
        shifted = np.array([np.concatenate([row[i:], row[:i]]) for row, i in zip(gains, starts, strict=True)])
        near = np.maximum(cv2.dilate(shifted, free_move), cv2.dilate(shifted, skip) - SKIP_COST)
        gains = np.maximum(near, np.maximum(gains.max(axis=1, keepdims=True) - JUMP_COST, 0)) + excess
        best_gain = max(best_gain, float(gains.max()))
    return best_gain


def _split_chunks(blocks: Array) -> list[Array]:
    return np.array_split(blocks, len(blocks) // CHUNK_BLOCKS + 1)


def _normalise_rows(rows: Floats) -> Floats:
    """In place."""
    rows *= 1 / (np.sqrt(np.vecdot(rows, rows))[:, None] + 1e-10)
    return rows
