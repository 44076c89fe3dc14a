"""Studies on real recordings, against the figures that the project holds itself to."""

import subprocess
import sys

import pytest
from workflow_runner import REPOSITORY, Workflow

# protocol, system, against, condition: the highest EER in per cent
MAX_EERS = {
    ("paper", "mfcc", "impostor", "clean"): 12,
    ("paper", "cca-corr", "still", "clean"): 10,
    ("paper", "face-grid", "impostor", "clean"): 3,
    ("paper", "av-association", "impostor", "white-0db"): 4.88,
    ("paper", "av-association", "mismatch", "clean"): 17.65,
    ("paper", "identity", "impostor", "clean"): 0.5,
    ("paper", "identity", "impostor", "white-0db"): 1,
    ("strict", "identity", "impostor", "clean"): 1.5,
    ("strict", "identity", "impostor", "white-0db"): 3,
    ("paper", "robust-voice", "impostor", "clean"): 2.5,
    ("paper", "robust-voice", "impostor", "white-0db"): 13,
    ("strict", "robust-voice", "impostor", "clean"): 5,
    ("strict", "robust-voice", "impostor", "white-0db"): 20,
    ("strict", "liveness", "still", "clean"): 0,
    ("strict", "liveness", "photo", "clean"): 0,
    ("strict", "liveness", "mismatch", "clean"): 2,
    ("strict", "liveness@tight", "shifted", "clean"): 2,
    ("strict", "liveness", "mismatch", "white-10db"): 5,
    ("strict", "liveness", "animated", "clean"): 2,
    ("strict", "liveness", "puppet", "clean"): 2,
    ("strict", "liveness", "spliced", "clean"): 2,
    ("strict", "liveness", "transplant", "clean"): 10,
}
KNOWN_MISSES = {("strict", "robust-voice", "impostor", "clean"): 6.25}
"""The measured EERs that exceed their limits."""


def deepfaketimit(folder, real_data, **config):
    corpus = {"name": "real", "layout": "deepfaketimit", "path": str(real_data / "deepfaketimit")}
    return Workflow(folder, {"corpora": [corpus], **config})


@pytest.mark.slow
def test_mfcc_on_deepfaketimit(tmp_path, real_data):
    table = {"name": "voice", "systems": ["mfcc"], "conditions": ["clean", "white-0db"]}
    study = deepfaketimit(tmp_path, real_data, tables=[], own_tables=[table])
    study.run("results/real/cells.csv")
    clean, noisy = study.cells("real").values()
    assert (clean["n_target"], clean["n_negative"]) == ("44", "444")
    assert float(clean["eer_pct"]) <= 12 < float(noisy["eer_pct"])


def test_spoken_digits_with_two_takes_to_enrol_and_eight_to_probe(tmp_path, real_data):
    script = REPOSITORY / "examples/fsdd_manifest.py"
    subprocess.run([sys.executable, script, real_data / "digits", tmp_path / "manifest.csv"], check=True)
    corpus = {"name": "digits", "layout": "manifest", "path": "manifest.csv", "text_dependent": True}
    study = Workflow(tmp_path, {"corpora": [corpus], "tables": ["lh-1"], "noise": {"snr_db": []}})
    study.run("results/digits/cells.csv")
    mfcc, hmm = study.cells("digits").values()
    assert (hmm["system"], hmm["n_target"], hmm["n_negative"]) == ("voice-hmm", str(6 * 10 * 8), str(6 * 10 * 8 * 5))
    assert float(hmm["eer_pct"]) < float(mfcc["eer_pct"]) < 20


@pytest.mark.slow
def test_avlives_and_the_papers_tables_on_deepfaketimit(tmp_path, real_data):
    study = deepfaketimit(tmp_path, real_data, tables=["avlive", "chetty-hossain", "liu-huang"])
    study.run()
    eer = {cell: float(row["eer_pct"]) for cell, row in study.cells("real").items()}
    assert study.table("real/failures.csv") == []
    exceeded = {cell: eer[cell] for cell, max_eer in MAX_EERS.items() if eer[cell] > max_eer}
    assert exceeded == pytest.approx(KNOWN_MISSES, abs=0.1)
    assert eer["paper", "mfcc", "still", "clean"] == 50
    assert 45 <= eer["strict", "liveness", "replay", "clean"] <= 55
    for system in ("voice-hmm", "face-grid", "av-decision"):
        assert 40 <= eer["paper", system, "mismatch", "clean"] <= 60
