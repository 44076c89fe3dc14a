"""The report on other people's corpora: recorded attacks, no names, one speaker, and another corpus to train on."""

import csv
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from planned_jobs import plan_jobs, write_cell, write_cell_table

from avlive.core.seeds import rng_for
from avlive.evaluation.trials import LABELS, Cell
from avlive.io.storage import write_columns
from avlive.io.tabular import write_table
from avlive.report import outline
from avlive.report.closing_lines import cell_line, study_lines
from avlive.report.cross_corpus import write_cross_corpus, write_side_by_side
from avlive.report.figures import eer_plots, trial_plots
from avlive.report.figures.draw import write_det_curves, write_figures
from avlive.report.results import Results
from avlive.report.score_files import write_score_files
from avlive.report.summary import write_tables
from avlive.study.plan import Study

MANIFESTS = {
    "wild": [("", "")] * 60 + [("", "gan")] * 5 + [("", "dub")] * 3,
    "solo": [("ann", "")] * 12,
}
CONFIG = {
    "strict": {"systems": ["identity", "liveness"], "attacks": ["mismatch", "voice-swap", "replay"]},
    "conditions": ["reverb-300ms", "reverb-900ms", "height-144"],
    "metrics": {"resamples": 100},
    "tables": ["overview", "liveness-conditions"],
}


def made_up_scores(plan, cell):
    """On the protocol's own trials. Of the attacks dub passes, and on other corpora every fourth target fails."""
    rows, scores = [], []
    for split in plan.protocol(cell.protocol).judged:
        for index, probe in enumerate(split.probes):
            is_tried = (
                cell.against in (probe.attack, "all-recorded") if probe.attack else cell.against not in plan.recorded
            )
            for claim, is_true in split.trials(probe, enrolling=cell.system != "liveness") if is_tried else ():
                if is_true or cell.against == "impostor":
                    kind = "target" if is_true and cell.against == "impostor" else cell.against
                    rows.append((claim.speaker, probe.clip, probe.speaker, kind, cell.condition, claim.sex, "f", ""))
                    is_live = kind in ("target", "replay") and not (plan.training and index % 4 == 0)
                    scores.append((9 if is_live or probe.attack == "dub" else -9) + rng_for(*rows[-1]).normal())
    table = dict(zip(LABELS, np.array(rows).T, strict=True))
    return table | {"score": np.array(scores), "threshold": np.zeros(len(rows)), "failed": np.zeros(len(rows), bool)}


def finished_study(root, config):
    corpora = [{"name": "demo", "layout": "demo"}]
    for name, rows in MANIFESTS.items():
        (root / name).mkdir()
        for index in range(len(rows)):
            (root / name / f"{index}.mp4").write_text(f"{name}{index}")
        listed = [(f"{index}.mp4", *row) for index, row in enumerate(rows)]
        write_table(root / name / "manifest.csv", ("video", "speaker", "attack"), listed)
        corpora.append({"name": name, "layout": "manifest", "path": str(root / name), "train_on": "demo"})
    study = Study(config | {"corpora": corpora}, results=str(root / "results"))
    outlines = {name: outline.outline(plan) for name, plan in study.corpora.items()}
    give_aways = [("dub", ""), ("gan", "frame size (=1)"), ("all-recorded", "")]
    write_table(study.corpora["wild"].paths.shortcuts, ("attack", "give_away"), give_aways)
    for name, plan in study.corpora.items():
        for cell in plan.cells:
            for source in plan.score_sources(cell):
                if not Path(plan.paths.scores(source)).exists():
                    write_columns(plan.paths.scores(source), made_up_scores(plan, source))
            write_cell(plan, cell)
        write_cell_table(plan.paths, plan.cells, synthetic=False)
        write_tables(plan.paths, outlines[name], [outlines["demo"]], **study.metrics._asdict())
    write_cross_corpus(study.results, list(outlines.values()))
    write_side_by_side(study.results, list(outlines.values()))
    return SimpleNamespace(study=study, outlines=outlines, folder=root / "results")


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return finished_study(tmp_path_factory.mktemp("corpora"), CONFIG)


