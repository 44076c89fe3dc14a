"""Telling speech from tones, music and noise, with no trained model.

Speech comes in syllables, changes its timbre, and has a pitch that glides. Noise lacks the first two, a tone has one
partial, and notes hold their pitch or only die away.
"""

from typing import NamedTuple

import numpy as np

from avlive.core.arrays import Array, Floats
from avlive.core.cache import memoised
from avlive.features.gaussian import blur
from avlive.features.spectrum import power_spectrum
from avlive.features.streams import compute_quantile
from avlive.media.recording import SAMPLE_RATE

WINDOW = 800
BINS = np.arange(5, 180)  # 100 to 3600 Hz
BAND_STARTS = (0, 12, 25, 45, 75, 115)
GLIDE_FRAMES, HOLD_FRAMES = 4, 9
STRETCHES = 1.006 ** np.arange(-12, 13)
"""The changes of pitch that are tried between two frames. The middle one is no change."""
MOST_FRAMES = 3000


class Cues(NamedTuple):
    """All but the first are of the louder half of the 10 ms frames."""

    syllables_db: float
    """The range of the level above the noise floor, without clicks."""
    timbre: float
    """The standard deviation over time of the spectrum's broad shape, in nats."""
    purity: float
    """The strongest partial's share of the power."""
    voiced: float
    """The share of frames whose harmonics are found again 40 ms later."""
    gliding: float
    """The share of those whose pitch has moved by then."""
    held: float
    """The share of frames whose harmonics are all but the same 90 ms later."""
    decaying: float
    """The share of frames after which the level falls."""


def why_not_speech(audio: Floats, *, strict: bool = False) -> str | None:
    """What 16 kHz ``audio`` sounds like, as "a tone", "music" or "noise"; None if it may be speech.

    ``strict`` also names sounds that faint or echoing speech can resemble, such as the murmur of a crowd.
    """
    cues = speech_cues(audio)
    if cues.purity > 0.985:
        return "a tone"
    notes = cues.voiced > 0.4 and cues.gliding < 0.2 and cues.held > 0.3
    # A syllable or two may die away as well.
    struck = cues.decaying > 0.72 and (cues.held > 0.3 or cues.voiced < 0.22) and len(audio) > 1.5 * SAMPLE_RATE
    tuneful = (cues.voiced > 0.4 and cues.gliding < 0.3) or cues.decaying > 0.71 or cues.held > 0.8
    if cues.timbre >= 0.3 and (notes or struck or (strict and tuneful)):
        return "music"
    murmur = cues.timbre < 0.7 and cues.voiced < 0.5 and cues.gliding < 0.55
    if (
        cues.timbre < 0.3
        or (cues.timbre < 0.42 and cues.syllables_db < 4.5 and cues.voiced < 0.12)
        or (strict and murmur)
    ):
        return "noise"
    return None


@memoised
def speech_cues(audio: Floats) -> Cues:
    from scipy.ndimage import median_filter, uniform_filter1d

    power = power_spectrum(audio - audio.mean(), window=WINDOW)[:, BINS]
    start = int(np.convolve(power.sum(axis=1), np.ones(min(MOST_FRAMES, len(power))), "valid").argmax())
    power = power[start : start + MOST_FRAMES]
    power = power + 1e-4 * power.mean() + 1e-20
    envelope = blur(power, 6, axis=1)
    snr = envelope / compute_quantile(uniform_filter1d(envelope, 5, axis=0).T, 0.1)
    level = 10 * np.log10(uniform_filter1d(snr[:, 5:].mean(axis=1), 5))
    loud = level >= max(np.median(level), np.quantile(level, 0.95) - 20)
    lasting = median_filter(10 * np.log10(snr[:, 10:]).mean(axis=1), 11)
    bands = blur(np.log(np.add.reduceat(power, BAND_STARTS, axis=1)), 2)[loud]
    strongest = 7 * uniform_filter1d(power[loud], 7, axis=1, mode="constant").max(axis=1)

    spectrum = np.log(power[loud] + 1e-4 * power[loud].max(axis=1, keepdims=True))
    harmonics = (spectrum - blur(spectrum, 6, axis=1)) * envelope[loud] ** 0.15 * np.clip(1 - 1 / snr[loud], 0.2, 1)
    harmonics -= harmonics.mean(axis=1, keepdims=True)
    middle = len(STRETCHES) // 2
    near, far = _match_stretched(harmonics, np.flatnonzero(loud))
    voiced = near.max(axis=0) > 0.5
    return Cues(
        syllables_db=float(np.quantile(lasting, 0.95) - np.quantile(lasting, 0.1)),
        timbre=float((bands - bands.mean(axis=1, keepdims=True)).std(axis=0).mean()),
        purity=float(np.median(strongest / power[loud].sum(axis=1))),
        voiced=_share(voiced),
        gliding=_share((near.max(axis=0) - near[middle] > 0.05)[voiced]),
        held=_share(far[middle - 6 : middle + 7].max(axis=0) > 0.8),  # a vibrato's worth either way
        decaying=_share((level[3:] < level[:-3])[loud[:-3]]),
    )


def _match_stretched(spectra: Floats, frames: Array) -> list[Floats]:
    """At `GLIDE_FRAMES` and at `HOLD_FRAMES`: (`STRETCHES`, pairs) cosines of ``spectra`` whose ``frames`` are that far
    apart, with the later spectrum as other pitches would give it.
    """
    positions = np.clip(np.outer(STRETCHES, BINS) - BINS[0], 0, len(BINS) - 1.001).astype(np.float32)
    columns, lower = spectra.T.copy(), positions.astype(int)
    stretched = np.diff(columns, axis=0)[lower] * (positions % 1)[..., None] + columns[lower]
    scales = 1 / (np.sqrt(np.einsum("sbt,sbt->st", stretched, stretched)) + 1e-20)
    units, cosines = stretched[len(STRETCHES) // 2] * scales[len(STRETCHES) // 2], []
    for lag in (GLIDE_FRAMES, HOLD_FRAMES):
        earlier = units[:, frames.searchsorted(frames - lag)]
        cosines.append((np.einsum("sbt,bt->st", stretched, earlier) * scales)[:, np.isin(frames - lag, frames)])
    return cosines


def _share(flags: Array) -> float:
    return float(flags.sum() / max(len(flags), 1))
