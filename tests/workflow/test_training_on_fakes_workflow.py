"""Training on fakes through the Snakefile: an ASVspoof miniature, from its lists to tables and an exported model."""

import csv
from pathlib import Path

import pandas as pd
import pytest
from planned_jobs import find_first_to_run, plan_jobs
from spoofing_corpus import write_asv_scores, write_asvspoof
from workflow_runner import REPOSITORY, Workflow

from avlive.api import evaluate, metrics
from avlive.cli.main import main

pytestmark = pytest.mark.xdist_group("training-on-fakes")

PLUGIN = f"{REPOSITORY}/examples/spectrum_countermeasure.py:SpectrumCountermeasure"
SYSTEMS = ["lfcc-gmm", "playback", "spectrum-cm"]
SETTINGS = {
    "systems": {
        "lfcc-gmm": {"trains_on": ["all-recorded"], "mixtures": 2},
        "playback": {"training_frames": 500, "hidden_units": 4},
        "spectrum-cm": {"class": PLUGIN},
    },
    "attacks": {"loudspeaker": {"training_draws": 1}},
    "noise": {"snr_db": [10]},
    "metrics": {"resamples": 100},
}


@pytest.fixture(scope="module")
def workflow(tmp_path_factory):
    corpus = write_asvspoof(tmp_path_factory.mktemp("la"))
    corpus["asv_scores"] = write_asv_scores(Path(corpus["path"]))
    config = SETTINGS | {"corpora": [corpus], "tables": ["countermeasures"], "model": "lfcc-gmm"}
    workflow = Workflow(tmp_path_factory.mktemp("study"), config)
    workflow.run("results/la/tables", "results/la/model.npz", "results/la/failures.csv", cores=1)
    return workflow


def test_the_workflow_gives_the_cells_of_evaluate(workflow):
    cells = workflow.cells("la")
    assert float(cells["given", "lfcc-gmm", "A01", "clean"]["eer_pct"]) == 0
    rows = evaluate(SYSTEMS, workflow.config["corpora"][0], against=["loudspeaker", "A07"], config=SETTINGS)
    for row in rows.itertuples():
        assert float(cells["given", row.system, row.against, "clean"]["cllr_bits"]) == pytest.approx(row.cllr_bits)


def test_tables_mark_what_was_seen_and_count_the_fakes_kept_back(workflow):
    rows = workflow.table("la/tables/countermeasures-trained.csv")
    assert {(row["system"], row["against"]) for row in rows if row["trained_on_attack"].lower() == "true"} == {
        *((system, attack) for system in ("lfcc-gmm", "voice-forgery") for attack in ("A01", "all-recorded")),
        *((system, "loudspeaker") for system in SYSTEMS[1:]),
    }
    assert all(row["tuned_on_attack"] == row["trained_on_attack"] for row in rows)
    printed = (workflow.folder / "results/la/tables/countermeasures-trained.tex").read_text()
    assert "4 for tuning, 4 for training" in printed
    assert r"\S{}" in printed


def test_the_tdcf_with_the_organisers_asv_scores_is_that_of_the_metrics_command(workflow, tmp_path):
    directory = workflow.folder / "results/la/given/scores/playback"
    trials = pd.concat(pd.read_parquet(directory / kind / "clean.parquet") for kind in ("impostor", "A01", "A07"))
    labels = {"target": "- bonafide", "A01": "A01 spoof", "A07": "A07 spoof"}
    lines = [f"{trial.probe} {labels[trial.kind]} {trial.score!r}" for trial in trials.itertuples()]
    (tmp_path / "cm.txt").write_text("\n".join(lines))
    pooled = metrics(tmp_path / "cm.txt", asv=workflow.config["corpora"][0]["asv_scores"])
    expected = {"all-recorded": pooled} | pooled["attacks"]
    rows = {
        row["against"]: row for row in workflow.table("la/tables/tandem.csv") if row["countermeasure"] == "playback"
    }
    assert rows.keys() == expected.keys()
    assert len({round(own["min_tdcf"], 6) for own in expected.values()}) > 1
    for against, row in rows.items():
        assert float(row["min_tdcf"]) == pytest.approx(expected[against]["min_tdcf"])


def test_only_features_of_training_draws_are_stored(workflow):
    stored = workflow.folder.glob("results/la/**/draws.parquet")
    assert {path.parts[-4:-2] for path in stored} == {("channel", "loudspeaker"), ("vocoder-artefacts", "vocoded")}


def test_the_exported_model_scores_audio_alone(workflow, tmp_path):
    audio = Path(workflow.config["corpora"][0]["path"], "ASVspoof2019_LA_eval/flac")
    (tmp_path / "clips.csv").write_text(f"audio\n{audio}/LA_E_0.flac\n{audio}/LA_E_4.flac\n")
    model, output = workflow.folder / "results/la/model.npz", tmp_path / "scores.csv"
    main(["score", "--model", str(model), "--workers", "1", "-o", str(output), str(tmp_path / "clips.csv")])
    with output.open() as file:
        rows = list(csv.DictReader(file))
    assert [row["live"].lower() for row in rows] == ["true", "false"]
    assert rows[0]["trained_against"] == "A01 A02 A07"
    assert not list(workflow.folder.glob("results/la/features/*/white-*"))


@pytest.mark.slow
def test_leave_one_attack_out_fits_again_without_the_attack(workflow, tmp_path):
    copy = workflow.copy(tmp_path / "study")
    copy.config["corpora"][0]["leave_one_attack_out"] = True
    jobs = copy.run("results/la/tables", cores=1)
    assert [output for output, rule in jobs.items() if rule == "train_model"] == [
        "results/la/given/backgrounds/lfcc-gmm~A01.npz"
    ]
    rows = [row for row in copy.table("la/tables/countermeasures-trained.csv") if row["system"] == "lfcc-gmm"]
    assert {row[mark].lower() for row in rows for mark in ("trained_on_attack", "tuned_on_attack")} == {"false"}


def test_an_attacks_settings_reach_the_systems_that_train_on_it_and_no_other(workflow, tmp_path):
    targets = [f"results/la/given/backgrounds/{system}.npz" for system in SYSTEMS]
    changed = workflow.config | {"attacks": {"loudspeaker": {"training_draws": 2}}}
    before, after = (plan_jobs(tmp_path, config, *targets) for config in (workflow.config, changed))
    assert set(find_first_to_run(before, after)) == {
        "results/la/features/channel/loudspeaker/training/draws.parquet",
        "results/la/given/backgrounds/spectrum-cm.npz",
    }
