# Inputs and settings of the rules in report.smk.

from functools import cache
from types import SimpleNamespace

from avlive.core.errors import InputError
from avlive.core.hashing import content_hash
from avlive.report import sources
from avlive.report.outline import outline
from avlive.report.outline import provenance
from avlive.report.page import TEMPLATE
from avlive.workflow.stamps import hash_param, ignore_param


@cache
def get_outline(corpus):
    return outline(get_plan(corpus))


def list_cell_tables(*corpora):
    """Each corpus's cells.csv, with its shortcut check if it has recorded fakes."""
    checked = [locate(corpus).shortcuts for corpus in corpora if get_plan(corpus).recorded]
    return [locate(corpus).file("cells.csv") for corpus in corpora] + checked


def get_cell_table(wildcards):
    return list_cell_tables(wildcards.corpus)


def get_all_cell_tables(wildcards):
    return list_cell_tables(*STUDY.corpora)


def list_sole_training_corpus(corpus):
    """A cross-corpus table shows it beside `corpus`."""
    return [name for name, _ in trained_on] if len(trained_on := get_outline(corpus).trained_on) == 1 else []


def get_further_seeds_scores(wildcards):
    """The paired tests and the costs over all attacks read the trials of every seed."""
    cells = sources.table_sources(get_outline(wildcards.corpus)).scores
    _, *plans = get_plan(wildcards.corpus).by_seed.values()
    return [locate(plan.paths.name).scores(cell) for plan in plans for cell in cells]


def get_training_cell_table(wildcards):
    return list_cell_tables(*list_sole_training_corpus(wildcards.corpus))


def get_report_sources(find_sources):
    """The score tables and the models that a function of avlive.report.sources names."""

    def list_files(wildcards):
        paths, found = locate(wildcards.corpus), find_sources(get_outline(wildcards.corpus))
        yield from map(paths.scores, found.scores)
        for protocol, system in found.models:
            yield paths.model(protocol, system)
            yield from get_model_sources(SimpleNamespace(corpus=wildcards.corpus, protocol=protocol, system=system))
        yield from (paths.fusion(protocol, system, *negatives) for protocol, system, negatives in found.fusions)

    return list_files


def get_tracks(wildcards):
    is_tracked = "video" in get_plan(wildcards.corpus).streams_used
    return locate(wildcards.corpus).stream_index("video") if is_tracked else []


def get_shown_tracks(wildcards):
    return get_tracks(wildcards) if STUDY.config.report.show_faces else []


@cache
def hash_outline(corpus):
    return hash_param(get_outline(corpus))


def get_report_settings(wildcards):
    return {"paths": get_plan(wildcards.corpus).paths, "outline": hash_outline(wildcards.corpus)}


def get_table_settings(wildcards):
    training = hash_param(list(map(get_outline, list_sole_training_corpus(wildcards.corpus))))
    return get_report_settings(wildcards) | {"training": training, "metrics": STUDY.metrics}


def get_figure_settings(wildcards):
    return get_report_settings(wildcards) | {"show_faces": bool(get_shown_tracks(wildcards))}


def get_page_settings(wildcards):
    page = {"provenance": hash_param(provenance(get_plan(wildcards.corpus))), "template": content_hash(TEMPLATE)}
    return get_figure_settings(wildcards) | page


def get_outlines(wildcards):
    return {"outlines": hash_param(list(map(get_outline, STUDY.corpora))), "results": ignore_param(RESULTS)}


def get_cross_corpus_settings(wildcards):
    if not any(sources.carried_cells(get_outline(corpus)) for corpus in STUDY.corpora):
        raise InputError("there is no cross-corpus table: no corpus with a train_on has a cell in the given protocol")
    return get_outlines(wildcards)
