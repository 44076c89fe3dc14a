"""Which tables a config asks for, what the report makes of them, and the variants of systems that they need."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from avlive.attacks.base import Restaging
from avlive.core.registry import IMPORTED, LATE_FUSION, PROJECTIONS
from avlive.evaluation.trials import CLEAN, IMPOSTOR, Cell, is_control
from avlive.features.conditions import all_conditions, parse_condition
from avlive.protocols.splits import GIVEN, PAPER, STRICT
from avlive.study import paper_tables
from avlive.study.catalogue import Catalogue
from avlive.study.config import Config, Settings, unknown_name
from avlive.study.countermeasure_tables import COUNTERMEASURES, declare_countermeasure_tables, select_attacks
from avlive.study.sweeps import MAX_VARIANT_LENGTH, build_grid, list_entries
from avlive.study.tables import (
    OURS,
    OWN,
    DetFigure,
    Entry,
    Headline,
    Note,
    Table,
    all_cells,
    by_attack,
    by_condition,
    loudest,
)
from avlive.systems.base import System

CHALLENGE = "challenge"
CUES = ("synchrony", "mouth-motion", "naturalness")
IDENTITY_SYSTEMS = ("robust-voice", "robust-face", "identity")
NEURAL = "neural"
WITHOUT_NETWORKS = {
    "neural-voice": "robust-voice",
    "neural-face": "robust-face",
    "neural-identity": "identity",
    "neural": "recommended",
}
CUE_VARIANTS: dict[str, Settings] = {
    "liveness@no-naturalness": {"parts": CUES[:2]},
    "liveness@no-realism": {"parts": CUES},
}
TIGHT_VARIANTS: dict[str, Settings] = {
    "synchrony@tight": {"tolerance_ms": 80},
    "liveness@tight": {"parts": {"synchrony": "synchrony@tight"}, "out_of_step": ("mismatch", "shifted")},
}
# Each of our systems, and the papers' systems that do the same job.
BASELINES_AGAINST_IMPOSTORS = {
    "robust-voice": ("mfcc", "voice-hmm"),
    "robust-face": ("face-grid",),
    "identity": ("av-association", paper_tables.ADAPTIVE),
    "recommended": ("av-association",),
    **{name: (plain,) for name, plain in WITHOUT_NETWORKS.items()},
}
BASELINES_AGAINST_ATTACKS = {
    "liveness": ("av-association",),
    "recommended": ("av-association",),
    "neural": ("recommended",),
}
BASELINES_OF_OWN_SYSTEMS = ("mfcc", "av-association")
FEATURED = ("recommended", "identity", "liveness", "av-association")
HEADLINE = Headline(
    ("av-association", "recommended"),
    caption="av-association is Liu and Huang's system, and mfcc the audio baseline of Chetty and Hossain.",
)
HEADLINE_IN_NOISE = ("mfcc", "av-association", "robust-voice", "identity")
FIGURE_GROUPS = (
    ("recommended", "av-association", "mfcc", "robust-voice", "identity", "face-grid", "liveness"),
    ("recommended", *IDENTITY_SYSTEMS, *WITHOUT_NETWORKS),
    ("mfcc", *paper_tables.LH_BY_CONDITION, "association", "association@printed"),
    paper_tables.CH_DET_SYSTEMS,
    tuple(paper_tables.WEIGHTINGS),
    (*PROJECTIONS, *(f"{method}-corr" for method in PROJECTIONS)),
    ("synchrony", *CUE_VARIANTS, "liveness", "liveness@tight"),
    ("recommended", "challenge", "joins", "prompted"),
)
"""Built-in systems that share a figure. They get their colours and markers first, so no config changes them."""
DESIGN_NOTE = Note(
    "The naturalness cue is never fitted on animated, puppet, spliced or transplant, but it was designed with them in "
    "view, so expect more errors against other fakes.",
    part="naturalness",
    attacks=("animated", "puppet", "spliced", "transplant"),
)
SHIFT_NOTE = Note(
    "By default liveness accepts a constant offset of up to 300 ms, which real recordings have and which gains an "
    "attacker nothing, so part of shifted is meant to pass. liveness@tight accepts 80 ms.",
    part="synchrony",
    attacks=("shifted",),
)
GRID_NOTE = Note("Every point is measured on the judged trials, so the lowest of these EERs is optimistic.")
MAX_COMPARED_POINTS = 9
"""A larger grid of several settings gets no DET curves and no paired tests."""
LAYOUT_CAVEATS = {
    "demo": "The speakers are synthetic. These figures show that the workflow runs, and say nothing about people.",
    "deepfaketimit": "The inner faces of this corpus were replaced by a network that follows the real mouth. The study "
    "treats each speaker as one live person; its figures are not figures on VidTIMIT. The features and constants of "
    "avlive's own systems and of association were chosen on 22 of this corpus's speakers, so their figures here are "
    "optimistic.",
}
SECTIONS = {
    **paper_tables.AUTHORS,
    "findings": "Findings",
    OWN: "Your tables",
    "subgroups": "Subgroups",
    "cross-corpus": "Across corpora",
    OURS: "Our systems",
    NEURAL: "Pretrained networks",
    CHALLENGE: "Spoken challenge",
    COUNTERMEASURES: "Countermeasures",
    "costs": "Operating points and tests",
    "det": "DET curves",
    "noise": "Noise and other conditions",
    "distributions": "Score distributions",
    "fusion": "Adaptive weights",
    "association": "Association",
    "speakers": "Speakers",
}
"""The page's headings, in order."""
REFERENCES = (
    "G. Chetty and E. Hossain. Multimodal Fusion for Robust Identity Authentication: Role of Liveness Checks. "
    "IntechOpen, 2011.",
    "M. Liu and T. S. Huang. Video Based Person Authentication via Audio/Visual Association.",
)
IN_PLAIN_WORDS = {
    "recommended": "avlive's complete system: it is meant to accept only the right person, talking live.",
    "identity": "avlive's check of who it is: voice and face, each weighted by its quality. It looks for no fakes.",
    "liveness": "avlive's check for a live talker, from several cues that must all hold. It does not check who it is.",
    "neural": "As recommended, with pretrained networks to check who it is.",
    "neural-identity": "As identity, with pretrained networks for voice and face.",
    "mfcc": "Chetty and Hossain's baseline: the voice alone, by Gaussian mixtures of its spectrum.",
    "eigenlip": "Chetty and Hossain's system on pictures of the lips alone.",
    "concat": "Chetty and Hossain's system on voice and lip features side by side.",
    **dict.fromkeys(PROJECTIONS, "Chetty and Hossain's systems on what voice and lips share, found in three ways."),
    "av-decision": "Liu and Huang's weighted sum of their voice and face scores.",
    "av-association": "Liu and Huang's complete system: voice, face, and whether the voice explains the face's motion.",
    LATE_FUSION: "Chetty and Hossain's fusion of the scores of several systems.",
    IMPORTED: "A system that ran elsewhere, known only by its scores.",
}
"""The report's line on a built-in system, by name or class, where the docstrings are for programmers."""


