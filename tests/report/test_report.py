"""The report's jobs, on made-up scores with known answers and on speakers with awkward names."""

import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from drawn_faces import talking, track
from made_up_study import (
    AWKWARD,
    CONFIG,
    SPEAKERS,
    draw,
    findings_of,
    finished_study,
    made_up_scores,
    page_of,
    printed,
    records,
)
from matplotlib.figure import Figure
from matplotlib.text import Text
from planned_jobs import write_cell_table

from avlive.core.registry import ATTACKS, SYSTEMS
from avlive.corpora.clip import Clip
from avlive.evaluation.formats.reading import read_scores
from avlive.evaluation.metrics import eer
from avlive.evaluation.trials import Cell
from avlive.features.template import FACE, MOUTH
from avlive.io.records import Record, write_records
from avlive.io.tabular import read_table, write_table
from avlive.report import outline
from avlive.report.corpus_facts import checksum, write_corpus_facts
from avlive.report.cross_corpus import write_side_by_side
from avlive.report.figures import face_maps
from avlive.report.figures.trial_plots import probit
from avlive.report.opening import opening
from avlive.report.results import Results
from avlive.report.score_files import write_score_files
from avlive.study.config import Corpus
from avlive.study.paths import ResultPaths
from avlive.study.plan import Study
from avlive.study.shelf import write_index

pytestmark = pytest.mark.xdist_group("report")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return finished_study(tmp_path_factory.mktemp("study"), CONFIG)


@pytest.fixture(scope="module")
def figure_texts(study):
    """Draws the figures, and gives each one's pieces of text."""
    texts = {}
    savefig = Figure.savefig

    def watched(figure, path, **options):
        savefig(figure, path, **options)
        texts[path.stem.split(".", 2)[2]] = figure.findobj(Text)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", watched)
        draw(study)
    return texts


def test_a_table_has_each_cell_with_its_interval_and_counts(study):
    rows = {(row["system"], row["against"], row["subset"]): row for row in records(study, "overview")}
    scores = made_up_scores(Cell("strict", "recommended"))
    classes = {name: scores["score"][scores["kind"] == kind] for name, kind in [("t", "target"), ("n", "impostor")]}
    row = rows["recommended", "impostor", "all"]
    assert float(row["eer_pct"]) == pytest.approx(100 * eer(targets=classes["t"], negatives=classes["n"]))
    assert (row["n_target"], row["n_negative"], row["threshold_kind"]) == ("24", "120", "a priori")
    assert rows["recommended", "impostor", "female"]["eer_pct"] == "0.0"
    markdown = printed(study, "overview.md")
    assert f"| recommended | 4.2 [0.0, {float(row['eer_high_pct']):.1f}] |" in markdown
    assert "impostor (EER %)" in markdown
    assert "| 24 / 120 |" in markdown


def test_published_figures_dimensions_and_the_oracle_are_marked(study):
    row = next(row for row in records(study, "ch-1") if row["system"] == "cca@theta-0.2")
    assert (row["published_eer_pct"], row["dimension"]) == ("5.84", "14")
    markdown = printed(study, "ch-1-male.md")
    assert "| 14 | 5.84 |" in markdown
    assert "Published, on other data: Chetty and Hossain" in markdown
    assert "a posteriori" in markdown
    assert "@oracle (oracle)" in printed(study, "ch-noise.tex")


def test_every_table_of_the_demo_says_synthetic(study):
    assert all("synthetic" in path.read_text(encoding="utf-8") for path in (study.folder / "tables").iterdir())


def test_the_face_swapped_corpus_is_never_called_by_another_name():
    corpus = Corpus(name="vidtimit", layout="deepfaketimit", path="x")
    assert outline.corpus_label(corpus) == "DeepfakeTIMIT (face-swapped VidTIMIT)"


def test_an_invalid_cell_has_no_figure_and_is_warned_of(study):
    assert "| invalid |" in printed(study, "overview.md")
    assert findings_of(study)["Invalid cells"]["warning"]
    assert {row["min_adcf"] for row in records(study, "attack-costs")} == {""}


