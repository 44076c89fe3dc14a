"""Two small networks that embed sound and mouth in one space, and the cross-correlation of their outputs."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge, Lt

from avlive.core.arrays import Floats
from avlive.core.limits import Count, NonNegative, Positive

SEGMENTS, SEGMENT_FRAMES = 8, 64  # a training batch
NOISE_ROWS = 4096  # drawing fresh noise for each batch would cost more than the training
STEPS_PER_FRAME = 8
LEAST_POWER = 1e-8
ROUNDING_POWER = 1e-12  # a constant input leaves no more, and it must not be raised to look like motion


class Tower(NamedTuple):
    """One hidden layer of rectified linear units."""

    weights: Floats
    """(inputs, hidden)"""
    bias: Floats
    """(hidden,)"""
    readout: Floats
    """(hidden, outputs)"""

    def hidden(self, rows: Floats) -> Floats:
        units = rows @ self.weights
        units += self.bias
        return units.clip(0, np.inf, out=units)

    def __call__(self, rows: Floats) -> Floats:
        return self.hidden(rows) @ self.readout


@dataclass(frozen=True)
class TowerTraining:
    hidden_units: Count = 160
    """Width of the audio network and of the video network."""
    embedding_size: Count = 24
    """Outputs of each network."""
    training_steps: Count = 2000
    """Batches that the networks are trained on."""
    input_noise: NonNegative = 0.5
    """Standard deviation of the noise that is added to their inputs in training."""
    dropout: Annotated[float, Ge(0), Lt(1)] = 0.2
    """The share of hidden units dropped in training."""
    learning_rate: Positive = 3e-3
    """AdamW's step size, which falls to 0 over the second half of training."""
    weight_decay: NonNegative = 1.0
    """AdamW's weight decay."""

    def fit_towers(self, *, audio: Floats, video: Floats, rng: np.random.Generator) -> list[Tower]:
        """Train an audio and a video tower to tell each frame's own sound from that of the frames around it.

        Both are (versions, frames, inputs) of about unit variance. Any version of one goes with any of the other.
        """
        streams, frames = (audio, video), audio.shape[1]
        length = min(SEGMENT_FRAMES, frames)
        batch = SEGMENTS * length
        towers = [self._random_tower(stream.shape[2], rng) for stream in streams]
        noises = [self.input_noise * rng.standard_normal((NOISE_ROWS, each.shape[2]), np.float32) for each in streams]
        kept = (rng.random((NOISE_ROWS, self.hidden_units)) >= self.dropout) / np.float32(1 - self.dropout)
        adam = [(array, np.zeros_like(array), np.zeros_like(array)) for tower in towers for array in tower]
        for step in range(self.training_steps):
            times = rng.integers(frames - length + 1, size=(SEGMENTS, 1)) + np.arange(length)
            inputs, masks = list[Floats](), list[Floats]()
            for stream, noise in zip(streams, noises, strict=True):
                start = rng.integers(NOISE_ROWS - batch)
                versions = rng.integers(len(stream), size=(SEGMENTS, 1))
                inputs.append(stream[versions, times].reshape(batch, -1) + noise[start : start + batch])
                masks.append(kept[start : start + batch])
            gradients = contrastive_gradients(towers, inputs, masks, length=length)
            rate = self.learning_rate * min(1, 2 * (1 - step / self.training_steps))
            for (array, mean, power), gradient in zip(adam, gradients, strict=True):
                mean += 0.1 * (gradient - mean)
                power += max(0.01, 1 / (step + 1)) * (gradient**2 - power)
                array -= rate * (mean / (np.sqrt(power) + 1e-8) + self.weight_decay * array)
        return towers

    def _random_tower(self, inputs: int, rng: np.random.Generator) -> Tower:
        shapes = (inputs, self.hidden_units), (self.hidden_units, self.embedding_size)
        weights, readout = (rng.standard_normal(shape, np.float32) / (2 * shape[0] ** 0.5) for shape in shapes)
        return Tower(weights, np.zeros(self.hidden_units, np.float32), readout)


