"""A cell: all the metrics of one score table, flat and ready for JSON."""

from collections.abc import Collection, Sequence

import numpy as np

from avlive.core.arrays import Array
from avlive.core.errors import InputError
from avlive.evaluation import metrics
from avlive.evaluation.costs import Costs, adcf, dcf
from avlive.evaluation.counting import attacks_in, checked_table, counted, factorize, refuse_trials, select
from avlive.evaluation.intervals import eer_interval
from avlive.evaluation.subgroups import Groups, find_subgroup_rows
from avlive.evaluation.trials import IMPOSTOR, TARGET, ScoreTable, is_control

__all__ = ["ATTACKS_COLUMNS", "COLUMNS", "Costs", "Measures", "measure_attacks", "measure_cell"]

Measures = dict[str, float | int | bool | str | None]
"""Values by column name. None means that the measure does not apply, or that the cell is invalid."""

COLUMNS = (
    *("eer_pct", "n_target", "n_negative", "eer_low_pct", "eer_high_pct", "n_speakers", "hull_eer_pct"),
    *("threshold_kind", "far_pct", "frr_pct", "hter_pct", "min_dcf", "act_dcf", "cllr_bits", "min_cllr_bits"),
    *("apcer_pct", "bpcer_pct", "apnrr_pct", "bpnrr_pct", "iapar_pct", "min_adcf", "act_adcf"),
    *("n_failed_target", "n_failed_negative", "fta_pct", "valid"),
    *("auc_pct", "bpcer_at_apcer_pct"),
)
ATTACKS_COLUMNS = (
    *("min_adcf", "act_adcf", "worst_attack", "worst_apcer_pct", "bpcer_pct", "apnrr_pct", "bpnrr_pct"),
    *("threshold_kind", "n_attacks", "valid"),
)
A_PRIORI, A_POSTERIORI = "a priori", "a posteriori"
"""The values of ``threshold_kind``."""
INTERVAL_METHOD = "from resampling speakers, widened for one unseen speaker and for few trials"
MOST_FAILED_ATTACKS = 0.05
"""Past this share the attack's generator is at fault, and what is left of its trials is no fair sample."""
LLR_MEASURES = ("cllr_bits", "act_dcf", "act_adcf")
"""Those that take the scores for log likelihood ratios."""
_READ = ("claimed", "probe", "probe_speaker", "kind", "score", "failed", "sex", "threshold", "accepted")


def measure_cell(
    table: ScoreTable,
    *,
    against: str,
    a_priori: bool,
    costs: Costs,
    resamples: int,
    seed: int,
    calibrated: bool = True,
    recorded: bool = False,
    groups: Groups | None = None,
) -> dict[str, Measures]:
    """The `COLUMNS` of targets ``against`` impostors or an attack, for ``all``, each sex and each of ``groups``.

    With ``a_priori`` the decisions are the table's own; without, those at the EER threshold of the subset's scores.
    Unless ``calibrated``, the `LLR_MEASURES` are None. ``recorded`` says that the fakes were made elsewhere:
    any share of them may then fail, and they are no control, whatever their name.
    """
    table = _prepared(table, against)
    generator_works = recorded or _enough_attacks(table, against)
    cell = {}
    sexes = {sex: table["sex"] == sex for sex in ("female", "male") if sex in table["sex"]}
    for subset, rows in {"all": None, **sexes, **find_subgroup_rows(table, groups or {})}.items():
        part = table if rows is None else select(table, rows)
        measures: Measures = dict.fromkeys(COLUMNS) | _counts(part, against)
        if against != IMPOSTOR:
            measures |= _measure_non_response(part, against)
        valid = generator_works and _measurable(part, against, recorded)
        measures |= {"threshold_kind": A_PRIORI if a_priori else A_POSTERIORI, "valid": valid}
        if valid:
            interval = eer_interval(part, against=against, resamples=resamples, seed=seed)
            measures |= {"eer_low_pct": _percent(interval.low), "eer_high_pct": _percent(interval.high)}
            measures |= _separation(part, against, costs) | _error_rates(part, against, a_priori)
            if against != IMPOSTOR and (recorded or not is_control(against)):
                measures |= _attack_costs([part], [against], costs)
        cell[subset] = measures if calibrated else measures | dict.fromkeys(LLR_MEASURES)
    return cell


