"""The workflow with and without avlive's Snakemake plugins, as a module, and under a path with a space."""

import subprocess
import sys
import sysconfig
import venv
from types import SimpleNamespace

import pytest
from planned_jobs import run_script
from workflow_runner import REPOSITORY, Workflow

from avlive.workflow.stamps import get_stamp_path
from snakemake_scheduler_plugin_avlive import Scheduler

CONFIG = {"demo": {"speakers": 4}, "tables": []}


def create_python(directory):
    venv.create(directory, symlinks=True)
    (next(directory.glob("lib/python*/site-packages")) / "outer.pth").write_text(sysconfig.get_path("purelib"))
    return str(directory / "bin/python")


@pytest.mark.parametrize("is_plain", [False, True], ids=["workers", "plain-snakemake"])
def test_jobs_run_when_the_interpreter_and_the_study_have_a_space_in_their_paths(tmp_path, is_plain):
    study = Workflow(tmp_path / "my study", CONFIG, is_plain=is_plain)
    command = [create_python(tmp_path / "my venv"), *study.command("results/demo/manifest.csv")[1:]]
    done = subprocess.run(command, cwd=study.folder, env=study.env, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert len(study.table("demo/manifest.csv")) == 28
    assert (study.folder / ".snakemake/scripts").exists() == is_plain


@pytest.mark.parametrize("options", [[], ["--executor", "avlive", "--scheduler", "avlive"]], ids=["plain", "plugins"])
def test_a_module_runs_under_its_prefix_and_a_spawned_snakemake_gets_a_quoted_interpreter(tmp_path, options):
    """A `run:` rule is started by the same command as a cluster's submission."""
    snakefile = """
from avlive.deploy.workflow import snakefile
module avlive:
    snakefile: snakefile()
    config: {"tables": [], "demo": {"speakers": 2, "clips_per_session": [1, 1, 1], "seconds": 1.2}}
    prefix: "inner"
use rule * from avlive as avlive_*
rule spawned:
    input: "inner/results/demo/features/audio/index.json"
    output: "out.txt"
    default_target: True
    run: open(output[0], "w").write(sys.executable)
"""
    (tmp_path / "Snakefile").write_text(snakefile)
    python = create_python(tmp_path / "my venv")
    command = [python, "-m", "snakemake", "--cores", "2", *options]
    done = subprocess.run(command, cwd=tmp_path, env=Workflow(tmp_path, {}).env, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert (tmp_path / "out.txt").read_text() == python
    assert get_stamp_path(tmp_path / "inner/results/demo/manifest.csv").is_file()
    assert not (tmp_path / "results").exists()


def test_an_interrupted_job_says_so_and_leaves_no_stamp_and_no_scratch_file(tmp_path):
    class Interrupting:
        def path(self):
            raise KeyboardInterrupt

    leftovers = [get_stamp_path(tmp_path / "receipt.txt"), tmp_path / ".123.receipt.txt"]
    for file in leftovers:
        file.write_text("of an earlier job")
    with pytest.raises(KeyboardInterrupt):
        run_script("fetch_network", tmp_path, {"network": Interrupting(), "sha256": ""}, {"receipt": "receipt.txt"})
    assert "interrupted" in (tmp_path / "fetch_network.log").read_text()
    assert not any(file.exists() for file in leftovers)


def test_each_rule_has_a_short_script_of_its_own_name():
    scripts = {file.stem: file.read_text() for file in (REPOSITORY / "workflow/scripts").glob("*.py")}
    listed = subprocess.check_output([sys.executable, "-m", "snakemake", "--list-rules"], cwd=REPOSITORY, text=True)
    assert {line.split()[0] for line in listed.splitlines()} - {
        "all",
        "export_trials",
        "score_clean_tuning",
    } == scripts.keys()
    assert max(len(text.splitlines()) for text in scripts.values()) <= 40


class FakeJob:
    priority = 0

    def __init__(self, jobid, name, threads=1, **wildcards):
        self.jobid, self.name, self.wildcards = jobid, name, wildcards
        self.scheduler_resources = {"_cores": threads}

    def is_group(self):
        return False


def select(jobs, cores):
    scheduler = Scheduler(SimpleNamespace(finished=lambda job: False, ready_jobs=set(jobs)), None, None)
    return [job.jobid for job in scheduler.select_jobs(jobs[:1], jobs, {"_cores": cores}, {})]


def test_the_scheduler_takes_stages_in_order_and_gives_each_core_other_clips():
    attacks = [FakeJob(index, "synthesize_dynamic_attack", batch=batch) for index, batch in enumerate("aab")]
    jobs = [FakeJob(3, "measure_cell"), *attacks, FakeJob(4, "track_faces", batch="c")]
    assert [select(jobs, cores) for cores in (1, 3, 9)] == [[4], [4, 0, 2], [4, 0, 2, 1, 3]]


def test_the_scheduler_gives_an_idle_worker_the_clips_of_its_last_job():
    first, *others = (FakeJob(index, "train_model", system=system) for index, system in enumerate("bab"))
    dag = SimpleNamespace(finished=lambda job: job is first, ready_jobs={first})
    scheduler = Scheduler(dag, None, None)
    assert scheduler.select_jobs([first], [], {"_cores": 1}, {}) == [first]
    dag.ready_jobs = set(others)
    assert scheduler.select_jobs(others, [], {"_cores": 1}, {}) == [others[1]]


def test_the_scheduler_keeps_a_job_that_did_not_fit_and_drops_one_that_is_no_longer_ready():
    wide, first, replaced = (FakeJob(index, "train_model", threads) for index, threads in enumerate([2, 1, 1]))
    scheduler = Scheduler(dag := SimpleNamespace(finished=bool, ready_jobs={wide, first, replaced}), None, None)
    assert scheduler.select_jobs([], [], {"_cores": 1}, {}) == [first]
    dag.ready_jobs = {wide}
    assert scheduler.select_jobs([], [], {"_cores": 9}, {}) == [wide]


def test_the_scheduler_keeps_to_the_free_cores():
    jobs = [FakeJob(0, "train_model", threads=4, system="a"), FakeJob(1, "train_model", system="b")]
    assert [select(jobs, cores) for cores in (2, 4, 5)] == [[1], [0], [0, 1]]
