"""How numbers and names are written, the same in tables, figures and findings."""

from collections.abc import Collection, Iterable

import pandas as pd

from avlive.evaluation.cell import INTERVAL_METHOD
from avlive.evaluation.trials import ALL_RECORDED, CLEAN, IMPOSTOR, Cell, is_control
from avlive.features.conditions import parse_condition
from avlive.protocols.splits import GIVEN, PAPER, STRICT
from avlive.report.printed import Column, Field, column
from avlive.report.results import Row
from avlive.report.seed_means import SD_SUFFIX
from avlive.study.tables import EER, MEASURES, Table

MISSING = "\N{EN DASH}"
SHORTCUT = "\N{DOUBLE DAGGER}"
SHORTCUT_NOTE = (
    f"{SHORTCUT} A shortcut (a trait such as frame size or loudness) tells these fakes from the live clips, "
    "so few errors need not mean that a system detects fakes."
)
PROTOCOL_NOTES = {
    GIVEN: "Given protocol: the corpus's own lists. Background models, fusion, calibration and the a-priori threshold "
    "come from its background and tuning speakers, or from the corpora that it is trained on.",
    PAPER: "Paper protocol: the background models have seen the tested speakers, and thresholds are set on the test "
    "scores (a posteriori).",
    STRICT: "Strict protocol: background models, fusion, calibration and the a-priori threshold come from other "
    "speakers. The EER itself is read off the pooled test scores.",
}
ORACLE_NOTE = "An oracle is fitted on the very trials it is judged on: it is a bound, not a result."
EER_NOTE = f"Equal error rate (EER) in per cent, with its 95% interval {INTERVAL_METHOD}; 50 is chance."
SEEDS_NOTE = "Each figure is the mean over {} seeds. A number after ± is the sample standard deviation."


def describe_eer(cells: pd.DataFrame) -> str:
    return "Equal error rate (EER) in per cent; 50 is chance." if count_seeds(cells) > 1 else EER_NOTE


def count_seeds(cells: pd.DataFrame) -> int:
    return int(max(cells.n_seeds, default=1))


def describe_bars(cells: pd.DataFrame) -> str:
    """What the error bars of a figure of EERs show."""
    if (seed_count := count_seeds(cells)) == 1:
        return f"95% intervals {INTERVAL_METHOD}"
    return f"bars of one standard deviation about the mean over {seed_count} seeds"


def common_notes(cells: pd.DataFrame, within_session: bool) -> list[str]:
    """The notes that any table of these rows of `Results.cells` needs."""
    notes = [PROTOCOL_NOTES[protocol] for protocol in cells.protocol.unique()]
    if raw := listed(cells.system[~cells.calibrated]):
        notes.append(f"There is nothing to tune {raw} on: scores are raw, and thresholds are set a posteriori.")
    if trained_on := "; ".join(filter(None, cells.trained_on.unique())):
        notes.append(f"Trained on: {trained_on}.")
    notes += trial_notes(cells)
    if within_session:
        notes.append("Within-session figures: some speakers enrol and are probed in the same session.")
    return notes


def trial_notes(cells: pd.DataFrame) -> list[str]:
    notes = [SEEDS_NOTE.format(count_seeds(cells))] * (count_seeds(cells) > 1)
    if shortcuts := give_aways(cells):
        notes.append(f"{SHORTCUT} A shortcut tells these fakes from the live clips. {shortcuts}")
    if restaged := listed(cells.against[cells.restaged]):
        notes.append(
            f"Nothing is rendered for {restaged}: the cues for a live talker see the genuine clip there, and cannot "
            "tell it from a target."
        )
    if (cells.against == ALL_RECORDED).any():
        notes.append(f"{ALL_RECORDED} pools the fakes of all recorded attacks.")
    if (cells.eer_pct.notna() & cells.eer_low_pct.isna()).any():
        notes.append("An EER on one speaker has no interval.")
    if cells.oracle.any():
        notes.append(ORACLE_NOTE)
    if any(map(is_control, cells.against)):
        notes.append("The control is the genuine recording, encoded like the fakes: its EER should be near 50.")
    if failed := cells.n_failed_target.max():
        notes.append(f"Target trials that could not be processed count as rejected: at most {failed:,} in a cell.")
    return notes


def give_aways(cells: pd.DataFrame) -> str:
    """A sentence for each recorded attack with a shortcut."""
    names = cells.against + " in " + cells.corpus if "corpus" in cells else cells.against
    return " ".join(dict.fromkeys(f"{name}: {text}." for name, text in zip(names, cells.shortcut, strict=True) if text))


def mark(row: Row) -> str:
    return SHORTCUT if row.shortcut else ""


def title_of(table: Table) -> str:
    """A title that stands on its own, away from the page's headings."""
    return f"{table.authors}'s {table.title}" if table.published_on else table.title


def get_caption(table: Table) -> str:
    return table.caption or title_of(table)


