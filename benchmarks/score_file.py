"""`avlive metrics`, with intervals, beside `bob bio metrics` on one large Bob CSV."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import AVLIVE, Row, faster, megabytes, run

TRIALS = 10_000_000
SPEAKERS = 1000


def write_trials(path: Path, trials: int) -> None:
    """Every probe against every speaker, with random scores."""
    rng, speakers = np.random.default_rng(0), np.arange(SPEAKERS)
    with path.open("w") as file:
        file.write("probe_template_id,probe_subject_id,bio_ref_subject_id,score\n")
        for probe in range(trials // SPEAKERS):
            speaker = probe % SPEAKERS
            start, scores = f"s{speaker:04}/{probe:06}.wav,s{speaker:04}", rng.normal(3.0 * (speakers == speaker) - 1.5)
            file.writelines(f"{start},s{claimed:04},{score}\n" for claimed, score in enumerate(scores.tolist()))


def metrics_beside_bob(peers: Path, scratch: Path, trials: int = TRIALS) -> Iterator[Row]:
    write_trials(path := scratch / "many-trials.csv", trials)
    ours = run(*AVLIVE, "metrics", path, "--json")
    result = json.loads(ours.printed)
    theirs = run(peers.with_name("bob"), "bio", "metrics", path)
    path.unlink()
    errors, negatives = map(int, re.findall(r"\((\d+)/(\d+)\)", theirs.printed)[0])
    work = f"`avlive metrics`, {trials:,} trials, with intervals"
    yield faster(work, ours.cpu_s, "`bob bio metrics`", theirs.cpu_s)._replace(
        check=f"FAR {result['far_pct']:.3f}%, Bob's {100 * errors / negatives:.3f}%",
        # The two may put the EER threshold on either side of one target's score.
        agrees=negatives == result["n_negative"]
        and abs(result["far_pct"] - 100 * errors / negatives) <= 100 / result["n_target"],
    )
    yield megabytes("The same: peak memory", ours.peak_mb, "Bob", theirs.peak_mb)
