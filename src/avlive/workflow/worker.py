"""A process that runs one script after another, as most jobs take less time than starting Python and its libraries."""

import gc
import os
import resource
import runpy
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Usage(NamedTuple):
    cpu_seconds: float
    max_rss_mb: float
    """Of the process, over all its jobs so far."""
    is_reusable: bool


class Worker:
    def __init__(self) -> None:
        self._connection, child_end = Pipe()
        with child_end:
            command = [sys.executable, "-P", "-m", __name__, str(child_end.fileno())]
            environment = os.environ | dict.fromkeys(THREAD_LIMITS, "1")
            self._process = subprocess.Popen(command, pass_fds=[child_end.fileno()], env=environment)

    def run_script(self, script: str, snakemake: object) -> Usage:
        """Run ``script`` with the global ``snakemake``. A failure ends the process, and raises `CalledProcessError`."""
        with suppress(EOFError, ConnectionError):
            self._connection.send((script, snakemake, sys.path))
            return Usage(*self._connection.recv())
        raise subprocess.CalledProcessError(self.close(), script)

    def close(self) -> int:
        self._connection.close()
        return self._process.wait()


def _serve_jobs(connection: Connection) -> None:
    from avlive.core.components import PLUG_INS_LOADED

    gc.set_threshold(20_000)  # each job is followed by a full collection
    while True:
        script, snakemake, search_path = connection.recv()
        sys.path += [entry for entry in search_path if entry not in sys.path]  # a plug-in may lie beside the Snakefile
        start = time.process_time()
        runpy.run_path(script, {"snakemake": snakemake}, "__main__")
        del snakemake
        gc.collect()
        gc.freeze()  # or each collection would traverse all that was imported
        max_rss_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            1 << (20 if sys.platform == "darwin" else 10)
        )
        # A plug-in may keep state, and a result must not depend on the jobs that ran before it.
        connection.send((time.process_time() - start, max_rss_mb, not PLUG_INS_LOADED))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        _serve_jobs(Connection(int(sys.argv[1])))
