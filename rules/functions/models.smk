# Inputs and settings of the rules in models.smk.

from avlive.core.errors import InputError
from avlive.evaluation.trials import CLEAN, IMPOSTOR
from avlive.protocols.splits import PAPER
from avlive.study.cached import CachedCorpus
from avlive.workflow.stamps import hash_param


def list_system_features(wildcards, against=IMPOSTOR, conditions=(CLEAN,)):
    return list_feature_files(wildcards.corpus, get_plan(wildcards.corpus).needs(wildcards.system), against, conditions)


def get_clean_features(wildcards):
    return list_system_features(wildcards)


def get_training_features(wildcards):
    """The live clips' and the recorded fakes' features, and those of the draws of the attacks in `trains_on`."""
    layers = get_plan(wildcards.corpus).list_draw_layers(wildcards.system)
    return list(dict.fromkeys(list_system_features(wildcards) + list_layer_files(wildcards.corpus, layers)))


def locate_stage(wildcards, stage):
    """Variants of a system share a training stage if they agree in the settings that it reads."""
    owner = CATALOGUE.find_stage_owner(wildcards.system, stage)
    return locate(wildcards.corpus).stage(wildcards.protocol, stage, owner)


def get_projection(wildcards):
    return locate_stage(wildcards, "projection") if get_plan(wildcards.corpus).is_projecting(wildcards.system) else []


def find_training_corpus(wildcards):
    """The corpus that `train_on` fits the system on, or None."""
    source, _ = get_plan(wildcards.corpus).tuning_source(wildcards.protocol)
    return source.paths.name if source.paths.name != wildcards.corpus else None


def get_background(wildcards):
    training = find_training_corpus(wildcards)
    return locate(training).whole(wildcards.system) if training else locate_stage(wildcards, "background")


def get_enrolments(wildcards):
    return locate_stage(wildcards, "enrolment")


def get_model_sources(wildcards):
    """The files that a model links to, and the features from which a long trial list is enrolled while it is scored."""
    is_listed = get_plan(wildcards.corpus).corpus.trials
    return [get_background(wildcards), get_enrolments(wildcards), *(get_clean_features(wildcards) if is_listed else ())]


def get_calibration_features(wildcards):
    kinds = (IMPOSTOR, *find_calibration_negatives(wildcards))
    return [file for kind in kinds for file in list_system_features(wildcards, kind)]


def find_calibration_negatives(wildcards):
    """What `calibrate_scores` scores beside the live trials, if it scores any."""
    plan = get_plan(wildcards.corpus)
    is_scored = plan.is_calibrated(wildcards.protocol, wildcards.system) and not find_training_corpus(wildcards)
    return plan.list_calibration_negatives(wildcards.system) if is_scored else ()


def list_tuning_scores(corpus, protocol, system, negatives):
    """Those of each plain system in turn. Under `train_on` they are the training corpus's."""
    plan = get_plan(corpus)
    source, tuned_in = plan.tuning_source(protocol)
    paths, kinds = locate(source.paths.name), dict.fromkeys([IMPOSTOR, *negatives])
    return [
        paths.tuning(
            tuned_in, leaf, kind, is_clean=not (plan.is_fusion(system) or (protocol, leaf, kind) in plan.tuned)
        )
        for leaf in plan.leaves(system)
        for kind in kinds
    ]


def get_carried_tuning_scores(wildcards):
    negatives = get_plan(wildcards.corpus).list_calibration_negatives(wildcards.system)
    files = list_tuning_scores(wildcards.corpus, wildcards.protocol, wildcards.system, negatives)
    return files if find_training_corpus(wildcards) else []


def describe_system(wildcards, *against, stage=None):
    """A plain system on a corpus. For a training `stage`, it has only the settings that this stage reads."""
    plan, system = get_plan(wildcards.corpus), wildcards.system
    if plan.is_fusion(system):
        raise InputError(f"{system} is a fusion, and so has no model or tuning scores of its own")
    return {
        "system": CATALOGUE.restrict_to_stage(system, stage) if stage else CATALOGUE.system(system),
        "needs": plan.needs(system),
        "corpus": CachedCorpus(plan.paths, plan.get_system_sharing(system, against)),
        "is_tuned": plan.is_calibrated(wildcards.get("protocol", PAPER), system),
    }


def describe_training(wildcards, stage):
    """`describe_system` for a stage that reads the background, with the attacks that it is trained on."""
    plan = get_plan(wildcards.corpus)
    attacks = [] if plan.is_fusion(wildcards.system) else plan.list_training_attacks(wildcards.system)
    settings = describe_system(wildcards, *attacks, stage=stage)
    return settings | {"draw_sources": hash_param(plan.list_draw_sources(wildcards.system))}


def get_stage_settings(stage):
    describe = describe_system if stage == "enrolment" else describe_training
    return lambda wildcards: describe(wildcards, stage=stage) | {"train_on": find_training_corpus(wildcards)}


def get_calibration_settings(wildcards):
    """The model links to files that may be another system's, so their names are settings too."""
    links = [get_background(wildcards), get_enrolments(wildcards)]
    return describe_system(wildcards, *find_calibration_negatives(wildcards)) | {"links": links}