def text(done, name):
    return (done.folder / name).read_text(encoding="utf-8")


def records(done, name):
    return list(csv.DictReader(text(done, name).splitlines()))


def findings(done, corpus):
    return {each["topic"]: each for each in json.loads(text(done, f"{corpus}/summary.json"))["findings"]}


def results(done, corpus):
    return Results(done.study.corpora[corpus].paths, done.outlines[corpus])


def test_a_shortcut_is_named_wherever_its_attack_is_shown(done):
    for name in ("wild/tables/overview", "wild/tables/operating-points"):
        assert "gan‡" in text(done, f"{name}.md")
        assert "dub‡" not in text(done, f"{name}.md")
        assert r"gan\ddag{}" in text(done, f"{name}.tex")
    for name in ("corpora.md", "cross-corpus.md", "wild/tables/cross-corpus.md"):
        assert {line.split(" | ")[1] for line in text(done, name).splitlines() if "‡" in line and line[0] == "|"} == {
            "gan"
        }
    for name in ("corpora.md", "wild/tables/attack-costs.md", "wild/tables/errors-by-speaker.md"):
        assert ": frame size (=1)." in text(done, name)
    assert findings(done, "wild")["Shortcuts"]["warning"]
    assert "Shortcuts" not in findings(done, "solo")


def test_figures_explain_the_mark_of_a_shortcut(done, monkeypatch):
    texts = {}

    def save(figure, path, **_):
        texts[path.name.split(".")[-2]] = " ".join(each.get_text() for each in figure.findobj(Text))
        path.touch()

    monkeypatch.setattr(Figure, "savefig", save)
    write_det_curves(done.study.corpora["wild"].paths, done.outlines["wild"])
    write_figures(done.study.corpora["wild"].paths, done.outlines["wild"], show_faces=False)
    captions = json.loads(text(done, "wild/figures/captions.json"))
    marked = {each["name"] for each in captions if "gan: frame size (=1)." in each["caption"]}
    assert marked == {"headline", "det-overview", "score-distributions"}
    for each in captions:
        shown = texts[each["name"]]
        assert ("gan‡" in shown) == ("‡ A shortcut" in shown) == (each["name"] in marked)


def test_only_a_corpus_with_sexes_has_totals_by_sex(done):
    assert "| all female |" in text(done, "demo/tables/errors-by-speaker.md")
    assert "sex" not in text(done, "solo/tables/errors-by-speaker.md").lower()


def test_the_pooled_column_counts_no_fake_twice(done):
    assert "all-recorded (EER %)" in text(done, "wild/tables/overview.md")
    (costs,) = records(done, "wild/tables/attack-costs.csv")
    assert (costs["against"], costs["n_attack_trials"], costs["worst_attack"]) == ("mismatch dub gan", "68", "dub")
    errors = [row for row in records(done, "wild/tables/errors-by-speaker.csv") if row["kind"] == "attack"]
    assert [(row["speaker"], row["n_errors"], row["n_trials"]) for row in errors] == [("(unnamed)", "3", "68")]
    write_score_files(done.study.corpora["wild"].paths, done.outlines["wild"])
    assert "all-recorded" not in text(done, "wild/score-files/given/liveness/clean/bob-attacks.csv")


def test_the_cross_corpus_table_has_the_carried_threshold_and_the_diagonal(done):
    rows = {(row["corpus"], row["system"], row["against"]): row for row in records(done, "cross-corpus.csv")}
    own, carried = rows["demo (synthetic)", "liveness", "mismatch"], rows["solo", "liveness", "mismatch"]
    assert (own["protocol"], own["frr_pct"], carried["protocol"], carried["frr_pct"]) == (
        "strict",
        "0.0",
        "given",
        "25.0",
    )
    assert {row["trained_on"] for row in rows.values()} == {"demo (synthetic)"}
    assert "| 0.0 / 25.0 (12 / 12) |" in text(done, "cross-corpus.md")
    assert "| 100.0 / 25.0 (60 / 3) |" in text(done, "wild/tables/cross-corpus.md")
    assert "Trained on: demo (synthetic)." in text(done, "solo/tables/overview.md")


