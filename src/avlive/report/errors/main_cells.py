"""What errors.html needs to know about each main cell, as plain values."""

from pathlib import Path
from typing import NamedTuple

from avlive.evaluation.trials import Cell
from avlive.report.outline import Outline
from avlive.report.sources import each_fake_once, featured_cells, main_cells
from avlive.study.paths import ResultPaths
from avlive.study.plan import CorpusPlan
from avlive.systems.base import enrols

ERROR_TEMPLATE = Path(__file__).with_name("page.html")


class MainCell(NamedTuple):
    cell: Cell
    sources: tuple[Cell, ...]
    """The cells whose score tables hold its trials. The first has its live trials."""
    parts: dict[str, tuple[Cell, ...]]
    """The same for each plain system of a fusion. Empty for a plain system."""
    negatives: tuple[str, ...]
    """What the system was tuned against."""
    a_priori: bool
    is_enrolling: bool

    def list_score_tables(self) -> list[Cell]:
        return [*self.sources, *(cell for cells in self.parts.values() for cell in cells)]

    def locate_rule(self, paths: ResultPaths) -> str:
        """Return the path of the file that has the system's `DecisionRule` for each fold."""
        protocol, system = self.sources[0][:2]  # under leave_one_attack_out, the fit without the cell's attack
        return paths.fusion(protocol, system, *self.negatives) if self.parts else paths.model(protocol, system)


def describe_main_cells(plan: CorpusPlan, outline: Outline) -> list[MainCell]:
    """Return the main cells, with those of the featured systems first."""

    def describe_cell(cell: Cell) -> MainCell:
        sources, parts = outline.score_sources[cell], dict[str, tuple[Cell, ...]]()
        for source in sources if plan.is_fusion(cell.system) else ():
            parts = {leaf: (*parts.get(leaf, ()), *cells) for leaf, cells in plan.fused_from(source).items()}
        is_enrolling = any(map(enrols, plan.catalogue.pipeline(cell.system).leaves.values()))
        negatives = plan.negatives(sources[0].system, cell.against)
        return MainCell(cell, sources, parts, negatives, plan.judging(cell).a_priori, is_enrolling)

    featured = (cell for cells in featured_cells(outline) for cell in cells)
    return list(map(describe_cell, dict.fromkeys([*featured, *each_fake_once(outline, main_cells(outline))])))
