"""What the report's jobs need of the config and the corpus, as plain frozen values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import yaml

from avlive.evaluation.costs import Costs
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR, Cell, is_control
from avlive.features.extractor import STREAM_OF
from avlive.plotting.palette import SeriesStyle, assign_styles
from avlive.protocols.splits import PAPER
from avlive.report.glossary import Term, terms
from avlive.study.config import Corpus
from avlive.study.declared import FIGURE_GROUPS, LAYOUT_CAVEATS
from avlive.study.given_asv import GivenAsv, find_given_asv
from avlive.study.plan import CorpusPlan, Study
from avlive.study.tables import ModelFigure, Table, leading_table
from avlive.study.tandems import Tandem, find_tandems

MAX_MODELS_PER_FIGURE = 3
MAX_HEADLINE_ROWS = 4
RECORDED_LINE = "Fakes that came with the corpus, made elsewhere."


class DrawnModel(NamedTuple):
    figure: ModelFigure
    protocol: str
    system: str
    negatives: tuple[str, ...]
    """What a fusion was tuned against. Empty for a plain system."""


@dataclass(frozen=True)
class Outline:
    """All that the tables and figures depend on, besides the result files."""

    corpus: str
    label: str
    is_synthetic: bool
    tables: tuple[Table, ...]
    leaves: dict[str, tuple[str, ...]]
    """The plain systems behind each system."""
    oracles: tuple[str, ...]
    tuned_on_attack: tuple[Cell, ...]
    trained_on_attack: tuple[Cell, ...]
    unjudged_fakes: dict[str, tuple[int, int]]
    """By protocol, the recorded fakes that it does not judge: the number that tune, and the number of others."""
    score_sources: dict[Cell, tuple[Cell, ...]]
    """For every cell, those whose score files hold its trials. The first has its live trials."""
    models: tuple[DrawnModel, ...]
    face_size: int
    within_session: bool
    recorded: tuple[str, ...]
    """The recorded attacks, with the pooled one."""
    restaged: tuple[str, ...]
    """The attacks that present genuine clips otherwise."""
    trained_on: tuple[tuple[str, str], ...]
    """The name and label of each corpus that the given protocol is fitted on, if not on this one."""
    seeds: tuple[int, ...]
    styles: dict[str, SeriesStyle]
    """By system or table row. They follow from the config alone, so all corpora have the same."""
    figure_titles: bool
    figure_width: float | None
    """In inches."""
    tandems: tuple[Tandem, ...]
    given_asv: GivenAsv
    tuned_grids: tuple[str, ...]
    """The names of the tables that have a `Table.best_cell`."""
    group_by: tuple[str, ...]

    @property
    def first_seed_suffix(self) -> str:
        """For the title of what shows single trials or a fitted model."""
        return f", seed {self.seeds[0]}" * (len(self.seeds) > 1)

    @property
    def training_label(self) -> str:
        return " and ".join(label for _, label in self.trained_on)


@dataclass(frozen=True)
class Provenance:
    """What the page says about the run. ``config`` and ``components`` are YAML."""

    label: str
    layout: str
    caveats: tuple[str, ...]
    skipped: tuple[str, ...]
    systems: list[Term]
    """Those of the first table, and of the first figure."""
    other_systems: list[Term]
    attacks: list[Term]
    n_systems: int
    n_attacks: int
    """Both with their variants. The control is no attack."""
    trained_on: str
    seeds: tuple[int, ...]
    resamples: int
    costs: Costs
    config: str
    components: str


def outline(plan: CorpusPlan) -> Outline:
    systems = {cell.system: plan.catalogue.pipeline(cell.system) for cell in plan.cells}
    oracles = tuple(name for name, pipeline in systems.items() if pipeline.oracle)
    figures = dict.fromkeys(figure for table in plan.tables for figure in table.model_figures)
    return Outline(
        corpus=plan.corpus.name,
        label=corpus_label(plan.corpus),
        is_synthetic=plan.corpus.is_demo,
        tables=tuple(replace(table, entries=tuple(table.entries)) for table in plan.tables),
        leaves={name: tuple(plan.leaves(name)) for name in systems},
        oracles=oracles,
        tuned_on_attack=tuple(cell for cell in plan.cells if cell.system not in oracles and _is_tuned(plan, cell)),
        trained_on_attack=tuple(cell for cell in plan.cells if plan.is_seen_in_training(plan.resolve_cell(cell))),
        unjudged_fakes={
            c.protocol: plan.count_unjudged_fakes(c.protocol) for c in plan.cells if c.against in plan.recorded
        },
        score_sources={cell: tuple(plan.score_sources(cell)) for cell in plan.cells},
        models=tuple(model for figure in figures for model in _drawn_models(plan, figure)),
        face_size=plan.study.config.face.face_size,
        within_session=plan.within_session,
        recorded=plan.recorded,
        restaged=tuple(plan.sharing([], [*dict.fromkeys(cell.against for cell in plan.cells)]).restaged),
        trained_on=_trained_on(plan),
        seeds=tuple(plan.by_seed),
        styles=_assign_system_styles(plan.study),
        figure_titles=plan.study.config.report.figure_titles,
        figure_width=plan.study.config.report.figure_width,
        tandems=find_tandems(plan.study.config, plan.catalogue, plan.cells),
        given_asv=find_given_asv(plan),
        tuned_grids=tuple(plan.tuned_grids),
        group_by=tuple(plan.corpus.group_by),
    )


def provenance(plan: CorpusPlan) -> Provenance:
    catalogue, config = plan.catalogue, plan.study.config
    systems = [name for cell in plan.cells for name in catalogue.pipeline(cell.system).members]
    attacks = [cell.against for cell in plan.cells if cell.against in catalogue.attacks]
    components = {
        "systems": {name: catalogue.system(name).settings for name in systems},
        "attacks": {name: catalogue.attack(name).settings for name in attacks},
        "extractors": {
            n: catalogue.component("extractors", n).settings for n in plan.features_used if n not in STREAM_OF
        },
    }
    recorded = tuple(dict.fromkeys(cell.against for cell in plan.cells if cell.against in plan.recorded))
    leading = [table] if (table := leading_table(plan.tables)) else []
    first = [
        cell.system for table in leading for cell in (*table.cells, *table.headline.in_noise) if cell in plan.cells
    ]
    shown = {name for term in terms(catalogue, "systems", first) for name in term.names}
    within_session = plan.within_session * (
        "These are within-session figures: some speakers enrol and are probed in the same session, which makes "
        "speakers look easier to tell apart than they are."
    )
    return Provenance(
        label=corpus_label(plan.corpus),
        layout=plan.corpus.layout,
        caveats=tuple(filter(None, [LAYOUT_CAVEATS.get(plan.corpus.layout), within_session])),
        skipped=tuple(plan.skipped),
        systems=terms(catalogue, "systems", first),
        other_systems=[term for term in terms(catalogue, "systems", systems) if {*term.names} - shown],
        attacks=[*terms(catalogue, "attacks", attacks), *[Term(recorded, RECORDED_LINE)] * bool(recorded)],
        n_systems=len({cell.system for cell in plan.cells}),
        n_attacks=len({name for name in (*attacks, *recorded) if not is_control(name)} - {ALL_RECORDED})
        or int(bool(recorded)),
        trained_on=" and ".join(label for _, label in _trained_on(plan)),
        seeds=tuple(plan.by_seed),
        resamples=config.metrics.resamples,
        costs=config.metrics.costs,
        config=_as_yaml(config.model_dump(mode="json")),
        components=_as_yaml(components),
    )


def corpus_label(corpus: Corpus) -> str:
    labels = {"demo": f"{corpus.name} (synthetic)", "deepfaketimit": "DeepfakeTIMIT (face-swapped VidTIMIT)"}
    return labels.get(corpus.layout, corpus.name)


def distinct_labels(outlines: Sequence[Outline]) -> dict[str, str]:
    """By corpus. Two of one layout get their names too."""
    labels = [each.label for each in outlines]
    return {o.corpus: o.label if labels.count(o.label) == 1 else f"{o.corpus}: {o.label}" for o in outlines}


def base_name(name: str) -> str:
    """A system's or an attack's name without its ``@variant``."""
    return name.partition("@")[0]


def _assign_system_styles(study: Study) -> dict[str, SeriesStyle]:
    groups = []
    for table in study.tables:
        rows = list(dict.fromkeys(entry.row for entry in table.entries))
        groups.append(rows if table.has_curves else rows[:MAX_HEADLINE_ROWS])
        groups.append(list(dict.fromkeys(cell.system for cell in table.det.cells)) if table.det else [])
    # Which other rows, systems and parts are drawn depends on the cells that a corpus can give.
    entries = [entry for table in study.tables for entry in table.entries]
    systems = dict.fromkeys(entry.cell.system for entry in entries)
    parts = (base_name(name) for system in systems for name in (system, *study.catalogue.pipeline(system).leaves))
    groups += [[name] for name in dict.fromkeys([*(entry.row for entry in entries), *systems, *parts])]
    return assign_styles(groups, fixed=assign_styles(FIGURE_GROUPS))


def _trained_on(plan: CorpusPlan) -> tuple[tuple[str, str], ...]:
    return tuple((name, corpus_label(plan.study.corpora[name].corpus)) for name in sorted(set(plan.corpus.train_on)))


def _drawn_models(plan: CorpusPlan, figure: ModelFigure) -> list[DrawnModel]:
    """One fit of each matching system: rather the system itself than a variant, and rather in the paper protocol."""
    cells = map(plan.resolve_cell, plan.cells)
    fitted = [cell._replace(system=name) for cell in cells for name in (cell.system, *plan.leaves(cell.system))]
    fitted.sort(
        key=lambda c: (c.system != figure.preferred, "@" in c.system, c.protocol != PAPER, c.against != IMPOSTOR)
    )
    chosen: dict[tuple[str, tuple[str, ...]], DrawnModel] = {}
    for protocol, system, against, _ in fitted:
        component = plan.catalogue.system(system)
        if component.source == figure.source and all(item in component.settings.items() for item in figure.settings):
            negatives = plan.negatives(system, against) if plan.is_fusion(system) else ()
            chosen.setdefault((base_name(system), negatives), DrawnModel(figure, protocol, system, negatives))
    return [*chosen.values()][:MAX_MODELS_PER_FIGURE]


def _is_tuned(plan: CorpusPlan, cell: Cell) -> bool:
    negatives = plan.negatives((fitted := plan.resolve_cell(cell)).system, cell.against)
    if ALL_RECORDED in negatives and cell.against in plan.recorded[:-1]:
        return fitted == cell and cell.against in plan.list_tuning_attacks(cell)
    if cell.against in plan.recorded and ALL_RECORDED in (cell.against, *negatives):
        return not set(negatives).isdisjoint(plan.recorded)
    return cell.against != IMPOSTOR and base_name(cell.against) in map(base_name, negatives)


def _as_yaml(values: object) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)
