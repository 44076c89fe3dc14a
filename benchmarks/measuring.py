"""What the benchmarks share: CPU time of calls and of commands, and the table that they print."""

import ctypes
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

REPOSITORY = Path(__file__).resolve().parents[1]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
AVLIVE = (sys.executable, "-P", "-m", "avlive")
HEADER = ("Work", "avlive", "Beside", "Ratio", "Check")
PR_SET_CHILD_SUBREAPER = 36


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    ratio: str
    check: str = ""
    agrees: bool = True

    def cells(self) -> list[str]:
        return [*self[:4], self.check if self.agrees else f"**fails**: {self.check}"]


def faster(work: str, ours: float, peer: str, theirs: float) -> Row:
    row = relative(work, ours, peer, theirs)
    return row._replace(ratio=f"{theirs / ours:.1f}x faster") if ours < theirs else row


def relative(work: str, ours: float, peer: str, theirs: float) -> Row:
    return Row(work, seconds(ours), f"{peer} {seconds(theirs)}", f"{ours / theirs:.2f}x its time")


def megabytes(work: str, ours: float, peer: str, theirs: float) -> Row:
    return Row(work, f"{ours:,.0f} MB", f"{peer} {theirs:,.0f} MB", f"{ours / theirs:.2f}x")


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value < 100 else f"{value:.0f} s"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is there."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def timed(work: Callable[[], Any], *, repeats: int) -> tuple[float, Any]:
    """The least CPU seconds that ``work`` took, and its result. Other programs can only add to a time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


class Usage(NamedTuple):
    """Of a command and all the processes that it started."""

    cpu_s: float
    wall_s: float
    peak_mb: float
    """Of the largest process."""
    status: int
    printed: str


def run(*command: str | Path, statuses: Sequence[int] = (0,)) -> Usage:
    """Run with one thread a process, to one of the exit ``statuses``."""
    environment = os.environ | ONE_THREAD
    done = subprocess.run([sys.executable, __file__, *command], env=environment, capture_output=True, text=True)
    used = Usage(*json.loads(done.stdout), done.stderr) if done.stdout else None
    if not used or used.status not in statuses:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-4000:]}")
    return used


def in_folder(folder: Path, config: dict[str, Any]) -> list[str | Path]:
    """The arguments that run a study in ``folder``, where it writes ``config``."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.json").write_text(json.dumps(config))
    return ["--directory", folder, "--configfile", folder / "study.json", "--cores", "all"]


def _meter(command: list[str]) -> None:
    """In a small process of its own, as a child's peak memory starts from its parent's."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that workers which outlive the command count too
    start = time.monotonic()
    status = subprocess.call(command, stdout=sys.stderr)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps([used.ru_utime + used.ru_stime, time.monotonic() - start, used.ru_maxrss / 1024, status]))


if __name__ == "__main__":
    _meter(sys.argv[1:])
