"""Exactly which jobs run after each kind of change, and that what they leave equals a clean run."""

import copy
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile
from launcher_server import run_forked
from workflow_runner import REPOSITORY, Workflow

from avlive import api
from avlive.corpora.clip import Clip
from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import generate_speaker
from avlive.corpora.manifest import write_manifest
from avlive.io.linked_arrays import LinkedArrays
from avlive.workflow import fresh_scores

pytestmark = pytest.mark.xdist_group("reruns")

PEOPLE = Demo(speakers=5, clips_per_session=(1, 1, 1), seconds=1.6)
CELLS = "results/mine/cells.csv"
MEDIA_RULES = ("decode_audio", "track_faces", "synthesize_static_attack")
CONFIG = {
    "corpora": [{"name": "mine", "layout": "manifest", "path": "manifest.csv"}],
    "noise": {"snr_db": [0]},
    "tables": [],
    "own_tables": [
        {"name": "fused", "systems": ["mfcc", "mfcc+eigenlip"]},
        {"name": "attacked", "systems": ["eigenlip"], "against": ["photo"]},
    ],
}
FUSION_ONWARD = {"fit_fusion_sigmoid": 1, "fuse_scores": 1, "measure_cell": 1, "collect_cells": 1}
ATTACK_ONWARD = {
    "synthesize_static_attack": 4,
    "index_attack": 1,
    "score_trials": 1,
    "measure_cell": 1,
    "collect_cells": 1,
}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    for speaker in {clip.speaker for clip in PEOPLE.clips(folder)}:
        generate_speaker(PEOPLE, speaker, folder)
    return PEOPLE.clips(folder)


def fresh(folder, clips, config=CONFIG):
    folder.mkdir(exist_ok=True)
    write_manifest(folder / "manifest.csv", clips)
    return Workflow(folder, copy.deepcopy(config))


def without_f03(clips):
    return [clip for clip in clips if clip.speaker != "f03"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, clips):
    study = fresh(tmp_path_factory.mktemp("finished"), without_f03(clips))
    study.run(CELLS, cores=2)
    return study


@pytest.fixture(params=["remembered", "forgotten"])
def study(request, finished, tmp_path_factory):
    """A finished study to change, with and without Snakemake's own memory of it."""
    study = finished.copy(tmp_path_factory.mktemp("parent").with_suffix(".study"))
    if request.param == "forgotten":
        shutil.rmtree(study.folder / ".snakemake")
    return study


