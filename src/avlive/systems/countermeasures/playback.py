"""Whether speech came from a loudspeaker, judged frame by frame from the shape of its spectrum."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from avlive.core.arrays import Array, Arrays, Floats
from avlive.core.limits import Count, NonNegative, Positive
from avlive.features.audio.channel import BAND_HZ
from avlive.features.sample import Sample
from avlive.features.streams import compute_quantile
from avlive.systems.base import Scores, Speaker, System
from avlive.systems.countermeasures.training_classes import split_classes

CHANNEL = "channel"
EQUALISER_TERMS = 12
PROXIMITY_CORNER_HZ = 250.0
RUMBLE_CORNER_HZ = (30.0, 120.0)
RUMBLE_SLOPE_DB = (20.0, 40.0)
"""Decibels a decade."""
RUMBLE_LEVEL_DB = (-50.0, -5.0)
"""Relative to the frame's strongest band."""
RUMBLE_FLUCTUATION_DB = 4.0
HISS_LEVEL_DB = (-70.0, -15.0)
HISS_FLUCTUATION_DB = 2.0
NOISE_QUANTILE = 0.25
"""A band's level at this quantile of a clip's frames is taken for its noise."""
NOISE_GATE_DB = (4.0, 2.5)
"""The centre above the noise, and the width, of the sigmoid that separates noise from speech."""


