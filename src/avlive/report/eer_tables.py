"""The declared tables: EERs or another measure, with trial counts, beside the published figures."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np
import pandas as pd

from avlive.corpora.clip import grouped
from avlive.evaluation.trials import Cell
from avlive.io.linked_arrays import LinkedArrays
from avlive.report import wording
from avlive.report.outline import Outline, base_name
from avlive.report.printed import Column, Field, PrintedTable, Tables, column
from avlive.report.results import Results, Row
from avlive.report.seed_means import SD_SUFFIX
from avlive.study.tables import EER, MEASURES, Note, Table

SEXES = {"female": "women", "male": "men"}
RECORDED = (
    *("eer_pct", "eer_low_pct", "eer_high_pct", "n_target", "n_negative", "n_speakers"),
    *("n_failed_target", "n_failed_negative", "threshold_kind", "valid"),
)
MAX_COLUMNS_WITH_PUBLISHED_BESIDE = 3
TRAINED = "\N{SECTION SIGN}"
MARK_NOTES = {
    "tuned_on_attack": "* The fusion or calibration was tuned on other trials of this attack.",
    "trained_on_attack": f"{TRAINED} Seen in training: the system learnt from other fakes of this attack, or of a "
    "related one.",
}
INVALID_NOTE = "Invalid: more than 5% of the attack's fakes could not be made or processed, or a class has no trials."


def eer_tables(results: Results) -> Tables:
    """Each table for all speakers and, if it asks for that, for each sex that all its cells have."""
    for table in results.outline.tables:
        subsets = {subset: _entries(results, table, subset) for subset in ("all", *SEXES)}
        for subset, entries in subsets.items():
            is_copy = subset != "all"
            if is_copy and not (table.by_sex and len(entries) == len(subsets["all"])):
                continue
            printed = PrintedTable(
                name=f"{table.name}-{subset}" if is_copy else table.name,
                section="speakers" if is_copy and table.main else table.section,
                title=wording.get_caption(table) + (f", {SEXES[subset]}" if is_copy else ""),
                columns=list(_columns(table, entries)),
                notes=_notes(results, table, entries),
                folded=is_copy,
            )
            yield printed, _records(table, entries if is_copy else pd.concat(subsets.values()))


def _entries(results: Results, table: Table, subset: str) -> pd.DataFrame:
    entries = wording.label_entries(table, results.entries(table, subset))
    if table.model_column:
        entries[table.model_column.name] = [_stored(results, cell, table.model_column.name) for cell in entries.cell]
    swapped = {"row": "column", "column": "row", "row_label": "column_label", "column_label": "row_label"}
    return entries.rename(columns=swapped) if table.transposed else entries


def _stored(results: Results, cell: Cell, name: str) -> int:
    return int(LinkedArrays(results.paths.model(cell.protocol, cell.system))[f"main/model/{name}"])


def _columns(table: Table, entries: pd.DataFrame) -> Iterator[Column]:
    """Published figures get columns of their group in a narrow table, and rows of their group in a wide one."""
    beside = entries.column.nunique() <= MAX_COLUMNS_WITH_PUBLISHED_BESIDE and entries.published.notna().any()
    rows = []  # (the printed label, the entries' row, whether it shows the published figures)
    records = list(entries.itertuples())  # once, as it takes a millisecond however few rows there are
    for name, group in grouped(records, attrgetter("row")).items():
        has_shortcut = table.transposed and all(row.shortcut for row in group)
        rows.append((Field(group[0].row_label + wording.SHORTCUT * has_shortcut), name, False))
        if not beside and any(pd.notna(row.published) for row in group):
            rows.append((Field(f"{name}, published\N{DAGGER}", quiet=True), name, True))
    yield column(table.row_header, [*(label for label, _, _ in rows), Field("target / negative trials", quiet=True)])
    for group in grouped(records, attrgetter("column")).values():
        measured = {row.row: format_entry(row, table) for row in group}
        figures = {row.row: f"{row.published:g}" for row in group if pd.notna(row.published)}
        published = [Field(figures.get(row, wording.MISSING), quiet=True) for _, row, _ in rows]
        fields = [
            figure if is_published else measured.get(row, Field(wording.MISSING))
            for figure, (_, row, is_published) in zip(published, rows, strict=True)
        ]
        title = group[0].column_label + wording.SHORTCUT * all(row.shortcut for row in group)
        counts = wording.format_counts([row.n_target for row in group], [row.n_negative for row in group])
        yield column(title, [*fields, Field(counts, quiet=True)], MEASURES[table.measure].header)
        if table.model_column:
            values = {row.row: str(getattr(row, table.model_column.name)) for row in group}
            stored = [*(values.get(row, wording.MISSING) for _, row, _ in rows), ""]
            yield column(table.model_column.header, stored, attached=True)
        if beside:
            yield Column(Field("published\N{DAGGER}", "EER %", quiet=True), [*published, Field("")], attached=True)


def declared_notes(results: Results, notes: Sequence[Note], cells: Sequence[Cell]) -> list[str]:
    """The texts of those that apply to ``cells``."""

    def applies(note: Note) -> bool:
        exposed = (cell.system for cell in cells if base_name(cell.against) in note.attacks)
        return not note.part or any(note.part in map(base_name, results.outline.leaves[system]) for system in exposed)

    return [note.text for note in notes if applies(note)]


def format_entry(row: Row, table: Table) -> Field:
    """The table's measure, with the marks of `MARK_NOTES`."""
    return wording.format_measure(row, table.measure, "*" * row.tuned_on_attack + TRAINED * row.trained_on_attack)


