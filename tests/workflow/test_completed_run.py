"""The record of a completed run holds only while nothing that the run depends on has changed."""

import os
import shutil
import sys
from collections import OrderedDict
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import yaml
from launcher_server import run_forked
from workflow_runner import Workflow

from avlive.core import components, fingerprint
from avlive.deploy.workflow import snakemake_command
from avlive.study.plan import Study
from avlive.workflow import completed_run
from avlive.workflow.completed_run import RunRecorder

PLUG_IN = """
from dataclasses import dataclass
from avlive.features.audio.lfcc import Lfcc

@dataclass(frozen=True)
class Mine(Lfcc):
    weights: str = "weights"
    optional: str = "optional.txt"

    def import_helper(self):
        import record_helper
"""
CONFIG = {
    "corpora": [
        {"name": "mine", "layout": "manifest", "path": "$CORPUS_DIRECTORY/manifest.csv", "trials": "trials.txt"},
        {"name": "books", "layout": "librispeech", "path": "books"},
    ],
    "noise": {"files": {"cafe": ["cafe.wav"]}},
    "networks": {"detector": {"file": "detector.onnx"}},
    "extractors": {"mine": {"class": "mine.py:Mine"}},
    "tables": [],
}
BOOK = "books/dev-clean/1/2/1-2-000{}.flac"
RESULT = "results/mine/cells.csv"
FILES = {
    **{name: f"{name:>300}" for name in ("a/0.wav", "a/1.wav", "b/0.wav", "b/1.wav", BOOK.format(0), BOOK.format(1))},
    **{f"{name}/manifest.csv": "audio,speaker,note\n0.wav,ada,x\n1.wav,bob,x\n" for name in "ab"},
    **dict.fromkeys(["cafe.wav", "detector.onnx", "weights/layer.bin", RESULT, "results/mine/.cells.csv.stamp"], "0"),
    **dict.fromkeys(["package/module.py", "pipeline/Snakefile", "pipeline/rules/a.smk", "record_helper.py"], "x = 0"),
    **dict.fromkeys(["pipeline/workflow/scripts/a.py", "pipeline/config.yaml", "pipeline/profiles/default/a"], "x = 0"),
    "site/numpy-1.0.dist-info/METADATA": "",
    "trials.txt": "0 0.wav 1.wav\n",
    "mine.py": PLUG_IN,
    "study.yaml": yaml.safe_dump(CONFIG),
}
WORDS = ["--configfile", "study.yaml", "--cores", "1", "--snakefile", "pipeline/Snakefile"]


