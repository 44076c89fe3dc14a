"""The jobs behind grids and subgroups. Nothing runs."""

import pytest
from grouped_corpus import write_corpus
from planned_jobs import find_first_to_run, plan_jobs

SWEEP = {"system": "mfcc", "grid": {"mixtures": [4, 8], "relevance": [4, 16]}}
TARGET = "results/mine/cells.csv"


def plan_study(directory, corpus, *sweeps):
    return plan_jobs(directory, {"corpora": [corpus], "tables": [], "sweeps": list(sweeps)}, TARGET)


def test_group_by_and_its_columns_rerun_only_the_measuring(tmp_path):
    corpus = write_corpus(tmp_path)
    plain = plan_study(tmp_path, corpus, SWEEP)
    grouped = plan_study(tmp_path, corpus | {"group_by": ["device"]}, SWEEP)
    edited = plan_study(tmp_path, write_corpus(tmp_path, Device=max) | {"group_by": ["device"]}, SWEEP)
    assert find_first_to_run(plain, grouped) == {"results/mine/groups.json": "write_groups"}
    assert find_first_to_run(grouped, edited) == {"results/mine/groups.json": "write_groups"}
    readers = {job.rule for job in grouped.values() if "results/mine/groups.json" in job.inputs}
    assert readers == {"measure_cell", "select_grid_point"}
    assert set(find_first_to_run(grouped, plain).values()) == readers


def test_points_share_backgrounds_and_need_no_noise(tmp_path):
    jobs = plan_study(tmp_path, write_corpus(tmp_path), SWEEP, SWEEP | {"protocol": "paper"})
    rules = [job.rule for job in jobs.values()]
    assert [rules.count(rule) for rule in ("train_ubm", "score_clean_tuning", "inject_noise")] == [4, 4, 0]
    point = "mfcc@mixtures-8-relevance-4/impostor"
    assert jobs[f"results/mine/paper/grids/{point}.json"].inputs == {f"results/mine/paper/clean-tuning/{point}.parquet"}
    assert "results/mine/strict/grids/sweep-mfcc-mixtures-relevance.json" in jobs[TARGET].inputs


def test_an_unknown_column_stops_any_target(tmp_path):
    with pytest.raises(SystemExit, match="group_by of corpus mine: unknown column 'age'"):
        plan_jobs(tmp_path, {"corpora": [write_corpus(tmp_path) | {"group_by": "age"}]}, "results/mine/manifest.csv")
