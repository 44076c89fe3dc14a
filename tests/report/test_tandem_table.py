"""A study's tandem table, its exported scores, and the config key `tandem`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from grouped_corpus import write_corpus
from made_up_study import finished_study, made_up_scores, printed, records

from avlive.api import evaluate
from avlive.core.errors import InputError
from avlive.core.seeds import rng_for
from avlive.evaluation.costs import Costs
from avlive.evaluation.counting import select
from avlive.evaluation.tandem import TANDEM_COLUMNS, compute_tandem
from avlive.evaluation.trials import Cell
from avlive.report.outline import outline
from avlive.report.score_files import write_score_files
from avlive.study.plan import Study

ATTACKS = ["photo", "mismatch"]
CONFIG = {
    "tables": ["overview"],
    "strict": {"systems": ["identity", "liveness", "recommended"], "attacks": [*ATTACKS, "replay"]},
    "metrics": {"resamples": 100},
}


def make_scores(cell):
    """The classes overlap. Speaker `a` is not enrolled, `b` fails in `identity`, and `c` fails in `liveness`."""
    table = made_up_scores(cell)
    accepted_kinds = {"identity": ["target", *ATTACKS, "replay"], "liveness": ["target", "impostor", "replay"]}
    score = rng_for(*cell).normal(size=len(table["kind"]))
    score += 1.5 * np.isin(table["kind"], accepted_kinds.get(cell.system, ["target"]))
    failing = {"identity": ["b/1"], "liveness": ["c/1", "c/2"]}.get(cell.system, ["b/1", "c/1", "c/2"])
    failed = (
        np.isin(table["probe"], failing)
        & (cell.against != "mismatch")
        & ((table["probe"] != "c/2") | (cell.against == "photo"))
    )
    table |= {"score": np.where(failed, -np.inf, score), "failed": failed}
    return table if cell.system == "liveness" else select(table, table["claimed"] != "a")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = finished_study(tmp_path_factory.mktemp("tandem"), CONFIG, make_scores)
    write_score_files(study.paths, study.outline)
    return study


def test_pooled_row_measures_the_shared_trials_without_the_control(study):
    def collect_scores(system, kinds):
        frames = (pd.DataFrame(make_scores(Cell("strict", system, name))) for name in ["impostor", *ATTACKS])
        trials = pd.concat(frames).query("claimed != 'a' and not (kind == 'photo' and probe in ['b/1', 'c/1', 'c/2'])")
        return trials.score[trials.kind.isin(kinds)].to_numpy()

    expected = compute_tandem(
        targets=collect_scores("identity", ["target"]),
        impostors=collect_scores("identity", ["impostor"]),
        asv_attacks=collect_scores("identity", ATTACKS),
        bona_fide=collect_scores("liveness", ["target", "impostor"]),
        cm_attacks=collect_scores("liveness", ATTACKS),
        costs=Costs(),
    )
    pooled, *others = records(study, "tandem")
    assert {name: float(pooled[name]) for name in TANDEM_COLUMNS} == pytest.approx(expected, abs=1e-12)
    assert 0 < expected["min_tdcf"] < 1
    assert [pooled[name] for name in ("n_target", "n_impostor", "n_attack")] == ["22", "110", "41"]
    assert [(row["against"], row["valid"]) for row in others] == [("photo", "False"), ("mismatch", "True")]


@pytest.mark.parametrize("directory", ["tandem/strict/identity/liveness/clean", "strict/recommended/clean"])
def test_avlive_metrics_gives_the_tables_figures_from_the_export(study, directory):
    scores, key = (study.folder / "score-files" / directory / f"asvspoof5{suffix}.tsv" for suffix in ("", "-key"))
    command = [sys.executable, "-m", "avlive", "metrics", scores, "--key", key, "--asv", scores, "--json"]
    measured = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    pooled = records(study, "tandem")[0]
    assert [measured[name] for name in TANDEM_COLUMNS] == pytest.approx([float(pooled[n]) for n in TANDEM_COLUMNS])


def test_table_is_printed(study, assert_legible):
    assert f"| {float(records(study, 'tandem')[0]['min_tdcf']):.3f} |" in printed(study, "tandem.md")
    assert "tandem" in [table["name"] for table in json.loads((study.folder / "summary.json").read_text())["tables"]]
    assert_legible([study.folder / "tables/tandem.tex"])


def test_each_refit_of_a_configured_pair_has_its_own_row_and_files(tmp_path):
    table = {"name": "own", "systems": ["mfcc+eigenlip", "cca-corr"], "against": ["still", "photo"]}
    pair = {"identity": "mfcc+eigenlip", "countermeasure": "cca-corr"}

    def make_refitted_scores(cell):
        sources = ["impostor", cell.against] if cell.system == pair["identity"] else [cell.against]
        tables = [made_up_scores(cell._replace(against=name)) for name in sources]
        return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

    study = finished_study(tmp_path, {"tables": [], "own_tables": [table], "tandem": [pair]}, make_refitted_scores)
    write_score_files(study.paths, study.outline)
    assert [(row["against"], row["n_target"]) for row in records(study, "tandem")] == [("still", "24"), ("photo", "24")]
    directory = study.folder / "score-files/tandem/paper/mfcc+eigenlip/cca-corr/clean"
    assert sorted(path.name for path in directory.iterdir()) == ["tuned-for-photo", "tuned-for-still"]


def test_evaluate_accepts_a_config_that_has_a_pair(tmp_path):
    config = CONFIG | {"tandem": [{"identity": "identity", "countermeasure": "liveness"}]}
    assert evaluate([], write_corpus(tmp_path), config=config).empty


@pytest.mark.parametrize("change", [{"tandem": []}, {"strict": {"systems": ["identity"]}}])
def test_no_tandem_without_a_pair_or_its_cells(change):
    assert outline(Study(CONFIG | change).corpora["demo"]).tandems == ()


@pytest.mark.parametrize(
    ("identity", "countermeasure", "message"),
    [
        ("identty", "liveness", "tandem.0.identity: unknown system 'identty'"),
        ("identity", "livness", "tandem.0.countermeasure: unknown system 'livness'"),
        ("liveness", "identity", "tandem.0.identity: liveness enrols nobody"),
        ("mfcc", "liveness", "tandem.0: the tables do not have both mfcc and liveness"),
    ],
)
def test_invalid_pair_is_refused_by_key(identity, countermeasure, message):
    with pytest.raises(InputError, match=message):
        Study(CONFIG | {"tandem": [{"identity": identity, "countermeasure": countermeasure}]})
