"""What can be checked of the cluster profile and the conda environment without SLURM or conda."""

import json
import re
import tomllib
from importlib import metadata
from itertools import product
from pathlib import Path

import pytest
import yaml
from cluster.loopback_slurm import loopback_slurm
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from planned_jobs import plan_jobs
from workflow_runner import REPOSITORY, Workflow

HERE = Path(__file__).parent
IMPORTED = re.compile(r"^ *(?:from|import) (\w+)", re.MULTILINE)
PYTHON_VERSION = (REPOSITORY / ".python-version").read_text().strip()
LINUX_MARKERS = {
    "python_version": PYTHON_VERSION,
    "python_full_version": f"{PYTHON_VERSION}.0",
    "sys_platform": "linux",
    "extra": "",
}


def read_yaml(path):
    return yaml.safe_load((REPOSITORY / path).read_text())


def working_rules():
    """The text of each rule that runs something, by its name."""
    source = "\n".join(path.read_text() for path in (REPOSITORY / "rules").glob("*.smk"))
    rules = re.findall(r"^(?:rule|checkpoint) (\w+):\n((?:    .*\n|\n)+)", source, re.MULTILINE)
    return {name: text for name, text in rules if re.search(r"^    (script|shell|run):", text, re.MULTILINE)}


def applicable(lines):
    requirements = map(Requirement, lines)
    return [each for each in requirements if not each.marker or each.marker.evaluate(LINUX_MARKERS)]


def pins(lines):
    return {canonicalize_name(each.name): str(each.specifier) for each in applicable(lines)}


def test_every_rule_declares_what_it_needs():
    rules = working_rules()
    assert len(rules) > 20
    for name, text in rules.items():
        for declaration in (
            "log:",
            "**estimate_resources(",
            "conda:",
            f'stamp=check_stamp("{name}")',
            f'code=hash_code("{name}")',
        ):
            assert f"    {declaration}" in text, f"rule {name} lacks {declaration}"


def test_batched_rules_run_inside_their_submission():
    profile = read_yaml("profiles/slurm/config.yaml")
    in_place = {name for name, text in working_rules().items() if "localrule: IN_SUBMISSION" in text}
    # Each rule is its own group: batches that mixed rules could come to wait for each other.
    assert in_place == {name for name, text in working_rules().items() if f'batch_as("{name}")' in text}
    assert in_place == set(profile["group-components"])


def test_each_retry_of_any_rule_has_twice_the_memory_and_time(tmp_path):
    config = {
        "demo": {"speakers": 8},
        "noise": {"snr_db": [0]},
        "strict": {"attacks": ["still"]},
        "tables": ["overview"],
    }
    first, third = (plan_jobs(tmp_path, config, attempt=attempt) for attempt in (1, 3))
    for output, name in product(first, ("mem_mb", "runtime")):
        assert third[output].resources[name] == 4 * first[output].resources[name], output


def test_the_default_profile_overrides_nothing_of_the_cluster_profile():
    assert not read_yaml("profiles/default/config.yaml").keys() & read_yaml("profiles/slurm/config.yaml").keys()


def test_the_default_study_is_about_a_hundred_submissions(tmp_path):
    jobs = Workflow(tmp_path, {}).pending()
    batch = read_yaml("profiles/slurm/config.yaml")["group-components"]
    remote = [name for name, text in working_rules().items() if "localrule: True" not in text]
    assert sum(jobs[rule] for rule in remote) > 900
    assert sum(-(-jobs[rule] // batch.get(rule, 1)) for rule in remote) < 130


def test_the_conda_environment_pins_all_that_jobs_import_and_has_no_avlive():
    files = [file for folder in ("src", "workflow", "examples") for file in (REPOSITORY / folder).rglob("*.py")]
    files = [file for file in files if "from snakemake" not in file.read_text()]  # those run in no job
    modules = {name for file in files for name in IMPORTED.findall(file.read_text())} - {"avlive"}
    owners = metadata.packages_distributions()
    imported = {canonicalize_name(name) for module in modules for name in owners.get(module, [])}
    declared = pins(tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"])
    needed = imported | {name for name in declared if not name.startswith("snakemake")}
    pinned = pins((REPOSITORY / "envs/requirements.txt").read_text().splitlines())
    environment = pins(read_yaml("envs/avlive.yaml")["dependencies"][-1]["pip"])
    assert "numpy" in imported
    assert needed <= environment.keys()
    assert environment.items() <= pinned.items()
    assert f"python={PYTHON_VERSION}" in read_yaml("envs/avlive.yaml")["dependencies"]
    assert environment.keys() == needed.union(*(pins(metadata.requires(name) or []) for name in environment))


def test_the_throwaway_slurm_leaves_an_existing_config_alone(tmp_path):
    config = tmp_path / "slurm.conf"
    config.write_text("ClusterName=real\n")
    with pytest.raises(SystemExit, match="will not be overwritten"), loopback_slurm(config):
        pass
    assert config.read_text() == "ClusterName=real\n"


@pytest.mark.slow
def test_no_job_uses_more_threads_or_memory_than_it_declares(tmp_path):
    # Jobs must not owe their single thread to the shell that runs the tests.
    generous = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "4")
    metered = {"PYTHONPATH": f"{REPOSITORY / 'src'}:{HERE / 'meter'}"}
    jobs = Workflow(tmp_path, read_yaml(HERE / "small.yaml"), environment=generous | metered, is_plain=True).run(
        cores=2
    )
    usages = [json.loads(line) for line in (tmp_path / "usage.jsonl").read_text().splitlines()]
    assert {usage["rule"] for usage in usages} == set(jobs.values())
    for usage in usages:
        # Unlike CPU time over wall time, this shows a second thread on a busy or one-core machine too.
        assert usage["cpu_s"] < usage["threads"] * usage["main_thread_s"] * 1.03 + 0.02, usage
        assert usage["peak_mb"] < usage["mem_mb"], usage
