"""The EER of each subgroup, with its interval."""

from collections.abc import Iterator

from avlive.plotting.style import add_legend, create_panels, get_line_options
from avlive.report import wording
from avlive.report.figures.drawing import Drawing, shorten_label
from avlive.report.figures.eer_plots import plot_eer_dots
from avlive.report.results import Results
from avlive.report.subgroup_tables import SECTION, SUBGROUP_NOTE, list_breakdowns

MAX_SERIES, MAX_PANELS, MAX_VALUES = 4, 4, 24


def draw_subgroups(results: Results) -> Iterator[Drawing]:
    """A figure for each breakdown, with a panel for each of the table's first columns."""
    for name, table, group_column, entries in list_breakdowns(results):
        if (valid := entries.query("valid")).empty:
            continue
        rows = sorted(valid.row.unique(), key=lambda row: row not in table.featured)[:MAX_SERIES]
        values = valid.groupby("value").n_target.max().nlargest(MAX_VALUES).index
        cells = valid[valid.row.isin(rows) & valid.value.isin(values)]
        cells = cells.assign(series=cells.row)[cells.column.isin(cells.column.unique()[:MAX_PANELS])]
        height = max(2.0, 0.7 + len(values) * (0.12 + 0.05 * len(rows)))
        figure, axes = create_panels(
            cells.column.nunique(),
            results.outline.figure_width,
            size=(3.9, height),
            min_size=(2.9, height),
            max_columns=2,
        )
        line_options = get_line_options(rows, results.outline.styles)
        for ax, (_, panel) in zip(axes, cells.groupby("column", sort=False), strict=True):
            subgroups = (own for _, own in panel.groupby("value", sort=False))
            labels = [f"{shorten_label(own.value_label.iloc[0])} ({wording.trial_counts(own)})" for own in subgroups]
            plot_eer_dots(ax, panel, "value", labels, line_options)
            ax.set(title=panel.column_label.iloc[0] + wording.mark(panel.iloc[0]), ylabel=group_column, xlim=(0, None))
        add_legend(figure, axes, dict(zip(cells.series, cells.row_label, strict=True)))
        caption = f"EERs with {wording.describe_bars(cells)}; trial counts are targets / negatives. {SUBGROUP_NOTE}"
        if len(cells) < len(entries):
            caption += f" It shows {len(cells):,} of the {len(entries):,} entries of the table {name}."
        caption += f" {wording.ORACLE_NOTE}" * any(cells.oracle)
        title = f"{wording.title_of(table)}, by {group_column}"
        yield Drawing(name, SECTION, title, caption, figure, wording.give_aways(cells))