def variants(config: Config) -> dict[str, Settings]:
    known = paper_tables.VARIANTS | CUE_VARIANTS | TIGHT_VARIANTS
    for sweep in config.sweeps:
        inherited = known.get(sweep.system, {}) | config.systems.get(sweep.system, {}) if "@" in sweep.system else {}
        grid = build_grid(sweep)
        known |= {name: inherited | dict(zip(grid.settings, own, strict=True)) for name, own in grid.points.items()}
    return known


def declared_tables(
    config: Config, catalogue: Catalogue, *, recorded: Sequence[str] = (), protocol: str = STRICT
) -> list[Table]:
    """For a corpus with some ``recorded`` attacks, whose sweeps use ``protocol`` unless they name another.

    If that is `given`, it also replaces `strict` in avlive's own tables.
    """
    conditions = all_conditions(config.noise.kinds, config.noise.snr_db)
    own = catalogue.own_systems
    own_fusions = [f"mfcc+{name}" for name in own if "@" not in name and isinstance(catalogue.instance(name), System)]
    unprompted = [name for name in catalogue.attacks if not catalogue.instance(name, "attacks").needs_words]
    optional_attacks = select_attacks(catalogue)
    default_attacks = [name for name in unprompted if name not in optional_attacks]
    attacks = default_attacks if config.strict.attacks is None else config.strict.attacks
    built_in = [
        *_ours(config, catalogue, conditions, [*attacks, *recorded]),
        *_neural([*attacks, *recorded], conditions),
        *_challenge([name for name in catalogue.attacks if name not in unprompted], conditions),
        *declare_countermeasure_tables(catalogue, recorded),
        *paper_tables.chetty_hossain(conditions, own, own_fusions),
        *paper_tables.liu_huang(conditions, own),
    ]
    names = list(dict.fromkeys(name for table in built_in for name in (table.group, table.name)))
    for name in config.tables:
        if name not in names:
            raise unknown_name("tables", "table", name, names)
    tables = [table for table in built_in if {table.group, table.name} & set(config.tables) and table.entries]
    if protocol == GIVEN:
        tables = [_as_given(table) for table in tables if table.cells[0].protocol == STRICT]
    tables += [*_users(config), *_declare_sweeps(config, protocol)]
    cells = all_cells(tables)
    in_noise = tuple(
        cell
        for system in HEADLINE_IN_NOISE
        for cell in cells
        if cell[:3] == (PAPER, system, IMPOSTOR) and parse_condition(cell.condition)[0] in (CLEAN, "white")
    )
    # These follow the systems, into whichever table has them.
    return [
        replace(
            table,
            notes=(DESIGN_NOTE, SHIFT_NOTE, *table.notes),
            featured=FEATURED,
            baselines=(*_paper_baselines(table, own, (CLEAN, loudest(cells))), *table.baselines),
            headline=table.headline._replace(in_noise=in_noise),
            model_figures=paper_tables.MODEL_FIGURES,
        )
        for table in tables
    ]


