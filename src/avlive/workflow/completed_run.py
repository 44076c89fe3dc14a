"""The record of the last successful `avlive run`. While all that it depends on is unchanged, Snakemake is not started.

Building and checking the job graph takes several seconds, even if no job has to run. The record has three hashes:
of the request and the installed code, of the study's inputs, and of the status of every file in results/.
If any differs, Snakemake decides what to run.
"""

import json
import os
import sys
from argparse import ArgumentError, ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from pathlib import Path
from stat import S_ISDIR
from typing import Any, NamedTuple, Self

from avlive.core.errors import InputError
from avlive.core.fingerprint import digest
from avlive.core.hashing import content_hash
from avlive.deploy.workflow import CONFIG, PACKAGE, snakefile
from avlive.io.files import write_text
from avlive.media.opencv import check_opencv
from avlive.study.catalogue import KINDS
from avlive.study.plan import Study
from avlive.workflow.guard import list_input_files

RECORD_FILE = ".snakemake/avlive/completed-run.json"
RESULTS = "results"
PIPELINE_NAMES = ("Snakefile", CONFIG, "rules", "workflow", "profiles")
PROFILE_LOCATIONS = ("default", "profiles/default")
"""Where Snakemake looks for a workflow profile in the current directory, before it takes avlive's."""


class Record(NamedTuple):
    request_hash: str
    input_hash: str
    result_hash: str
    config: dict[str, Any]
    notices: list[str]
    summary: list[str]
    """The lines that the run printed to stderr when it began, and to stdout when it ended."""


class RunRecorder:
    """Reads and writes the record for one command line."""

    def __init__(self, directory: Path, request_hash: str) -> None:
        self._directory, self._request_hash = directory, request_hash
        self._workflow: Any = None

    @classmethod
    def from_arguments(cls, words: Sequence[str]) -> Self | None:
        """Return None unless ``words`` only name targets, the config, the directory and the cores.

        Any other option, and any profile but avlive's default one, may ask for more than up-to-date results.
        """
        parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("targets", nargs="*")
        parser.add_argument("--configfile", "--configfiles", nargs="+", default=[])
        parser.add_argument("--config", "-C", nargs="*")
        parser.add_argument("--directory", "-d", default=".")
        parser.add_argument("--cores", "-c")
        parser.add_argument("--snakefile", default="")
        try:
            arguments = parser.parse_args(words)
        except ArgumentError:
            return None
        pipeline = Path(snakefile()).resolve().parent
        profiles = {path.resolve() for path in map(Path, PROFILE_LOCATIONS) if path.exists()}
        if profiles - {pipeline / "profiles/default"} or "SNAKEMAKE_PROFILE" in os.environ:
            return None
        is_plain_config = all(Path(file).is_file() for file in arguments.configfile)  # not a pipe, nor missing
        if Path(arguments.snakefile).resolve() != pipeline / "Snakefile" or not is_plain_config:
            return None
        code = [sys.version, _list_distributions(), _hash_statuses(PACKAGE, *map(pipeline.joinpath, PIPELINE_NAMES))]
        request = [list(words), list(map(content_hash, arguments.configfile)), code]
        return cls(Path(arguments.directory).absolute(), digest(request))

    def find_valid_record(self) -> Record | None:
        """Return the last run's record if repeating that run would start no job. Snakemake reports any error."""
        with suppress(OSError, ValueError, TypeError, InputError), chdir(self._directory):
            record = Record(*json.loads(Path(RECORD_FILE).read_bytes()))
            if record.request_hash == self._request_hash and record.result_hash == _hash_statuses(RESULTS):
                check_opencv()
                return record if record.input_hash == _hash_inputs(Study(record.config)) else None
        return None

    def observe_study(self, workflow: Any, study: Study) -> None:
        """Hash the inputs before any job reads them, so that a change during the run invalidates the record."""
        self._workflow, self._config, self._input_hash = workflow, dict(study.values), _hash_inputs(study)

    def write_record(self, notices: list[str], summary: list[str]) -> None:
        """Write nothing if a rule that was added to avlive's names a file outside results/, which no hash covers."""
        files = (file for job in self._workflow.dag.jobs for file in (*job.input, *job.output))
        if all(file.startswith((f"{RESULTS}/", ".snakemake/")) for file in files):
            result_hash = _hash_statuses(self._directory / RESULTS)
            record = Record(self._request_hash, self._input_hash, result_hash, self._config, notices, summary)
            write_text(self._directory / RECORD_FILE, json.dumps(record, default=str))


def _hash_inputs(study: Study) -> str:
    """Hash the config, each component's code and files, each corpus's listing, and the status of each input file."""
    catalogue, is_resampled = study.catalogue, any(corpus.max_clips for corpus in study.config.corpora)
    components = [catalogue.component(section, name) for section in KINDS for name in catalogue.list_names(section)]
    studies = study.by_seed.values() if is_resampled else [study]
    clips = [plan.clips for each in studies for plan in each.corpora.values() if plan.corpus.path]
    files = list(dict.fromkeys(file for each in studies for file in list_input_files(each)))
    return digest([json.dumps(study.values, default=str), components, clips, files, _hash_statuses(*files)])


def _hash_statuses(*paths: str | Path) -> str:
    return digest([list(_list_statuses(os.fspath(path))) for path in paths])


def _list_statuses(path: str, name: str = "", parents: tuple[object, ...] = ()) -> Iterator[tuple[object, ...]]:
    """Yield the status of the file ``path``, or of each file below it. Any write or rename changes `st_ctime_ns`.

    Links are followed, except to one of the ``parents``, which are pairs of device and inode.
    """
    try:
        if not S_ISDIR((status := os.stat(path)).st_mode):  # noqa: PTH116 - pathlib is several times slower
            yield name, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        elif (inode := (status.st_dev, status.st_ino)) not in parents:
            yield name, len(children := sorted(set(os.listdir(path)) - {"__pycache__"}))  # noqa: PTH208
            for child in children:
                yield from _list_statuses(f"{path}/{child}", child, (*parents, inode))
    except OSError as error:
        yield name, error.strerror


def _list_distributions() -> list[tuple[str, int]]:
    """List the metadata of the installed packages, whose names have their versions, in the order of `sys.path`."""
    found = (path for entry in sys.path for path in sorted(Path(entry).glob("*-info")))
    return [(str(path), path.lstat().st_mtime_ns) for path in found]
