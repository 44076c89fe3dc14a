"""Jobs share processes and each other's work, and give what each would give alone."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from workflow_runner import Workflow

from avlive.io.storage import read_columns

pytestmark = pytest.mark.xdist_group("shared-jobs")

PLUG_INS = """
import os, signal
from dataclasses import dataclass
from avlive.systems.base import System

calls = []

class Counting(System):
    streams = ("audio",)
    def score(self, model, claims, probe):
        calls.append(1)
        return {"score": float(len(calls))}

@dataclass(frozen=True)
class Level(System):
    streams = ("audio",)
    scoring_settings = ("offset",)
    power: int = 1
    offset: float = 0.0
    def enrol(self, model, speaker):
        return {"level": abs(speaker.samples[0].audio).mean() ** self.power}
    def score(self, model, claims, probe):
        return {"score": [self.offset - abs(abs(probe.audio).mean() - claim["level"]) for claim in claims]}

class Dying(System):
    streams = ("audio",)
    def fit(self, background, rng):
        os.kill(os.getpid(), signal.SIGKILL)
    def score(self, model, claims, probe): ...
"""
CONFIG = {
    "demo": {"speakers": 8, "clips_per_session": [1, 1, 1], "seconds": 1.2},
    "noise": {"snr_db": [0]},
    "tables": [],
    "systems": {
        "level@offset": {"offset": 3},
        "level@power": {"power": 2},
        **{name: {"class": f"mine.py:{name.capitalize()}"} for name in ("counting", "dying", "level")},
    },
    "own_tables": [
        {"name": "a", "protocol": "strict", "systems": ["mfcc", "mfcc+mfcc"], "conditions": ["clean", "white-0db"]},
        {"name": "b", "systems": ["level", "level@offset", "level@power", "counting"]},
    ],
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Workflow(tmp_path_factory.mktemp("finished"), CONFIG)
    (study.folder / "mine.py").write_text(PLUG_INS)
    study.run("results/demo/cells.csv", cores=2)
    return study


def contents(file):
    return file.read_bytes() if file.suffix == ".parquet" else {k: v.tobytes() for k, v in np.load(file).items()}


def test_a_job_in_a_process_of_its_own_gives_the_same_and_needs_no_shared_work(finished):
    """With no fusion declared, `mfcc` scores its trials itself, and does not copy them from its tuning table."""
    study, root = (
        Workflow(finished.folder, CONFIG | {"own_tables": []}, is_plain=True),
        finished.folder / "results/demo",
    )
    names = ["strict/scores/mfcc/impostor/white-0db.parquet", "paper/scores/counting/impostor/clean.parquet"]
    expected = {name: contents(root / name) for name in [*names, "paper/models/level@offset.npz"]}
    for name in [*expected, "strict/tuning/mfcc/impostor.parquet"]:
        (root / name).unlink()
    assert len(study.run(*(f"results/demo/{name}" for name in expected))) == len(expected)
    assert {name: contents(root / name) for name in expected} == expected


def test_variants_share_the_stages_that_do_not_read_their_settings(finished):
    root = finished.folder / "results/demo/paper"
    assert {file.stem for file in root.glob("enrolments/level*")} == {"level", "level@power"}
    assert {file.stem for file in root.glob("models/level*")} == {"level", "level@power", "level@offset"}
    level, offset = (read_columns(root / f"scores/{name}/impostor/clean.parquet") for name in ("level", "level@offset"))
    np.testing.assert_allclose(offset["raw"], level["raw"] + 3, atol=1e-6)


def test_a_heavy_job_leaves_a_benchmark(finished):
    benchmark = pd.read_csv(finished.folder / "results/demo/strict/benchmarks/train_ubm/mfcc.tsv", sep="\t").iloc[0]
    assert 0 < benchmark.cpu_time <= benchmark.s + 0.05 and benchmark.max_rss > 20


def test_a_process_that_is_killed_fails_its_job_and_no_other(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    targets = [f"results/demo/paper/cells/{system}/impostor/clean.json" for system in ("dying", "mfcc")]
    assert study.attempt(*targets, "--keep-going", cores=1).returncode
    assert "signal 9" in (study.folder / "results/demo/paper/logs/train_model/dying.log").read_text()
    assert [(study.folder / target).exists() for target in targets] == [False, True]


def test_a_job_finds_a_plug_in_package_that_lies_beside_the_users_snakefile(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/mine.py").write_text(PLUG_INS)
    config = {"demo": CONFIG["demo"] | {"speakers": 2}, "tables": [], "systems": {"a": {"class": "lab.mine:Level"}}}
    (tmp_path / "Snakefile").write_text(
        "from avlive.deploy.workflow import snakefile\n"
        f"module avlive:\n    snakefile: snakefile()\n    config: {config}\nuse rule * from avlive as avlive_*\n"
    )
    command = [sys.executable, "-P", "-m", "snakemake", "results/demo/whole/a.npz", "--cores", "1"]
    done = subprocess.run(command, cwd=tmp_path, env=Workflow(tmp_path, {}).env, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[-3000:]


def test_a_variant_runs_again_when_the_stage_that_it_shares_does(finished):
    systems = CONFIG["systems"] | {"level": CONFIG["systems"]["level"] | {"power": 3}}
    jobs = Workflow(finished.folder, CONFIG | {"systems": systems}).run("results/demo/cells.csv", "--dry-run")
    assert {Path(file).stem for file, rule in jobs.items() if rule == "calibrate_scores"} == {"level", "level@offset"}


def test_a_stale_result_is_made_again_when_the_manifest_is_too(tmp_path):
    study = Workflow(tmp_path, {"demo": {"speakers": 2, "clips_per_session": [2, 1, 1], "seconds": 1.2}, "tables": []})
    study.run("results/demo/features/audio/index.json")
    study.config["corpora"] = [{"name": "demo", "layout": "demo", "max_clips": 3}]
    assert list(study.run("results/demo/features/audio/index.json").values()).count("decode_audio") == 2


def test_a_plug_in_starts_each_job_afresh(finished):
    scores = "results/demo/paper/scores/counting/impostor/clean.parquet"
    finished.run(scores, "--forcerun", "results/demo/paper/models/counting.npz", cores=1)
    assert read_columns(finished.folder / scores)["raw"].min() == 1
