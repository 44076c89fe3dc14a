"""The scores of an identity system (ASV) that come with a corpus, as ASVspoof's do, for the t-DCF."""

from typing import NamedTuple

from avlive.core.errors import InputError
from avlive.core.hashing import content_hash
from avlive.evaluation.trials import CLEAN, Cell
from avlive.protocols.splits import GIVEN
from avlive.study.plan import CorpusPlan
from avlive.study.planned_corpus import expand_path
from avlive.systems.base import enrols


class GivenAsv(NamedTuple):
    path: str = ""
    sha256: str = ""
    cells: tuple[Cell, ...] = ()
    """Those of the countermeasures that stand in tandem with it."""


def find_given_asv(plan: CorpusPlan) -> GivenAsv:
    """The file was scored on the corpus's own trials without noise, so only the cells of those trials go with it."""
    if not plan.corpus.asv_scores:
        return GivenAsv()
    key = f"in the config, asv_scores of corpus {plan.corpus.name}"
    if not (path := expand_path(plan.corpus.asv_scores)).is_file():
        raise InputError(f"{key}: no such file: {path}")
    cells = tuple(
        cell
        for cell in plan.cells
        if (cell.protocol, cell.condition) == (GIVEN, CLEAN) and cell.against in plan.recorded
        if not any(map(enrols, plan.get_pipeline(cell.system).leaves.values()))
    )
    if not cells:
        raise InputError(f"{key}: no table has a countermeasure against a recorded attack under the given protocol")
    return GivenAsv(str(path), content_hash(path), cells)