def measure_attacks(
    tables: Sequence[ScoreTable],
    *,
    a_priori: bool,
    costs: Costs,
    calibrated: bool = True,
    recorded: Collection[str] = (),
) -> Measures:
    """The `ATTACKS_COLUMNS` of one system over all its attacks but the control.

    Each attack is judged with the live trials of its own table, and all attacks weigh the same. Without ``a_priori``
    one threshold serves them all: that of the EER of all targets against all attacks.
    ``recorded`` names the attacks that were made elsewhere, as in `measure_cell`.
    """
    named = [(attack, table) for table in tables for attack in attacks_in(table)]
    named = [(attack, table) for attack, table in named if attack in recorded or not is_control(attack)]
    attacks, tables = [attack for attack, _ in named], [_prepared(table, attack) for attack, table in named]
    valid = bool(attacks) and all(
        map(_measurable, tables, attacks, (name in recorded for name in attacks), strict=True)
    )
    measures: Measures = dict.fromkeys(ATTACKS_COLUMNS)
    measures |= {"threshold_kind": A_PRIORI if a_priori else A_POSTERIORI, "n_attacks": len(attacks), "valid": valid}
    if valid:
        measures |= _attack_costs(tables, attacks, costs) | _worst_case(tables, attacks, a_priori)
    return measures if calibrated else measures | {"act_adcf": None}


def decide(tables: Sequence[ScoreTable], againsts: Sequence[str], a_priori: bool) -> list[Array]:
    """For each table, which trials are accepted: a priori by the table's own rule, else at the pooled EER threshold."""
    if a_priori:
        return [_a_priori_decisions(table) for table in tables]
    threshold = pooled_eer_threshold(tables, againsts)
    return [metrics.accepted(table["score"], threshold) for table in tables]


def pooled_eer_threshold(tables: Sequence[ScoreTable], againsts: Sequence[str]) -> float:
    """The EER threshold of all tables' targets against each one's negatives of the kind in ``againsts``."""
    return metrics.eer_threshold(
        targets=np.concatenate([_scores(table, TARGET) for table in tables]),
        negatives=np.concatenate(list(map(_scores, tables, againsts, strict=True))),
    )


def _a_priori_decisions(table: ScoreTable) -> Array:
    # `concatenate` leaves NaN in the rows of a table that had no such column.
    stored = table.get("accepted", np.full(len(table["score"]), np.nan))
    undecided = np.isnan(stored) & ~table["failed"]
    refuse_trials(table, undecided & np.isnan(table["threshold"]), "the a-priori threshold is NaN")
    return np.where(undecided, table["score"] >= table["threshold"], stored == 1) & ~table["failed"]


def _prepared(table: ScoreTable, against: str) -> ScoreTable:
    if against == TARGET:
        raise InputError(f"targets are measured against {IMPOSTOR} or an attack, not against {TARGET}")
    return checked_table({name: table[name] for name in _READ if name in table}, against=against)


def _enough_attacks(table: ScoreTable, against: str) -> bool:
    if against == IMPOSTOR:
        return True
    # A speaker with no usable enrolment fails every trial, which is no fault of the generator's.
    live, claimed = table["kind"] == TARGET, factorize(table["claimed"])[0]
    unenrolled = np.setdiff1d(claimed[live], claimed[live & ~table["failed"]])
    failed = table["failed"][(table["kind"] == against) & ~np.isin(claimed, unenrolled)]
    return bool(failed.sum() <= MOST_FAILED_ATTACKS * len(failed))


def _measurable(table: ScoreTable, against: str, recorded: bool) -> bool:
    has_both = all(counted(table, kind).any() for kind in (TARGET, against))
    return has_both and (recorded or _enough_attacks(table, against))


