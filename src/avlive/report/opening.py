"""The few findings that open the page, for a reader who knows neither avlive nor its measures."""

from collections.abc import Iterator

import pandas as pd

from avlive.evaluation.cell import A_PRIORI
from avlive.evaluation.trials import CLEAN, Cell, is_control
from avlive.features.conditions import parse_condition
from avlive.protocols.splits import GIVEN, PAPER, STRICT
from avlive.report import comparisons
from avlive.report.eer_tables import declared_notes
from avlive.report.printed import Finding
from avlive.report.results import CHANCE_PCT, Results, Row
from avlive.report.sources import by_system, each_fake_once, is_attack, main_cells
from avlive.report.wording import describe_decisions, eer_phrase, format_range, listed, mark, percent, plural

TESTED_ON = {
    STRICT: "on speakers unseen in training",
    PAPER: "on speakers also seen in training",
    GIVEN: "on the corpus's own trials",
}


def opening(results: Results) -> list[Finding]:
    """At most four. No oracle and no invalid cell has a part in them."""
    if not results.outline.tables:
        return []
    return [*_impostors(results), *_fakes(results), *_published(results)]


def _impostors(results: Results) -> Iterator[Finding]:
    for topic, cells in zip(
        ["Telling people apart", "In noise"], comparisons.group_impostor_cells(results), strict=False
    ):
        working = {*cells.system[~_guessing(cells)]}
        name = next((name for name in _featured(results) if name in working), cells.system.iloc[0])
        lead = next(cells[cells.system == name].itertuples())
        text = f"{name} has an error rate of {_rate(lead)} against impostors, {_setting(lead)}"
        text += "." if name in working else ": not measurably better than guessing."
        if lead.threshold_kind == A_PRIORI:
            text += f" {describe_decisions(lead)}"
        if len(others := cells.drop(lead.Index)):
            subject = f"{others.system.iloc[0]} has" if len(others) == 1 else f"{len(others)} other systems have"
            text += f" {subject} an error rate of {format_range(others.eer_pct)}%."
        yield Finding(topic, text, section=_section(results, lead.cell), names=(name,))


def _fakes(results: Results) -> Iterator[Finding]:
    outline = results.outline
    declared = results.frame(c for c in each_fake_once(outline, main_cells(outline)) if is_attack(c.against))
    groups = [own for own in map(results.valid, by_system(declared.cell[~declared.oracle])) if len(own)]
    if not groups:
        return
    featured = _featured(results)[:1]
    # A row for each group: its cell with the highest EER, with all the group's attacks in ``against``.
    systems = pd.DataFrame([{**own.loc[own.eer_pct.idxmax()], "against": " ".join(own.against)} for own in groups])
    lead = min(
        systems.itertuples(),
        key=lambda row: (row.system not in featured, row.condition != CLEAN, -len(row.against.split()), row.eer_pct),
    )
    cells, hardest = groups[lead.Index], results[lead.cell]
    text = f"{hardest.system} has an error rate of {_rate(hardest)} against {_named(hardest)}"
    text += f", its highest of {plural(len(cells), 'attack')}" * (len(cells) > 1) + f", {_setting(hardest)}."
    if hardest.threshold_kind == A_PRIORI:
        text += (
            f" With its threshold fixed beforehand, it rejected {format_range(cells.frr_pct)}% of genuine attempts and "
            f"accepted {format_range(cells.far_pct)}% of an attack's fakes."
        )
    text += _describe_ranking(comparisons.select_comparable(systems, lead))
    rivals = {name for table in outline.tables if table.main for name in table.headline.systems} - {hardest.system}
    names = [hardest.system, hardest.against]
    for own in [cells, *(own for own in groups if own.system.iloc[0] in rivals)]:
        if unstopped := listed(map(_named, own[_guessing(own)].itertuples())):
            text += f" {own.system.iloc[0]} does not measurably beat guessing against {unstopped}."
            names.append(own.system.iloc[0])
    tried = results.frame(c for c in main_cells(outline) if c._replace(against=hardest.against) == hardest.cell)
    controls = tried[tried.valid & tried.against.map(is_control)]
    if _guessing(controls).any():
        text += f" A genuine recording, played back, is not stopped by {hardest.system}."
    seen = {"tuned on other trials": cells.tuned_on_attack, "trained on other fakes": cells.trained_on_attack}
    notes = [f"{hardest.system} was {how} of {listed(cells.against[rows])}." for how, rows in seen.items() if any(rows)]
    if invalid := listed(tried.against[~tried.valid]):
        text += f" Not measured, and so not counted: {invalid}."
    if marked := listed(_named(row) for row in cells.itertuples() if row.shortcut):
        text += f" A low error rate against {marked} may come from a shortcut."
    for table in outline.tables:
        notes += declared_notes(results, [note for note in table.notes if note.part], [*cells.cell])
    note = " ".join(dict.fromkeys(notes))
    yield Finding("Fakes", text, section=_section(results, hardest.cell), note=note, names=tuple(names))


def _describe_ranking(systems: pd.DataFrame) -> str:
    """Which of these comparable ``systems`` have the lowest worst-case EER, or "" for a single system."""
    if len(systems) < 2:
        return ""
    lowest = comparisons.select_lowest(systems, "eer_pct")
    names = "all have the same" if len(lowest) == len(systems) else listed(lowest.system, most=3)
    if len(lowest) < len(systems):
        names += " has the lowest" if len(lowest) == 1 else " share the lowest"
    return (
        f" Of {len(systems)} systems measured against the same attacks, {names} worst-case error rate, "
        f"{percent(lowest.eer_pct.min())}%."
    )


def _published(results: Results) -> Iterator[Finding]:
    papers: dict[str, list[pd.DataFrame]] = {}
    for table, cells in comparisons.compare_with_published(results):
        papers.setdefault(table.authors, []).append(cells)
    sentences = [
        f"{authors}'s figures {comparisons.describe_agreement(pd.concat(frames))}."
        for authors, frames in papers.items()
    ]
    if sentences:
        sentences.append("Theirs are from other data, and only those that this study repeats are counted.")
        yield Finding("Published figures", " ".join(sentences), section="more")
    elif results.outline.is_synthetic and (tables := [table for table in results.outline.tables if table.published_on]):
        text = "The tables show them for reference only: synthetic speakers can neither confirm nor contradict them."
        yield Finding("Published figures", text, section=tables[0].section)


def _featured(results: Results) -> list[str]:
    """The systems to speak of first. Without a main table there are none, and the lowest EER decides."""
    return [name for table in results.outline.tables if table.main for name in table.featured]


def _guessing(cells: pd.DataFrame) -> pd.Series:
    return cells.upper_limit_pct >= CHANCE_PCT


def _rate(row: Row) -> str:
    return eer_phrase(row) + " (one speaker, so no interval)" * pd.isna(row.eer_low_pct)


def _named(row: Row) -> str:
    return f"{row.against}{mark(row)}"


def _setting(row: Row) -> str:
    tested = f"after training on {row.trained_on}" if row.trained_on else TESTED_ON[row.protocol]
    kind, snr_db = parse_condition(row.condition)
    if kind != CLEAN:
        return f"in {kind} noise at a signal-to-noise ratio of {snr_db:g} dB, {tested}"
    return tested if row.condition == CLEAN else f"with {row.condition}, {tested}"


def _section(results: Results, cell: Cell) -> str:
    return next(table.section for table in results.outline.tables if cell in table.cells)