def label_entries(table: Table, entries: pd.DataFrame) -> pd.DataFrame:
    """The rows of `Results.entries`, with the printed ``row_label`` and ``column_label``."""
    rows = entries.row.map(lambda name: table.row_labels.get(name, name))
    is_oracle = entries.groupby("row").oracle.transform("all")
    return entries.assign(
        row_label=[f"{row} (oracle)" if oracle else row for row, oracle in zip(rows, is_oracle, strict=True)],
        column_label=[table.column_labels.get(name) or against_label(condition_label(name)) for name in entries.column],
    )


def percent(value: float) -> str:
    """A value that is already in per cent, with a second decimal only where one would hide it."""
    if pd.isna(value):
        return MISSING
    nudged = value * (1 + 1e-9)  # 1 in 16 is 6.3 everywhere, whichever side of the tie a float falls
    return f"{nudged:.2f}" if 0 < abs(value) < 1 else f"{nudged:.1f}"


def format_range(values_pct: pd.Series) -> str:
    """Such as "0.0 to 4.2", or one value if the minimum and the maximum print alike."""
    return " to ".join(dict.fromkeys(map(percent, values_pct.agg(["min", "max"]))))


def cost(value: float) -> str:
    return MISSING if pd.isna(value) else f"{value:.3f}"


def interval(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"[{percent(low)}, {percent(high)}]"


def format_spread(row: Row, measure: str = EER) -> str:
    """The standard deviation over seeds or, with one seed, the interval if the measure has one."""
    if pd.notna(sd := getattr(row, measure + SD_SUFFIX, float("nan"))):
        return f"± {(percent if MEASURES[measure].unit == '%' else cost)(sd)}"
    return interval(row.eer_low_pct, row.eer_high_pct) if measure == EER else ""


def eer_phrase(row: Row) -> str:
    return f"{percent(row.eer_pct)}% {format_spread(row)}".strip()


def eer_field(row: Row, mark: str = "") -> Field:
    if not row.valid:
        return Field("invalid")
    return Field(percent(row.eer_pct) + mark, format_spread(row), row.eer_pct)


def format_measure(row: Row, measure: str, mark: str = "") -> Field:
    """``measure`` is a key of `MEASURES`."""
    if measure == EER or not row.valid:
        return eer_field(row, mark)
    value = getattr(row, measure)
    text = MISSING if pd.isna(value) else (percent if MEASURES[measure].unit == "%" else cost)(value) + mark
    return Field(text, format_spread(row, measure))


def describe_measure(name: str) -> str:
    abbreviation, description, unit, _ = MEASURES[name]
    return f"{description} ({abbreviation}){ {'%': ', in per cent', 'bits': ', in bits'}.get(unit, '') }."


def describe_decisions(row: Row) -> str:
    """The error rates at an a-priori threshold, which can be high where the EER is 0."""
    return (
        f"With its threshold fixed beforehand, it rejected {percent(row.frr_pct)}% of genuine attempts and accepted "
        f"{percent(row.far_pct)}% of {'impostors' if row.against == IMPOSTOR else 'the fakes'}."
    )


def trial_counts(cells: pd.DataFrame) -> str:
    return format_counts(cells.n_target, cells.n_negative)


def format_counts(target_counts: Collection[int], negative_counts: Collection[int]) -> str:
    """Targets / negatives, as ranges where the cells differ."""
    limits = (dict.fromkeys([each.min(), each.max()]) for each in map(pd.Series, (target_counts, negative_counts)))
    return " / ".join("\N{EN DASH}".join(f"{count:,}" for count in each) for each in limits)


def trials_column(cells: pd.DataFrame) -> Column:
    texts = (
        f"{row.n_target:,.0f} / {row.n_negative:,.0f}" if pd.notna(row.n_target) else "" for row in cells.itertuples()
    )
    return column("Trials", (Field(text, quiet=True) for text in texts), "target / negative")


def cell_columns(cells: pd.DataFrame) -> list[Column]:
    """The system, negatives, condition and protocol of each row."""
    return [
        column("System", cells.label),
        column("Against", (against_label(row.against) + mark(row) for row in cells.itertuples())),
        column("Condition", map(condition_label, cells.condition)),
        column("Protocol", cells.protocol),
    ]


def condition_label(condition: str) -> str:
    """``white 10 dB`` for ``white-10db``. Any other text stays as it is."""
    kind, snr_db = parse_condition(condition)
    return condition if kind == CLEAN else f"{kind} {snr_db:g} dB"


def against_label(against: str) -> str:
    return f"{against} (control)" if is_control(against) else against


def setting_of(cell: Cell) -> str:
    """Such as "against impostors, clean, strict protocol"."""
    against = "impostors" if cell.against == IMPOSTOR else cell.against
    return f"against {against}, {condition_label(cell.condition)}, {cell.protocol} protocol"


def threshold_of(row: Row) -> str:
    return f"{row.protocol} protocol, {row.threshold_kind} threshold"


def listed(names: Iterable[str], *, most: int = 8) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
