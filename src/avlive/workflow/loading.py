"""Loading a study when the Snakefile is parsed."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from avlive.core.errors import InputError
from avlive.core.hashing import content_hash
from avlive.media.opencv import check_opencv
from avlive.study.config_file import read_config_file
from avlive.study.given_asv import find_given_asv
from avlive.study.plan import Study
from avlive.workflow.guard import refuse_overwriting_inputs

JOB_ENVIRONMENT = {
    # glibc otherwise returns each large array to the kernel, which costs a quarter of a scoring job.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "OPENCV_FOR_THREADS_NUM": "1",
}
LOADED_STUDIES: list[Study] = []
"""For the launcher, which describes their results once Snakemake returns."""
STUDY_OBSERVERS: list[Callable[[Any, Study], None]] = []
"""Each is called with Snakemake's workflow and the checked study, before any job runs."""


def load_study(workflow: Any, config: Mapping[str, Any], results: str) -> Study:
    """Check the config and the corpora, and print which declared cells each corpus cannot give."""
    os.environ.update(JOB_ENVIRONMENT)
    with exit_on_input_error():
        check_opencv()
        for file in (config_files := list_config_files(workflow)):
            read_config_file(file)  # Snakemake's reader accepts a repeated key
        LOADED_STUDIES.append(study := Study(config, results))
        if workflow.is_main_process:
            refuse_overwriting_inputs(study, config_files)
            for plan in study.corpora.values():
                if not plan.downloads:
                    _ = plan.groups, find_given_asv(plan)  # they raise for a faulty key, whatever the targets
            for notice in list_notices(study):
                print(notice, file=sys.stderr)
            for observe_study in STUDY_OBSERVERS:
                observe_study(workflow, study)
    return study


def list_notices(study: Study) -> list[str]:
    plans = {name: plan for name, plan in study.corpora.items() if not plan.downloads}
    return [f"avlive: {name}: {reason}" for name, plan in plans.items() for reason in plan.skipped]


def describe_origin(workflow: Any, study: Study) -> dict[str, Any]:
    """The config and where it came from, which `avlive compare` needs to tell stale scores."""
    file_hashes = {file: content_hash(file) for file in list_config_files(workflow)}
    overrides = workflow.config_settings.config
    return {"root": study.results, "files": file_hashes, "values": dict(study.values), "set": overrides}


def list_config_files(workflow: Any) -> list[str]:
    """In the order of merging. Those in the study's directory are relative, so that they move with it."""
    named = [Path(file).absolute() for file in workflow.config_settings.configfiles]
    defaults = [path for file in workflow.configfiles if (path := Path(file).absolute()) not in named]
    return [str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path) for path in defaults + named]


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"avlive: {error}")