def _counts(table: ScoreTable, against: str) -> Measures:
    targets = counted(table, TARGET)
    return {
        "n_target": int(targets.sum()),
        "n_negative": int(counted(table, against).sum()),
        "n_speakers": len(factorize(table["claimed"][targets])[1]),
        "n_failed_target": int(table["failed"][targets].sum()),
        "n_failed_negative": int(table["failed"][table["kind"] == against].sum()),
        "fta_pct": _get_failed_pct(table, TARGET),
    }


def _measure_non_response(table: ScoreTable, attack: str) -> Measures:
    """ISO/IEC 30107-3's non-response rates: the failed trials among all trials of ``attack``, and among all targets."""
    return {"apnrr_pct": _get_failed_pct(table, attack), "bpnrr_pct": _get_failed_pct(table, TARGET)}


def _get_failed_pct(table: ScoreTable, kind: str) -> float | None:
    failed = table["failed"][table["kind"] == kind]
    return _percent(failed.mean()) if len(failed) else None


def _separation(table: ScoreTable, against: str, costs: Costs) -> Measures:
    classes = {"targets": np.sort(_scores(table, TARGET)), "negatives": np.sort(_scores(table, against))}
    cost = dcf(**classes, costs=costs)
    measures: Measures = {
        "eer_pct": _percent(metrics.eer(**classes)),
        "hull_eer_pct": _percent(metrics.hull_eer(**classes)),
        "min_dcf": cost.minimum,
        "act_dcf": cost.actual,
        "auc_pct": _percent(metrics.auc(**classes)),
        "bpcer_at_apcer_pct": _percent(metrics.frr_at_far(**classes, far=costs.apcer_level_pct / 100)),
    }
    if all(scores.max() > -np.inf for scores in classes.values()):
        measures |= {"cllr_bits": metrics.cllr(**classes), "min_cllr_bits": metrics.min_cllr(**classes)}
    return measures


def _error_rates(table: ScoreTable, against: str, a_priori: bool) -> Measures:
    (passed,) = decide([table], [against], a_priori)
    rates = metrics.Rates(far=passed[counted(table, against)].mean(), frr=(~passed[counted(table, TARGET)]).mean())
    measures: Measures = {
        "far_pct": _percent(rates.far),
        "frr_pct": _percent(rates.frr),
        "hter_pct": _percent(rates.hter),
    }
    if against != IMPOSTOR:
        measures |= {"apcer_pct": _percent(rates.far), "bpcer_pct": _percent(rates.frr)}
        if a_priori or counted(table, IMPOSTOR).any():
            # IAPAR describes the verifier as it is deployed, not one whose threshold was set for this attack.
            (verified,) = decide([table], [IMPOSTOR], a_priori)
            measures["iapar_pct"] = _percent(verified[counted(table, against)].mean())
    return measures


def _attack_costs(tables: Sequence[ScoreTable], attacks: Sequence[str], costs: Costs) -> Measures:
    targets, impostors = ([_scores(table, kind) for table in tables] for kind in (TARGET, IMPOSTOR))
    if not all(map(len, impostors)):
        return {}
    cost = adcf(
        targets=targets, impostors=impostors, attacks=list(map(_scores, tables, attacks, strict=True)), costs=costs
    )
    return {"min_adcf": cost.minimum, "act_adcf": cost.actual}


def _worst_case(tables: Sequence[ScoreTable], attacks: Sequence[str], a_priori: bool) -> Measures:
    judged = zip(tables, attacks, decide(tables, attacks, a_priori), strict=True)
    apcer, bpcer, attack, index = max(
        (passed[counted(table, attack)].mean(), (~passed[counted(table, TARGET)]).mean(), attack, index)
        for index, (table, attack, passed) in enumerate(judged)
    )
    rates: Measures = {"worst_attack": attack, "worst_apcer_pct": _percent(apcer), "bpcer_pct": _percent(bpcer)}
    return rates | _measure_non_response(tables[index], attack)


def _scores(table: ScoreTable, kind: str) -> Array:
    return table["score"][counted(table, kind)]


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * float(share)
