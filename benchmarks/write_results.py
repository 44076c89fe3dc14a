"""Run configs of this directory, and rewrite their tables in docs/results.md.

A table stands between ``<!-- NAME -->`` and ``<!-- end -->``. Each figure is a mean over the config's seeds.
"""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from avlive import api

DIRECTORY = Path(__file__).parent
PAGE = DIRECTORY.parent / "docs" / "results.md"
KEYS = ["protocol", "system", "against", "condition"]
MIN_LIVE_SHARE = 0.9
Tables = dict[str, pd.DataFrame]


def read_cells(corpus: str) -> pd.DataFrame:
    cells = pd.read_csv(f"results/{corpus}/cells.csv").query("subset == 'all'")
    cells["live_accepted"] = cells.n_target * (1 - cells.frr_pct / 100)
    cells["negatives_accepted"] = cells.n_negative * cells.far_pct / 100
    return cells.groupby(KEYS, sort=False).mean(numeric_only=True).reset_index()


def format_count(count: float, total: float) -> str:
    return f"{round(count, 1):g}/{round(total, 1):g}"


def format_cell(cell: pd.Series) -> str:
    """The EER, then the negatives and the live clips that the a-priori threshold accepts."""
    counts = format_count(cell.negatives_accepted, cell.n_negative), format_count(cell.live_accepted, cell.n_target)
    return f"{cell.eer_pct:.1f} ({', '.join(counts)})"


def pivot_cells(cells: pd.DataFrame, rows: str | list[str], columns: str, values: str = "eer_pct") -> pd.DataFrame:
    cells = cells.assign(summary=cells.apply(format_cell, axis=1))
    return cells.pivot_table(values, rows, columns, aggfunc="first", sort=False).reset_index()


def read_paper_table(name: str, query: str) -> pd.DataFrame:
    entries = pd.read_csv(f"results/deepfaketimit/tables/{name}.csv").query(query)
    published = entries.published_eer_pct.map(" ({:g})".format, na_action="ignore").fillna("")
    entries["text"] = entries.eer_pct.map("{:.1f}".format) + published
    return entries.pivot_table("text", "row", "column", aggfunc="first", sort=False).rename_axis("system").reset_index()


def tabulate_default_study() -> Tables:
    overview = pd.read_csv("results/deepfaketimit/tables/overview.csv").query("subset == 'all'")
    chosen = (
        "row in ['mfcc', 'eigenlip', 'projection', 'mfcc+eigenlip+projection', 'projection-corr'] and column == 'cca'"
    )
    chetty = [read_paper_table(name, chosen).set_index("system").cca for name in ("ch-2-impostor", "ch-2", "ch-3")]
    liu = read_paper_table("lh-1", "condition in ['clean', 'white-0db'] and system != 'mfcc'")
    return {
        "overview": overview.pivot_table("eer_pct", "against", "system", sort=False).reset_index(),
        "chetty-hossain": pd.concat(chetty, axis=1, keys=["impostor", "still", "animated"]).reset_index(),
        "liu-huang": liu.merge(read_paper_table("lh-2", "system == system"), how="outer", on="system"),
    }


def tabulate_cross_corpus() -> Tables:
    corpora = ["deepfaketimit", "grid", "voxceleb", "neural-fakes", "talks", "librispeech"]
    cells = pd.concat(read_cells(name).assign(corpus=name) for name in corpora)
    liveness = cells.query("system == 'liveness' and against in ['mismatch', 'all-recorded']")
    identity = cells.query("system != 'liveness' and against in ['impostor', 'voice-swap']")
    return {
        "liveness": pivot_cells(liveness, "corpus", "against", "summary"),
        "identity": pivot_cells(identity, ["corpus", "against"], "system", "summary"),
    }


def tabulate_physical_attacks() -> Tables:
    return {"physical": pivot_cells(read_cells("deepfaketimit"), "system", "against", "summary")}


def tabulate_countermeasures() -> Tables:
    cells = pd.concat(read_cells(name).assign(corpus=name) for name in ("replays", "equal-loudness"))
    return {"replays": cells[["corpus", "system", "eer_pct", "hter_pct"]]}


