"""Whether speech came from a vocoder, judged from artefacts that generators of different designs share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avlive.core.arrays import Arrays, Floats
from avlive.core.limits import Count, Positive, Share
from avlive.features.sample import Sample
from avlive.systems.base import Scores, Speaker, System
from avlive.systems.countermeasures.training_classes import split_classes

ARTEFACTS = "vocoder-artefacts"


@dataclass(frozen=True)
class VoiceForgery(System):
    """An LLR of a talker against synthetic speech, from frame-rate periodicity, pulse shape and phase coherence.

    Each cue is Gaussian in live speech, and a fake shifts one of them by `shift` standard deviations. Training learns
    the live distributions, and the share of the fakes that shifts each cue. Fakes that shift none, such as those with
    a forged face and real audio, go to a further mixture component that the score leaves out. If every
    training attack is of that kind, the score is 0 and the measure `abstains` is 1.
    """

    needs = (ARTEFACTS,)
    gives_llr = True

    trains_on: tuple[str, ...] = ("all-recorded", "vocoded")
    """The attacks that it is trained on."""
    shift: Positive = 5.0
    """A fake's distance from the live mean, in standard deviations. It is not fitted, as unseen generators are closer
    to live speech than the training fakes may be. The LLR is 0 at about half of it."""
    min_centres: tuple[float, float, float] = (1.05, 0.38, -0.44)
    """The least centre of each live cue: log(1 + periodicity), pulse skewness and negated phase coherence. They are
    those of talks and audiobooks from many microphones, as one studio's phase response can lower its skewness."""
    min_deviations: tuple[Positive, Positive, Positive] = (0.2, 0.2, 0.04)
    """The least standard deviation of each live cue, as one corpus varies less than unseen microphones and rooms do."""
    iterations: Count = 50
    """EM steps for the mixture weights."""
    min_detected_share: Share = 0.25
    """It abstains unless it rejects at least this share of the training fakes of some attack."""

    def fit(self, background: Sequence[Speaker], rng: np.random.Generator) -> Arrays:
        from scipy.special import softmax

        live, fakes = (np.array(list(map(_read_cues, samples))) for samples in split_classes(background))
        model = {
            "centres": np.maximum(np.median(live, axis=0), self.min_centres),
            "deviations": np.maximum(live.std(axis=0), self.min_deviations),
        }
        log_ratios = np.column_stack([self._compute_log_ratios(model, fakes), np.zeros(len(fakes))])
        counts = np.ones(log_ratios.shape[1])
        for _ in range(self.iterations):
            counts = 1 + softmax(log_ratios + np.log(counts), axis=1).sum(axis=0)  # Laplace smoothing
        model["weights"] = counts[:-1] / counts[:-1].sum()

        is_detected = self._compute_llr(model, fakes) < 0
        attacks = np.array([name for speaker in background for name, own in speaker.fakes.items() for _ in own])
        detected_share = max(is_detected[attacks == name].mean() for name in set(attacks))
        return model | {"abstains": np.array(detected_share < self.min_detected_share)}

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        llr = 0.0 if model["abstains"] else self._compute_llr(model, _read_cues(probe))
        return {"score": llr, "abstains": float(model["abstains"]), **probe[ARTEFACTS]}

    def _compute_llr(self, model: Arrays, cues: Floats) -> Floats:
        return -np.logaddexp.reduce(self._compute_log_ratios(model, cues) + np.log(model["weights"]), axis=-1)

    def _compute_log_ratios(self, model: Arrays, cues: Floats) -> Floats:
        """For each cue, the log likelihood of a fake that shifts it, less that of live speech."""
        return self.shift * ((cues - model["centres"]) / model["deviations"] - self.shift / 2)


def _read_cues(sample: Sample) -> Floats:
    """The three cues, each with the sign that makes it higher for a fake."""
    measures = sample[ARTEFACTS]
    return np.array(
        [np.log1p(max(measures["periodicity"], 0)), measures["pulse_skewness"], -measures["phase_coherence"]]
    )
