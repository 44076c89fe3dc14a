"""Measure avlive beside its peers and yardsticks, in CPU time with one thread a process, and print a table.

With AVLIVE_DATA naming a folder that holds deepfaketimit/, it uses those recordings, and otherwise the synthetic demo.
The exit status is 1 if a check fails.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import at_the_caps
import beside_release
import cv2
import front_end
import judging
import kernels
import neural_systems
import numpy as np
import scaling
import score_file
import trial_list
import yaml
from measuring import (
    AVLIVE,
    HEADER,
    REPOSITORY,
    Row,
    Usage,
    faster,
    in_folder,
    megabytes,
    print_table,
    relative,
    run,
    seconds,
)
from threadpoolctl import threadpool_limits

from avlive import api
from avlive.corpora.clip import Clip, by_speaker
from avlive.corpora.demo.filming import generate_speaker
from avlive.study.plan import CorpusPlan, Study


@dataclass
class Bench:
    options: argparse.Namespace
    scratch: Path

    @cached_property
    def config(self) -> dict[str, Any]:
        given = yaml.safe_load(self.options.configfile.read_text()) if self.options.configfile else {}
        if data := os.environ.get("AVLIVE_DATA"):
            path = str(Path(data, "deepfaketimit").resolve())
            return {"corpora": [{"name": "deepfaketimit", "layout": "deepfaketimit", "path": path}]} | given
        return given

    @cached_property
    def plan(self) -> CorpusPlan:
        return next(iter(Study(self.config, str(self.scratch)).corpora.values()))

    @cached_property
    def clips(self) -> list[Clip]:
        if self.plan.corpus.layout == "demo":
            for speaker in by_speaker(self.plan.clips):
                generate_speaker(self.plan.study.config.demo, speaker, self.plan.folder)
        return self.plan.clips

    @cached_property
    def yardsticks(self) -> front_end.Yardsticks:
        script, every = self.options.baseline, self.options.every
        if script and self.plan.corpus.layout == "deepfaketimit":
            return front_end.script_yardsticks(script, self.clips, every=every)
        return front_end.own_yardsticks(self.clips, every=every)

    @cached_property
    def folder(self) -> Path:
        return (self.options.folder or self.scratch / "study").resolve()

    @cached_property
    def model(self) -> Path:
        target = f"results/{self.plan.corpus.name}/model.npz"
        if not self.options.model:
            self.run_study(target)
        return self.options.model or self.folder / target

    @cached_property
    def store(self) -> Path:
        return judging.enrol_everyone(self.model, self.scratch / "people", self.clips)

    def run_study(self, *arguments: str) -> Usage:
        return run(*AVLIVE, "run", *arguments, *in_folder(self.folder, self.config))


def study(bench: Bench) -> Iterator[Row]:
    if (results := bench.folder / "results").exists():
        sys.exit(f"{bench.folder} has results, so the study would not be cold: name another --folder")
    used, cores = bench.run_study(), len(os.sched_getaffinity(0))
    row = relative("The whole study, cold", used.cpu_s, "the baseline", bench.yardsticks.baseline_cpu_s)
    yield row._replace(check=f"largest process {used.peak_mb:,.0f} MB")
    busy = f"{used.cpu_s / used.wall_s / cores:.0%} busy"
    yield Row(
        "The same: wall time", seconds(used.wall_s), f"all {cores} cores busy {seconds(used.cpu_s / cores)}", busy
    )
    corpus = (Path(file) for clip in bench.clips for file in (clip.video, clip.audio) if file)
    yield megabytes("The same: results/", size_mb(results), "the corpus", size_mb(*corpus))


def size_mb(*paths: Path) -> float:
    """Of files and folders. A file with several names counts once."""
    files = (file.stat() for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum({(file.st_dev, file.st_ino): file.st_size for file in files}.values()) / 2**20


def demo(bench: Bench) -> Iterator[Row]:
    return beside_release.demo(bench.scratch)


def plan(bench: Bench) -> Iterator[Row]:
    return beside_release.dry_run(bench.scratch)


def trials(bench: Bench) -> Iterator[Row]:
    return trial_list.rows(bench.scratch / "trial-list")


def metrics(bench: Bench) -> Iterator[Row]:
    return score_file.metrics_beside_bob(bench.options.peers, bench.scratch)


def batch(bench: Bench) -> Iterator[Row]:
    return judging.many_clips(bench.model, bench.store, bench.clips, bench.scratch)


def plot(bench: Bench) -> Iterator[Row]:
    return judging.long_clip(bench.model, bench.store, bench.clips, bench.scratch)


def caps(bench: Bench) -> Iterator[Row]:
    return at_the_caps.rows()


def scale(bench: Bench) -> Iterator[Row]:
    return scaling.measure_rows(bench.scratch / "scaling")


def front(bench: Bench) -> Iterator[Row]:
    floor, baseline = bench.yardsticks
    ours, found = front_end.whole_corpus_seconds(front_end.extract, bench.clips, every=bench.options.every)
    frames = np.concatenate(found)
    row = faster("Front end: decode, track, crops, MFCC in six conditions", ours, "the baseline", baseline)
    yield row._replace(check=f"face found in {frames.mean():.1%} of {len(frames):,} frames")
    yield relative("The same", ours, "decoding the pictures", floor)


def verify(bench: Bench) -> Iterator[Row]:
    return judging.warm_verify(bench.model, bench.store, bench.clips)


def train(bench: Bench) -> Iterator[Row]:
    for size in kernels.SIZES:
        yield from kernels.training(bench.options.peers, bench.scratch, size)


def score(bench: Bench) -> Iterator[Row]:
    for size in kernels.SIZES:
        yield from kernels.scoring(bench.options.peers, bench.scratch, size)


def eer(bench: Bench) -> Iterator[Row]:
    for share in (100, 2):
        yield from kernels.eer_and_det(bench.options.peers, bench.scratch, kernels.TIMED_SCORES // share)


def small(bench: Bench) -> Iterator[Row]:
    return kernels.small_kernels()


def in_turn(ours: Callable[[], Usage], theirs: Callable[[], Usage], *, repeats: int) -> tuple[float, float]:
    """The least CPU seconds of each. Taking turns gives both the same share of a busy machine."""
    times = np.array([[ours().cpu_s, theirs().cpu_s] for _ in range(repeats)]).min(axis=0)
    return times[0], times[1]


def idle(bench: Bench) -> Iterator[Row]:
    bench.run_study()
    (empty := bench.scratch / "Snakefile").touch()
    command = [sys.executable, "-m", "snakemake", "--cores", "all", "--snakefile", empty, "--directory", bench.scratch]
    ours, theirs = in_turn(bench.run_study, lambda: run(*command), repeats=3)
    yield relative("A run with nothing to do", ours, "an empty Snakefile", theirs)
    checked = bench.run_study("--details")  # with any such option, the record of the last run is not used
    yield relative("The same, with Snakemake checking each job", checked.cpu_s, "an empty Snakefile", theirs)._replace(
        check="no job ran", agrees="Nothing to be done" in checked.printed
    )


def start(bench: Bench) -> Iterator[Row]:
    python = Path(sys.executable)
    ours, theirs = in_turn(
        lambda: run(python.with_name("avlive"), "--help"), lambda: run(python, "-c", "import numpy"), repeats=10
    )
    yield relative("`avlive --help`", ours, "`import numpy`", theirs)


def network(bench: Bench) -> Iterator[Row]:
    given = neural_systems.get_network_settings(bench.options.networks) if bench.options.networks else {}
    networks = Study({"networks": given | bench.config.get("networks", {})}).config.networks
    return neural_systems.measure_rows(networks, bench.clips, bench.scratch / "networks", every=2 * bench.options.every)


WHOLE = (study, demo, plan, trials, metrics, batch, plot, caps, scale)
PARTS = (front, verify, idle, start, train, score, eer, small, network)
ROWS = {rows.__name__: rows for rows in (*WHOLE, *PARTS)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", help=f"some of {', '.join(ROWS)}; all if none is named")
    parser.add_argument("--peers", type=Path, default=REPOSITORY / ".venv-peers/bin/python", help="the peers' Python")
    parser.add_argument("--baseline", type=Path, help="a script that times the yardsticks on DeepfakeTIMIT")
    parser.add_argument("--every", type=int, default=4, help="time the front ends on every Nth clip, and scale up")
    parser.add_argument("--folder", type=Path, help="where the study runs and stays; a scratch folder otherwise")
    parser.add_argument("--configfile", type=Path, help="settings of the study other than the defaults")
    parser.add_argument("--model", type=Path, help="a model to judge clips with, other than the study's")
    files = ", ".join(name for name, _ in neural_systems.TEST_NETWORKS.values())
    parser.add_argument("--networks", type=Path, help=f"a directory with {files}; the hub's networks otherwise")
    options = parser.parse_intermixed_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()!r}; there are {', '.join(ROWS)}")
    if options.every < 1:
        parser.error("--every must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    cv2.setNumThreads(1)
    measured = []

    def cells(bench: Bench) -> Iterator[list[str]]:
        for name in (name for name in ROWS if name in (options.rows or ROWS)):
            try:
                for row in ROWS[name](bench):
                    measured.append(row)
                    yield row.cells()
            except (SystemExit, api.InputError) as failure:  # the other rows are still worth their time
                print(failure, file=sys.stderr)
                measured.append(Row(name, "", "", "", "it could not be measured", agrees=False))
                yield measured[-1].cells()

    with TemporaryDirectory() as scratch, threadpool_limits(1):
        bench = Bench(options, Path(scratch))
        corpus = bench.plan.corpus
        name = "the synthetic demo (set AVLIVE_DATA for real recordings)" if corpus.layout == "demo" else corpus.name
        print(f"CPU time on {name}, {len(bench.plan.clips)} clips.\n")
        print_table(HEADER, cells(bench))
    return int(not all(row.agrees for row in measured))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except api.InputError as error:
        sys.exit(f"avlive: {error}")