def test_one_speaker_has_findings_and_does_not_fail_the_control_by_chance(done):
    assert "with no impostors" in findings(done, "solo")["Attacks"]["text"]
    assert "A system fails the control" not in findings(done, "solo")
    assert "no interval" in text(done, "solo/tables/overview.md")


def test_the_opening_names_the_training_corpus_and_the_shortcut(done):
    (fakes,) = json.loads(text(done, "wild/summary.json"))["opening"]
    assert "against dub, its highest of 3 attacks, after training on demo (synthetic)" in fakes["text"]
    assert "rejected 25.0% of genuine attempts and accepted 0.0 to 100.0%" in fakes["text"]
    assert "against gan‡ may come from a shortcut" in fakes["text"]
    (alone,) = json.loads(text(done, "solo/summary.json"))["opening"]
    assert "has an error rate of 0.0% (one speaker, so no interval)" in alone["text"]
    provenance = outline.provenance(done.study.corpora["wild"])
    assert (provenance.n_attacks, provenance.trained_on) == (3, "demo (synthetic)")
    assert {*provenance.attacks[-1].names} == {"dub", "gan", "all-recorded"}


def test_the_console_shows_the_rejections_behind_an_eer_of_zero(tmp_path):
    def make_scores(cell):
        """The classes are separable, but every fourth target is below the threshold of 0."""
        table = made_up_scores(plan, cell)
        is_target = table["kind"] == "target"
        return table | {"score": np.where(is_target, np.where(is_target.cumsum() % 4, 9.0, -1.0), -9.0)}

    own_table = {"name": "t", "protocol": "strict", "systems": ["identity"]}
    study = Study({"tables": [], "own_tables": [own_table], "metrics": {"resamples": 100}}, results=str(tmp_path))
    plan, cell = study.corpora["demo"], Cell("strict", "identity")
    write_columns(plan.paths.scores(cell), make_scores(cell))
    write_cell(plan, cell)
    write_cell_table(plan.paths, [cell], synthetic=True)
    lines = study_lines(plan.paths, outline.outline(plan)).splitlines()
    assert [line.split()[1] for line in lines if line.startswith("identity")] == ["0.0", "25.0/0.0"]
    expected = "rejected 25.0% of genuine attempts and accepted 0.0% of impostors"
    assert expected in cell_line(plan.paths.cell(cell), "demo")
    write_tables(plan.paths, outline.outline(plan), **study.metrics._asdict())
    assert expected in json.loads((tmp_path / "demo/summary.json").read_text())["opening"][0]["text"]


def test_the_latex_tables_across_corpora_fit(done, assert_legible):
    assert_legible([*done.folder.glob("*.tex"), *done.folder.glob("wild/tables/*.tex")])


def test_restaged_attacks_are_explained(done):
    assert "voice-swap: the cues for a live talker see the genuine clip" in text(done, "demo/tables/overview.md")


def test_each_kind_of_condition_has_its_own_axis(done):
    (drawing,) = eer_plots.condition_curves(results(done, "solo"))
    ticks = {
        ax.get_xlabel(): [tick.get_text() for tick in sorted(ax.get_xticklabels(), key=lambda t: t.get_position())]
        for ax in drawing.figure.axes
    }
    assert ticks == {
        "reverberation time RT60 (ms)": ["clean", "300", "900"],
        "picture height (pixels)": ["144", "clean"],
    }


def test_a_figure_has_a_bounded_number_of_speakers(done, monkeypatch):
    monkeypatch.setattr(trial_plots, "MAX_SPEAKERS", 3)
    (drawing,) = trial_plots.errors_by_speaker(results(done, "demo"))
    assert len(drawing.figure.axes[0].get_yticks()) == 3 + 2


def test_the_workflow_makes_what_the_tables_read(done, tmp_path):
    jobs = plan_jobs(tmp_path, done.study.values)
    read = {"results/wild/shortcuts.csv", "results/wild/cells.csv", "results/demo/cells.csv"}
    for output in ("wild/tables", "cross-corpus.csv", "corpora.csv"):
        assert read <= jobs[f"results/{output}"].inputs
