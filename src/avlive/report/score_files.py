"""The study's scores in the formats of Bob, Kaldi and ASVspoof 5."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from avlive.core.progress import progress
from avlive.evaluation.formats.writing import write_scores
from avlive.evaluation.trials import IMPOSTOR, Cell, ScoreTable
from avlive.report.outline import Outline
from avlive.report.results import read_trials
from avlive.report.sources import by_live_trials, each_fake_once, is_attack, main_cells
from avlive.report.tandem_trials import TandemTrials, read_tandem_trials
from avlive.study.paths import ResultPaths


def write_score_files(paths: ResultPaths, outline: Outline) -> None:
    """Write a directory for each protocol, condition and main system or tandem, and one inside it for each refit."""
    root = Path(paths.file("score-files"))
    root.mkdir(parents=True, exist_ok=True)
    tandems = list(read_tandem_trials(paths, outline))
    for live, cells in progress(by_live_trials(outline, main_cells(outline)).items(), "score files"):
        cells = each_fake_once(outline, cells)
        directory = root / live.protocol / live.system / live.condition / _name_refit(outline, cells)
        write_scores(directory, read_trials(paths, outline, cells), **_find_part_scores(tandems, cells))
    for tandem, identity, countermeasure in tandems:
        # Under leave_one_attack_out, these name the fits without the tandem's attack.
        asv, cm = (outline.score_sources[cells[0]][0] for cells in tandem[:2])
        directory = root / "tandem" / asv.protocol / asv.system / cm.system / asv.condition
        refit = _name_refit(outline, tandem.cells)
        score = np.minimum(identity["score"], countermeasure["score"])
        combined = identity | {"score": score, "failed": identity["failed"] | countermeasure["failed"]}
        write_scores(directory / refit, combined, identity=identity, countermeasure=countermeasure)


def _name_refit(outline: Outline, cells: Sequence[Cell]) -> str:
    """The subdirectory for ``cells`` if a fusion was refitted for their attack, or else ""."""
    attacks = (outline.score_sources[cell][0].against for cell in cells)
    return next((f"tuned-for-{attack}" for attack in attacks if attack != IMPOSTOR), "")


def _find_part_scores(tandems: Sequence[TandemTrials], cells: Sequence[Cell]) -> dict[str, ScoreTable]:
    """For a fusion of a tandem's two systems, their scores, if they cover all the attacks of its ``cells``."""
    attacks = {cell.against for cell in cells if is_attack(cell.against)}
    for tandem, identity, countermeasure in tandems if attacks else ():
        covered = (
            cell._replace(system=tandem.identity[0].system) in tandem.identity
            for cell in cells
            if cell.against in attacks
        )
        if cells[0].system in tandem.fusions and all(covered):
            return {"identity": identity, "countermeasure": countermeasure}
    return {}
