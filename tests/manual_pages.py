"""Runs the commands of a page of the manual.

A fenced block whose first line is `# NAME.yaml` is saved under that name. In a `console` block, a line that starts
with `$ ` is a command, and the lines below it are its expected output. A `python` block must run without an error.
Other blocks are not run.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from workflow_runner import REPOSITORY

FENCED_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
VARIABLE_TOKEN = re.compile(r"\b[0-9a-f]{12,}\b|[-+]?\d+(?:[.,]\d+)*")
"""Numbers and hashes, which depend on the processor and on library versions."""


@dataclass(frozen=True)
class Step:
    command: str
    expected_output: str
    process: subprocess.CompletedProcess

    @property
    def expected_status(self):
        return int(self.command.partition("# exits ")[2] or 0)


def run_command(command, directory):
    """Run in bash. The installed programs are shell functions, so `avlive` must work without its directory on PATH."""
    programs = {name: shlex.quote(str(Path(sys.executable).with_name(name))) for name in ("avlive", "python")}
    functions = "".join(f'{name}() {{ {path} "$@"; }}\n' for name, path in programs.items())
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY / "src"), "PATH": "/usr/bin:/bin"}
    arguments = ["bash", "-c", functions + command]
    return subprocess.run(
        arguments, cwd=directory, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def run_page(name, directory):
    """Follow docs/<name>.md in `directory`, and return a `Step` for each command."""
    steps = []
    for language, block in FENCED_BLOCK.findall((REPOSITORY / "docs" / f"{name}.md").read_text()):
        if file_name := re.match(r"# (\S+\.yaml)\n", block):
            (directory / file_name[1]).write_text(block)
        if language == "python":
            steps.append(Step(block, "...", run_command(f"python -c {shlex.quote(block)}", directory)))
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:] if language == "console" else ():
            command, _, expected_output = entry.partition("\n")
            process = run_command(command, directory)
            assert process.returncode == 0 or not command.startswith("avlive run"), process.stdout[-6000:]
            steps.append(Step(command, expected_output, process))
    return steps


def normalise_output(text):
    return " ".join(VARIABLE_TOKEN.sub("0", text).split())


def matches_output(expected, actual):
    """Whether the texts are equal apart from numbers, hashes and spacing. `...` in `expected` matches any text."""
    fragments = (re.escape(normalise_output(fragment)) for fragment in expected.split("..."))
    return re.fullmatch(".*".join(fragments), normalise_output(actual)) is not None