def tabulate_generators(*corpora: str) -> pd.DataFrame:
    """Each attack's EER beside its shortcut check."""
    checks = (pd.read_csv(f"results/{name}/shortcuts.csv") for name in corpora)
    rows = pd.concat(
        read_cells(name).merge(own, left_on="against", right_on="attack").assign(corpus=name)
        for name, own in zip(corpora, checks, strict=True)
    )
    return rows.assign(
        clips=rows.apply(lambda row: f"{row.n_negative:g}/{row.n_target:g}", axis=1),
        shortcut=rows.give_away.astype("string")
        .fillna("none")
        .str.replace(r" \(.*?\)|several.*chiefly ", "", regex=True),
    )[["corpus", "against", "clips", "eer_pct", "shortcut"]]


def tabulate_paired_liveness() -> Tables:
    """The fakes accepted at the threshold that keeps `MIN_LIVE_SHARE` of the live clips, and at the a-priori one."""
    rows = []
    for path in Path("results/paired").glob("**/strict/scores/liveness~*/*/clean.parquet"):
        trials = pd.read_parquet(path).query("kind != 'impostor'")
        is_live, against = trials.kind == "target", path.parent.name
        threshold = np.quantile(trials.score[is_live], 1 - MIN_LIVE_SHARE, method="lower")
        rows.append({"against": against, "at 90% live": 100 * (trials.score[~is_live] >= threshold).mean()})
    cells = read_cells("paired").merge(pd.DataFrame(rows).groupby("against").mean(), on="against")
    return {"paired": cells.assign(summary=cells.apply(format_cell, axis=1))[["against", "summary", "at 90% live"]]}


CONFIGS: dict[str, Callable[[], Tables]] = {
    "default_study": tabulate_default_study,
    "cross_corpus": tabulate_cross_corpus,
    "physical_attacks": tabulate_physical_attacks,
    "countermeasures": tabulate_countermeasures,
    "face_forgery": lambda: {"face-forgery": tabulate_generators("paired-faces", "unseen-faces")},
    "voice_forgery": lambda: {"voice-forgery": tabulate_generators("paired-voices").drop(columns="corpus")},
    "paired_liveness": tabulate_paired_liveness,
}
HEADINGS = {"eer_pct": "EER", "hter_pct": "HTER", "summary": "EER (fakes, live)", "clips": "fakes/live"}


def format_markdown(table: pd.DataFrame) -> str:
    def format_row(values: Sequence[object]) -> str:
        texts = ("" if pd.isna(value) else f"{value:.1f}" if isinstance(value, float) else value for value in values)
        return f"| {' | '.join(map(str, texts))} |\n"

    header = [HEADINGS.get(name, name) for name in table]
    return "".join(map(format_row, [header, ["---"] * len(header), *table.to_numpy().tolist()]))


def run_config(name: str) -> None:
    """The default study runs whole, for its tables. The others need only their cells."""
    corpora = yaml.safe_load((config := DIRECTORY / f"{name}.yaml").read_text())["corpora"]
    targets = [f"results/{corpus['name']}/cells.csv" for corpus in corpora] * (name != "default_study")
    targets += [f"results/{corpus['name']}/shortcuts.csv" for corpus in corpora] * name.endswith("forgery")
    if status := api.run(["--configfile", str(config), "--", *targets]):
        sys.exit(status)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", choices=CONFIGS, help="all by default")
    parser.add_argument("--no-run", action="store_true", help="read results/ as it is")
    arguments = parser.parse_args()
    for config_name in arguments.configs or CONFIGS:
        if not arguments.no_run:
            run_config(config_name)
        page = PAGE.read_text()
        for table_name, frame in CONFIGS[config_name]().items():
            before, marker, rest = page.partition(f"<!-- {table_name} -->\n")
            page = before + marker + format_markdown(frame) + rest[re.search("\n<!-- end -->", "\n" + rest).start() :]
        PAGE.write_text(page)
