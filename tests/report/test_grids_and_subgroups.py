"""The scripts, tables and figures of grids and subgroups, on scores with a known answer."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from grouped_corpus import DEVICES, write_corpus
from made_up_study import draw, page_of, printed, records
from planned_jobs import run_script

from avlive.evaluation.costs import Costs
from avlive.evaluation.trials import LABELS
from avlive.io.storage import write_columns
from avlive.report.figures.grid_plots import draw_grids
from avlive.report.outline import outline
from avlive.report.results import Results
from avlive.report.subgroup_tables import build_subgroup_tables
from avlive.report.summary import write_tables
from avlive.study.plan import Study

SWEEP = "sweep-mfcc-mixtures-relevance"
CONFIG = {
    "tables": [],
    "strict": {"folds": 2},
    "metrics": {"resamples": 100},
    "report": {"figure_width": "column"},
    "own_tables": [{"name": "voice", "protocol": "strict", "systems": ["mfcc"]}],
    "sweeps": [
        {"system": "mfcc", "grid": {"mixtures": [4, 8], "relevance": [4, 16]}},
        {"system": "mfcc", "setting": "mixtures", "values": [16, 2]},
    ],
}


def make_scores(plan, system):
    """Each trial is scored rightly or reversed. A point of the grid is right in one fold at most."""
    right_folds = {"mfcc@mixtures-4-relevance-16": "fold-1", "mfcc@mixtures-8-relevance-4": "fold-2"}
    rows, scores = [], []
    for split in plan.protocol("strict").judged:
        for probe, claim, is_target in ((p, *trial) for p in split.probes for trial in split.trials(p)):
            kind = "target" if is_target else "impostor"
            rows.append((claim.speaker, probe.clip, probe.speaker, kind, "clean", "", split.name, ""))
            is_right = right_folds.get(system) == split.name or system == "mfcc@mixtures-16"
            is_right |= system == "mfcc" and plan.groups["device"][probe.clip] != "Pixel"
            scores.append(1.0 if is_target == is_right else -1.0)
    score = np.array(scores)
    table = dict(zip(LABELS, np.array(rows).T, strict=True))
    return table | {"score": score, "raw": score, "threshold": 0 * score, "failed": score == 0}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    corpus = write_corpus(root) | {"group_by": ["device"]}
    (plan,) = Study(CONFIG | {"corpora": [corpus]}, str(root / "results")).corpora.values()
    paths, groups = plan.paths, {"groups": plan.paths.file("groups.json")}
    run_script("write_groups", root, {"groups": plan.groups}, groups)
    measuring = {"judging": plan.judging(plan.cells[0]), "metrics": plan.study.metrics}
    tuning = {"tuned_on": plan.protocol("strict").tuned_on, "negatives": ["impostor"]}
    for cell in plan.cells:
        write_columns(scores := paths.scores(cell), make_scores(plan, cell.system))
        output = {"cell": paths.cell(cell)}
        run_script("measure_cell", root, measuring | {"cell": cell}, output, groups | {"scores": [scores]})
        inputs = {"tuning": [scores], "fusion": []}
        run_script("measure_tuning_eer", root, tuning, {"eers": f"{scores}.json"}, inputs, {"system": cell.system})
    files = list(map(paths.cell, plan.cells))
    for name, table in plan.tuned_grids.items():
        settings = measuring | {"cell": table.best_cell, "points": {cell.system: [cell] for cell in table.cells}}
        scores = list(map(paths.scores, table.cells))
        inputs = groups | {"scores": scores, "tuning_eers": [f"{file}.json" for file in scores]}
        files.append(paths.best_point("strict", name))
        run_script("select_grid_point", root, settings, {"cell": files[-1]}, inputs)
    run_script("collect_cells", root, {"is_synthetic": False}, {"table": paths.file("cells.csv")}, {"cells": files})
    write_tables(paths, shape := outline(plan), costs=Costs(), resamples=100, seed=0)
    return SimpleNamespace(folder=Path(paths.file()), plan=plan, paths=paths, outline=shape)


def test_each_fold_is_judged_with_the_point_that_won_on_the_other(study):
    rows = [
        (row["split"], row["system"], row["tuning_eer_pct"], row["eer_pct"]) for row in records(study, f"{SWEEP}-best")
    ]
    # A selection on the judged trials would have no errors.
    assert rows == [
        ("fold-1", "mfcc@mixtures-8-relevance-4", "0", ""),
        ("fold-2", "mfcc@mixtures-4-relevance-16", "0", ""),
        ("all", f"{SWEEP}-best", "", "100"),
    ]
    assert "| fold-1 | 8 | 4 | 0.0 |" in printed(study, f"{SWEEP}-best.md")


def test_the_figures_put_each_eer_at_its_point(study):
    heat_map, line = (drawing.figure.axes[0] for drawing in draw_grids(Results(study.paths, study.outline)))
    assert [text.get_text() for text in heat_map.texts] == ["100.0", "50.0", "50.0", "100.0"]
    assert (heat_map.get_ylabel(), heat_map.get_xlabel()) == ("mixtures", "relevance")
    assert [patch.get_xy() for patch in heat_map.patches] == [(1, 0), (0, 1)]
    assert [text.get_text() for text in line.get_xticklabels()] == ["2", "16"]
    assert [each.get_xydata().tolist() for each in line.lines] == [[[0, 100], [1, 0]], [[1, 0]]]


def test_the_subgroup_table_has_each_value_with_its_counts(study):
    rows = records(study, "voice-by-device")
    assert [(row["subset"], float(row["eer_pct"])) for row in rows] == [
        (f"device={device}", 100 * (device == "Pixel")) for device in DEVICES
    ]
    assert rows[0]["value"] == f"'{DEVICES[0]}"
    assert sum(int(row["n_target"]) for row in rows) == int(records(study, "voice")[0]["n_target"])
    markdown = printed(study, "voice-by-device.md")
    assert "| mfcc | Pixel | 100.0 [" in markdown
    assert f"| target / negative trials | (empty) | {rows[2]['n_target']} / {rows[2]['n_negative']} |" in markdown


def test_the_tables_compile(study, assert_legible):
    assert_legible([study.folder / "tables" / f"{name}.tex" for name in (SWEEP, f"{SWEEP}-best", "voice-by-device")])


def test_the_page_has_the_figures_and_keeps_values_as_text(study):
    draw(study)
    page, captions = page_of(study), json.loads((study.folder / "figures" / "captions.json").read_bytes())
    for name in (SWEEP, "sweep-mfcc-mixtures", "voice-by-device"):
        assert next(each["caption"] for each in captions if each["name"] == name) in page.text
    assert DEVICES[0] in page.text


def test_the_subgroup_table_marks_an_attack_that_was_seen_in_training(study):
    seen = replace(study.outline, trained_on_attack=tuple(study.outline.tables[0].cells))
    ((table, rows),) = build_subgroup_tables(Results(study.paths, seen))
    assert all(field.text.endswith("\N{SECTION SIGN}") for field in table.columns[2].fields[: len(DEVICES)])
    assert any("Seen in training" in note for note in table.notes) and rows.trained_on_attack.all()
