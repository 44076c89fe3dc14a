# Inputs and settings of the rules in scores.smk.

from functools import cache

from avlive.protocols.splits import STRICT
from avlive.workflow.loading import describe_origin
from avlive.workflow.stamps import ignore_param


def get_probe_features(wildcards):
    return list_system_features(wildcards, wildcards.against, (wildcards.condition,))


def get_tuning_features(wildcards):
    return list_system_features(wildcards, wildcards.against, tuple(STUDY.conditions))


def get_scores_from_tuning(wildcards):
    """Under `strict` each judged fold also tunes the others, so a fusion's tuning table has these trials already."""
    cell = get_cell(wildcards)
    is_held = (
        cell.protocol == STRICT and cell.condition in STUDY.conditions and cell[:3] in get_plan(wildcards.corpus).tuned
    )
    return locate(wildcards.corpus).tuning(*cell[:3]) if is_held else []


def get_parts_tuning_scores(wildcards):
    return list_tuning_scores(wildcards.corpus, wildcards.protocol, wildcards.system, wildcards.negatives.split("+"))


def get_fusion(wildcards):
    negatives = get_plan(wildcards.corpus).negatives(wildcards.system, wildcards.against)
    return locate(wildcards.corpus).fusion(wildcards.protocol, wildcards.system, *negatives)


def get_parts_scores(wildcards):
    cells_by_part = get_plan(wildcards.corpus).fused_from(get_cell(wildcards))
    return [locate(wildcards.corpus).scores(cell) for cells in cells_by_part.values() for cell in cells]


@cache
def get_origin():
    return ignore_param(describe_origin(workflow, STUDY))


def check_score_table(wildcards):
    """Refuse a table that the corpus cannot give. Its script records the config for `avlive compare`."""
    get_plan(wildcards.corpus).require(get_cell(wildcards), key="the target", live_only=True)
    return {"origin": get_origin()}


def get_scoring_settings(wildcards):
    return check_score_table(wildcards) | describe_system(wildcards, wildcards.against)


def get_tuning_settings(wildcards):
    return describe_system(wildcards, wildcards.against) | {"conditions": STUDY.conditions}


def describe_members(plan, system):
    """A fusion and all the systems below it."""
    return {name: plan.catalogue.system(name) for name in plan.get_pipeline(system).members}


def get_fusion_settings(wildcards):
    plan = get_plan(wildcards.corpus)
    return {
        "members": describe_members(plan, wildcards.system),
        "tuned_on": plan.protocol(wildcards.protocol).tuned_on,
        "train_on": find_training_corpus(wildcards),
    }


def get_fused_score_settings(wildcards):
    plan = get_plan(wildcards.corpus)
    return check_score_table(wildcards) | {
        "members": describe_members(plan, wildcards.system),
        "negatives": plan.negatives(wildcards.system, wildcards.against),
        "paths": plan.paths,
    }
