"""`avlive run`: Snakemake's command line with avlive's plugins as the defaults, and the results at the end."""

import gc
import io
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import chdir, redirect_stdout

from avlive.core.progress import QUIET_JOB
from avlive.workflow.completed_run import RunRecorder
from avlive.workflow.loading import LOADED_STUDIES, STUDY_OBSERVERS, list_notices

DETAILS = "--details"


def run_study(words: Sequence[str]) -> bool:
    """Run Snakemake with the arguments ``words``, unless the record of the last run shows that no job would start."""
    if recorder := RunRecorder.from_arguments(words):
        if record := recorder.find_valid_record():
            print(*record.notices, "avlive: all is up to date", sep="\n", file=sys.stderr)
            print(*record.summary, sep="\n")
            return True
        STUDY_OBSERVERS.append(recorder.observe_study)
    return _run_snakemake(words, recorder)


def _run_snakemake(words: Sequence[str], recorder: RunRecorder | None) -> bool:
    from snakemake.cli import args_to_api, parse_args

    from snakemake_logger_plugin_avlive import LogHandler

    parser, arguments = parse_args([word for word in words if word != DETAILS])
    if arguments.list_params_changes or str(arguments.list_changes) == "params":
        return _list_changed_params(arguments, parser)
    is_local = arguments.executor is None
    if is_local:
        arguments.executor = arguments.scheduler = "avlive"
        # The rate limit is for clusters. Locally its timers multiply, until they occupy a core.
        arguments.max_jobs_per_timespan = None
        # Each round, Snakemake reads the sizes of the sampled jobs' inputs. The scheduler needs none, nor the sample.
        arguments.scheduler_subsample = 1
    if not (DETAILS in words or arguments.dryrun or arguments.quiet or arguments.verbose or arguments.printshellcmds):
        arguments.logger = [*arguments.logger, "avlive"]
        os.environ.update({QUIET_JOB: "1"} if is_local else {})
    is_success = args_to_api(arguments, parser)
    if is_success and LogHandler.has_executed and not (arguments.until or arguments.omit_from or arguments.touch):
        with chdir(arguments.directory or "."):
            summary = list(_describe_results(arguments.targets))
        if recorder:
            recorder.write_record(list_notices(LOADED_STUDIES[-1]), summary)
        print(*summary, sep="\n")
    return is_success


def _list_changed_params(arguments: Namespace, parser: ArgumentParser) -> bool:
    """Snakemake 9.27 lists every output that it has a record of, changed or not. Its summary has the right status."""
    from snakemake.cli import args_to_api

    arguments.list_changes, arguments.list_params_changes, arguments.summary = None, False, True
    with redirect_stdout(io.StringIO()) as summary:
        is_success = args_to_api(arguments, parser)
    for row in summary.getvalue().splitlines():
        if "\tparams changed\t" in row:
            print(row.partition("\t")[0])
    return is_success


def _describe_results(targets: Sequence[str]) -> Iterator[str]:
    """Each corpus's first table after a run of the default target, and a line for each cell among the ``targets``."""
    from avlive.report import closing_lines
    from avlive.report.outline import corpus_label, outline

    for plan in LOADED_STUDIES[-1].corpora.values():
        if not targets or "all" in targets:
            yield "\n" + closing_lines.study_lines(plan.paths, outline(plan))
        for target in sorted(targets):
            if re.fullmatch(rf"{re.escape(plan.paths.file())}/.+/cells/.+\.json", target):
                yield closing_lines.cell_line(target, corpus_label(plan.corpus))


if __name__ == "__main__":
    gc.set_threshold(100_000)  # planning allocates many objects, and few become garbage
    try:
        sys.exit(not run_study(sys.argv[1:]))
    except Exception as error:
        from snakemake.exceptions import print_exception

        print_exception(error)
        sys.exit(1)
    finally:
        gc.freeze()  # or the interpreter's shutdown would traverse the job graph
