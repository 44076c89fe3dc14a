"""Which cells the report examines trial by trial, and so which files each of its jobs reads."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from avlive.corpora.clip import grouped
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR, Cell, is_control
from avlive.protocols.splits import GIVEN
from avlive.report.outline import Outline
from avlive.study.tables import DetFigure, all_cells

MAX_FEATURED = 4


class Sources(NamedTuple):
    """The arguments of `ResultPaths.scores`, `ResultPaths.model` and `ResultPaths.fusion`."""

    scores: list[Cell]
    models: list[tuple[str, str]]
    fusions: list[tuple[str, str, tuple[str, ...]]]


def table_sources(outline: Outline) -> Sources:
    models = [(cell.protocol, cell.system) for table in outline.tables if table.model_column for cell in table.cells]
    cells = chain(main_cells(outline), *paired_cells(outline), *(tandem.cells for tandem in outline.tandems))
    return Sources(score_sources(outline, chain(cells, outline.given_asv.cells)), models, [])


def det_sources(outline: Outline) -> Sources:
    return Sources(score_sources(outline, chain(*(det.cells for det in det_figures(outline)))), [], [])


def figure_sources(outline: Outline) -> Sources:
    return Sources(
        score_sources(outline, chain(*featured_cells(outline))),
        [(model.protocol, model.system) for model in outline.models if not model.negatives],
        [(model.protocol, model.system, model.negatives) for model in outline.models if model.negatives],
    )


def score_file_sources(outline: Outline) -> Sources:
    cells = chain(main_cells(outline), *(tandem.cells for tandem in outline.tandems))
    return Sources(score_sources(outline, cells), [], [])


def score_sources(outline: Outline, cells: Iterable[Cell]) -> list[Cell]:
    return list(dict.fromkeys(source for cell in cells for source in outline.score_sources[cell]))


def main_cells(outline: Outline) -> list[Cell]:
    """The main table's cells or, without one, all that are declared."""
    return all_cells([table for table in outline.tables if table.main] or outline.tables)


def carried_cells(outline: Outline) -> list[Cell]:
    """The main cells that were fitted on other corpora."""
    return [cell for cell in main_cells(outline) if outline.trained_on and cell.protocol == GIVEN]


def each_fake_once(outline: Outline, cells: Iterable[Cell]) -> list[Cell]:
    """Less a pooled cell whose fakes another of ``cells`` holds under their own name."""
    cells = list(cells)
    named = {c._replace(against=ALL_RECORDED) for c in cells if c.against in {*outline.recorded} - {ALL_RECORDED}}
    return [cell for cell in cells if cell not in named]


def featured_cells(outline: Outline) -> list[list[Cell]]:
    """For each of the few systems whose single trials are shown, its main cells in one protocol and condition."""
    groups: dict[str, list[Cell]] = {}
    for cells in by_system(each_fake_once(outline, main_cells(outline))):
        groups.setdefault(cells[0].system, cells)
    names = dict.fromkeys(chain(*(table.featured for table in outline.tables), groups))
    return [groups[name] for name in names if name in groups][:MAX_FEATURED]


def paired_cells(outline: Outline) -> list[tuple[Cell, Cell]]:
    """Each cell with its baseline, where the study has both."""
    pairs = dict.fromkeys(pair for table in outline.tables for pair in table.baselines)
    return [pair for pair in pairs if set(pair) <= outline.score_sources.keys() and not is_control(pair[0].against)]


def det_figures(outline: Outline) -> list[DetFigure]:
    """The declared figures, with the cells that the study has."""
    figures = dict.fromkeys(table.det for table in outline.tables if table.det)
    return [det._replace(cells=tuple(cell for cell in det.cells if cell in outline.score_sources)) for det in figures]


def is_attack(against: str) -> bool:
    return against != IMPOSTOR and not is_control(against)


def by_system(cells: Iterable[Cell]) -> list[list[Cell]]:
    """Groups of cells that differ only in what they are against."""
    return list(grouped(cells, lambda cell: cell._replace(against="")).values())


def by_live_trials(outline: Outline, cells: Iterable[Cell]) -> dict[Cell, list[Cell]]:
    """Groups of cells, under the cell whose score file has their live trials."""
    return grouped(cells, lambda cell: outline.score_sources[cell][0])