def test_only_the_system_that_tells_replay_from_live_is_warned_of(study):
    found = findings_of(study)
    warning = found["A system fails the control"]
    assert warning["warning"]
    assert "recommended" in warning["text"]
    assert "av-association" not in warning["text"]
    assert "No check of lip sync can stop a true replay" in found["Replay"]["text"]


def test_the_cue_that_stops_an_attack_is_credited(study):
    motion, _, realism = findings_of(study)["Liveness cues"]["text"].split("Adding ")[1:]
    assert motion.startswith("mouth-motion")
    assert "the largest change is against photo" in motion
    assert realism.startswith("realism") and realism.endswith(" changes no EER.")


def test_paired_tests_find_the_one_real_difference(study):
    tests = records(study, "paired-tests")
    (resolved,) = [test for test in tests if float(test["p_value"]) < 0.05 and test["system"] == "recommended"]
    assert (resolved["baseline"], resolved["against"]) == ("av-association", "animated")
    assert float(resolved["difference_pct"]) == pytest.approx(
        float(resolved["eer_pct"]) - float(resolved["baseline_eer_pct"])
    )
    assert not {"replay", "spliced"} & {test["against"] for test in tests}


def test_systems_with_different_trials_are_not_paired(tmp_path):
    def scores(cell):
        return {name: values[cell.system == "cca" :] for name, values in made_up_scores(cell).items()}

    table = {"name": "t", "systems": ["mfcc", "cca", "eigenlip"]}
    study = finished_study(tmp_path, CONFIG | {"tables": [], "own_tables": [table]}, scores)
    assert [row["system"] for row in records(study, "paired-tests")] == ["eigenlip"]


def test_costs_over_attacks_leave_the_control_out(tmp_path):
    table = {"name": "t", "protocol": "strict", "systems": ["recommended"], "against": ["still", "photo", "replay"]}
    study = finished_study(tmp_path, CONFIG | {"tables": [], "own_tables": [table]})
    (row,) = records(study, "attack-costs")
    assert (row["against"], row["n_attack_trials"], row["worst_apcer_pct"]) == ("still photo", "48", "0.0")
    assert float(row["act_adcf"]) == pytest.approx(
        0.9405 / 24 / 0.595
    )  # one target is missed, and nothing else is wrong
    assert "actual one of 0.066" in findings_of(study)["Attacks"]["text"]


def test_a_speaker_whose_probes_all_failed_is_counted_and_drawn(tmp_path):
    table = {"name": "t", "systems": ["eigenlip", "mfcc"], "against": ["impostor", "still"]}
    study = finished_study(tmp_path, CONFIG | {"tables": [], "own_tables": [table]})
    assert "count as rejected: at most 2 in a cell" in printed(study, "t.md")
    assert "| a | female | 100.0 (2 / 2) |" in printed(study, "errors-by-speaker.md")
    by_sex = [row for row in records(study, "errors-by-speaker") if not row["speaker"] and row["kind"] == "impostor"]
    assert sum(int(row["n_errors"]) for row in by_sex) == 120 * 3 // 24  # a posteriori, FAR meets the FRR of 3 in 24
    paired = [(row["system"], row["baseline"], row["against"]) for row in records(study, "paired-tests")]
    assert paired == [("mfcc", "eigenlip", "impostor"), ("mfcc", "eigenlip", "still")]
    draw(study)
    assert (study.folder / "figures/det-own-t.pdf").is_file()


def test_errors_are_laid_at_the_right_speaker(study):
    table = read_table(study.folder / "tables/errors-by-speaker.csv", required=["speaker", "sex", "kind", "n_errors"])
    rows = list(zip(*table.columns.values(), strict=True))
    assert [row for row in rows if row[3] != "0"] == [("$x$", "male", "target", "1"), ("", "male", "target", "1")]
    assert {row[0] for row in rows} == {*SPEAKERS, ""}


