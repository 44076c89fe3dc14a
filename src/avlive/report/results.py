"""A corpus's finished results, as the report's jobs read them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import pandas as pd

from avlive.evaluation.cell import A_PRIORI
from avlive.evaluation.trials import Cell, ScoreTable, concatenate
from avlive.io.storage import read_columns
from avlive.io.tabular import read_table
from avlive.protocols.splits import GIVEN
from avlive.report.outline import Outline
from avlive.report.seed_means import average_over_seeds
from avlive.report.sources import by_live_trials, featured_cells, score_sources
from avlive.study.paths import ResultPaths
from avlive.study.tables import Entry, Table

CHANCE_PCT = 50
Row = Any
"""One row of `Results.cells`, as a named tuple."""


class Results:
    """``cells`` is cells.csv, with NaN where a measure does not apply, and with these further columns.

    cell: the `Cell`. label: the system's printed name.
    oracle, tuned_on_attack, trained_on_attack, restaged, calibrated: bool.
    shortcut: what gives its recorded fakes away, or "". trained_on: the other corpora that it is fitted on, or "".
    lower_limit_pct, upper_limit_pct: the EER's interval or, on one speaker, two binomial standard errors at chance.
    With several seeds, the measures are those of `average_over_seeds`, and the trials and models are the first seed's.
    """

    def __init__(self, paths: ResultPaths, outline: Outline, seed: int | None = None) -> None:
        """With ``seed``, the results of that one alone."""
        self.paths, self.outline = paths if seed in (None, outline.seeds[0]) else replace(paths, seed=seed), outline
        text = dict.fromkeys([*Cell._fields, "subset"], str)
        cells = pd.read_csv(paths.file("cells.csv"), dtype=text, keep_default_na=False, na_values=[""])
        cells = cells if seed is None else cells[cells.seed == seed].reset_index(drop=True)
        cells = average_over_seeds(cells, list(text))
        cells["cell"] = [Cell(*names) for names in cells[list(Cell._fields)].to_numpy()]
        cells["oracle"] = cells.system.isin(outline.oracles)
        cells["tuned_on_attack"] = [cell in outline.tuned_on_attack for cell in cells.cell]
        cells["trained_on_attack"] = [cell in outline.trained_on_attack for cell in cells.cell]
        cells["calibrated"] = (cells.protocol != GIVEN) | (cells.threshold_kind == A_PRIORI)
        cells["restaged"] = cells.against.isin(outline.restaged)
        checked = read_table(paths.shortcuts, required=["attack", "give_away"]).columns if outline.recorded else {}
        shortcuts = dict(zip(*checked.values(), strict=True))
        cells["shortcut"] = [shortcuts.get(name, "") for name in cells.against]
        cells["trained_on"] = [outline.training_label if protocol == GIVEN else "" for protocol in cells.protocol]
        margin = 100 / cells[["n_target", "n_negative"]].min(axis=1) ** 0.5
        cells["lower_limit_pct"] = cells.eer_low_pct.fillna(cells.eer_pct - margin)
        cells["upper_limit_pct"] = cells.eer_high_pct.fillna(cells.eer_pct + margin)
        self.cells = cells.assign(label=cells.system.mask(cells.oracle, cells.system + " (oracle)"))
        self._rows = {(row.cell, row.subset): row for row in self.cells.itertuples()}
        self._find_entries = cache(self._merge_entries)

    @cached_property
    def by_seed(self) -> list[Results]:
        seeds = self.outline.seeds
        return [Results(self.paths, self.outline, seed) for seed in seeds] if len(seeds) > 1 else [self]

    def __getitem__(self, cell: Cell) -> Row:
        return self._rows[cell, "all"]

    def frame(self, cells: Iterable[Cell], subset: str = "all") -> pd.DataFrame:
        """The rows of those ``cells`` that were measured, in their order."""
        rows = [self._rows[cell, subset].Index for cell in cells if (cell, subset) in self._rows]
        return self.cells.iloc[rows].reset_index(drop=True)

    def valid(self, cells: Iterable[Cell]) -> pd.DataFrame:
        frame = self.frame(dict.fromkeys(cells))
        return frame[frame.valid.astype(bool)]

    def entries(self, table: Table, subset: str = "all") -> pd.DataFrame:
        """The rows of a table's cells, each with the ``row``, ``column`` and ``published`` of its entry."""
        return self._find_entries(tuple(table.entries), subset).copy(deep=False)

    def _merge_entries(self, entries: tuple[Entry, ...], subset: str) -> pd.DataFrame:
        frame = pd.DataFrame(dict.fromkeys(entries).keys(), columns=["row", "column", "cell", "published"])
        return frame.astype({"published": float}).merge(self.cells[self.cells.subset == subset], on="cell")

    def featured(self) -> list[list[Cell]]:
        """For each featured system, those of its valid cells that share the first one's live trials."""
        valid = (self.valid(cells).cell for cells in featured_cells(self.outline))
        return [next(iter(by_live_trials(self.outline, cells).values())) for cells in valid if len(cells)]

    def trials(self, *cells: Cell) -> ScoreTable:
        """All the trials of cells that share their live ones."""
        return read_trials(self.paths, self.outline, cells)


def read_trials(paths: ResultPaths, outline: Outline, cells: Iterable[Cell]) -> ScoreTable:
    return concatenate([read_columns(paths.scores(source)) for source in score_sources(outline, cells)])
