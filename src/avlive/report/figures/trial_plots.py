"""Figures of single trials: DET curves, score distributions, and errors by speaker."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import ndtri

from avlive.core.arrays import Floats
from avlive.evaluation.cell import A_PRIORI, pooled_eer_threshold
from avlive.evaluation.counting import counted
from avlive.evaluation.metrics import det_points
from avlive.evaluation.trials import IMPOSTOR, TARGET, Cell, is_control
from avlive.plotting.palette import COLOURS, GREY
from avlive.plotting.style import add_legend, create_panels
from avlive.report import wording
from avlive.report.figures.drawing import MAX_SPEAKERS, Drawing
from avlive.report.results import Results, Row
from avlive.report.sources import det_figures
from avlive.report.speaker_errors import ERRORS, count_errors, errors_title

DET_TICKS_PCT = (0.1, 1, 5, 20, 50, 80)
DET_LIMITS = (0.001, 0.9)
DET_STEPS = 200
MAX_DOTS = 200
GOLDEN_RATIO = 0.618034


def probit(shares: ArrayLike) -> Floats:
    """The normal deviate, with rates beyond the axes drawn on their edge."""
    return ndtri(np.clip(shares, DET_LIMITS[0], 1 - DET_LIMITS[0]))


def det_curves(results: Results) -> Iterator[Drawing]:
    limits = probit(DET_LIMITS) + np.array([-0.08, 0])
    for name, subject, declared, labels in det_figures(results.outline):
        if (cells := results.valid(declared)).empty:
            continue
        figure, axes = create_panels(
            cells.against.nunique(), results.outline.figure_width, size=(2.9, 2.8), min_size=(1.5, 1.5)
        )
        for ax, (against, own) in zip(axes, cells.groupby("against", sort=False), strict=True):
            for row in own.itertuples():
                colour, marker, dashes = results.outline.styles[row.system]
                plot_line, eer = partial(ax.plot, color=colour, dashes=dashes), probit(row.eer_pct / 100)
                plot_line(*_compute_det_curve(results, row))
                plot_line(eer, eer, marker=marker, markeredgewidth=0, clip_on=False, zorder=3, label=row.system)
            ax.plot(limits, limits, color=GREY, linewidth=0.5)
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_ticks(probit(np.array(DET_TICKS_PCT) / 100), [f"{tick:g}" for tick in DET_TICKS_PCT])
            across, up = ("FAR", "FRR") if against == IMPOSTOR else ("APCER", "BPCER")
            ax.set(xlim=limits, ylim=limits, xlabel=f"{across} (%)", ylabel=f"{up} (%)")
            ax.set_title(
                f"{wording.against_label(against)}{wording.mark(own.iloc[0])}, {wording.trial_counts(own)} trials"
            )
        renamed = {
            row.system: dict(labels).get(row.system, row.system) + " (oracle)" * row.oracle
            for row in cells.itertuples()
        }
        add_legend(figure, axes, renamed)
        first = cells.iloc[0]
        title = f"DET curves of {subject}, {wording.condition_label(first.condition)}, {first.protocol} protocol"
        caption = (
            "Both axes are probit. A marker is the EER, and trial counts are targets / negatives. "
            "Rates below 0.1% are drawn on the edge, so a system with no error is a marker in the corner."
        )
        yield Drawing(f"det-{name}", "det", title, caption, figure, wording.give_aways(cells))


def distributions(results: Results) -> Iterator[Drawing]:
    if not (groups := results.featured()):
        return
    figure, axes = create_panels(
        len(groups), results.outline.figure_width, max_columns=2, size=(4.3, 1.1 + 0.2 * max(map(len, groups)))
    )
    for ax, cells in zip(axes, groups, strict=True):
        _strips(ax, results, cells)
    caption = (
        f"A dot is a trial; of more than {MAX_DOTS}, evenly spaced ranks are drawn. Black bars are medians, and "
        "dashed lines are thresholds on the score: a priori, one a fold, to which a fusion may add thresholds on its "
        "parts; a posteriori, the EER's against the first negatives that were measured. Trials that failed have no "
        "score, and are not drawn."
    )
    shortcuts = wording.give_aways(results.frame(cell for cells in groups for cell in cells))
    yield Drawing("score-distributions", "distributions", "Scores by kind of trial", caption, figure, shortcuts)


def errors_by_speaker(results: Results) -> Iterator[Drawing]:
    for cells in results.featured()[:1]:
        counts = count_errors(results, cells).fillna({"error_pct": 0})
        errors = counts[~counts.is_total].groupby("speaker").n_errors.sum()
        shown = counts.is_total | counts.speaker.isin(errors.nlargest(MAX_SPEAKERS).index)
        kinds = counts[shown].groupby("kind", sort=False)
        height, width = 0.7 + 0.15 * kinds.size().max(), results.outline.figure_width
        figure, axes = create_panels(len(kinds), width, size=(2.6, height), min_size=(1, height), sharey=True)
        sexes = {"female": COLOURS[1], "male": COLOURS[0], "": GREY}
        for ax, (kind, own) in zip(axes, kinds, strict=True):
            own = own.assign(position=range(len(own)))  # not the label: a speaker may be called "all male"
            sns.barplot(own, x="error_pct", y="position", hue="sex", palette=sexes, orient="y", legend=False, ax=ax)
            for row in own.itertuples():
                ax.text(row.error_pct, row.position, f" {row.share}", va="center", fontsize=7)
            ax.set(xlabel=f"{ERRORS[kind]} (%)", ylabel="", xlim=(0, 1.35 * max(own.error_pct.max(), 5)))
            ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(100, ax.get_xlim()[1])])
        axes[0].set_yticks(own.position, own.label)
        for label, is_total in zip(axes[0].get_yticklabels(), own.is_total, strict=True):
            label.set_fontweight("bold" if is_total else "normal")
        totals = ", and for each sex below its speakers" * any(counts.is_total)
        caption = f"Errors / trials for each claimed speaker{totals}. The control is left out."
        if not shown.all():
            caption += f" Of {len(errors):,} speakers, the {MAX_SPEAKERS} with most errors are drawn."
        yield Drawing("errors-by-speaker", "speakers", errors_title(results[cells[0]], counts), caption, figure)


def _compute_det_curve(results: Results, row: Row) -> list[Floats]:
    """The false accept rates and the false reject rates, as probits."""
    table = results.trials(row.cell)
    targets, negatives = (table["score"][counted(table, kind)] for kind in (TARGET, row.against))
    rates = np.array(det_points(targets=targets, negatives=negatives))
    # Tied scores give a line that is straight in the rates, and so a curve on these axes.
    tied = np.flatnonzero((np.diff(rates) != 0).all(axis=0))
    along = np.union1d(np.arange(rates.shape[1]), tied[:, None] + np.linspace(0, 1, DET_STEPS // (len(tied) or 1) + 2))
    return [probit(np.interp(along, np.arange(len(rate)), rate)) for rate in rates]


def _strips(ax: Axes, results: Results, cells: list[Cell]) -> None:
    table, first = results.trials(*cells), results[cells[0]]
    kinds = list(dict.fromkeys([TARGET, *[IMPOSTOR] * (IMPOSTOR in table["kind"]), *(cell.against for cell in cells)]))
    labels, marks = [], {cell.against: wording.mark(results[cell]) for cell in cells}
    for position, kind in enumerate(kinds):
        scores = np.sort(table["score"][(table["kind"] == kind) & ~table["failed"]])
        labels.append(f"{wording.against_label(kind)}{marks.get(kind, '')}, n = {len(scores):,}")
        if len(scores):
            dots = scores[np.linspace(0, len(scores) - 1, min(len(scores), MAX_DOTS)).round().astype(int)]
            spread = (np.arange(len(dots)) * GOLDEN_RATIO % 1 - 0.5) * 0.6  # a strip plot's jitter would be random
            colour = GREY if is_control(kind) else {TARGET: COLOURS[0], IMPOSTOR: COLOURS[4]}.get(kind, COLOURS[1])
            ax.scatter(dots, position + spread, color=colour, s=4, linewidth=0, alpha=0.8)
            ax.vlines(np.median(scores), position - 0.4, position + 0.4, color="black", linewidth=1.3, zorder=3)
    is_a_priori = first.threshold_kind == A_PRIORI
    for threshold in np.unique(table["threshold"] if is_a_priori else pooled_eer_threshold([table], [first.against])):
        ax.axvline(threshold, color="black", linewidth=0.6, linestyle="--")
    ax.set_yticks(range(len(kinds)), labels)
    unit = "log likelihood ratio" if first.calibrated else "not calibrated"
    ax.set(xlabel=f"score ({unit})", ylim=(len(kinds) - 0.4, -0.6))
    ax.set_title(f"{first.label}, {wording.condition_label(first.condition)}\n{wording.threshold_of(first)}")
