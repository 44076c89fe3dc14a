"""An example countermeasure in PyTorch, in its own conda environment. Run it with `avlive run --sdm conda`.

systems:
  torch-cm:
    class: torch_countermeasure.py:TorchCountermeasure
    conda: torch_countermeasure.yaml
    resources: {gpu: 1}  # optional: a cluster then allocates a GPU
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from avlive.systems.base import System
from avlive.systems.countermeasures.training_classes import split_classes

CROP_FRAMES, BATCH_SIZE = 64, 32


def select_device():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class TorchCountermeasure(System):
    """A small convolutional network on LFCC frames. The score is its mean log odds of live speech."""

    trains_on: tuple[str, ...] = ("vocoded",)
    channels: int = 32
    steps: int = 300

    needs = ("lfcc",)  # avlive extracts and caches these features in its own environment

    def build_network(self, feature_count):
        return nn.Sequential(
            nn.BatchNorm1d(feature_count),
            nn.Conv1d(feature_count, self.channels, 5, padding="same"),
            nn.ReLU(),
            nn.Conv1d(self.channels, 1, 5, padding="same"),
            nn.AdaptiveAvgPool1d(1),
            nn.Flatten(0),
        ).to(select_device())

    def fit(self, background, rng):
        torch.manual_seed(int(rng.integers(2**32)))  # all randomness follows from the study's seed
        torch.backends.cudnn.deterministic = True
        live, fakes = ([read_features(sample) for sample in samples] for samples in split_classes(background))
        network = self.build_network(len(live[0]))
        optimiser = torch.optim.AdamW(network.parameters(), lr=3e-3)
        labels = torch.tensor([1.0, 0.0] * (BATCH_SIZE // 2), device=select_device())
        for _ in range(self.steps):
            crops = np.array([draw_crop(clips, rng) for clips in [live, fakes] * (BATCH_SIZE // 2)])
            logits = network(torch.tensor(crops, device=select_device()))
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
            optimiser.step()
        return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}  # arrays, not a pickle

    def score(self, model, claims, probe):
        features = read_features(probe)
        network = self.build_network(len(features)).eval()
        network.load_state_dict({name: torch.tensor(array) for name, array in model.items()})
        with torch.inference_mode():
            return {"score": network(torch.tensor(features[None], device=select_device())).item()}


def read_features(sample):
    """(coefficients, frames), less each coefficient's mean, which holds the loudness and the channel."""
    return (sample["lfcc"] - sample["lfcc"].mean(axis=0)).T.astype(np.float32)


def draw_crop(clips, rng):
    features = clips[rng.integers(len(clips))]
    return features.take(rng.integers(features.shape[1]) + np.arange(CROP_FRAMES), axis=1, mode="wrap")
