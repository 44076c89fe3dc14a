"""examples/torch_countermeasure.py, in its conda environment."""

import shutil
import sys

import pytest
import yaml
from planned_jobs import plan_jobs
from workflow_runner import REPOSITORY, Workflow

ENVIRONMENT_FILE = REPOSITORY / "examples/torch_countermeasure.yaml"
PLUG_IN = {
    "class": f"{REPOSITORY}/examples/torch_countermeasure.py:TorchCountermeasure",
    "conda": str(ENVIRONMENT_FILE),
    "resources": {"gpu": 1},
    "steps": 60,
}
CONFIG = {
    "demo": {"speakers": 8, "clips_per_session": [2, 1, 1], "seconds": 1.2},
    "strict": {"folds": 2},
    "noise": {"snr_db": []},
    "tables": [],
    "systems": {"torch-cm": PLUG_IN},
    "own_tables": [{"name": "t", "protocol": "strict", "systems": ["torch-cm"], "against": ["vocoded"]}],
}


def test_planning_imports_no_torch_and_gives_the_gpu_to_training_and_scoring(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)  # any import of it raises
    jobs = plan_jobs(tmp_path, CONFIG, resources={"batch_slots": 1})
    gpu_rules = {job.rule for job in jobs.values() if job.resources.get("gpu")}
    assert {"train_model", "score_trials"} <= gpu_rules and "extract_features" not in gpu_rules


def test_the_environment_has_the_python_version_of_the_project():
    version = (REPOSITORY / ".python-version").read_text().strip()
    assert f"python={version}" in yaml.safe_load(ENVIRONMENT_FILE.read_text())["dependencies"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="conda is not on PATH")
def test_it_learns_to_detect_vocoded_speech_of_other_speakers(tmp_path):
    study = Workflow(tmp_path, CONFIG)
    study.run("results/demo/cells.csv", "--sdm", "conda")
    cell = study.cells("demo")["strict", "torch-cm", "vocoded", "clean"]
    assert cell["valid"] == "True" and float(cell["eer_pct"]) < 35
