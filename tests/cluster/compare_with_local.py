"""Run a study locally, then on a throwaway SLURM or in the conda environment, and compare every cells.csv.

Opt-in: `make test` never runs this. See docs/development.md.
"""

import argparse
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

from loopback_slurm import ask, loopback_slurm

REPOSITORY = Path(__file__).resolve().parents[2]


def snakemake(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    log = folder.with_suffix(".log")
    print(f"Running in {folder}, with output in {log}", flush=True)
    command = [sys.executable, "-P", "-m", "avlive", "run", "--directory", folder]
    with log.open("w") as file:
        if subprocess.run([*command, *arguments], stdout=file, stderr=file).returncode:
            sys.exit(f"The study failed: see {log}")


def on_slurm(folder, arguments):
    profile = ["--profile", REPOSITORY / "profiles/slurm"]
    without_accounting = ["--slurm-no-account", "--slurm-status-command=squeue"]
    with loopback_slurm():
        snakemake(folder, *profile, *without_accounting, "--slurm-init-seconds-before-status-checks=2", *arguments)
        states = Counter(ask("squeue", "--states=all", "--format=%T"))
    print(f"SLURM jobs: {dict(states)}")
    if set(states) != {"COMPLETED"}:
        sys.exit("Some SLURM jobs failed, or there were none.")


def in_conda(folder, arguments):
    snakemake(folder, "--cores=all", "--sdm=conda", *arguments)


def cells(folder):
    return {table.parent.name: table.read_bytes() for table in folder.glob("results/*/cells.csv")}


def main():
    ways = {"slurm": on_slurm, "conda": in_conda}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=ways)
    parser.add_argument("folder", type=Path, help="for both runs; a finished local run there is reused")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to Snakemake, such as --configfile FILE")
    given = parser.parse_args()
    local, other = (given.folder.resolve() / name for name in ("local", given.way))
    if other.exists():
        sys.exit(f"{other} exists, and old results would prove nothing. Remove it, or name another folder.")
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit("Stopped."))

    snakemake(local, "--cores=all", *given.arguments)
    ways[given.way](other, given.arguments)
    if not cells(local) or cells(local) != cells(other):
        sys.exit(f"cells.csv is missing, or differs between {local} and {other}")
    for corpus, table in cells(local).items():
        print(f"{corpus}: cells.csv is the same, byte for byte ({len(table.splitlines()) - 1} rows)")


if __name__ == "__main__":
    main()
