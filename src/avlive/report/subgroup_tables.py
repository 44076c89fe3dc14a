"""The main table and the user's own, divided by the values of each column of ``group_by``."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from avlive.evaluation.cell import COLUMNS
from avlive.evaluation.subgroups import SEPARATOR, get_sort_key
from avlive.evaluation.trials import Cell
from avlive.io.tabular import unguard
from avlive.report import wording
from avlive.report.eer_tables import format_entry, list_entry_notes
from avlive.report.printed import Column, Field, PrintedTable, Tables, column
from avlive.report.results import Results
from avlive.study.tables import MEASURES, OWN, Table, leading_table

SECTION = "subgroups"
CSV_COLUMNS = (
    *(*Cell._fields, "subset", "value", *COLUMNS),
    *("n_seeds", "eer_pct_sd", "oracle", "tuned_on_attack", "shortcut", "trained_on_attack"),
)
EMPTY_LABEL = "(empty)"
SUBGROUP_NOTE = "A trial belongs to the subgroup of its probe's clip, whoever it claims to be."
INVALID_NOTE = "Invalid: the subgroup lacks targets or negatives, or more than 5% of the fakes failed."


class Breakdown(NamedTuple):
    """One table by one column of ``group_by``."""

    name: str
    table: Table
    group_column: str
    entries: pd.DataFrame
    """The labelled rows of `Results.entries` for each subgroup in turn, with its ``value`` and ``value_label``."""


def list_breakdowns(results: Results) -> Iterator[Breakdown]:
    outline = results.outline
    leading = leading_table(outline.tables)
    tables = [table for table in outline.tables if table is leading or (table.group == OWN and not table.grid)]
    for group_column in outline.group_by:
        prefix = group_column + SEPARATOR
        names = {unguard(subset): subset for subset in results.cells.subset.unique()}
        subsets = {name.removeprefix(prefix): subset for name, subset in names.items() if name.startswith(prefix)}
        slug = re.sub("[^A-Za-z0-9_]+", "-", group_column).strip("-") or "column"
        for table in tables:
            parts = (
                results.entries(table, subsets[value]).assign(value=value, subset=prefix + value)
                for value in sorted(subsets, key=get_sort_key)
            )
            entries = wording.label_entries(table, pd.concat([part for part in parts if len(part)], ignore_index=True))
            entries["value_label"] = entries.value.replace("", EMPTY_LABEL)
            yield Breakdown(f"{table.name}-by-{slug}", table, group_column, entries)


def build_subgroup_tables(results: Results) -> Tables:
    for breakdown in list_breakdowns(results):
        name, table, group_column, entries = breakdown
        notes = list_entry_notes(results.outline, table, entries)
        notes.insert(1, SUBGROUP_NOTE)
        notes += [INVALID_NOTE] * (not entries.valid.all())
        title = f"{wording.get_caption(table).removesuffix('.')}, by {group_column}"
        printed = PrintedTable(name, SECTION, title, list(_build_columns(breakdown)), notes, labels=2)
        yield printed, entries[list(CSV_COLUMNS)]


def _build_columns(breakdown: Breakdown) -> Iterator[Column]:
    """A row for each of the table's rows and each value, and then a row of trial counts for each value."""
    _, table, group_column, entries = breakdown
    row_labels = dict(zip(entries.row, entries.row_label, strict=True))
    value_labels = dict(zip(entries.value, entries.value_label, strict=True))
    rows = [(row, value) for row in dict.fromkeys(entry.row for entry in table.entries) for value in value_labels]
    count_labels = [Field("target / negative trials", quiet=True)] * len(value_labels)
    yield column(table.row_header, [*(row_labels[row] for row, _ in rows), *count_labels])
    yield column(group_column, [*(value_labels[value] for _, value in rows), *value_labels.values()])
    missing = Field(wording.MISSING)
    for name in dict.fromkeys(entry.column for entry in table.entries):
        cells = entries[entries.column == name]
        fields = {(cell.row, cell.value): format_entry(cell, table) for cell in cells.itertuples()}
        counts = {value: Field(wording.trial_counts(own), quiet=True) for value, own in cells.groupby("value")}
        yield column(
            cells.column_label.iloc[0] + wording.SHORTCUT * all(cells.shortcut),
            [*(fields.get(row, missing) for row in rows), *(counts.get(value, missing) for value in value_labels)],
            MEASURES[table.measure].header,
        )
