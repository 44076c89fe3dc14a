"""Runs the real Snakefile in a scratch folder."""

import csv
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from launcher_server import run_forked

REPOSITORY = Path(__file__).parents[1]
JOB = re.compile(r"^(?:local)?(?:rule|checkpoint) (\w+):\n(?:.*\n)*?    output: (\S+)", re.MULTILINE)


@dataclass
class Workflow:
    folder: Path
    config: dict
    checkout: Path = REPOSITORY
    environment: dict = field(default_factory=dict)

    is_plain: bool = False
    """Whether Snakemake starts without avlive's plugins, and so runs each job in a process of its own."""
    is_cold: bool = False
    """Whether the launcher and its workers start in new interpreters, with new hash seeds, and not as forks."""

    def command(self, *arguments, cores=2):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.config))
        program = ["snakemake"] if self.is_plain else ["avlive.workflow.launcher", "--details"]
        snakemake = [sys.executable, "-m", *program, *map(str, arguments), "--cores", str(cores)]
        return [*snakemake, "--snakefile", str(self.checkout / "Snakefile"), "--configfile", "study.yaml"]

    @property
    def env(self):
        return os.environ | {"PYTHONPATH": str(self.checkout / "src")} | self.environment

    def attempt(self, *arguments, cores=1):
        """Run, and give the finished process with everything it printed in ``stdout``."""
        command = self.command(*arguments, cores=cores)
        if not (self.is_plain or self.is_cold or self.environment) and self.checkout == REPOSITORY:
            return run_forked(command, cwd=self.folder, env=self.env, merge_streams=True)
        return subprocess.run(
            command, cwd=self.folder, env=self.env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    def run(self, *arguments, cores=1):
        """Run to success, and give each job's first output with its rule. Each core costs a worker's imports."""
        done = self.attempt(*arguments, cores=cores)
        assert done.returncode == 0, done.stdout[-6000:]
        return {output.rstrip(","): rule for rule, output in JOB.findall(done.stdout) if rule != "all"}

    def pending(self, *targets):
        """How many jobs of each rule a run would start."""
        return Counter(self.run(*targets, "--dry-run").values())

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Workflow(folder, yaml.safe_load(yaml.safe_dump(self.config)), self.checkout, dict(self.environment))

    def table(self, path):
        with (self.folder / "results" / path).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def cells(self, corpus, subset="all"):
        """The rows of cells.csv by (protocol, system, against, condition)."""
        rows = [row for row in self.table(f"{corpus}/cells.csv") if row["subset"] == subset]
        return {(row["protocol"], row["system"], row["against"], row["condition"]): row for row in rows}
