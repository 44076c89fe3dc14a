"""The study from generated video to the report, checked by what is known of the answer."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from sklearn.metrics import roc_curve
from workflow_runner import Workflow

pytestmark = pytest.mark.xdist_group("demo-study")

CONFIG = {
    "demo": {"speakers": 8},
    "noise": {"snr_db": [0]},
    "tables": [],
    "own_tables": [
        {"name": "noise", "systems": ["mfcc", "mfcc+eigenlip"], "conditions": ["clean", "white-0db"]},
        {"name": "still", "systems": ["mfcc", "cca-corr"], "against": ["still"]},
        {"name": "folds", "protocol": "strict", "systems": ["mfcc"]},
    ],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Workflow(tmp_path_factory.mktemp("study"), CONFIG, is_cold=True)
    study.run(cores=2)
    return study


def eer(study, system, against="impostor", condition="clean"):
    return float(study.cells("demo")["paper", system, against, condition]["eer_pct"])


def test_the_numbers(study):
    assert 0 < eer(study, "mfcc") < 25
    assert eer(study, "mfcc", condition="white-0db") > eer(study, "mfcc") + 10
    assert eer(study, "mfcc+eigenlip", condition="white-0db") < eer(study, "mfcc", condition="white-0db") - 10
    assert eer(study, "mfcc", "still") == 50
    assert eer(study, "cca-corr", "still") < 10


def test_the_trial_counts(study):
    counts = {key[:3]: (int(row["n_target"]), int(row["n_negative"])) for key, row in study.cells("demo").items()}
    assert counts["paper", "mfcc", "impostor"] == (8 * 2, 8 * 2 * 3)
    assert counts["paper", "mfcc", "still"] == (8 * 2, 8 * 2 * 4)
    assert counts["strict", "mfcc", "impostor"] == (8 * 4, 8 * 4)
    assert study.cells("demo", "female")["paper", "mfcc", "impostor", "clean"]["n_target"] == "8"
    assert {row["synthetic"] for row in study.table("demo/cells.csv")} == {"True"}


def test_each_cell_follows_from_its_score_files(study):
    results = study.folder / "results/demo"
    for (protocol, system, against, condition), row in study.cells("demo").items():
        trials = pd.concat(map(pd.read_parquet, (results / protocol / "scores" / system).rglob("*.parquet")))
        trials = trials[(trials.condition == condition) & trials.kind.isin(["target", against])]
        far, hits, _ = roc_curve(trials.kind == "target", trials.score, drop_intermediate=False)
        along = np.arange(len(far))
        crossing = brentq(lambda at, along, gap: np.interp(at, along, gap), 0, along[-1], args=(along, far + hits - 1))
        assert float(row["eer_pct"]) == pytest.approx(100 * np.interp(crossing, along, far))
        cell = json.loads((results / protocol / "cells" / system / against / f"{condition}.json").read_text())
        assert cell["all"]["eer_pct"] == float(row["eer_pct"])


def test_a_second_run_has_nothing_to_do(study):
    done = study.attempt()
    assert done.returncode == 0
    assert "Nothing to be done" in done.stdout
