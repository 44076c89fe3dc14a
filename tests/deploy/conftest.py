"""The small studies on synthetic people that these tests share."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from manual_pages import run_page
from workflow_runner import REPOSITORY, Workflow

from avlive import api
from avlive.cli.main import main

FORMAT_1 = Path(__file__).with_name("format-1")


@dataclass
class Tutorial:
    folder: Path
    config: dict
    steps: list

    def clip(self, name):
        return self.folder / "new" / f"{name}.mp4"

    def workflow(self, folder):
        """A copy of the finished study. It reads the same recordings, so nothing in it is stale."""
        copy = Workflow(self.folder, self.config).copy(folder)
        copy.config["corpora"][0]["path"] = str(self.folder / "recordings" / "manifest.csv")
        return copy


@pytest.fixture(scope="session")
def tutorial(tmp_path_factory):
    """The directory after docs/tutorial.md has been followed in it."""
    directory = tmp_path_factory.mktemp("tutorial").resolve()
    shutil.copytree(REPOSITORY / "examples", directory / "examples")
    steps = run_page("tutorial", directory)
    return Tutorial(directory, yaml.safe_load((directory / "config.yaml").read_text()), steps)


@pytest.fixture(scope="session")
def model(tutorial):
    return api.load_model(tutorial.folder / "results" / "mine" / "model.npz")


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    """ada.mp4 and cleo.mp4: two synthetic people, of whom Ada is `stored` as f01."""
    folder = tmp_path_factory.mktemp("probes")
    shutil.copy(FORMAT_1 / "own.mp4", folder / "ada.mp4")
    shutil.copy(FORMAT_1 / "other.mp4", folder / "cleo.mp4")
    return folder


@pytest.fixture
def stored(tmp_path_factory):
    """A copy of what release 0.1.0 wrote: model.npz, people/ with f01 in it, three clips and their verdicts."""
    return shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("stored") / "format-1")


@pytest.fixture
def avlive(capsys):
    """Runs a command in this process, and gives its exit status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
