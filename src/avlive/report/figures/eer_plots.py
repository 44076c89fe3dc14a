"""Figures of EERs: against the condition, and the headline."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from avlive.core.arrays import Floats
from avlive.evaluation.trials import CLEAN
from avlive.features.conditions import DEGRADATIONS, parse_condition, parse_degradation
from avlive.plotting.palette import GREY
from avlive.plotting.style import LineOptions, add_legend, create_panels, get_line_options, wrap_text
from avlive.report import wording
from avlive.report.figures.drawing import Drawing
from avlive.report.outline import MAX_HEADLINE_ROWS
from avlive.report.results import Results
from avlive.study.tables import leading_table

CLEAN_GAP_DB = 10
DODGE = 0.012
MAX_TICK_LABEL_INCHES = 1.7


def condition_curves(results: Results) -> Iterator[Drawing]:
    """A figure for each table that has several conditions, with a panel for each kind of condition and of negative."""
    for table in results.outline.tables:
        cells = wording.label_entries(table, results.entries(table)).query("valid")
        if not table.curves or cells.condition.nunique() < 2:
            continue
        cells = cells.assign(series=cells.system, kind=[_kind_and_level(name)[0] for name in cells.condition])
        views = cells.loc[cells.kind != CLEAN, ["against", "kind"]].drop_duplicates().to_numpy()
        degraded = {found[0] for found in map(parse_degradation, cells.condition) if found}
        published = cells.dropna(subset="published")
        figure, axes = create_panels(
            len(views) + (not published.empty),
            results.outline.figure_width,
            size=(3.9, 2.7),
            max_columns=2,
            sharey=True,
        )
        line_options = get_line_options(cells.series, results.outline.styles)
        for ax, (against, kind) in zip(axes, views, strict=False):
            own = cells[(cells.against == against) & cells.kind.isin([CLEAN, kind])]
            _by_level(ax, own, line_options, kind * (kind in degraded))
            subject = f"{against}{wording.mark(own.iloc[0])}, {kind}{' noise' * (kind not in degraded)}"
            ax.set_title(f"{subject}; {wording.trial_counts(own)} trials")
        caption = (
            f"EER against the probes' {'condition' if degraded else 'signal-to-noise ratio'}, "
            f"{cells.protocol.iloc[0]} protocol, with {wording.describe_bars(cells)}."
        )
        if not published.empty:
            _by_level(
                axes[-1],
                published.assign(eer_pct=published.published, eer_low_pct=np.nan, eer_pct_sd=np.nan),
                line_options,
            )
            axes[-1].set_title("published, on other data")
            caption += f" Published: {table.published_on}."
        caption += f" {wording.ORACLE_NOTE}" if cells.oracle.any() else ""
        axes[0].set_ylim(bottom=0)
        add_legend(figure, axes, dict(zip(cells.series, cells.row_label, strict=True)) | table.labels)
        name = f"{'conditions' if degraded else 'noise'}-{table.name}"
        yield Drawing(name, "noise", wording.title_of(table), caption, figure, wording.give_aways(cells))


def headline(results: Results) -> Iterator[Drawing]:
    """The `Headline` of the main table, or else of the first. If it lacks those systems, its first rows."""
    table = leading_table(results.outline.tables)
    if table is None or (cells := wording.label_entries(table, results.entries(table)).query("valid")).empty:
        return
    if set() < set(table.headline.systems) <= set(cells.system):
        cells = cells[cells.system.isin(table.headline.systems)]
    cells = cells[cells.row.isin(cells.row.unique()[:MAX_HEADLINE_ROWS])]
    cells = cells.assign(series=cells.row)
    noise = results.valid(cell for cell in table.headline.in_noise if not parse_degradation(cell.condition))
    noise = noise.assign(series=noise.system)[: None if noise.condition.nunique() > 1 else 0]
    height = max(2.5, 0.22 * cells.column.nunique())
    figure, axes = create_panels(1 + (not noise.empty), results.outline.figure_width, size=(4.2, height))
    line_options = get_line_options([*cells.series, *noise.series], results.outline.styles)
    labels = {row.column: row.column_label + wording.mark(row) for row in cells.itertuples()}.values()
    plot_eer_dots(axes[0], cells, "column", [wrap_text(each, MAX_TICK_LABEL_INCHES) for each in labels], line_options)
    axes[0].axvline(50, color=GREY, linewidth=0.8, linestyle=":")
    axes[0].set(title=f"{cells.protocol.iloc[0]} protocol; {wording.trial_counts(cells)} trials", xlim=(0, None))
    if not noise.empty:
        _by_level(axes[1], noise, line_options)
        title = f"{noise.against.iloc[0]}s, {noise.protocol.iloc[0]} protocol; {wording.trial_counts(noise)} trials"
        axes[1].set(title=title, ylim=(0, None))
    add_legend(figure, axes, dict(zip(cells.series, cells.row_label, strict=True)))
    caption = (
        f"EERs with {wording.describe_bars(cells)}; trial counts are targets / negatives. "
        f"Lower is better, and 50% is chance. {table.headline.caption}"
    )
    caption += f" {wording.ORACLE_NOTE}" * any(cells.oracle)
    yield Drawing("headline", table.section, "Error rates", caption.strip(), figure, wording.give_aways(cells))


def get_bar_limits(cells: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The ends of the error bars that `wording.describe_bars` describes."""
    low, high = (cells.eer_pct - cells.eer_pct_sd).clip(lower=0), cells.eer_pct + cells.eer_pct_sd
    return low.fillna(cells.eer_low_pct), high.fillna(cells.eer_high_pct)