def contrastive_gradients(
    towers: list[Tower], inputs: list[Floats], masks: list[Floats], *, length: int
) -> list[Floats]:
    """Gradients of the symmetric InfoNCE loss within segments of ``length`` rows, for each array of each tower.

    ``masks`` multiply the hidden units. Negatives come from the same segment, so knowing the speaker is no help.
    """
    hidden = [tower.hidden(rows) for tower, rows in zip(towers, inputs, strict=True)]
    for units, mask in zip(hidden, masks, strict=True):
        units *= mask
    first, second = (
        (units @ tower.readout).reshape(-1, length, tower.readout.shape[1])
        for tower, units in zip(towers, hidden, strict=True)
    )
    logits = first @ second.mT
    odds = np.exp((logits - logits.max(axis=(1, 2), keepdims=True)).clip(-50, 0))
    errors = odds / odds.sum(axis=1, keepdims=True) + odds / odds.sum(axis=2, keepdims=True)
    errors -= 2 * np.eye(length, dtype=errors.dtype)
    gradients: list[Floats] = []
    for side, slopes in enumerate([errors @ second, errors.mT @ first]):
        at_output = slopes.reshape(len(hidden[side]), -1)
        at_hidden = at_output @ towers[side].readout.T
        at_hidden *= masks[side]
        at_hidden *= hidden[side] > 0
        gradients += [inputs[side].T @ at_hidden, at_hidden.sum(axis=0), hidden[side].T @ at_output]
    return gradients


def cross_correlation(*, audio: Floats, video: Floats, reach: int) -> tuple[Floats, Floats]:
    """Lags in frames from ``-reach`` to ``reach``, and the cosine of two (frames, outputs) streams at each.

    A positive lag means that the audio is late. Lags between frames are interpolated in the spectrum.
    """
    size = 1 << (max(len(audio), len(video)) + reach).bit_length()
    spectrum = np.vecdot(np.fft.rfft(video, size, axis=0), np.fft.rfft(audio, size, axis=0))
    spectrum[-1] /= 2  # in the longer inverse transform, this frequency counts twice
    steps = np.arange(-reach * STEPS_PER_FRAME, reach * STEPS_PER_FRAME + 1)
    products = STEPS_PER_FRAME * np.fft.irfft(spectrum, size * STEPS_PER_FRAME)[steps]
    powers = [np.sum(stream**2) + LEAST_POWER * stream.size for stream in (audio, video)]
    return steps / STEPS_PER_FRAME, products / np.sqrt(powers[0] * powers[1])


def evened(stream: Floats, *, power: float) -> Floats:
    """A (frames, outputs) stream in which strong directions and strong frames weigh less: at ``power`` 1, all alike."""
    variances, axes = np.linalg.eigh(stream.T @ stream / len(stream))
    if variances[-1] < ROUNDING_POWER:
        return np.zeros_like(stream)
    stream = stream @ (axes * (variances + 0.1 * variances[-1] + LEAST_POWER) ** (-power / 2)) @ axes.T
    powers = np.mean(stream**2, axis=1, keepdims=True)
    return stream * (powers + 0.1 * powers.mean() + LEAST_POWER) ** (-power / 3)


def chance_spread(*, audio: Floats, video: Floats, reach: int) -> float:
    """The standard deviation of the cosine of two unrelated streams with these autocovariances (Bartlett's formula).

    Lags are tapered to nothing at ``reach`` frames. Streams that are slow, or keep to few directions, agree by chance.
    """
    first, second = (stream / np.sqrt(np.sum(stream**2) + LEAST_POWER) for stream in (audio, video))
    terms = [
        np.sum((first[lag:].T @ first[: len(first) - lag]) * (second[lag:].T @ second[: len(second) - lag]))
        for lag in range(min(reach, len(first)))
    ]
    variance = 2 * np.dot(terms, 1 - np.arange(len(terms)) / reach) - terms[0]
    return float(np.sqrt(max(variance, 1 / audio.shape[1]) / len(audio)))