@dataclass(frozen=True)
class Playback(System):
    """An LLR of a live talker against a loudspeaker: from the mean log odds that a small network gives the loud frames.

    On a narrowband channel the score is 0 and the measure `narrowband` is 1.
    """

    needs = (CHANNEL,)
    gives_llr = True
    scoring_settings = ("min_treble_db", "margin", "slope")

    trains_on: tuple[str, ...] = ("loudspeaker",)
    """The attacks that it is trained on."""
    hidden_units: Count = 96
    """Size of the network's hidden layer."""
    epochs: Count = 5
    """Passes over the training frames, before a last one at a tenth of the learning rate."""
    training_frames: Count = 40_000
    """The most frames drawn from each class, so that training time does not grow with the corpus."""
    equaliser_db: NonNegative = 1.5
    """Scale of the random equaliser on every training frame, which stands for unseen microphones."""
    tilt_db: NonNegative = 2.0
    """Standard deviation of that equaliser's slope, in decibels an octave."""
    denoising_db: NonNegative = 20.0
    """The most that a training frame's noise is lowered by. Otherwise a noisy corpus teaches that noise means live."""
    frequency_warp: NonNegative = 0.3
    """The natural log of the greatest factor on a training frame's frequencies, which stands for higher voices."""
    proximity_db: NonNegative = 12.0
    """The greatest bass boost on half of the live training frames, as from a close microphone."""
    low_hz: Annotated[float, Ge(0), Le(1000)] = 85.0
    """Lower bands are ignored: they hold the training corpus's mains hum, not speech."""
    floor_db: Positive = 30.0
    """Bands further below a frame's mean power are raised to that level, which hides a codec's spectral holes."""
    min_treble_db: float = -35.0
    """A channel is narrowband if its level at 4.4 to 5.1 kHz, less that at 2.5 to 3.4 kHz, is below this."""
    margin: float = field(default=1.1, metadata={"unstored": 0.0})
    """Added to the mean log odds. The default accepts other microphones; -0.8 suits the training corpus's alone."""
    slope: Positive = field(default=2.5, metadata={"unstored": 1.0})
    """Nats for each unit of that sum."""

    def fit(self, background: Sequence[Speaker], rng: np.random.Generator) -> Arrays:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        live, fakes = split_classes(background)
        frame_count = min(self.training_frames, sum(len(sample[CHANNEL]["levels_db"]) for sample in fakes))
        levels_db = np.concatenate([self._draw_frames(samples, frame_count, rng) for samples in (live, fakes)])
        is_live = np.arange(len(levels_db)) < frame_count
        shapes = self._normalise_levels(self._augment_levels(levels_db, is_live, rng))
        centre, scale = shapes.mean(axis=0), shapes.std(axis=0)
        network = MLPClassifier(
            (self.hidden_units,),
            alpha=0.01,
            batch_size=256,
            learning_rate_init=2e-3,
            max_iter=self.epochs,
            random_state=int(rng.integers(2**32)),
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # `epochs` stops it early
            network.fit(inputs := (shapes - centre) / scale, is_live)
            network.set_params(warm_start=True, max_iter=1, learning_rate_init=2e-4).fit(inputs, is_live)
        names = ("hidden_weights", "output_weights", "hidden_bias", "output_bias")
        return dict(zip(names, [*network.coefs_, *network.intercepts_], strict=True), centre=centre, scale=scale)

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        if probe[CHANNEL]["treble_db"] < self.min_treble_db:
            return {"score": 0.0, "narrowband": 1.0}
        inputs = (self._normalise_levels(probe[CHANNEL]["levels_db"]) - model["centre"]) / model["scale"]
        hidden = np.maximum(inputs @ model["hidden_weights"] + model["hidden_bias"], 0)
        log_odds = hidden @ model["output_weights"] + model["output_bias"]
        return {"score": self.slope * (log_odds.mean(dtype=np.float64) + self.margin), "narrowband": 0.0}

    def _draw_frames(self, samples: Sequence[Sample], frame_count: int, rng: np.random.Generator) -> Floats:
        """Frames with some of their noise removed. Every clip has the same expected share, whatever its length."""
        counts, drawn = rng.multinomial(frame_count, np.full(len(samples), 1 / len(samples))), []
        for sample, count in zip(samples, counts, strict=True):
            frames = rng.choice(levels_db := sample[CHANNEL]["levels_db"], count)
            gate_db = compute_quantile(levels_db.T, NOISE_QUANTILE) + NOISE_GATE_DB[0]
            is_noise = 0.5 - np.tanh((frames - gate_db) / NOISE_GATE_DB[1] / 2) / 2
            drawn.append(frames - self.denoising_db * rng.uniform(-0.5, 1, (count, 1)).clip(min=0) * is_noise)
        return np.concatenate(drawn, dtype=np.float32)

    def _augment_levels(self, levels_db: Floats, is_live: Array, rng: np.random.Generator) -> Floats:
        """Each frame under its own random frequency warp, equaliser, rumble and hiss."""

        def draw_uniform(low: float, high: float) -> Floats:
            return rng.uniform(low, high, (len(levels_db), 1)).astype(np.float32)

        def draw_normal(deviation: float, column_count: int = len(BAND_HZ)) -> Floats:
            return deviation * rng.standard_normal((len(levels_db), column_count), np.float32)

        band_hz = BAND_HZ.astype(np.float32)
        source_hz = band_hz / np.exp(self.frequency_warp * draw_uniform(-0.5, 1))
        positions = np.interp(source_hz, band_hz, np.arange(len(band_hz))).astype(np.float32)
        lower = np.minimum(np.floor(positions), len(band_hz) - 2)
        indices = lower.astype(int) + len(band_hz) * np.arange(len(levels_db))[:, None]
        speech_db = levels_db.take(indices) * (lower + 1 - positions) + levels_db.take(indices + 1) * (
            positions - lower
        )

        orders = np.arange(1, EQUALISER_TERMS + 1)[:, None]
        curves = np.cos(orders * np.linspace(0, np.pi, len(band_hz))) / np.sqrt(orders)
        boost_db = is_live[:, None] * draw_uniform(-self.proximity_db, self.proximity_db).clip(min=0)
        speech_db += boost_db / (1 + (band_hz / PROXIMITY_CORNER_HZ) ** 2)
        speech_db += draw_normal(self.equaliser_db, EQUALISER_TERMS) @ curves.astype(np.float32)
        speech_db += draw_normal(self.tilt_db, 1) * np.log2(band_hz)

        peak_db = speech_db.max(axis=1, keepdims=True)
        decades = np.log10(1 + np.square(band_hz / draw_uniform(*RUMBLE_CORNER_HZ))) / 2
        rumble_db = peak_db + draw_uniform(*RUMBLE_LEVEL_DB) - draw_uniform(*RUMBLE_SLOPE_DB) * decades
        rumble_db += draw_normal(RUMBLE_FLUCTUATION_DB)
        hiss_db = peak_db + draw_uniform(*HISS_LEVEL_DB) + draw_normal(HISS_FLUCTUATION_DB)
        return 10 * np.log10(_to_power(speech_db) + _to_power(rumble_db) + _to_power(hiss_db))

    def _normalise_levels(self, levels_db: Floats) -> Floats:
        levels_db = levels_db[:, self.low_hz < BAND_HZ]
        mean_power = np.mean(_to_power(levels_db), axis=1, keepdims=True)
        return np.maximum(levels_db - 10 * np.log10(mean_power), -self.floor_db)


def _to_power(levels_db: Floats) -> Floats:
    return np.exp(np.multiply(levels_db, np.log(10) / 10, dtype=np.float32))
