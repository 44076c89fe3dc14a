"""Score tables with speaker effects, whose true EER is known."""

from statistics import NormalDist

import numpy as np


def make_table(kind, score, claimed, probe_speaker=None, **columns):
    score, claimed = np.asarray(score, dtype=float), np.asarray(claimed).astype(str)
    return {
        "claimed": claimed,
        "probe": np.char.add("p", np.arange(len(score)).astype(str)),
        "probe_speaker": claimed if probe_speaker is None else np.asarray(probe_speaker).astype(str),
        "kind": np.asarray(kind),
        "condition": np.full(len(score), "clean"),
        "score": score,
        "failed": score == -np.inf,
        "threshold": np.zeros(len(score)),
        "sex": np.full(len(score), ""),
    } | {name: np.asarray(column) for name, column in columns.items()}


def simulate(rng, *, eer, speakers=22, probes=4, groups=8, speaker_share=0.5, attack=None):
    """Unit-variance Gaussian classes. Impostors come from the speaker's own group: a sex, or a sex within a fold.

    ``speaker_share`` of the variance is the speakers': of an impostor score, a third each for the claimed speaker,
    the impostor and the pair. ``attack`` names two fakes of each probe, with the same EER.
    """
    half_gap = -NormalDist().inv_cdf(eer)
    claimed, actual = np.nonzero(np.arange(speakers)[:, None] % groups == np.arange(speakers) % groups)
    claimed, actual = claimed.repeat(probes), actual.repeat(probes)
    kind = np.where(claimed == actual, "target", "impostor")
    goat, lamb, wolf, easy = rng.normal(size=(4, speakers))
    pair = rng.normal(size=(speakers, speakers))[np.minimum(claimed, actual), np.maximum(claimed, actual)]
    effect = np.where(kind == "target", goat[claimed], (lamb[claimed] + wolf[actual] + pair) / np.sqrt(3))
    if attack:
        faked = np.arange(speakers).repeat(2 * probes)
        claimed, actual, effect = np.r_[claimed, faked], np.r_[actual, faked], np.r_[effect, easy[faked]]
        kind = np.r_[kind, np.full(len(faked), attack)]
    noise = np.sqrt(speaker_share) * effect + np.sqrt(1 - speaker_share) * rng.normal(size=len(kind))
    score = np.where(kind == "target", half_gap, -half_gap) + noise
    return make_table(kind, score, claimed, actual, sex=np.where(claimed % 2, "male", "female"))
