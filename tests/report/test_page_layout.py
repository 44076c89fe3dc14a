"""report.html in Chromium, at laptop and phone widths."""

import pytest
from browser import LAPTOP, PHONE
from made_up_study import CONFIG, draw, finished_study, page_of

pytestmark = pytest.mark.xdist_group("page-layout")

OWN_TABLE = {"name": "own", "systems": ["mfcc"], "caption": "x" * 300, "row_labels": {"mfcc": "y" * 80}}


@pytest.fixture(scope="module")
def report_url(tmp_path_factory):
    config = CONFIG | {"tables": ["overview", "ch-rules", "lh-2"], "own_tables": [OWN_TABLE]}
    study = finished_study(tmp_path_factory.mktemp("layout"), config)
    draw(study)
    page_of(study)
    return (study.folder / "report.html").as_uri()


@pytest.fixture(params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def page(request, open_page, report_url):
    with open_page(report_url, request.param) as opened:
        yield opened


def test_the_page_does_not_scroll_sideways(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_the_first_screen_has_the_main_table_and_one_figure(page):
    height = page.viewport_size["height"]
    table, figure = page.locator("table").first, page.locator("img").first
    assert "recommended" in table.inner_text()
    assert "Invalid cells" in page.locator(".warning").first.inner_text()
    assert figure.get_attribute("alt") == "Error rates"
    for element in (page.locator(".caveat").first, page.locator(".warning").first, table, figure):
        box = element.bounding_box()
        assert box["y"] + box["height"] <= height
    assert page.locator("img").nth(1).bounding_box()["y"] > height
    if page.viewport_size == LAPTOP:
        assert table.evaluate("table => table.offsetWidth <= table.parentElement.clientWidth")


def test_the_papers_tables_follow_the_contents_unfolded(page):
    sections = page.locator("main > *").evaluate_all("elements => elements.map(element => element.id)")
    assert sections[:4] == ["opening", "contents", "chetty-hossain", "liu-huang"]
    assert page.locator("#chetty-hossain table").is_visible()
    assert page.locator("#liu-huang table").is_visible()


def test_each_contents_link_scrolls_to_its_target(page):
    links = page.locator("nav a").all()
    assert "#table-lh-2" in [link.get_attribute("href") for link in links]
    for link in links:
        link.click()
        target = page.locator(":target")
        assert target.inner_text().startswith(link.inner_text().removesuffix("..."))
        assert -1 <= target.bounding_box()["y"] < page.viewport_size["height"]
