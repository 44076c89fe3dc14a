"""The workflow beside that of the last release, which is taken from the repository's history."""

import re
import sys
import sysconfig
import venv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from measuring import AVLIVE, REPOSITORY, Row, Usage, faster, in_folder, relative, run

from avlive.io.tabular import read_table, write_table

RELEASE, NAME = "7df9294", "release 7df9294"
SPEAKERS, CLIPS_EACH = 5000, 12


def demo(scratch: Path) -> Iterator[Row]:
    ours, theirs = _both(scratch, "demo", {})
    tables = (scratch / folder / "results/demo/cells.csv" for folder in ("demo", "demo-release"))
    rows = [len(read_table(table, required=["system"]).rows) for table in tables]
    yield relative("The default demo, cold", ours.cpu_s, NAME, theirs.cpu_s)._replace(
        check=f"{rows[0]} rows in cells.csv, the release {rows[1]}"
    )


def dry_run(scratch: Path) -> Iterator[Row]:
    (corpus := scratch / "many-speakers").mkdir()
    clips = [(f"{n}.mp4", f"s{n // CLIPS_EACH}", "fm"[n // CLIPS_EACH % 2]) for n in range(SPEAKERS * CLIPS_EACH)]
    for video, _, _ in clips:
        (corpus / video).write_text(f"{video:>300}")  # a dry run decodes nothing
    write_table(corpus / "manifest.csv", ("video", "speaker", "sex"), clips)
    config = {"corpora": [{"name": "large", "layout": "manifest", "path": str(corpus)}]}
    ours, theirs = _both(scratch, "plan", config, "--dry-run", "--quiet", "rules")
    yield faster(f"A dry run, {SPEAKERS:,} speakers x {CLIPS_EACH} clips", ours.cpu_s, NAME, theirs.cpu_s)._replace(
        check=f"{ours.peak_mb:,.0f} MB, the release {theirs.peak_mb:,.0f} MB"
    )
    jobs, before = (int(re.findall(r"^total +(\d+)", used.printed, re.MULTILINE)[0]) for used in (ours, theirs))
    yield Row("The same: jobs", f"{jobs:,}", f"{NAME} {before:,}", f"{jobs / before:.2f}x")


def _both(scratch: Path, name: str, config: dict[str, Any], *arguments: str) -> tuple[Usage, Usage]:
    """The release runs on the libraries that are installed now."""
    ours = run(*AVLIVE, "run", *arguments, *in_folder(scratch / name, config))
    command = [_install_release(scratch), "-P", "-m", "avlive", "run"]
    return ours, run(*command, *arguments, *in_folder(scratch / f"{name}-release", config))


@cache
def _install_release(scratch: Path) -> Path:
    """The interpreter of an environment with these libraries, but without this avlive and its Snakemake plugins."""
    run("git", "-C", REPOSITORY, "archive", "--prefix=release/", "--output", scratch / "release.tar", RELEASE)
    run("tar", "-xf", scratch / "release.tar", "-C", scratch)
    run(sys.executable, "-m", "compileall", "-q", source := scratch / "release/src")  # as an install does
    venv.create(environment := scratch / "release/.venv", symlinks=True)
    libraries = Path(sysconfig.get_path("purelib"))
    (environment / libraries.relative_to(sys.prefix) / "release.pth").write_text(f"{source}\n{libraries}\n")
    return environment / "bin/python"
