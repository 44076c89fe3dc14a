"""Splits that give a system the same clips share one fit and one scoring, with the results of separate ones."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from spoofing_corpus import write_flac

from avlive.api import evaluate
from avlive.experiment import training, trial_scores
from avlive.systems.base import System


@dataclass(frozen=True, eq=False)
class MeanDistance(System):
    """Its scores depend on every clip and fake of the background, and on the enrolment."""

    needs = ("audio",)
    trains_on: tuple = ()
    fit_calls: list = field(default_factory=list)

    def fit(self, background, rng):
        self.fit_calls.append(background)
        groups = (group for speaker in background for group in (speaker.samples, *speaker.fakes.values()))
        return {"mean": np.mean([sample["audio"][500:504] for group in groups for sample in group], axis=0)}

    def enrol(self, model, speaker):
        return {"mean": speaker.samples[0]["audio"][500:504] - model["mean"]}

    def score(self, model, claims, probe):
        return {"score": [claim["mean"] @ (probe["audio"][500:504] - model["mean"]) for claim in claims]}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory, rows = tmp_path_factory.mktemp("fakes"), ["audio,speaker,attack"]
    for speaker in "abcdefgh":
        for take, attack in enumerate(["", "", "", "A01"]):
            write_flac(directory / f"{speaker}{take}.flac", attack or "-")
            rows.append(f"{speaker}{take}.flac,{speaker},{attack}")
    (directory / "manifest.csv").write_text("\n".join(rows))
    return {"layout": "manifest", "path": str(directory)}


def test_equal_splits_are_fitted_once_and_give_the_same_cells(corpus, monkeypatch):
    def evaluate_systems():
        systems = {"plain": MeanDistance(), "trained": MeanDistance(("A01",))}
        config = {"systems": systems | {"weighted-cues": {"parts": list(systems)}}, "noise": {"snr_db": []}}
        config["metrics"] = {"resamples": 100}
        cells = evaluate([*systems, "weighted-cues"], corpus, protocol="strict", config=config)
        return cells, [len(system.fit_calls) for system in systems.values()]

    def map_each_split(compute, learner, splits, **_):
        return {split.name: compute(split) for split in splits}

    cells, fit_counts = evaluate_systems()
    monkeypatch.setattr(training, "map_splits", map_each_split)
    monkeypatch.setattr(trial_scores, "map_splits", map_each_split)
    expected, separate_fit_counts = evaluate_systems()
    assert (fit_counts, separate_fit_counts) == ([4, 16], [16, 16])
    pd.testing.assert_frame_equal(cells, expected, check_exact=True)
