"""The metrics of a score file, with no study around it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from avlive.core.errors import InputError
from avlive.evaluation.cell import (
    A_POSTERIORI,
    A_PRIORI,
    INTERVAL_METHOD,
    Measures,
    measure_cell,
    pooled_eer_threshold,
)
from avlive.evaluation.costs import Costs
from avlive.evaluation.counting import attacks_in, checked_table, select
from avlive.evaluation.formats.reading import read_scores
from avlive.evaluation.metrics import auc
from avlive.evaluation.tandem import TandemMeasures, measure_tandem
from avlive.evaluation.trials import IMPOSTOR, TARGET, ScoreTable
from avlive.io.text_columns import map_categories
from avlive.io.trial_layouts import SPOOF

RESAMPLES = 1000
SEED = 0
REVERSED_AUC = 0.4
"""Below this AUC, targets score lower than negatives too often for a merely useless system."""
ATTACK_MEASURES = ("apcer_pct", "bpcer_pct", "apnrr_pct", "bpnrr_pct", "iapar_pct", "min_adcf", "act_adcf")
T_EER_TOLERANCE = 1.25
"""The ratio of ``t_eer_max_pct`` to ``t_eer_pct`` above which the three rates do not count as equal."""
LABELS = {
    "eer_pct": "EER (%)",
    "eer_low_pct": "  95% interval from (%)",
    "eer_high_pct": "  95% interval to (%)",
    "hull_eer_pct": "Convex-hull EER (%)",
    "auc_pct": "AUC (%)",
    "bpcer_at_apcer_pct": "FRR at {level:g}% FAR/APCER (%)",
    "far_pct": "FAR (%)",
    "frr_pct": "FRR (%)",
    "hter_pct": "HTER (%)",
    "min_dcf": "Minimum DCF (normalised)",
    "act_dcf": "Actual DCF (normalised)",
    "cllr_bits": "Cllr (bits)",
    "min_cllr_bits": "minCllr (bits)",
    "apcer_pct": "APCER (%)",
    "bpcer_pct": "BPCER (%)",
    "apnrr_pct": "APNRR (%)",
    "bpnrr_pct": "BPNRR (%)",
    "iapar_pct": "IAPAR (%)",
    "min_adcf": "Minimum a-DCF (normalised)",
    "act_adcf": "Actual a-DCF (normalised)",
    "min_tdcf": "Minimum t-DCF (2021 form)",
    "min_tdcf_2019": "Minimum t-DCF (2019 form)",
    "t_eer_pct": "t-EER (%)",
    "t_eer_max_pct": "  highest of its 3 rates (%)",
    "fta_pct": "Failure to acquire (%)",
    "n_speakers": "Speakers",
    "n_target": "Target trials",
    "n_failed_target": "  failed",
    "n_negative": "Negative trials",
    "n_failed_negative": "  failed",
}


def evaluate_file(
    scores: str | Path,
    key: str | Path | None = None,
    *,
    costs: Costs,
    threshold: float | None = None,
    subset: str | None = None,
    asv: str | Path | None = None,
    asv_key: str | Path | None = None,
) -> dict[str, Any]:
    """A cell's columns for targets against impostors, or against all attacks if there are no impostors.

    APCER and APNRR are the worst attack's; IAPAR and a-DCF pool the attacks. ``attacks`` has each attack's columns.
    Every decision is made at ``threshold``, by default the EER threshold of the first comparison.
    With an identity system's scores in ``asv``, ``scores`` are a countermeasure's, and `TANDEM_COLUMNS` are added.
    """
    if threshold is not None and not np.isfinite(threshold):
        raise InputError(f"the threshold is {threshold}, but must be a finite number")
    if asv_key and not asv:
        raise InputError(f"{asv_key} is given as the key of ASV scores, but there are no such scores")
    table = read_scores(scores, key, subset=subset, score_role="cm_score" if asv else "score")
    tandem: dict[str | None, TandemMeasures] = {}
    if asv:
        # To a countermeasure, an impostor is bona fide.
        table["kind"] = map_categories(table["kind"], lambda kind: TARGET if kind == IMPOSTOR else kind)
        identity = read_scores(asv, asv_key, subset=subset, score_role="asv_score", fallback_key=key)
        tandem = _measure_tandem_files(asv, identity, scores, table, costs)
        asv_warnings = detect_reversed_scores(asv, identity, IMPOSTOR) + _detect_unequal_rates(tandem[None])
    names, live = attacks_in(table), (table["kind"] == TARGET) | (table["kind"] == IMPOSTOR)
    # One neutral name, also because a file's "replay" is a real attack and not a study's control.
    pooled = table | {"kind": map_categories(table["kind"], lambda kind: SPOOF if kind in names else kind)}
    against = IMPOSTOR if live.all() or (table["kind"] == IMPOSTOR).any() else SPOOF
    try:
        pooled = checked_table(pooled, against=against)
    except InputError as error:
        raise InputError(f"{scores}: {error}") from None
    kind = A_POSTERIORI if threshold is None else A_PRIORI
    threshold = pooled_eer_threshold([pooled], [against]) if threshold is None else float(threshold)

    def measure(trials: ScoreTable, against: str) -> Measures:
        trials = trials | {"threshold": np.broadcast_to(threshold, len(trials["score"]))}
        cell = measure_cell(
            trials, against=against, a_priori=True, costs=costs, resamples=RESAMPLES, seed=SEED, recorded=True
        )["all"] | {"threshold_kind": kind}
        return cell | {"n_speakers": None} if (trials["claimed"] == "").all() else cell

    result: dict[str, Any] = measure(pooled, against) | {"worst_attack": None}
    attacks = {name: measure(select(pooled, live | (table["kind"] == name)), SPOOF) for name in names}
    if attacks and all(cell["valid"] for cell in attacks.values()):
        worst = max(attacks, key=lambda name: float(attacks[name]["apcer_pct"] or 0))
        together = attacks[worst] if len(attacks) == 1 else measure(pooled, SPOOF)
        result |= {name: together[name] for name in ATTACK_MEASURES}
        result |= {name: attacks[worst][name] for name in ("apcer_pct", "apnrr_pct")} | {"worst_attack": worst}
    else:
        result |= dict.fromkeys(ATTACK_MEASURES)
    negatives_name = "impostors" if against == IMPOSTOR else "attacks"
    result |= {"subset": table["subset"][0] or None, "warnings": detect_reversed_scores(scores, pooled, against)}
    if asv:
        result |= tandem[None] | {"warnings": result["warnings"] + asv_warnings}
        attacks = {name: cell | tandem[name] for name, cell in attacks.items()}
    return result | {"against": negatives_name, "threshold": threshold, "costs": asdict(costs), "attacks": attacks}


def list_asv_attacks(path: str | Path, identity: ScoreTable) -> list[str]:
    """The attacks in an identity system's scores. Raises `InputError` if they lack a class that a tandem needs."""
    attacks = attacks_in(identity)
    if not (attacks and all((identity["kind"] == kind).any() for kind in (TARGET, IMPOSTOR))):
        raise InputError(f"{path}: the ASV scores of a tandem need target, nontarget and spoof trials")
    return attacks


