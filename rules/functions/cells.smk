# Inputs and settings of the rules in cells.smk.

from avlive.core.errors import InputError
from avlive.evaluation.trials import CLEAN, IMPOSTOR, Cell
from avlive.workflow.stamps import hash_param


def get_cell_scores(wildcards):
    return list(map(locate(wildcards.corpus).scores, get_plan(wildcards.corpus).score_sources(get_cell(wildcards))))


def get_groups(wildcards):
    return locate(wildcards.corpus).file("groups.json") if get_plan(wildcards.corpus).corpus.group_by else []


def get_declared_cells(wildcards):
    plans = get_plan(wildcards.corpus).by_seed.values()
    return [locate(plan.paths.name).cell(cell) for plan in plans for cell in plan.cells] + get_best_points(wildcards)


def describe_measurement(plan, cell):
    measurement = {"cell": cell, "judging": plan.judging(cell), "metrics": plan.study.metrics}
    return measurement | {"group_by": plan.corpus.group_by}


def get_cell_settings(wildcards):
    plan, cell = get_plan(wildcards.corpus), get_cell(wildcards)
    plan.require(cell, key="the target")
    return describe_measurement(plan, cell) | {"sources": plan.score_sources(cell)}


def get_cell_table_settings(wildcards):
    plan = get_plan(wildcards.corpus)
    return {"cells": hash_param(get_declared_cells(wildcards)), "is_synthetic": plan.corpus.is_demo}


def get_best_points(wildcards):
    return [
        locate(plan.paths.name).best_point(table.best_cell.protocol, table.name)
        for plan in get_plan(wildcards.corpus).by_seed.values()
        for table in plan.tuned_grids.values()
    ]


def get_selection_negatives(wildcards):
    cell = Cell(wildcards.protocol, wildcards.system, wildcards.against)
    get_plan(wildcards.corpus).require(cell, key="the target")
    if not (negatives := get_plan(wildcards.corpus).get_selection_negatives(cell)):
        raise InputError(f"corpus {wildcards.corpus} has no tuning trials for {'/'.join(cell)}")
    return negatives


def get_point_tuning_scores(wildcards):
    plan, paths = get_plan(wildcards.corpus), locate(wildcards.corpus)
    protocol, system = wildcards.protocol, wildcards.system
    kinds = dict.fromkeys([IMPOSTOR, *get_selection_negatives(wildcards)])
    if plan.is_fusion(system) or find_training_corpus(wildcards):
        return list_tuning_scores(wildcards.corpus, protocol, system, kinds)
    if all(split.name in plan.protocol(protocol).tuned_on for split in plan.protocol(protocol).tuning):
        # Every tuning split is judged too, so its raw scores exist already.
        return [paths.scores(Cell(protocol, system, kind)) for kind in kinds]
    return [paths.tuning(protocol, system, kind, is_clean=True) for kind in kinds]


def get_point_fusion(wildcards):
    return get_fusion(wildcards) if get_plan(wildcards.corpus).is_fusion(wildcards.system) else []


def get_tuning_eer_settings(wildcards):
    return {"negatives": get_selection_negatives(wildcards)} | get_fusion_settings(wildcards)


def get_grid_table(wildcards):
    table = get_plan(wildcards.corpus).tuned_grids.get(wildcards.sweep)
    if table is None or table.best_cell.protocol != wildcards.protocol:
        raise InputError(f"corpus {wildcards.corpus} has no {wildcards.sweep} with {wildcards.protocol} tuning trials")
    return table


def get_tuning_eers(wildcards):
    """Under `leave_one_attack_out`, those of the fits without the attack, whose scores are judged."""
    paths = locate(wildcards.corpus)
    cells = map(get_plan(wildcards.corpus).resolve_cell, get_grid_table(wildcards).cells)
    return [paths.file(cell.protocol, "grids", cell.system, f"{cell.against}.json") for cell in cells]


def get_grid_scores(wildcards):
    plan, cells = get_plan(wildcards.corpus), get_grid_table(wildcards).cells
    return [locate(wildcards.corpus).scores(source) for cell in cells for source in plan.score_sources(cell)]


def get_selection_settings(wildcards):
    plan, table = get_plan(wildcards.corpus), get_grid_table(wildcards)
    points = hash_param({cell.system: plan.score_sources(cell) for cell in table.cells})
    return describe_measurement(plan, table.cells[0]) | {"cell": table.best_cell, "points": points}