def test_names_stay_text_in_tables(study):
    assert "'=1+1" in {row["speaker"] for row in records(study, "errors-by-speaker")}
    for name in ("&lt;b&gt;x&lt;/b&gt;", r"a\_b&amp;c", r"\$x\$", r"[1]\|\*\~^%#"):
        assert f"| {name} |" in printed(study, "errors-by-speaker.md")
    for name in (r"\textless{}b\textgreater{}x", r"a\_b\&c", r"\$x\$", r"\$\textbackslash{}nosuch\$", "{[}1]"):
        assert f"\n{name}" in printed(study, "errors-by-speaker.tex")


def test_the_latex_tables_fit(study, assert_legible):
    assert_legible(sorted(study.folder.glob("tables/*.tex")))


def test_figures_come_in_both_formats_and_say_synthetic(study, figure_texts):
    assert figure_texts.keys() >= {
        *("headline", "correlations", "det-overview", "noise-ch-noise", "score-distributions", "sigmoid"),
        *("association-map", "association-speakers", "errors-by-speaker"),
    }
    assert "speakers" not in figure_texts  # the contact sheet shows faces
    for name, texts in figure_texts.items():
        assert (study.folder / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (study.folder / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert any("synthetic" in text.get_text() for text in texts)


@pytest.mark.parametrize("figure", ["association-speakers", "errors-by-speaker"])
def test_names_stay_text_in_figures(figure_texts, figure):
    literal = {text.get_text().split("\n")[0] for text in figure_texts[figure] if not text.get_parse_math()}
    assert literal >= set(AWKWARD)


def test_det_axes_are_probit():
    assert probit([0.5, 0.158655, 0.975]) == pytest.approx([0, -1, 1.959964], abs=1e-5)


@pytest.mark.usefixtures("figure_texts")
def test_the_page_is_whole_in_order_and_keeps_names_as_text(study):
    failures = [(name, name, "video", "/home/someone/a.mp4", "no face") for name in AWKWARD]
    page = page_of(study, failures, several_faces=[{"clip": "<i>two</i>", "speaker": "a", "faces": 2}])
    assert set(page.texts) >= {*AWKWARD, "<i>two</i>"}
    assert not {"b", "i", "script"} & {tag for tag, _ in page.tags}
    links = [attributes[name] for _, attributes in page.tags for name in ("src", "href") if name in attributes]
    assert all(link.startswith(("data:", "#")) for link in links)
    sections = [attributes["id"] for tag, attributes in page.tags if tag == "section"]
    assert sections[:4] == ["opening", "chetty-hossain", "liu-huang", "findings"]
    assert {link[1:] for link in links if link[0] == "#"} <= {attributes.get("id") for _, attributes in page.tags}
    assert sections[-5:] == ["speakers", "terms", "clips", "provenance", "references"]
    for fact in ("6 of 24 clips", "c0ffee", "adcf_c_attack", "nearest to the mouth", "Warning. A system fails"):
        assert fact in page.text
    assert "/home/someone" not in page.text
    for library in ("numpy", "scipy", "scikit-learn", "librosa", "pandas", "seaborn"):
        assert f"{library} {version(library)}" in page.text
    mentions = [text for text in page.texts if "95%" in text]
    assert len(mentions) > 5
    assert all("widened" in text for text in mentions)


def opening_of(study):
    found = json.loads((study.folder / "summary.json").read_text())["opening"]
    return {each["topic"]: each["text"] for each in found}


@pytest.mark.usefixtures("figure_texts")
def test_the_page_has_four_findings_their_caveats_and_each_figure(study):
    page, found = page_of(study), opening_of(study)
    assert list(found) == ["Telling people apart", "In noise", "Fakes", "Published figures"]
    assert found["Telling people apart"].startswith("recommended has an error rate of 4.2% [0.0, ")
    assert "oracle" not in found["In noise"]
    assert "2 other systems have" in found["In noise"]
    assert "av-association does not measurably beat guessing against animated." in found["Fakes"]
    assert "Not measured, and so not counted: spliced." in found["Fakes"]
    assert "played back" not in found["Fakes"]  # here it tells the control from live clips, and is warned of
    for text in (
        *found.values(),
        *("The speakers are synthetic", "Warning. Invalid cells", "Warning. A system fails", "designed with them"),
        *("recommended: avlive's complete system", "one frozen frame", "another speaker's voice", "T. S. Huang"),
    ):
        assert text in page.unfolded
    tags = [tag for tag, _ in page.tags]
    assert tags[: tags.index("nav")].count("img") == tags[: tags.index("nav")].count("table") == 1
    assert tags.count("img") == len(json.loads((study.folder / "figures/captions.json").read_text()))


@pytest.mark.parametrize(
    ("published", "meaning"),
    [
        ([20, 20, 20, 20], "reproduce here: in 4 comparisons, our error rate is not measurably different in 4."),
        ([20, 20, 20, 1], "mostly reproduce here"),
        ([20, 20, 40, 40], "only partly reproduce here"),
        ([1, 1, 1, 40], "do not reproduce here: in 4 comparisons, our error rate is measurably higher in 3 and "),
    ],
)
def test_whether_a_paper_reproduces_follows_from_the_cells(study, published, meaning):
    (table,) = [table for table in study.outline.tables if table.name == "lh-2"]
    entries = [entry._replace(published=figure) for entry, figure in zip(table.entries, published, strict=False)]
    results = Results(
        study.paths, replace(study.outline, is_synthetic=False, tables=(replace(table, entries=entries),))
    )
    results.cells[["eer_low_pct", "eer_high_pct"]] = 10.0, 30.0
    assert f"Liu and Huang's figures {meaning}" in opening(results)[-1].text


def test_synthetic_speakers_give_no_verdict_on_the_papers(study):
    assert "reproduce" not in (study.folder / "summary.json").read_text()
    assert "neither confirm nor contradict" in opening_of(study)["Published figures"]


def make_study_with_weaknesses(directory, tables, passing, failing=()):
    """Half the trials of each (system, against) in ``passing`` score as targets; those in ``failing`` all fail."""

    def make_scores(cell):
        table = made_up_scores(cell)
        is_raised = (np.arange(len(table["score"])) % 2 == 0) & (table["kind"] != "target")
        table["score"] = np.where(is_raised & ((cell.system, cell.against) in passing), 20, table["score"])
        if (cell.system, cell.against) in failing:
            table |= {"failed": np.ones_like(table["failed"]), "score": np.full_like(table["score"], -np.inf)}
        return table

    own_tables = [{"name": f"t{index}", "protocol": "strict"} | table for index, table in enumerate(tables)]
    return finished_study(directory, CONFIG | {"tables": [], "own_tables": own_tables}, make_scores)


@pytest.mark.parametrize(
    ("passing", "expected"),
    [
        (["mfcc", "concat"], "Of 3 systems measured against the same attacks, cca has the lowest worst-case"),
        (["mfcc"], "Of 3 systems measured against the same attacks, cca and concat share the lowest worst-case"),
        ([], "Of 3 systems measured against the same attacks, all have the same worst-case"),
    ],
)
def test_the_ranking_names_the_lowest_systems(tmp_path, passing, expected):
    table = {"systems": ["mfcc", "cca", "concat"], "against": ["still", "photo"]}
    study = make_study_with_weaknesses(tmp_path, [table], [(system, "photo") for system in passing])
    assert expected in opening_of(study)["Fakes"]


@pytest.mark.parametrize(
    ("other_table", "failing"),
    [
        ({"against": ["still"]}, []),
        ({}, [("cca", "photo")]),
        ({"protocol": "paper"}, []),
        ({"conditions": ["white-0db"]}, []),
    ],
)
def test_systems_in_different_settings_are_not_ranked(tmp_path, other_table, failing):
    table = {"systems": ["recommended"], "against": ["still", "photo"]}
    tables = [table, table | {"systems": ["cca"]} | other_table]
    study = make_study_with_weaknesses(tmp_path, tables, [("recommended", "photo")], failing)
    assert " systems" not in opening_of(study)["Fakes"]
    assert "cca" not in findings_of(study)["Attacks"]["text"]


def test_a_lower_cost_on_the_same_attacks_is_named(tmp_path):
    table = {"systems": ["recommended", "cca"], "against": ["impostor", "still"]}
    study = make_study_with_weaknesses(tmp_path, [table], [("recommended", "impostor")])
    text = findings_of(study)["Attacks"]["text"]
    assert "the lowest minimum a-DCF is 0.066 (cca)" in text
    assert "Its highest EER against an attack is 4.2%" in text  # that against impostors is higher
    assert (
        "of 2 systems against impostors, clean, strict protocol, is that of cca"
        in findings_of(study)["Impostors"]["text"]
    )


def test_a_plug_in_is_described_by_its_docstring_and_a_small_study_claims_little(tmp_path):
    source = Path(__file__).parents[2] / "examples/long_term_spectrum.py"
    documented = '(System):\n    """Counts <b>hums</b>.\n\n    At length."""\n'
    (tmp_path / "hum.py").write_text(source.read_text().replace("(System):\n", documented))
    systems = {
        "mfcc": {"class": f"{tmp_path}/hum.py:LongTermSpectrum"},
        "bare": {"class": f"{source}:LongTermSpectrum"},
    }
    config = {"systems": systems, "tables": [], "own_tables": [{"name": "t", "systems": list(systems)}]}
    study = finished_study(tmp_path, CONFIG | config)
    draw(study)
    page = page_of(study)
    assert "Counts <b>hums</b>." in page.texts
    assert source.read_text().removeprefix('"""')[:30] in page.unfolded
    assert list(opening_of(study)) == ["Telling people apart"]
    assert "on speakers also seen in training" in page.unfolded
    assert "2 systems, counting" in page.unfolded
    assert "recommended" not in page.unfolded


def test_a_study_without_tables_still_has_a_page(tmp_path):
    study = finished_study(tmp_path, CONFIG | {"tables": [], "demo": {"speakers": 4}})
    draw(study)
    assert "Nothing was measured" in page_of(study).text


def test_output_is_the_same_twice_and_a_users_table_overwrites_none(tmp_path):
    config = CONFIG | {"tables": [], "own_tables": [{"name": "operating-points", "systems": ["mfcc"]}]}
    contents = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        study = finished_study(folder, config)
        draw(study)
        page_of(study)
        contents.append({path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()})
    assert contents[0] == contents[1]
    assert contents[0].keys() >= {"operating-points.csv", "operating-points.2.csv", "headline.pdf", "report.html"}


def test_exported_scores_read_back(study):
    write_score_files(study.paths, study.outline)
    exported = read_scores(study.folder / "score-files/strict/recommended/clean/bob-attacks.csv")
    assert set(exported["claimed"]) == set(SPEAKERS)
    assert sorted(exported["score"][exported["kind"] == "still"]) == sorted(
        made_up_scores(Cell("strict", "recommended", "still"))["score"]
    )


def test_a_corpus_that_lacks_a_cell_is_blank_beside_the_others(study):
    write_cell_table(ResultPaths(study.paths.root, "digits"), [], synthetic=False)
    digits = replace(study.outline, corpus="digits", label="digits", tables=(), within_session=True)
    write_side_by_side(study.paths.root, [study.outline, digits])
    markdown = study.folder.with_name("corpora.md").read_text(encoding="utf-8")
    assert "| 24 / 120 | \N{EN DASH} |" in markdown
    assert "Within-session figures: digits." in markdown


def test_a_study_whose_cells_are_all_invalid_has_a_page(tmp_path):
    table = {
        "name": "t",
        "systems": ["mfcc", "face-grid"],
        "against": ["spliced"],
        "conditions": ["clean", "white-0db"],
    }
    study = finished_study(tmp_path, CONFIG | {"tables": [], "own_tables": [table]})
    draw(study)
    assert "4 cells against spliced could not be measured" in page_of(study).text


def test_errors_are_those_of_the_stored_decisions(tmp_path):
    def vetoed(cell):
        table = made_up_scores(cell)
        return table | {"accepted": (table["score"] >= 0) & (table["claimed"] != "b")}

    table = {"name": "t", "protocol": "strict", "systems": ["recommended"]}
    study = finished_study(tmp_path, CONFIG | {"tables": [], "own_tables": [table]}, vetoed)
    assert "| b | male | 100.0 (2 / 2) |" in printed(study, "errors-by-speaker.md")
    assert float(records(study, "operating-points")[0]["frr_pct"]) == pytest.approx(100 * 3 / 24)
    assert "the rule that avlive verify applies" in printed(study, "operating-points.md")


@pytest.mark.parametrize("face_size", [36, 120])
def test_the_map_lies_on_the_face_at_any_crop_size(tmp_path, face_size):
    table = {"name": "t", "systems": ["association"]}
    study = finished_study(tmp_path, CONFIG | {"tables": [], "own_tables": [table], "face": {"face_size": face_size}})
    drawing = next(face_maps.node_maps(Results(study.paths, study.outline), {}))
    assert "nearest to the mouth" in drawing.caption
    (image,) = drawing.figure.axes[0].images
    (left, right, bottom, top), grid = image.get_extent(), image.get_array()
    down, across = (np.array(np.unravel_index(grid.argmax(), grid.shape)) + 0.5) / len(grid)
    peak = left + across * (right - left), top + down * (bottom - top)
    assert peak == pytest.approx(FACE.share(MOUTH), abs=2.5 / face_size)


def test_the_contact_sheet_has_three_crops_of_each_speaker():
    (drawing,) = face_maps.contact_sheet(dict.fromkeys(AWKWARD, track(talking()[:5])))
    assert {ax.get_title(): len(ax.images) for ax in drawing.figure.axes} == dict.fromkeys(AWKWARD, 3)


def test_a_variant_of_the_control_is_the_control():
    plan = Study({"attacks": {"replay@x": {}, "photo@x": {}}}).corpora["demo"]
    (cues,) = [table for table in plan.tables if table.ablation]
    assert [cell.against for cell in cues.cells[-2:]] == ["replay", "replay@x"]
    assert plan.negatives("mfcc+cca", "replay@x") == ("impostor",)


def test_the_outline_pickles_and_ignores_what_no_table_shows(study):
    assert pickle.loads(pickle.dumps(study.outline)) == study.outline
    other = Study(CONFIG | {"gmm": {"mixtures": 3}, "metrics": {"resamples": 500}}).corpora["demo"]
    assert outline.outline(other) == study.outline
    assert outline.provenance(other) != outline.provenance(study.plan)


def test_the_report_names_no_system_attack_or_table():
    names = "|".join([*SYSTEMS, *ATTACKS, *(table.name for table in Study({}).tables)])
    files = [path for path in Path(outline.__file__).parent.rglob("*") if path.suffix in (".py", ".html")]
    found = {(path.stem, name) for path in files for name in re.findall(rf"(?<!pd\.)\b({names})\b", path.read_text())}
    # In these modules the word is the role in a tandem, which any system may have.
    assert found == {(module, "identity") for module in ("tandem_table", "tandem_trials", "score_files")}


def test_the_checksum_follows_the_bytes_and_not_the_place(tmp_path):
    def corpus(name, content):
        (tmp_path / name / "frames").mkdir(parents=True)
        (tmp_path / name / "frames/001").write_bytes(content)
        return [Clip("one", "a", video=str(tmp_path / name / "frames"))]

    assert checksum(corpus("here", b"1")) == checksum(corpus("there", b"1")) != checksum(corpus("changed", b"2"))


def test_clips_with_several_faces_are_listed(tmp_path):
    tracks = [Record("alone", {"faces_seen": np.array(1)}), Record("pair", {"faces_seen": np.array(2)})]
    paths = ResultPaths(str(tmp_path), "c")
    write_records(paths.stream("video", "a"), [*tracks, Record("none", failure="no face")])
    write_index(paths.stream_index("video"), [paths.stream("video", "a")])
    write_table(paths.manifest, Clip._fields, [Clip(name, "a") for name in ("alone", "pair", "none")])
    write_corpus_facts(paths, with_tracks=True)
    facts = json.loads(Path(paths.file("corpus.json")).read_text())
    assert facts["several_faces"] == [{"clip": "pair", "speaker": "a", "faces": 2}]


def test_what_the_workflow_imports_at_start_up_is_light():
    entry_points = ("outline", "sources", "page")
    code = f"import sys, {', '.join(f'avlive.report.{name}' for name in entry_points)}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "pandas", "seaborn", "jinja2"} & set(modules)
