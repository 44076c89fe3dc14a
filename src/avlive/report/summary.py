"""The job that writes every table, and the summary that the page is made from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from avlive.evaluation.costs import Costs
from avlive.evaluation.trials import Cell
from avlive.report import cost_tables, cross_corpus, eer_tables, findings, paired_tests, speaker_errors
from avlive.report.grids import build_selection_tables
from avlive.report.opening import opening
from avlive.report.outline import Outline
from avlive.report.printed import Summary, unused_name, write_json
from avlive.report.results import Results
from avlive.report.seed_means import average_over_seeds
from avlive.report.subgroup_tables import build_subgroup_tables
from avlive.report.table_files import write_table_files
from avlive.report.tandem_table import build_tandem_table
from avlive.study.paths import ResultPaths


def write_tables(
    paths: ResultPaths, outline: Outline, training: Sequence[Outline] = (), *, costs: Costs, resamples: int, seed: int
) -> None:
    """Write ``tables/`` and ``summary.json``, from the files of `table_sources` and the corpora's ``cells.csv``."""
    results = Results(paths, outline)
    attack_costs = pd.concat(
        [cost_tables.measure_attack_costs(each, costs) for each in results.by_seed], ignore_index=True
    )
    if len(results.by_seed) > 1 and len(attack_costs):
        attack_costs = average_over_seeds(attack_costs, Cell._fields)
    tests = paired_tests.run_paired_tests(results, resamples=resamples, seed=seed)
    tables = [
        *eer_tables.eer_tables(results),
        *build_selection_tables(results),
        *build_subgroup_tables(results),
        *cross_corpus.cross_corpus_table(paths.root, [outline], training),
        *cost_tables.attack_cost_table(results, attack_costs, costs),
        *build_tandem_table(results, costs),
        *cost_tables.operating_table(results, costs),
        *paired_tests.paired_table(results, tests),
        *speaker_errors.speaker_table(results.by_seed[0]),
    ]
    directory = Path(paths.file("tables"))
    directory.mkdir(parents=True, exist_ok=True)
    printed, taken = [], set[str]()
    for table, records in tables:
        printed.append(replace(table, name=unused_name(table.name, taken)))
        write_table_files(directory, printed[-1], records, outline.label)
    found = findings.findings(results, attack_costs, tests)
    write_json(paths.file("summary.json"), Summary(found, printed, opening(results)))
