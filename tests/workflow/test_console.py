import io
import logging
import subprocess
import sys
from contextlib import chdir

import pytest
import yaml
from launcher_server import run_forked
from workflow_runner import Workflow

from avlive.deploy.workflow import snakemake_command
from avlive.workflow.console import Console
from snakemake_logger_plugin_avlive import LogHandler

CELL = "results/demo/paper/cells/mfcc/impostor/clean.json"
CONFIG = {
    "demo": {"speakers": 4},
    "noise": {"snr_db": []},
    "tables": [],
    "own_tables": [{"name": "small", "protocol": "paper", "systems": ["mfcc"], "against": ["impostor"]}],
}
BROKEN = """
from avlive.core.errors import InputError
from avlive.core.registry import SYSTEMS
from avlive.core.components import load_class

class Broken(load_class(SYSTEMS["mouth-motion"].source)):
    streams = ("audio",)
    def fit(self, *arguments, **named):
        raise InputError("my weights are missing")
"""


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_time_left_follows_each_rules_own_pace_and_the_cores():
    clock = Clock()
    console = Console({"slow": 4, "quick": 12, "later": 10}, io.StringIO(), clock)
    assert console.estimate_seconds_left() is None
    for rule, jobs, clock_after in [("slow", (1, 2), 60), ("quick", (3, 4), 61)]:
        for job in jobs:
            console.start_job(job, rule)
        clock.now = clock_after
        for job in jobs:
            console.finish_job(job)
    assert console.estimate_seconds_left() == pytest.approx((2 * 60 + 10 * 1 + 10 * 1) / 2)


@pytest.mark.parametrize(("stream", "lines"), [(io.StringIO, 4), (Terminal, 0)])
def test_a_terminal_gets_one_bar_and_a_log_gets_few_lines(stream, lines):
    clock, shown = Clock(), stream()
    console = Console({"track_faces": 100}, shown, clock)
    for job in range(100):
        console.start_job(job, "track_faces")
        clock.now += 1
        console.finish_job(job)
        console.set_progress(job + 1, 100)
    assert shown.getvalue().count("\n") == lines
    assert "90 of 100 jobs, track faces, about 1 min left" in shown.getvalue()


def test_a_cause_is_said_once_and_a_silent_job_is_still_reported(tmp_path):
    console = Console({}, shown := io.StringIO())
    for name in "ab":
        (tmp_path / name).write_text("avlive: the disk is full\n")
        console.report_failure("track_faces", [str(tmp_path / name)])
    console.report_failure("train_ubm", [str(tmp_path / "none")])
    assert shown.getvalue().count("the disk is full") == 1
    assert "no message" in shown.getvalue() and "train_ubm" in shown.getvalue()


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            [{"event": "job_error", "rule_msg": "SLURM sbatch failed: Invalid account", "indent": False}],
            "Invalid account",
        ),
        ([{"event": "group_error", "aux_logs": []}, {"event": "job_error", "indent": True}], "refused a submission"),
        (
            [{"event": "group_error", "aux_logs": ["7.log"]}, {"event": "job_error", "indent": True}],
            "time runs out: see 7.log",
        ),
    ],
)
def test_a_refused_submission_is_not_taken_for_lack_of_memory(capsys, events, expected):
    handler = LogHandler(None, None)
    for fields in [{"event": "run_info", "stats": {}}, *events]:
        handler.emit(logging.makeLogRecord({"levelno": logging.ERROR, "rule_name": "train_ubm", "log": []} | fields))
    shown = capsys.readouterr().err
    assert expected in shown and ("memory" in shown) == ("7.log" in expected)


def test_a_run_ends_with_its_result_or_with_the_cause_of_its_failure(tmp_path):
    study = Workflow(tmp_path, CONFIG)

    def run(*arguments, **changes):
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG | changes))
        with chdir(tmp_path):
            return run_forked(snakemake_command(arguments), env=study.env)

    whole = run()
    eer = f"{float(study.cells('demo')['paper', 'mfcc', 'impostor', 'clean']['eer_pct']):.1f}"
    assert whole.stdout.splitlines()[3].split() == ["mfcc", eer]
    assert "demo (synthetic)" in whole.stdout and whole.stdout.endswith("results/demo/report.html\n")
    assert len(whole.stderr.splitlines()) < 10
    assert "rule train_ubm" in next((tmp_path / ".snakemake/log").iterdir()).read_text()
    assert f"demo (synthetic), paper: mfcc against impostor, clean: EER {eer}%" in run(CELL).stdout
    command = [sys.executable, "-m", "avlive", "run", "--details"]
    assert b"Nothing to be done" in subprocess.run(command, cwd=tmp_path, env=study.env, capture_output=True).stderr

    assert run("--report", "report.zip").returncode == 0 and (tmp_path / "report.zip").stat().st_size

    (tmp_path / "broken.py").write_text(BROKEN)
    failed = run(CELL.replace("mfcc", "mine"), systems={"mine": {"class": "broken.py:Broken"}})
    assert failed.returncode == 1 and not failed.stdout
    assert failed.stderr.count("my weights are missing") == 1
    assert "Traceback" not in failed.stderr and "jobid" not in failed.stderr

    partial = run("--until", "ingest_corpus", seed=1)
    assert partial.returncode == 0 and "mfcc" not in partial.stdout