def _measure_tandem_files(
    asv_path: str | Path, identity: ScoreTable, cm_path: str | Path, countermeasure: ScoreTable, costs: Costs
) -> dict[str | None, TandemMeasures]:
    """Return the tandem measures against each of the countermeasure's attacks, and under None against all attacks."""
    asv_attacks, cm_attacks = list_asv_attacks(asv_path, identity), attacks_in(countermeasure)
    if not (cm_attacks and (countermeasure["kind"] == TARGET).any()):
        raise InputError(f"{cm_path}: the countermeasure scores of a tandem need bona fide and spoof trials")
    if len(subsets := {table["subset"][0] for table in (identity, countermeasure)} - {""}) > 1:
        raise InputError(f"{cm_path} and {asv_path} are of different subsets: {', '.join(sorted(subsets))}")
    groups = [(None, sorted({*asv_attacks, *cm_attacks})), *((name, [name]) for name in cm_attacks)]
    return {name: measure_tandem(identity, countermeasure, attacks=group, costs=costs) for name, group in groups}


def _detect_unequal_rates(tandem: TandemMeasures) -> list[str]:
    if (t_eer := tandem["t_eer_pct"]) is None or (highest := tandem["t_eer_max_pct"] or 0) <= T_EER_TOLERANCE * t_eer:
        return []
    return [
        f"The t-EER of {t_eer:.3f}% understates the errors: at its thresholds another rate is {highest:.3f}%. "
        "The organisers' search finds no equal rates if the countermeasure makes too few errors."
    ]


def detect_reversed_scores(path: str | Path, table: ScoreTable, against: str) -> list[str]:
    """Return a warning if the targets mostly score below the trials of kind ``against``. Failed trials are ignored."""
    targets, negatives = (table["score"][(table["kind"] == kind) & ~table["failed"]] for kind in (TARGET, against))
    if not len(targets) or not len(negatives) or (area := auc(targets=targets, negatives=negatives)) >= REVERSED_AUC:
        return []
    cause = f"a target outscores a negative trial in only {area:.1%} of pairs"
    return [f"The scores in {path} look reversed: {cause}. A higher score must mean accept, so negate distances."]


def render_text(result: dict[str, Any]) -> str:
    """What `evaluate_file` returned, for a terminal."""
    level = result["costs"]["apcer_level_pct"]
    origin = "the threshold given" if result["threshold_kind"] == A_PRIORI else "the EER threshold of these scores"
    subset = f", in the key's subset {result['subset']!r}" if result["subset"] else ""
    lines = [*result["warnings"], *_section(f"Targets against {result['against']}{subset}", result, level)]
    if result["worst_attack"] is not None:
        lines += [f"APCER and APNRR are the worst attack's, {result['worst_attack']!r}; IAPAR and a-DCF pool all.", ""]
    for name, measures in result["attacks"].items():
        lines += _section(f"Targets against the attack {name!r}", measures, level)
    lines += [
        f"Decisions accept at or above {result['threshold']:.6g}, {origin} ({result['threshold_kind']}).",
        f"Intervals come {INTERVAL_METHOD}." if result["n_speakers"] else "The files name no speakers: no intervals.",
        "Cllr and the actual costs take the scores for natural-log likelihood ratios.",
        "Costs and priors:",
        *(
            f"  {name:<28}{value:>10g}"
            for name, value in result["costs"].items()
            if "min_tdcf" in result or "tdcf" not in name
        ),
    ]
    return "\n".join(lines)


def _section(title: str, measures: dict[str, Any], level: float) -> list[str]:
    lines = [title]
    if not measures["valid"]:
        lines.append("  Invalid: all the attack trials failed.")
    for name, label in LABELS.items():
        if (value := measures.get(name)) is not None:
            lines.append(f"  {label.format(level=level):<28}{value:>10{'d' if isinstance(value, int) else '.3f'}}")
    return [*lines, ""]