def _as_given(table: Table) -> Table:
    def moved(cell: Cell) -> Cell:
        return cell._replace(protocol=GIVEN)

    return replace(
        table,
        name=table.name.replace(STRICT, GIVEN),
        title=table.title.replace(STRICT, GIVEN),
        entries=[entry._replace(cell=moved(entry.cell)) for entry in table.entries],
        baselines=tuple((moved(cell), moved(baseline)) for cell, baseline in table.baselines),
        det=table.det and table.det._replace(cells=tuple(map(moved, table.det.cells))),
    )


def _paper_baselines(table: Table, own_systems: Sequence[str], conditions: Sequence[str]) -> list[tuple[Cell, Cell]]:
    own = dict.fromkeys(own_systems, BASELINES_OF_OWN_SYSTEMS)
    pairs = []
    for cell in table.cells:
        baselines = own | (BASELINES_AGAINST_IMPOSTORS if cell.against == IMPOSTOR else BASELINES_AGAINST_ATTACKS)
        if cell.condition in conditions:
            pairs += [(cell, cell._replace(system=name)) for name in baselines.get(cell.system, ())]
    return pairs


def _ours(config: Config, catalogue: Catalogue, conditions: list[str], attacks: Sequence[str]) -> list[Table]:
    own = catalogue.own_systems
    overview = by_attack(STRICT, dict.fromkeys([*config.strict.systems, *own]), [IMPOSTOR, *attacks])
    identity = [*IDENTITY_SYSTEMS, *own]
    restaged = [name for name in catalogue.attacks if isinstance(catalogue.instance(name, "attacks"), Restaging)]
    fakes = [name for name in attacks if name not in ("still", *restaged)]
    degraded = [CLEAN, *config.conditions] if config.conditions else []
    cues = by_attack(STRICT, ["synchrony", *CUE_VARIANTS, "liveness"], sorted(fakes, key=is_control))
    return [
        Table(
            "overview",
            OURS,
            "Systems against impostors and attacks, strict protocol",
            overview,
            by_sex=True,
            main=True,
            det=DetFigure("overview", "the overview's systems", tuple(entry.cell for entry in overview)),
            headline=HEADLINE,
        ),
        Table(
            "identity-strict", OURS, "Identity in noise, strict protocol", by_condition(STRICT, identity, conditions)
        ),
        Table("identity-paper", OURS, "Identity in noise, paper protocol", by_condition(PAPER, identity, conditions)),
        Table("liveness-cues", OURS, "What each liveness cue adds, strict protocol", cues, ablation="Liveness cues"),
        Table(
            "liveness-shifted",
            OURS,
            "The default and the tight tolerance of offsets, strict protocol",
            by_attack(STRICT, ["liveness", "liveness@tight"], ["mismatch", "shifted"]),
        ),
        Table(
            "liveness-noise",
            OURS,
            "Liveness against mismatch in noise, strict protocol",
            by_condition(STRICT, ["liveness"], conditions, "mismatch"),
        ),
        Table(
            "identity-conditions",
            OURS,
            "Identity beyond noise, strict protocol",
            by_condition(STRICT, identity, degraded),
        ),
        Table(
            "liveness-conditions",
            OURS,
            "Liveness against mismatch beyond noise, strict protocol",
            by_condition(STRICT, ["liveness"], degraded, "mismatch"),
        ),
    ]