def list_entry_notes(outline: Outline, table: Table, entries: pd.DataFrame) -> list[str]:
    """The notes for fields from `format_entry`. The first describes the measure."""
    notes = [wording.describe_eer(entries) if table.measure == EER else wording.describe_measure(table.measure)]
    notes += wording.common_notes(entries, outline.within_session)
    return notes + [note for flag, note in MARK_NOTES.items() if entries[flag].any()]


def _notes(results: Results, table: Table, entries: pd.DataFrame) -> list[str]:
    leaves, notes = results.outline.leaves, list_entry_notes(results.outline, table, entries)
    for protocol in entries.protocol[entries.against.isin(results.outline.recorded)].unique():
        counts = zip(results.outline.unjudged_fakes[protocol], ("tuning", "training or unused"), strict=True)
        if unjudged := ", ".join(f"{count} for {purpose}" for count, purpose in counts if count):
            notes.append(f"Recorded fakes that the {protocol} protocol keeps back and does not judge: {unjudged}.")
    if entries.published.notna().any():
        notes.append(f"\N{DAGGER} Published, on other data: {table.published_on}.")
    if table.model_column and wording.count_seeds(entries) > 1:
        notes.append(f"The {table.model_column.name} is that of seed {results.outline.seeds[0]}.")
    if not entries.valid.all():
        notes.append(INVALID_NOTE)
    notes += declared_notes(results, table.notes, table.cells)
    if table.ablation and (fusions := [system for system in entries.system.unique() if len(leaves[system]) > 1]):
        notes.append(f"Cues: {'; '.join(f'{system} has {wording.listed(leaves[system])}' for system in fusions)}.")
    return notes


def _records(table: Table, entries: pd.DataFrame) -> pd.DataFrame:
    names = ["row", "column", *Cell._fields, "subset", *RECORDED, "oracle", "tuned_on_attack", "shortcut"]
    names += ["published_eer_pct", "published_on", *([table.model_column.name] if table.model_column else [])]
    names += ["trained_on_attack"]
    names += [] if table.measure in names else [table.measure]
    names += ["n_seeds", table.measure + SD_SUFFIX] * (wording.count_seeds(entries) > 1)
    entries = entries.replace({"row": table.row_labels, "column": table.column_labels})
    source = np.where(entries.published.notna(), table.published_on, "")
    return entries.assign(published_eer_pct=entries.published, published_on=source)[names]
