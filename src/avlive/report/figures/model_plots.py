"""Figures of fitted models: the correlations of a projection, and the sigmoid of an adaptive fusion."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import MaxNLocator

from avlive.core.arrays import Arrays, unnest
from avlive.io.linked_arrays import LinkedArrays
from avlive.models.adaptive_weights import adaptive_c
from avlive.plotting.palette import COLOURS
from avlive.plotting.style import add_legend, create_panels, get_line_options
from avlive.report import wording
from avlive.report.figures.drawing import Drawing
from avlive.report.outline import DrawnModel, base_name
from avlive.report.results import Results


def judged_splits(path: str) -> list[str]:
    """The splits of a model's or a fusion's file whose trials are judged: one, or one a fold."""
    with np.load(path) as archive:
        return [name.partition("/")[0] for name in archive.files if name.endswith("/operating_point")]


def correlations(results: Results) -> Iterator[Drawing]:
    if not (models := [model for model in results.outline.models if model.figure.kind == "correlations"]):
        return
    pairs = pd.DataFrame(
        {"panel": f"{model.figure.label}, {model.protocol} protocol", "series": base_name(model.system)}
        | {"pair, by rank": rank, "Pearson r": r}
        for model in models
        for rank, r in enumerate(sorted(_first_split(results, model)["correlations"], reverse=True), 1)
    )
    line_options = get_line_options(pairs.series, results.outline.styles)
    figure, axes = create_panels(
        pairs.panel.nunique(), results.outline.figure_width, max_columns=2, size=(3.9, 2.4), sharey=True
    )
    for ax, (title, own) in zip(axes, pairs.groupby("panel", sort=False), strict=True):
        sns.lineplot(own, x="pair, by rank", y="Pearson r", ax=ax, **line_options).set_title(title)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    add_legend(figure, axes)
    caption = (
        "The correlation of each pair of projected voice and lip features on the training data (with folds, the "
        "first fold's). Pairs above theta are kept."
    )
    yield Drawing("correlations", models[0].figure.section, "Sorted correlations of the projections", caption, figure)


def sigmoids(results: Results) -> Iterator[Drawing]:
    if not (fusions := [model for model in results.outline.models if model.figure.kind == "sigmoid"]):
        return
    figure, axes = create_panels(len(fusions), results.outline.figure_width, size=(2.9, 2.5), sharey=True)
    for ax, fusion in zip(axes, fusions, strict=True):
        model = _first_split(results, fusion)
        rho, best_c = model["rho_mean"], model["best_c"]
        margin = 0.15 * np.ptp(rho) or 1.0
        along = np.linspace(rho.min() - margin, rho.max() + margin, 200)
        fitted = adaptive_c(along, sigmoid=model["sigmoid"], best_c=best_c)
        sns.lineplot(x=along, y=fitted, color=COLOURS[0], label="fitted sigmoid", ax=ax)
        sns.scatterplot(x=rho, y=best_c, color=COLOURS[1], s=24, zorder=3, label="best c in a condition", ax=ax)
        for condition, x, y in zip(model["conditions"].tolist(), rho, best_c, strict=True):
            ax.text(x, y, f"  {wording.condition_label(condition)}", rotation=90, ha="center", va="bottom", fontsize=7)
        title = f"{fusion.system}\nagainst {wording.listed(fusion.negatives)}, {fusion.protocol} protocol"
        ax.set(title=title, xlabel="rho (nats a frame)")
    low, high = min(ax.dataLim.y0 for ax in axes) - 0.05, max(ax.dataLim.y1 for ax in axes) + 0.05
    axes[0].set(ylabel="c (1: audio alone, -1: no audio)", ylim=(low, high + 0.5 * (high - low)))  # room for labels
    add_legend(figure, axes)
    caption = (
        "The best weight c in each noise condition, against the mean audio log likelihood rho of its probes, and the "
        "sigmoid fitted to these points. All are from tuning trials (with folds, the first fold's)."
    )
    yield Drawing("sigmoid", fusions[0].figure.section, "The adaptive fusion weight", caption, figure)


def _first_split(results: Results, model: DrawnModel) -> Arrays:
    _, protocol, system, negatives = model
    path = results.paths.fusion(protocol, system, *negatives) if negatives else results.paths.model(protocol, system)
    return unnest(f"{judged_splits(path)[0]}/model", LinkedArrays(path))