def _neural(against: Sequence[str], conditions: list[str]) -> list[Table]:
    """Each system on pretrained networks, below the one without that does its job."""
    systems = [name for pair in WITHOUT_NETWORKS.items() for name in reversed(pair)]
    attacks = by_attack(STRICT, systems[-2:], [IMPOSTOR, *against])
    tables = {
        "neural-attacks": ("against impostors and attacks", attacks),
        "neural-noise": ("against impostors in noise", by_condition(STRICT, systems[:-2], conditions)),
    }
    return [Table(name, NEURAL, f"Networks {title}, strict protocol", own) for name, (title, own) in tables.items()]


def _challenge(answers: Sequence[str], conditions: list[str]) -> list[Table]:
    """``answers`` are the attacks on a prompt."""
    attacks = by_attack(STRICT, ["recommended", "challenge", "joins", "prompted"], [*answers, "replay"])
    noise = by_condition(STRICT, ["challenge"], conditions, "reused")
    return [
        Table("challenge-attacks", CHALLENGE, "The spoken challenge against attacks, strict protocol", attacks),
        Table("challenge-noise", CHALLENGE, "The spoken challenge against reused in noise, strict protocol", noise),
    ]


def _users(config: Config) -> list[Table]:
    tables = []
    for own in config.own_tables:
        entries = [
            Entry(system, column, Cell(own.protocol, system, against, condition))
            for system in own.systems
            for column, (against, condition) in own.columns.items()
        ]
        table = _users_table(own.name, f"{own.name}, {own.protocol} protocol", entries, own.row_labels)
        column_labels = own.resolve_column_labels()
        tables.append(replace(table, caption=own.caption or "", measure=own.measure, column_labels=column_labels))
    return tables


def _declare_sweeps(config: Config, default_protocol: str) -> list[Table]:
    tables, name_counts = [], Counter[str]()
    for sweep in config.sweeps:
        grid, protocol = build_grid(sweep), sweep.protocol or default_protocol
        name = "-".join(["sweep", sweep.system, *grid.settings])[:MAX_VARIANT_LENGTH]
        name_counts[name] += 1
        name += f".{name_counts[name]}" if name_counts[name] > 1 else ""
        title = f"{sweep.system} by {' and '.join(grid.settings)}, against {sweep.against}, {protocol} protocol"
        table = _users_table(name, title, list_entries(grid, protocol, sweep.against), {})
        if grid.row_setting_count:
            table = replace(table, row_header=sweep.system)
            if len(grid.points) > MAX_COMPARED_POINTS:
                table = replace(table, baselines=(), det=None)
        tables.append(replace(table, grid=grid, notes=(GRID_NOTE,)))
    return tables


def _users_table(name: str, title: str, entries: list[Entry], row_labels: dict[str, str]) -> Table:
    """Its first system is the baseline of the others, and its DET curves are those of its first condition."""
    first, *_ = cells = [entry.cell for entry in entries]
    baselines = tuple((cell, cell._replace(system=first.system)) for cell in cells if cell.system != first.system)
    det_cells = tuple(cell for cell in cells if cell.condition == first.condition)
    det = DetFigure(f"own-{name}", name, det_cells, tuple(row_labels.items()))
    return Table(name, OWN, title, entries, row_labels=row_labels, baselines=baselines, det=det)