def write_file(name, text="1"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def edit_file(name, old, new):
    """Keep the size and the modification time, which makes the edit hardest to detect."""
    status = Path(name).stat()
    assert old in Path(name).read_text()
    while Path(name).stat().st_ctime_ns == status.st_ctime_ns:  # the file system's clock is coarse
        write_file(name, Path(name).read_text().replace(old, new))
        os.utime(name, ns=(status.st_atime_ns, status.st_mtime_ns))


def record_run(*files, during_run=lambda: None, config=CONFIG):
    job = SimpleNamespace(input=files, output=[RESULT])
    recorder = RunRecorder.from_arguments(WORDS)
    recorder.observe_study(SimpleNamespace(dag=SimpleNamespace(jobs=[job])), Study(config))
    during_run()
    recorder.write_record(["notice"], ["summary"])


def find_record(*words):
    recorder = RunRecorder.from_arguments([*WORDS, *words])
    return recorder and recorder.find_valid_record()


@pytest.fixture
def study_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        write_file(name, text)
    monkeypatch.setenv("CORPUS_DIRECTORY", "a")
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site"), *sys.path])
    monkeypatch.setattr(completed_run, "PACKAGE", tmp_path / "package")
    monkeypatch.setattr(completed_run, "snakefile", lambda: tmp_path / "pipeline/Snakefile")
    # The plug-in's class is cached by its relative path.
    monkeypatch.setattr("avlive.study.catalogue.load_class", cache(components.load_class.__wrapped__))
    monkeypatch.setattr(components, "load_class", cache(components.load_class.__wrapped__))
    record_run()
    assert find_record().summary == ["summary"]


def edit_plug_in_helper():
    edit_file("record_helper.py", "0", "1")
    fingerprint.fingerprint.cache_clear()  # as in a new process
    fingerprint._parsed.cache_clear()


CHANGES = {
    "edited recording": lambda: edit_file("a/0.wav", "a", "c"),
    "removed recording": lambda: Path("a/0.wav").unlink(),
    "edited recording of a layout": lambda: edit_file(BOOK.format(0), "b", "c"),
    "added recording of a layout": lambda: write_file(BOOK.format(2), f"{'new':>300}"),
    "removed recording of a layout": lambda: Path(BOOK.format(1)).unlink(),
    "manifest": lambda: edit_file("a/manifest.csv", ",x", ",y"),
    "trial list": lambda: edit_file("trials.txt", "0 0", "1 0"),
    "environment variable": lambda: os.environ.update(CORPUS_DIRECTORY="b"),
    "config": lambda: edit_file("study.yaml", "cafe:", "shop:"),
    "noise file": lambda: edit_file("cafe.wav", "0", "1"),
    "network": lambda: edit_file("detector.onnx", "0", "1"),
    "plug-in": lambda: edit_file("mine.py", "import_helper", "import_module"),
    "module that the plug-in imports": edit_plug_in_helper,
    "file that a setting names": lambda: edit_file("weights/layer.bin", "0", "1"),
    "new file that a setting names": lambda: write_file("optional.txt"),
    "edited result": lambda: edit_file(RESULT, "0", "1"),
    "touched result": lambda: os.utime(RESULT, (2e9, 2e9)),
    "deleted result": lambda: Path(RESULT).unlink(),
    "deleted stamp": lambda: Path("results/mine/.cells.csv.stamp").unlink(),
    "deleted results": lambda: shutil.rmtree("results"),
    "library code": lambda: edit_file("package/module.py", "0", "1"),
    "Snakefile": lambda: edit_file("pipeline/Snakefile", "0", "1"),
    "rule": lambda: edit_file("pipeline/rules/a.smk", "0", "1"),
    "script": lambda: edit_file("pipeline/workflow/scripts/a.py", "0", "1"),
    "default config": lambda: edit_file("pipeline/config.yaml", "0", "1"),
    "default profile": lambda: edit_file("pipeline/profiles/default/a", "0", "1"),
    "own profile": lambda: write_file("profiles/default/config.yaml"),
    "library version": lambda: Path("site/numpy-1.0.dist-info").rename("site/numpy-2.0.dist-info"),
    "truncated record": lambda: write_file(completed_run.RECORD_FILE, '["'),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_invalidates_the_record(study_directory, change):
    CHANGES[change]()
    assert not find_record()


def test_other_arguments_do_not_use_the_record(study_directory, monkeypatch):
    for words in ([RESULT], ["--config", "seed=1"], ["--snakefile", "mine.py"], ["--directory", "a"]):
        assert not find_record(*words), words
    for words in (["-F"], ["-n"], ["--details"], ["--until", "a"], ["--profile", "slurm"], ["--sdm", "conda"]):
        assert not RunRecorder.from_arguments([*WORDS, *words]), words
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "slurm")
    assert not find_record()


def test_unrelated_files_and_bytecode_keep_the_record(study_directory):
    write_file("notes.txt")
    write_file("package/__pycache__/module.pyc")
    assert find_record()


def test_an_edit_during_the_run_or_an_input_of_an_added_rule_leaves_no_valid_record(study_directory):
    record_run(during_run=CHANGES["edited recording"])
    assert not find_record()
    record_run("notes.txt")
    assert not find_record()
    Path("results/mine/loop").symlink_to("..")
    record_run()
    assert find_record()


def test_a_repeated_run_starts_no_snakemake_until_a_recording_changes(tmp_path, monkeypatch):
    def write_recording(name):
        soundfile.write(name, 0.1 * rng.normal(size=8000), 16000)

    def run_study():
        done = run_forked(
            snakemake_command(["results/mine/copies.csv", "--cores", "1"]), env=Workflow(tmp_path, {}).env
        )
        assert done.returncode == 0, done.stderr
        return done.stderr

    monkeypatch.chdir(tmp_path)
    rng, corpus = np.random.default_rng(0), {"name": "mine", "layout": "manifest", "path": "manifest.csv"}
    write_recording("0.wav")
    write_file("manifest.csv", "audio,speaker\n0.wav,ada\n")
    write_file("config.yaml", yaml.safe_dump({"corpora": [corpus], "tables": []}))
    first, second = run_study(), run_study()
    assert "jobs to run" in first and "nobody enrols" in first
    assert "all is up to date" in second and "nobody enrols" in second
    assert len(list(Path(".snakemake/log").iterdir())) == 1
    write_recording("0.wav")
    assert "2 jobs to run" in run_study()


def test_a_json_config_which_snakemake_reads_as_ordered_dicts_is_recorded(study_directory):
    record_run(config=CONFIG | {"corpora": list(map(OrderedDict, CONFIG["corpora"]))})
    assert find_record()
