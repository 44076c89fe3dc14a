"""The manual's links, its length, and its generated reference."""

import re
import runpy
import tomllib

import pytest
from manual_pages import FENCED_BLOCK, matches_output
from workflow_runner import REPOSITORY

PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted(REPOSITORY.glob("docs/*.md"))]
MAX_WORD_COUNT = 16_000
"""Of the README and docs/ together, as `wc -w` counts."""
RELATIVE_LINK = re.compile(r'(?:\]\(|<img src=")(?!https?:)([^)"#]*)#?([^)"]*)')


def read_prose(page):
    return FENCED_BLOCK.sub("", page.read_text(encoding="utf-8"))


def list_anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.+)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def find_broken_links(page):
    for path, anchor in RELATIVE_LINK.findall(read_prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            yield f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_exist(page):
    assert list(find_broken_links(page)) == []


def test_a_missing_file_or_anchor_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text('# The `first` one\n[a](#the-first-one) [b](page.md#second) <img src="x.png"> [c](https://x)')
    assert list(find_broken_links(page)) == ["page.md#second", "x.png#"]


def test_the_readme_links_to_every_page():
    linked_paths = {path for path, _ in RELATIVE_LINK.findall(read_prose(REPOSITORY / "README.md"))}
    assert {f"docs/{page.name}" for page in REPOSITORY.glob("docs/*.md")} - linked_paths == set()


def test_the_manual_stays_within_its_word_limit():
    pages = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) <= MAX_WORD_COUNT


def test_the_pages_that_the_code_names_exist():
    patterns = ("src/**/*.py", "rules/**/*.smk", "workflow/**/*.py", "examples/*.*", "profiles/**/*.yaml")
    sources = (path.read_text(encoding="utf-8") for pattern in patterns for path in REPOSITORY.glob(pattern))
    names = {name for source in sources for name in re.findall(r"docs/[\w-]+\.md", source)}
    assert names
    assert [name for name in names if not (REPOSITORY / name).exists()] == []


def test_the_changelog_has_a_dated_section_for_the_package_version():
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert re.search(rf"^## {re.escape(version)} - [\d-]{{10}}$", read_prose(REPOSITORY / "CHANGELOG.md"), re.MULTILINE)


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(REPOSITORY / "tools/write_command_reference.py"))["render_reference"]()
    assert (REPOSITORY / "docs/commands.md").read_text(encoding="utf-8") == reference, "run `make docs`"


@pytest.mark.parametrize(
    ("expected", "actual", "is_match"),
    [
        ("LLR +1.5, model 8d4921a4d1f9e0e5", "LLR   -12.25, model ab4921a4d1f9e0e5\n", True),
        ("...\nmfcc 3.1\n", "33 jobs\nmfcc 4.0\n", True),
        ("accept: live", "reject: live", False),
        ("mfcc 3.1", "mfcc nan", False),
        ("", "a warning", False),
    ],
)
def test_output_may_differ_only_in_numbers_hashes_and_elided_text(expected, actual, is_match):
    assert matches_output(expected, actual) == is_match
