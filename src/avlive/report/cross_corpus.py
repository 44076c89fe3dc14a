"""Tables over several corpora: side by side, and training corpus by test corpus."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from avlive.evaluation.trials import IMPOSTOR, Cell
from avlive.protocols.splits import STRICT
from avlive.report import wording
from avlive.report.eer_tables import RECORDED
from avlive.report.outline import Outline, distinct_labels
from avlive.report.printed import Field, PrintedTable, Tables, column, split_constant_columns
from avlive.report.results import Results, Row
from avlive.report.sources import carried_cells, main_cells
from avlive.report.table_files import write_table_files
from avlive.study.paths import ResultPaths

ROW = ["system", "against", "condition", "trained_on"]
NOTE = (
    "The background models, fusion, calibration and threshold are the training corpus's. FAR and FRR (against an "
    "attack: APCER and BPCER) are at that threshold, with the target / negative trials in brackets. A corpus that is "
    "tested on itself has its figures in the strict protocol, on speakers that nothing was fitted on."
)


def write_side_by_side(root: str, outlines: Sequence[Outline]) -> None:
    """Write ``corpora.{csv,md,tex}``: the main cells of all ``outlines``, blank where a corpus cannot give one."""
    cells = dict.fromkeys(cell for outline in outlines for cell in main_cells(outline))
    labels = list(distinct_labels(outlines).values())
    frames = [Results(ResultPaths(root, outline.corpus), outline).frame(cells) for outline in outlines]
    measured = pd.concat(frame.assign(corpus=label) for label, frame in zip(labels, frames, strict=True) if len(frame))
    rows = measured.drop_duplicates("cell")
    columns = wording.cell_columns(rows.assign(shortcut=""))
    for label, frame in zip(labels, frames, strict=True):
        eers = {row.cell: wording.eer_field(row, wording.mark(row)) for row in frame.itertuples()}
        columns.append(column(label, (eers.get(cell, wording.MISSING) for cell in rows.cell), "EER %"))
        columns.append(wording.trials_column(rows[["cell"]].merge(frame, how="left"))._replace(attached=True))
    notes = [wording.describe_eer(measured), *wording.common_notes(measured, within_session=False)]
    notes += _list_within_session(outlines, labels)
    table = PrintedTable("corpora", "", "The corpora side by side", columns, notes, labels=len(Cell._fields))
    write_table_files(Path(root), table, measured[["corpus", *Cell._fields, *RECORDED, "shortcut"]], ", ".join(labels))


def write_cross_corpus(root: str, outlines: Sequence[Outline]) -> None:
    """Write ``cross-corpus.{csv,md,tex}``, from each ``cells.csv``."""
    for table, records in cross_corpus_table(root, outlines, outlines):
        write_table_files(Path(root), table, records, ", ".join(records.corpus.unique()))


def cross_corpus_table(root: str, tests: Sequence[Outline], training: Sequence[Outline]) -> Tables:
    """The `carried_cells` of ``tests``, and as the diagonal the same cells of ``training``, where it has them."""
    if not (tests := list(filter(carried_cells, tests))):
        return
    outlines = list({each.corpus: each for each in (*training, *tests)}.values())
    labels = distinct_labels(outlines)
    results = {each.corpus: Results(ResultPaths(root, each.corpus), each) for each in outlines}
    carried, diagonal = [], []
    for test in tests:
        declared, trained_on = carried_cells(test), " and ".join(labels.get(*each) for each in test.trained_on)
        carried.append(results[test.corpus].frame(declared).assign(corpus=labels[test.corpus], trained_on=trained_on))
        if len(test.trained_on) == 1 and (source := results.get(test.trained_on[0][0])):
            own = source.frame(cell._replace(protocol=STRICT) for cell in declared)
            diagonal += [own.assign(corpus=trained_on, trained_on=trained_on)] * (not own.empty)
    rows = pd.concat(carried).drop_duplicates(ROW)
    rows = rows.assign(first=rows.system.factorize()[0], second=rows.against != IMPOSTOR, shortcut="")
    rows = rows.sort_values(["first", "second"], kind="stable")
    cells = pd.concat(diagonal + carried, ignore_index=True).drop_duplicates([*ROW, "corpus"])
    system, against, condition, _ = wording.cell_columns(rows)
    training_column = column("Trained on", rows.trained_on)
    settings, title_suffix = split_constant_columns([(training_column, "trained on "), (condition, "")])
    columns = [system, against, *settings]
    names = len(columns)
    for corpus, own in cells.groupby("corpus", sort=False):
        found = list(rows[ROW].merge(own, how="left").itertuples())
        eers = (wording.eer_field(row, wording.mark(row)) if row.corpus == corpus else wording.MISSING for row in found)
        columns += [column(corpus, eers, "EER %"), column("FAR / FRR", map(_rates, found), "%", attached=True)]
    title = f"Training corpus by test corpus{title_suffix}"
    notes = [
        wording.describe_eer(cells),
        NOTE,
        *wording.trial_notes(cells),
        *_list_within_session(outlines, {*cells.corpus}),
    ]
    recorded = ["corpus", "trained_on", *Cell._fields, *RECORDED, "far_pct", "frr_pct", "auc_pct", "shortcut"]
    yield PrintedTable("cross-corpus", "cross-corpus", title, columns, notes, names), cells[recorded]


def _list_within_session(outlines: Sequence[Outline], shown_labels: Collection[str]) -> list[str]:
    """The note that names the within-session corpora among ``shown_labels``, if there are any."""
    labels = (distinct_labels(outlines)[each.corpus] for each in outlines if each.within_session)
    names = wording.listed(label for label in labels if label in shown_labels)
    return [f"Within-session figures: {names}."] if names else []


def _rates(row: Row) -> Field:
    if pd.isna(row.n_target):
        return Field("")
    counts = f"({row.n_target:,.0f} / {row.n_negative:,.0f})"
    return Field(f"{wording.percent(row.far_pct)} / {wording.percent(row.frr_pct)}", counts)
