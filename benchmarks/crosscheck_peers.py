"""The peers' half of crosscheck.py, which runs it in their venv: TASK CASE.npz... gives one JSON result a case.

`write FOLDER` has Bob write its score files there, and gives what Bob reads in them.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bob.measure
import bob.measure.calibration
import numpy as np
from llreval.bayes_error_rate import default_error_rate, fast_Bayes_error_rate
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from llreval.utils import tarnon_2_scoreslabels
from sklearn.metrics import det_curve, roc_auc_score


def values(targets: Any, negatives: Any, thresholds: Any, p_target: Any) -> dict[str, Any]:
    def rates(threshold: float) -> tuple[float, float]:
        return bob.measure.farfrr(negatives, targets, threshold)

    far, frr = np.array([rates(score) for score in np.unique(np.r_[targets, negatives, np.inf])]).T
    own_far, own_frr = rates(bob.measure.eer_threshold(negatives, targets))
    hull_eer, cllr, min_cllr = tarnon_2_eer_cllr_mincllr(targets, negatives)
    scores, labels = tarnon_2_scoreslabels(targets, negatives)
    log_odds = np.log([p_target / (1 - p_target)])
    useless = default_error_rate(log_odds)
    return {
        "bob.measure: FAR and FRR at our EER threshold": rates(thresholds[0]),
        "bob.measure: FAR and FRR at a score": rates(thresholds[1]),
        "bob.measure: |FAR - FRR| at each side's EER threshold": abs(own_far - own_frr),
        "bob.measure: EER interpolated on its FAR and FRR": np.interp(0, frr - far, frr),
        "bob.measure: area under the DET points": -(np.diff(far) * (frr[1:] + frr[:-1]) / 2).sum(),
        "bob.measure: Cllr": bob.measure.calibration.cllr(negatives, targets),
        "scikit-learn: AUC": roc_auc_score(labels, scores),
        "llreval: convex-hull EER": hull_eer,
        "llreval: Cllr": cllr,
        "llreval: minCllr": min_cllr,
        "llreval: minimum DCF": (ROCCH(PAV(scores, labels)).Bayes_error_rate(log_odds) / useless).item(),
        "llreval: actual DCF": (fast_Bayes_error_rate(scores, labels, log_odds) / useless).item(),
    }


def speed(targets: Any, negatives: Any) -> dict[str, float]:
    """CPU seconds of each peer's quickest way to an EER and a curve, and scikit-learn's EER."""

    def with_bob(targets: Any, negatives: Any) -> float:
        targets, negatives = np.sort(targets), np.sort(negatives)
        bob.measure.det(negatives, targets, 100)
        return bob.measure.eer(negatives, targets, is_sorted=True)

    def with_llreval(targets: Any, negatives: Any) -> float:
        hull = ROCCH(PAV(*tarnon_2_scoreslabels(targets, negatives)))
        hull.Pmiss_Pfa()
        return hull.EER()

    def with_sklearn(targets: Any, negatives: Any) -> float:
        scores, labels = tarnon_2_scoreslabels(targets, negatives)
        far, frr, _ = det_curve(labels, scores)
        return np.interp(0, frr - far, frr)

    peers: dict[str, Callable[[Any, Any], float]] = {
        "bob.measure": with_bob,
        "llreval": with_llreval,
        "scikit-learn": with_sklearn,
    }
    seconds, eers = {}, {}
    for name, peer in peers.items():
        peer(targets[:100], negatives[:100])  # Bob compiles on its first call.
        start = time.process_time()
        eers[name] = peer(targets, negatives)
        seconds[name] = time.process_time() - start
    return seconds | {"eer": eers["scikit-learn"]}


def write(folder: Path) -> dict[str, Any]:
    """Of each file, a threshold and Bob's false accepts, negatives, false rejects and targets at it."""
    from bob.bio.base.pipelines import CSVScoreWriter, FourColumnsScoreWriter
    from bob.bio.base.score import load
    from bob.measure.utils import get_fta
    from bob.pad.base.error_utils import split_csv_pad
    from bob.pad.base.script.run_pipeline import score_samples_to_dataframe
    from bob.pipelines import Sample, SampleSet

    rng = np.random.default_rng(2)

    def score(is_target: bool, take: int, failure: float | None) -> float | None:
        return round(rng.normal(2 * is_target)) if take else failure

    def probes(failure: float | None) -> list[Any]:
        # Two references a speaker, which the file cannot tell apart, so that some rows coincide.
        return [
            SampleSet(
                [Sample(score(claim % 6 == who, take, failure), subject_id=str(claim % 6)) for claim in range(12)],
                subject_id=str(who),
                template_id=f"{who}_{take}",
            )
            for who in range(6)
            for take in range(8)
        ]

    writers = {
        "none.csv": (CSVScoreWriter, None),
        "nan.csv": (CSVScoreWriter, np.nan),
        "four.txt": (FourColumnsScoreWriter, np.nan),
    }
    for name, (writer, failure) in writers.items():
        Path(writer(str(folder)).write(probes(failure))[0]).rename(folder / name)
    five = [(claim, f"m{claim}", *rest) for claim, *rest in load.four_column(str(folder / "four.txt"))]
    load.dump_score(folder / "five.txt", np.array(five, dtype="U9,U9,U9,U9,f8"))
    classes = {name: load.split(str(folder / name)) for name in (*writers, "five.txt")}
    presentations = [
        Sample(
            score(not kind, take, np.nan), subject=take % 6, key=f"{kind}{take}", is_bonafide=not kind, attack_type=kind
        )
        for kind in (None, "print", "replay")
        for take in range(1, 40)
    ]
    score_samples_to_dataframe(presentations).to_csv(folder / "pad.csv", index=False)
    classes["pad.csv"] = split_csv_pad(str(folder / "pad.csv"))
    results = {}
    for name, scores in classes.items():
        (negatives, targets), _ = get_fta(scores)
        far, frr = bob.measure.farfrr(negatives, targets, 1.0)
        counts = [round(far * len(negatives)), len(negatives), round(frr * len(targets)), len(targets)]
        results[name] = {"threshold": 1.0, "counts": counts}
    return results


if __name__ == "__main__" and sys.argv[1] == "write":
    print(json.dumps(write(Path(sys.argv[2]))))
elif __name__ == "__main__":
    task = values if sys.argv[1] == "values" else speed
    print(json.dumps([task(**np.load(path)) for path in sys.argv[2:]], default=float))
