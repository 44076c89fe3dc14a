"""The commands of the tutorial and the how-to pages, run as the pages give them."""

import shutil

import pytest
from manual_pages import matches_output, run_page
from workflow_runner import REPOSITORY

pytestmark = pytest.mark.xdist_group("tutorial")
CORPUS_DIRECTORIES = ("recordings", "new", "voices")
QUICK_PAGES = ("own-corpus", "verification", "score-files", "outputs")
SLOW_PAGES = ("countermeasures", "experiments", "cross-corpus", "extending", "cluster")


def assert_steps_match(steps):
    assert steps
    for step in steps:
        message = f"$ {step.command}\n{step.process.stdout}"
        assert step.process.returncode == step.expected_status, message
        assert matches_output(step.expected_output, step.process.stdout), message


def test_the_tutorial_prints_what_it_shows(tutorial):
    assert_steps_match(tutorial.steps)


def test_the_files_that_the_tutorial_names_exist(tutorial):
    for name in ("sheet.png", "results/mine/report.html", "results/mine/errors.html", "results/mine/model.npz"):
        assert (tutorial.folder / name).stat().st_size > 0


@pytest.mark.parametrize("page", [*QUICK_PAGES, *(pytest.param(page, marks=pytest.mark.slow) for page in SLOW_PAGES)])
def test_a_page_prints_what_it_shows(tutorial, tmp_path, page):
    directory = shutil.copytree(tutorial.folder, tmp_path / "study", ignore=shutil.ignore_patterns(*CORPUS_DIRECTORIES))
    for name in CORPUS_DIRECTORIES:
        (directory / name).symlink_to(tutorial.folder / name)
    assert_steps_match(run_page(page, directory))


def test_every_page_with_a_transcript_is_run():
    pages = {page.stem for page in REPOSITORY.glob("docs/*.md") if "```console" in page.read_text(encoding="utf-8")}
    assert pages <= {"tutorial", *QUICK_PAGES, *SLOW_PAGES}
