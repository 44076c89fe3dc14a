"""The table of min t-DCF and t-EER."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from avlive.core.errors import InputError
from avlive.evaluation.costs import Costs
from avlive.evaluation.counting import attacks_in, select
from avlive.evaluation.formats.file_metrics import detect_reversed_scores, list_asv_attacks
from avlive.evaluation.formats.reading import read_scores
from avlive.evaluation.tandem import TANDEM_COLUMNS, measure_tandem
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR, TARGET
from avlive.report import wording
from avlive.report.printed import Field, PrintedTable, Tables, column, split_constant_columns
from avlive.report.results import Results
from avlive.report.seed_means import average_over_seeds
from avlive.report.tandem_trials import TandemTrials, read_tandem_trials

POOLED_LABEL = "all, pooled"
GIVEN_ASV_LABEL = "asv_scores"


def build_tandem_table(results: Results, costs: Costs) -> Tables:
    """For each tandem, a row for its attacks pooled and a row for each attack."""
    rows = pd.DataFrame(
        row
        for own in results.by_seed
        for rows in (
            *(_measure_rows(own, trials, costs) for trials in read_tandem_trials(own.paths, own.outline)),
            _measure_given_asv_rows(own, costs),
        )
        for row in rows
    )
    if rows.empty:
        return
    rows = rows.astype(dict.fromkeys(TANDEM_COLUMNS, float))
    if len(results.by_seed) > 1:
        rows = average_over_seeds(rows, ["protocol", "identity", "countermeasure", "against", "condition"])
    shared = [
        (column("Condition", map(wording.condition_label, rows.condition)), ""),
        (column("Protocol", rows.protocol + " protocol"), ""),
    ]
    labels, title_suffix = split_constant_columns(shared)
    against = rows.against.mask(rows.pooled, POOLED_LABEL) + rows.apply(wording.mark, axis=1)
    labels = [
        column("Identity", rows.identity),
        column("Countermeasure", rows.countermeasure),
        column("Against", against),
        *labels,
    ]
    counts = (
        Field(f"{row.n_target:,} / {row.n_impostor:,} / {row.n_attack:,}", quiet=True) for row in rows.itertuples()
    )
    numbers = [
        column("min t-DCF", rows.min_tdcf.map(wording.cost).where(rows.valid, "invalid"), "2021"),
        column("min t-DCF", map(wording.cost, rows.min_tdcf_2019), "2019"),
        column("t-EER", map(wording.percent, rows.t_eer_pct), "%"),
        column("Highest rate", map(wording.percent, rows.t_eer_max_pct), "%"),
        column("Trials", counts, "target / impostor / attack"),
    ]
    paired = (cell for tandem in results.outline.tandems for cell in tandem.cells)
    cells = results.frame([*paired, *results.outline.given_asv.cells])
    notes = [
        "A tandem accepts a trial if both systems do. All its thresholds are set on the test scores.",
        f"t-DCF: priors {costs.tdcf_p_impostor:g} for an impostor and {costs.tdcf_p_attack:g} for an attack; costs "
        f"{costs.tdcf_c_miss:g} for a miss, {costs.tdcf_c_impostor:g} for accepting an impostor and "
        f"{costs.tdcf_c_attack:g} for accepting an attack; 1 is no better than a fixed countermeasure.",
        "Highest rate: that of the rates of rejected targets, accepted impostors and accepted attacks at the t-EER's "
        "thresholds. Where it is well above the t-EER, the t-EER understates the errors.",
        "Pooled rows count every attack trial that both systems could process, and leave out the control.",
        *wording.common_notes(cells, results.outline.within_session),
    ]
    if results.outline.given_asv.cells:
        notes.append(f"{GIVEN_ASV_LABEL} are the corpus's own identity scores, and the trials counted are theirs.")
    if rows[rows.valid][list(TANDEM_COLUMNS)].isna().any(axis=None):
        notes.append("A dash marks an undefined measure, such as the 2019 form if no attack passes the identity check.")
    title = f"Identity and countermeasure in tandem{title_suffix}"
    yield PrintedTable("tandem", "costs", title, labels + numbers, notes, len(labels)), rows


def _measure_rows(results: Results, trials: TandemTrials, costs: Costs) -> Iterator[dict[str, Any]]:
    tandem, kinds = trials.tandem, trials.identity["kind"]
    first, cells = tandem.identity[0], results.frame(tandem.cells)
    for attacks in [tandem.attacks] * (len(tandem.attacks) > 1) + [[attack] for attack in tandem.attacks]:
        own_cells, is_pooled = cells[cells.against.isin(attacks)], len(attacks) > 1
        is_valid = bool((kinds == TARGET).any() and (own_cells.valid.any() if is_pooled else own_cells.valid.all()))
        measures = measure_tandem(*trials[1:], attacks=attacks, costs=costs) if is_valid else {}
        yield {
            "protocol": first.protocol,
            "identity": first.system,
            "countermeasure": tandem.countermeasure[0].system,
            "against": " ".join(attacks),
            "condition": first.condition,
            "pooled": is_pooled,
            **dict.fromkeys(TANDEM_COLUMNS) | measures,
            "n_target": (kinds == TARGET).sum(),
            "n_impostor": (kinds == IMPOSTOR).sum(),
            "n_attack": np.isin(kinds, attacks).sum(),
            "valid": is_valid,
            "shortcut": "; ".join(dict.fromkeys(filter(None, own_cells.shortcut))),
        }


def _measure_given_asv_rows(results: Results, costs: Costs) -> Iterator[dict[str, Any]]:
    """As in ASVspoof, the two systems' errors are counted apart, as the ASV's trials need not name their clips."""
    path, _, cells = results.outline.given_asv
    if not cells:
        return
    identity = read_scores(path, score_role="asv_score")
    kinds, asv_attacks = identity["kind"], list_asv_attacks(path, identity)
    if faults := detect_reversed_scores(path, identity, IMPOSTOR):
        raise InputError(faults[0])
    for cell in cells:
        trials, is_pooled = results.trials(cell), cell.against == ALL_RECORDED
        attacks = [*asv_attacks, *attacks_in(trials)] if is_pooled else [cell.against]
        countermeasure = select(trials, trials["kind"] != IMPOSTOR)
        yield {
            "protocol": cell.protocol,
            "identity": GIVEN_ASV_LABEL,
            "countermeasure": cell.system,
            "against": cell.against,
            "condition": cell.condition,
            "pooled": is_pooled,
            **measure_tandem(identity, countermeasure, attacks=set(attacks), costs=costs),
            "n_target": (kinds == TARGET).sum(),
            "n_impostor": (kinds == IMPOSTOR).sum(),
            "n_attack": np.isin(kinds, attacks).sum(),
            "valid": bool(results[cell].valid),
            "shortcut": results[cell].shortcut,
        }