def edited_checkout(folder, module, addition="EDITED = True"):
    for name in ("src", "rules", "workflow", "envs", "profiles"):
        shutil.copytree(REPOSITORY / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy2(REPOSITORY / name, folder)
    with (folder / "src/avlive" / module).open("a") as file:
        file.write(f"\n{addition}\n")
    return folder


def results(study):
    """The bytes of every score file and cell behind cells.csv, and of that table."""
    root = study.folder / "results"
    files = [root / "mine/cells.csv"]
    for protocol, system, against, condition in study.cells("mine"):
        files += [root / f"mine/{protocol}/cells/{system}/{against}/{condition}.json"]
        files += [root / f"mine/{protocol}/scores/{system}/{against}/{condition}.parquet"]
    return {str(file.relative_to(root)): file.read_bytes() for file in files}


def test_no_change_runs_nothing(study):
    study.is_cold = True
    assert study.pending(CELLS) == {}


def test_one_more_snr_runs_that_condition_and_what_is_fitted_over_all(study):
    study.config["noise"]["snr_db"] = [10, 0]
    jobs = study.run(CELLS, "--dry-run")
    assert Counter(jobs.values()) == {"inject_noise": 1, "extract_features": 1, "score_tuning": 2, **FUSION_ONWARD}
    assert all("white-10db" in output for output, rule in jobs.items() if rule in ("inject_noise", "extract_features"))


def test_relevance_runs_enrolment_and_not_the_ubm(study):
    study.config["gmm"] = {"relevance": 4}
    pending = study.pending(CELLS)
    assert pending["enroll_speakers"] == 2 and not pending["train_ubm"]


def test_snakemake_lists_and_explains_changed_params(finished, tmp_path):
    def list_changes():
        return [line for line in study.attempt(CELLS, "--list-changes", "params").stdout.split() if "results/" in line]

    study = finished.copy(tmp_path.with_suffix(".study"))
    assert list_changes() == []
    study.config["systems"] = {"mfcc": {"relevance": 4}}
    assert "results/mine/paper/enrolments/mfcc.npz" in (changed := list_changes())
    assert not [file for file in changed if "backgrounds" in file or "eigenlip.npz" in file]
    assert re.search("Params have changed.*'relevance': 16.*'relevance': 4", study.attempt(CELLS, "--dry-run").stdout)


def test_results_that_were_put_back_are_not_taken_for_those_that_snakemake_recorded(finished, tmp_path):
    study = finished.copy(tmp_path.with_suffix(".study"))
    study.config["metrics"] = {"resamples": 200}
    study.run(CELLS)
    shutil.rmtree(study.folder / "results")
    shutil.copytree(finished.folder / "results", study.folder / "results")
    assert study.pending(CELLS) == {"measure_cell": 3, "collect_cells": 1}


def test_results_dated_ahead_of_the_clock_neither_stop_nor_hide_a_rerun(study):
    for path in (study.folder / "results").rglob("*"):
        os.utime(path, ns=(path.stat().st_mtime_ns + 3600 * 10**9,) * 2)
    study.config["metrics"] = {"resamples": 200}
    assert Counter(study.run(CELLS).values()) == {"measure_cell": 3, "collect_cells": 1}


def test_swapped_clips_of_equal_size_and_mtime_run_again_and_a_chmod_runs_nothing(tmp_path):
    rng, files = np.random.default_rng(0), [tmp_path / f"{speaker}{take}.wav" for speaker in "abc" for take in range(3)]
    for file in files:
        soundfile.write(file, 0.1 * rng.normal(size=16000), 16000)
        os.utime(file, (1e9, 1e9))
    study = fresh(
        tmp_path, [Clip(file.stem, file.stem[0], audio=str(file)) for file in files], CONFIG | {"own_tables": []}
    )
    targets = [f"results/mine/features/audio/{speaker}.parquet" for speaker in "abc"]
    study.run(*targets)
    files[0].rename(tmp_path / "aside")
    files[3].rename(files[0])
    (tmp_path / "aside").rename(files[3])
    files[6].chmod(0o600)
    assert sorted(study.run(*targets, "--dry-run")) == targets[:2]


def test_the_search_step_runs_fusion_onward(study):
    study.config["fusion"] = {"search_step": 0.05}
    assert study.pending(CELLS) == FUSION_ONWARD


def test_an_attacks_setting_runs_that_attack_and_what_uses_it(study):
    study.config["attacks"] = {"photo": {"noise": 3}, "puppet": {"noise": 3}}
    assert study.pending(CELLS) == ATTACK_ONWARD


@pytest.mark.parametrize(
    ("study", "module", "expected"),
    [
        ("forgotten", "plotting/contact_sheet.py", {}),
        ("remembered", "models/adaptive_weights.py", FUSION_ONWARD),
        ("forgotten", "attacks/rendering/sensor.py", ATTACK_ONWARD),
        ("remembered", "evaluation/intervals.py", {"measure_cell": 3, "collect_cells": 1}),
    ],
    indirect=["study"],
)
def test_a_module_runs_only_the_rules_that_use_it(study, tmp_path, module, expected):
    study.checkout = edited_checkout(tmp_path, module)
    assert study.pending(CELLS) == expected


def test_a_comment_or_docstring_runs_nothing(study, tmp_path):
    study.checkout = edited_checkout(tmp_path, "io/storage.py", '# Why.\n"""What."""')
    with (tmp_path / "workflow/scripts/score_trials.py").open("a") as script:
        script.write("# Why.\n")
    assert study.pending(CELLS) == {}


@pytest.mark.parametrize(("library", "first"), [("numpy", "decode_audio"), ("librosa", "extract_features")])
def test_another_version_of_a_library_runs_what_it_computes(finished, tmp_path, library, first):
    record = tmp_path / f"{library}-99.0.dist-info/METADATA"
    record.parent.mkdir()
    record.write_text(f"Name: {library}\nVersion: 99.0\n")
    study = finished.copy(tmp_path.with_suffix(".study"))
    study.environment = {"PYTHONPATH": f"{REPOSITORY / 'src'}:{tmp_path}"}
    pending = study.pending(CELLS)
    assert pending[first] and pending["measure_cell"]
    assert bool(pending["track_faces"]) == (library == "numpy")


def test_planning_writes_nothing(finished, tmp_path):
    def states():
        return {path: path.stat().st_mtime_ns for path in (study.folder / "results").rglob("*")}

    study = finished.copy(tmp_path.with_suffix(".study"))
    study.config["seed"], before = 1, states()
    assert "update pending" in study.attempt(CELLS, "--summary").stdout
    assert study.pending(CELLS) and study.attempt(CELLS, "--dag").returncode == 0
    assert states() == before


def test_compare_reads_no_scores_that_the_present_config_would_not_give(finished, tmp_path, monkeypatch):
    def compare():
        return api.compare_systems(study.folder / "results/mine", "mfcc", "mfcc+eigenlip", protocol="paper")

    study = finished.copy(tmp_path.with_suffix(".study"))
    cells = {system: f"results/mine/paper/cells/{system}/impostor/clean.json" for system in ("mfcc", "mfcc+eigenlip")}
    study.config["metrics"] = {"resamples": 200}
    study.run(cells["mfcc"])
    assert compare()["first_eer_pct"] == float(finished.cells("mine")["paper", "mfcc", "impostor", "clean"]["eer_pct"])
    monkeypatch.setattr(fresh_scores, "subprocess", SimpleNamespace(run=lambda command, **_: run_forked(command)))

    with (study.folder / "study.yaml").open("a") as file:
        file.write("# a remark\n")
    assert compare()

    study = study.copy(tmp_path.with_suffix(".moved"))
    study.config["gmm"] = {"mixtures": 3}
    study.command()  # the config is edited, and nothing has run
    with pytest.raises(api.InputError, match=r"scores/mfcc/impostor/clean\.parquet is stale"):
        compare()
    study.run(cells["mfcc"])
    with pytest.raises(api.InputError, match=f"is stale.*avlive run {re.escape(cells['mfcc+eigenlip'])}"):
        compare()


def test_evaluate_gives_cells_csv(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = CONFIG["corpora"][0] | {"path": finished.folder / "manifest.csv"}
    settings = {"protocol": "paper", "config": CONFIG}
    frames = [
        api.evaluate(own["systems"], corpus, against=own.get("against", "impostor"), **settings)
        for own in CONFIG["own_tables"]
    ]
    expected = pd.read_csv(finished.folder / CELLS)
    pd.testing.assert_frame_equal(pd.concat(frames, ignore_index=True), expected, check_exact=True)
    assert not list(tmp_path.iterdir())


def test_a_clip_replaced_by_an_older_file_runs_that_speakers_media_then_models_onward(study, clips, tmp_path):
    replaced = clips[0].video
    kept = shutil.copy2(replaced, tmp_path)
    try:
        shutil.copy(clips[6].video, replaced)
        os.utime(replaced, (1e9, 1e9))
        jobs = study.run(CELLS, "--dry-run")
    finally:
        shutil.copy2(kept, replaced)
    media = [output for output, rule in jobs.items() if rule in MEDIA_RULES]
    assert len(media) == 3
    assert all(output.endswith(f"/{clips[0].speaker}.parquet") for output in media)
    assert Counter(jobs.values())["train_ubm"] == 2


def test_one_cell_from_nothing_runs_only_what_it_needs(tmp_path, clips):
    jobs = fresh(tmp_path, without_f03(clips)).pending("results/mine/paper/cells/mfcc/impostor/white-7db.json")
    assert jobs == {
        **{
            "ingest_corpus": 1,
            "decode_audio": 4,
            "find_copies": 1,
            "index_stream": 1,
            "inject_noise": 1,
            "extract_features": 2,
        },
        **{"write_protocol": 1, "train_ubm": 1, "enroll_speakers": 1, "calibrate_scores": 1},
        **{"score_trials": 1, "measure_cell": 1},
    }


def test_a_change_back_is_seen_without_snakemakes_memory(finished, tmp_path_factory):
    study = finished.copy(tmp_path_factory.mktemp("parent").with_suffix(".study"))
    for resamples in (200, 1000):
        shutil.rmtree(study.folder / ".snakemake")
        study.config["metrics"] = {"resamples": resamples}
        assert Counter(study.run(CELLS).values()) == {"measure_cell": 3, "collect_cells": 1}
    assert results(study) == results(finished)


@pytest.mark.slow
def test_changes_and_a_kill_end_in_the_results_of_a_clean_run_on_one_core(finished, clips, tmp_path_factory):
    study = finished.copy(tmp_path_factory.mktemp("parent").with_suffix(".study"))
    study.config |= {"noise": {"snr_db": [10, 0]}, "fusion": {"search_step": 0.05}}
    write_manifest(study.folder / "manifest.csv", clips)
    shutil.rmtree(study.folder / ".snakemake")
    media = [output for output, rule in study.run(CELLS, "--dry-run").items() if rule in MEDIA_RULES]
    assert len(media) == 3
    assert all(output.endswith("/f03.parquet") for output in media)

    midway = study.folder / "results/mine/features/mfcc/white-10db.parquet"
    with subprocess.Popen(
        study.command(CELLS), cwd=study.folder, env=study.env, stderr=subprocess.DEVNULL, start_new_session=True
    ) as running:
        while not midway.exists() and running.poll() is None:
            time.sleep(0.02)
        os.killpg(running.pid, signal.SIGKILL)
    assert running.returncode == -signal.SIGKILL
    study.run("--unlock")
    assert "collect_cells" in study.run(CELLS).values()

    clean = fresh(tmp_path_factory.mktemp("clean"), clips, study.config)
    clean.run(CELLS, cores=1)
    assert results(study) == results(clean) != results(finished)


def test_a_sweep_keeps_each_setting_and_shares_the_features(finished, tmp_path_factory):
    study = finished.copy(tmp_path_factory.mktemp("parent").with_suffix(".study"))
    study.config["sweeps"] = [{"system": "mfcc", "setting": "mixtures", "values": [2, 10]}]
    assert Counter(study.run(CELLS).values()) == {
        "train_ubm": 1,  # 10 mixtures are the default
        "enroll_speakers": 1,
        "calibrate_scores": 2,
        "score_trials": 2,
        "score_clean_tuning": 2,
        "measure_tuning_eer": 2,
        "select_grid_point": 1,
        "measure_cell": 2,
        "collect_cells": 1,
    }
    cllr = {system: row["cllr_bits"] for (_, system, _, _), row in study.cells("mine").items()}
    assert cllr["mfcc"] == cllr["mfcc@mixtures-10"] != cllr["mfcc@mixtures-2"]


def test_a_variant_stops_reading_a_systems_background_once_their_settings_differ(finished, tmp_path_factory):
    study = finished.copy(tmp_path_factory.mktemp("parent").with_suffix(".study"))
    for mixtures in (10, 2, 10):
        study.config["systems"] = {"mfcc": {"mixtures": mixtures}, "mfcc@small": {"mixtures": 2}}
        study.run(path := "results/mine/paper/models/mfcc@small.npz", "results/mine/paper/models/mfcc.npz")
    model = LinkedArrays(study.folder / path)
    assert {model[key].shape for key in model if key.endswith("weights")} == {(2,)}
