"""How CPU time and memory grow when seeds, grid points or a corpus's clips are multiplied by ten.

Each figure is of one `avlive run` on a small synthetic corpus, whose clips were decoded and tracked beforehand.
"""

import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from measuring import AVLIVE, Row, in_folder, run, seconds

FACTOR = 10
SPEAKER_COUNT, SEED_COUNT, GRID_POINT_COUNT = 3, 3, 4
DEMO = {"speakers": SPEAKER_COUNT, "clips_per_session": [1, 1, 1], "seconds": 1.2}
CONFIG = {
    "noise": {"snr_db": []},
    "tables": [],
    "systems": {"face-forgery": {"trains_on": ["self-blended"]}, "voice-forgery": {"trains_on": ["vocoded"]}},
}
ATTACKS = ("loudspeaker", "screen", "recapture", "vocoded", "self-blended")
COUNTERMEASURES = {
    "lfcc-gmm": "loudspeaker",
    "playback": "loudspeaker",
    "face-forgery": "self-blended",
    "voice-forgery": "vocoded",
}
"""Each with the attack that it is trained on and judged against."""
RESULTS = "results/demo"
LIVE_FILES = ("copies.csv", "features/audio/index.json", "features/video/index.json")


class Cost(NamedTuple):
    cpu_s: float
    """Of the whole run, with Snakemake and the start of its processes."""
    job_cpu_s: float
    job_count: int
    peak_mb: float


def measure_rows(scratch: Path) -> Iterator[Row]:
    small, large = (Corpus(scratch / f"speakers-{count}", count) for count in (SPEAKER_COUNT, FACTOR * SPEAKER_COUNT))
    small.measure_run("features/mfcc/clean.parquet")
    tables = [{"name": "scaling", "systems": ["mfcc"]}]
    costs = (
        small.measure_run("cells.csv", own_tables=tables, seeds=list(range(count)), is_fresh=True)
        for count in (SEED_COUNT, FACTOR * SEED_COUNT)
    )
    yield compare_costs(f"{SEED_COUNT} seeds", *costs)
    costs = (
        small.measure_run("cells.csv", sweeps=[make_sweep(count)], is_fresh=True)
        for count in (GRID_POINT_COUNT, FACTOR * GRID_POINT_COUNT)
    )
    yield compare_costs(f"a grid of {GRID_POINT_COUNT} points", *costs)
    targets = {name: f"attacks/{name}/index.json" for name in ATTACKS}
    targets |= {name: f"paper/cells/{name}/{attack}/clean.json" for name, attack in COUNTERMEASURES.items()}
    for name, target in targets.items():
        work = f"`{name}` on {SPEAKER_COUNT} speakers"
        yield compare_costs(work, small.measure_run(target), large.measure_run(target))


def make_sweep(point_count: int) -> dict[str, Any]:
    return {"system": "mfcc", "grid": {"mixtures": [4, 8], "relevance": list(range(1, point_count // 2 + 1))}}


class Corpus:
    """A study's directory, with a demo corpus of ``speaker_count`` speakers."""

    def __init__(self, directory: Path, speaker_count: int) -> None:
        self._directory, self._config = directory, CONFIG | {"demo": DEMO | {"speakers": speaker_count}}
        self.measure_run(*LIVE_FILES)

    def measure_run(self, *targets: str, is_fresh: bool = False, **settings: Any) -> Cost:
        """With ``is_fresh``, the protocol's files of earlier runs are deleted, so that all models are fitted again."""
        results = self._directory / RESULTS
        if is_fresh:
            for directory in [*results.glob("paper"), *results.glob("seed-*")]:
                shutil.rmtree(directory)
        started_ns, arguments = time.time_ns(), in_folder(self._directory, self._config | settings)
        used = run(*AVLIVE, "run", *(f"{RESULTS}/{target}" for target in targets), *arguments, "--cores", "1")
        logs = (log.read_text() for log in results.rglob("*.log") if log.stat().st_mtime_ns > started_ns)
        job_seconds = [float(re.findall(r"done in (\S+) CPU", log)[0]) for log in logs]
        return Cost(used.cpu_s, sum(job_seconds), len(job_seconds), used.peak_mb)


def compare_costs(work: str, small: Cost, large: Cost) -> Row:
    return Row(
        f"{FACTOR} times {work}",
        f"{seconds(large.cpu_s)}, {large.peak_mb:,.0f} MB",
        f"one time {seconds(small.cpu_s)}, {small.peak_mb:,.0f} MB",
        f"{large.cpu_s / small.cpu_s:.1f}x its time, {large.peak_mb / small.peak_mb:.1f}x its memory",
        f"{large.job_count} jobs take {large.job_cpu_s / small.job_cpu_s:.1f}x the time of {small.job_count}",
    )