def plot_eer_dots(ax: Axes, cells: pd.DataFrame, key: str, labels: Sequence[str], line_options: LineOptions) -> None:
    """A row for each value of the column ``key``, with each series' EER and its bar. ``labels`` name the rows."""
    cells = cells.assign(position=cells[key].factorize()[0] + _dodge(cells) * 0.6 / cells.series.nunique())
    ax.hlines(cells.position, *get_bar_limits(cells), colors=[*cells.series.map(line_options["palette"])])
    sns.lineplot(cells, x="eer_pct", y="position", linewidth=0, clip_on=False, ax=ax, **line_options)
    ax.set_yticks(range(len(labels)), labels)
    ax.set(xlabel="EER (%)", ylabel="", ylim=(len(labels) - 0.5, -0.5))


def _by_level(ax: Axes, cells: pd.DataFrame, line_options: LineOptions, kind: str = "") -> None:
    """Each system's EER and its interval, in noise or in one ``kind`` of degradation. Clean is beyond the mildest."""
    own = np.array([_kind_and_level(name)[1] for name in cells.condition], float)
    levels, degradation = sorted(set(own) - {np.inf}) or [0.0], DEGRADATIONS.get(kind)
    gap = ((levels[-1] - levels[0]) / max(len(levels) - 1, 1) or 1) if degradation else CLEAN_GAP_DB
    clean = levels[0] - gap if degradation and degradation.higher_is_worse else levels[-1] + gap
    positions = np.where(own == np.inf, clean, own) + _dodge(cells) * DODGE * np.ptp([clean, *levels])
    colours = [*cells.series.map(line_options["palette"])]
    ax.vlines(positions, *get_bar_limits(cells), colors=colours, alpha=0.35, linewidth=1)
    sns.lineplot(cells.assign(position=positions), x="position", y="eer_pct", clip_on=False, ax=ax, **line_options)
    ax.set_xticks([*levels, clean], [*(f"{level:g}" for level in levels), CLEAN])
    ax.set(xlabel=degradation.axis if degradation else "SNR (dB)", ylabel="EER (%)")


def _kind_and_level(condition: str) -> tuple[str, float]:
    return parse_degradation(condition) or parse_condition(condition)


def _dodge(cells: pd.DataFrame) -> Floats:
    """Each row's system as a number, centred on 0, to set overlapping intervals apart."""
    numbers, systems = cells.series.factorize()
    return numbers - (len(systems) - 1) / 2
