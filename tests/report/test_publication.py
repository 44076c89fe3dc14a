"""The settings for publication: an own table's text and measure, and the figures' titles, width and styles."""

import json
import re

import pytest
from made_up_study import CONFIG, draw, finished_study, page_of, printed, records
from matplotlib.figure import Figure

from avlive.core.errors import InputError
from avlive.evaluation.cell import COLUMNS
from avlive.report.closing_lines import study_lines
from avlive.report.outline import outline
from avlive.study.declared import FIGURE_GROUPS
from avlive.study.plan import Study
from avlive.study.tables import MEASURES

pytestmark = pytest.mark.xdist_group("publication")

CAPTION = r"100% of <b>R&D</b>: \input{x} at θ ≥ 0.3."
OWN_TABLE = {
    "name": "t",
    "protocol": "strict",
    "systems": ["mfcc", "cca"],
    "conditions": ["clean", "white-0db"],
    "measure": "frr_pct",
    "caption": CAPTION,
    "row_labels": {"mfcc": "_$x$ & co", "cca": "=1+1"},
    "column_labels": {"clean": "Quiet #1"},
}
SECOND_TABLE = {"name": "u", "systems": ["eigenlip", "cca", "mfcc"]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    report = {"figure_titles": False, "figure_width": "column"}
    config = CONFIG | {"tables": [], "own_tables": [OWN_TABLE, SECOND_TABLE], "report": report}
    return finished_study(tmp_path_factory.mktemp("publication"), config)


@pytest.fixture(scope="module")
def figures(study):
    saved, savefig = {}, Figure.savefig

    def record_figure(figure, path, **options):
        savefig(figure, path, **options)
        saved[path.stem.split(".", 2)[2]] = figure

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", record_figure)
        draw(study)
    return saved


def test_an_own_table_prints_its_measure_under_its_labels(study):
    markdown = printed(study, "t.md")
    assert "| System | Quiet #1 (FRR %) | white-0db (FRR %) |" in markdown
    assert "| =1+1 | 4.2 | 4.2 |" in markdown
    assert "Equal error rate" not in markdown
    row = records(study, "t")[2]
    assert (row["row"], row["column"], row["system"]) == ("'=1+1", "Quiet #1", "cca")
    assert float(row["frr_pct"]) == pytest.approx(100 / 24)
    assert "False reject rate" in study_lines(study.paths, study.outline)


def test_the_printed_value_is_that_of_the_measure(tmp_path):
    table = {"name": "t", "protocol": "strict", "systems": ["mfcc"], "measure": "far_pct"}
    study = finished_study(tmp_path, CONFIG | {"tables": [], "own_tables": [table]})
    assert "| mfcc | 0.0 |" in printed(study, "t.md")  # the EER is 4.2
    assert set(MEASURES) <= set(COLUMNS)


def test_labels_and_caption_stay_text(study, figures, assert_legible):
    latex = printed(study, "t.tex")
    assert r"\caption{100\% of \textless{}b\textgreater{}R\&D" in latex
    assert r"\textbackslash{}input\{x\} at $\theta$ $\geq$ 0.3. demo (synthetic).}" in latex
    assert r"\_\$x\$ \& co" in latex
    assert_legible([study.folder / "tables/t.tex"])
    page = page_of(study)
    assert {CAPTION, "_$x$ & co", "Quiet #1"} <= set(page.texts)
    assert "b" not in {tag for tag, _ in page.tags}
    for name in ("headline", "det-own-t", "noise-t"):
        assert [text.get_text() for text in figures[name].legends[0].texts] == ["_$x$ & co", "=1+1"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"measure": "accuracy"}, "own_tables.0.measure: must be one of eer_pct"),
        ({"measure": "apcer_pct"}, "own_tables.0: measure apcer_pct needs an attack"),
        ({"row_labels": {"mfc": "A"}}, "own_tables.0: row_labels has the key 'mfc'"),
        ({"row_labels": {"mfcc": "cca"}}, "own_tables.0: row_labels gives the label 'cca' more than once"),
        ({"row_labels": {"mfcc": "x" * 81}}, "own_tables.0.row_labels.mfcc"),
        ({"column_labels": {"still": "A"}}, "own_tables.0: column_labels has the key 'still'"),
        ({"column_labels": {"clean": " "}}, "own_tables.0.column_labels.clean: must not be blank"),
        ({"caption": "a\x07b"}, "own_tables.0.caption: must not be blank or contain control characters"),
    ],
)
def test_a_bad_own_table_names_its_key(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Study({"own_tables": [OWN_TABLE | changes]})


@pytest.mark.parametrize("width", ["wide", 1, 100])
def test_a_bad_figure_width_names_its_key(width):
    with pytest.raises(InputError, match=r"report\.figure_width"):
        Study({"report": {"figure_width": width}})


def test_figures_have_column_width_and_their_titles_in_the_captions(study, figures):
    for name, figure in figures.items():
        assert re.search(rb"/MediaBox \[ 0 0 216 ", (study.folder / f"figures/{name}.pdf").read_bytes())
        assert not figure.get_suptitle()
        bounds = figure.get_tightbbox()
        assert bounds.x0 >= -0.02 and bounds.x1 <= 3.02, name
    assert not figures["det-own-t"].axes[0].get_title()
    for each in json.loads((study.folder / "figures/captions.json").read_text()):
        assert each["caption"].startswith(f"{each['title']}. demo (synthetic).")


def test_a_system_has_one_colour_and_marker_in_every_figure(figures):
    def get_styles(name):
        return [(line.get_color(), line.get_marker()) for line in figures[name].legends[0].legend_handles]

    mfcc, cca = get_styles("headline")
    assert mfcc[0] != cca[0] and mfcc[1] != cca[1]
    assert get_styles("noise-t") == get_styles("det-own-t") == [mfcc, cca]
    assert get_styles("det-own-u")[1:] == [cca, mfcc]
    assert get_styles("correlations") == [cca]


def test_styles_are_the_same_across_corpora_and_configs(tmp_path):
    for index in range(12):
        (tmp_path / f"{index}.wav").write_text(str(index))
    (tmp_path / "manifest.csv").write_text("audio,speaker\n" + "".join(f"{n}.wav,s{n // 4}\n" for n in range(12)))
    corpora = [{"name": "demo", "layout": "demo"}, {"name": "audio", "layout": "manifest", "path": str(tmp_path)}]
    variants = {"eigenlip@a": {"mixtures": 2}, "mfcc@b": {"mixtures": 2}}
    study = Study({"corpora": corpora, "systems": variants, "own_tables": [{"name": "t", "systems": list(variants)}]})
    demo, audio = (outline(plan) for plan in study.corpora.values())
    assert "eigenlip@a" not in audio.leaves
    assert demo.styles == audio.styles
    other = outline(Study({"tables": ["lh-2"]}).corpora["demo"]).styles
    for group in FIGURE_GROUPS:
        assert all(demo.styles[name] == other[name] for name in group)
        assert len({other[name].colour for name in group}) == len(group)
