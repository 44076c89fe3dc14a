# Inputs and settings of the rules in export.smk.

from functools import cache

from avlive.core.errors import InputError
from avlive.deploy.model import Origin
from avlive.evaluation.trials import IMPOSTOR
from avlive.features.extractor import STREAM_OF
from avlive.protocols.splits import PAPER
from avlive.study.wanted_trials import wanted_trials
from avlive.systems.challenge.prompted import CHECKS


def get_model_parts(wildcards):
    return list(map(locate(wildcards.corpus).whole, get_plan(wildcards.corpus).leaves(STUDY.config.model)))


def get_model_tuning_scores(wildcards):
    plan, system = get_plan(wildcards.corpus), STUDY.config.model
    return list_tuning_scores(wildcards.corpus, plan.whole_protocol, system, plan.negatives(system, IMPOSTOR))


@cache
def list_exported_trials(corpus):
    plan = get_plan(corpus)
    return wanted_trials(plan.study, plan.corpus.name)


def get_exported_protocols(wildcards):
    protocols = (trials.protocol for trials in list_exported_trials(wildcards.corpus))
    return list_files_of_protocols(wildcards.corpus, protocols)


def get_exported_features(wildcards):
    streams = get_plan(wildcards.corpus).raw_features
    for trials in list_exported_trials(wildcards.corpus):
        yield from list_feature_files(wildcards.corpus, streams, trials.against, (trials.condition,))


def get_exported_videos(wildcards):
    plan, kinds = get_plan(wildcards.corpus), (trials.against for trials in list_exported_trials(wildcards.corpus))
    shown = dict.fromkeys([IMPOSTOR, *filter(plan.is_rendered, kinds)]) if "video" in plan.streams else ()
    return list(map(locate(wildcards.corpus).videos, shown))


def get_whole_corpus_settings(wildcards):
    return describe_training(wildcards, "background") | {"design": get_plan(wildcards.corpus).design(PAPER)}


def get_model_settings(wildcards):
    plan, system = get_plan(wildcards.corpus), STUDY.config.model
    if plan.export_obstacle:
        raise InputError(f"corpus {wildcards.corpus} cannot give model.npz. {plan.export_obstacle}")
    features = (feature for leaf in (*plan.leaves(system), *CHECKS) for feature in plan.needs(leaf))
    return {
        "system": system,
        "members": describe_members(plan, system),
        "checks": {check: CATALOGUE.system(check) for check in CHECKS},
        "extractors": {name: CATALOGUE.component("extractors", name) for name in features if name not in STREAM_OF},
        "tracker": STUDY.config.tracker,
        "negatives": plan.negatives(system, IMPOSTOR),
        "origin": Origin(wildcards.corpus, plan.corpus.is_demo, plan.whole_protocol, plan.recorded),
    }


def get_trial_export_settings(wildcards):
    trials, streams = list_exported_trials(wildcards.corpus), get_plan(wildcards.corpus).raw_features
    corpus = open_corpus(wildcards, streams, *dict.fromkeys(each.against for each in trials))
    return {"corpus": corpus, "trials": trials, "needs": streams}
