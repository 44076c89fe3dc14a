"""A figure of how a clip's sound and lips match."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from avlive.core.arrays import Arrays
from avlive.core.errors import InputError
from avlive.deploy.model import Model
from avlive.deploy.verdicts import SyncVerdict
from avlive.features.sample import Sample
from avlive.media.recording import FRAME_RATE, SAMPLES_PER_FRAME
from avlive.plotting.palette import COLOURS
from avlive.plotting.style import save_figure, use_style
from avlive.systems.liveness.synchrony import Synchrony

SUFFIXES = (".png", ".pdf", ".svg")


def write_sync_plot(path: str | Path, model: Model, probe: Sample, verdict: SyncVerdict) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: end a plot's name in {', '.join(SUFFIXES)}")
    with use_style():
        save_figure(_draw_figure(model, probe, verdict), path)


def _draw_figure(model: Model, probe: Sample, verdict: SyncVerdict) -> Figure:
    figure = Figure(figsize=(7, 5), layout="constrained")
    matchers = [(name, leaf) for name, leaf in model.pipeline.leaves.items() if isinstance(leaf, Synchrony)][:1]
    over_time, *below = figure.subplots(1 + len(matchers), squeeze=False)[:, 0]
    _draw_streams(over_time, probe)
    for axes, (name, synchrony) in zip(below, matchers, strict=True):
        _draw_offsets(axes, synchrony, model.part_arrays(name), probe)
        if verdict.offset_ms is not None:
            axes.axvline(verdict.offset_ms, color=COLOURS[2], label=f"best offset, {verdict.offset_ms:+.0f} ms")
    figure.suptitle(f"{verdict.outcome.capitalize()}: {verdict.reason}", wrap=True)
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _draw_streams(axes: Axes, probe: Sample) -> None:
    blocks = probe.audio[: len(probe.audio) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME].reshape(-1, SAMPLES_PER_FRAME)
    motion = np.abs(np.diff(probe.track.lips.astype(np.float32), axis=0)).mean(axis=(1, 2))
    # At least one grey level, or a photo's sensor noise would fill the plot.
    curves = {"loudness": blocks.std(axis=1) / blocks.std(axis=1).max(), "mouth motion": motion / max(motion.max(), 1)}
    for (label, curve), colour in zip(curves.items(), COLOURS, strict=False):
        axes.plot((np.arange(len(curve)) + 0.5) / FRAME_RATE, curve, color=colour, label=label)
    axes.set(xlabel="Time (s)", ylabel="Share of the peak")


def _draw_offsets(axes: Axes, synchrony: Synchrony, arrays: Arrays, probe: Sample) -> None:
    offsets, agreement = synchrony.agreement(*synchrony.embeddings(arrays, synchrony.stretches(probe)))
    axes.plot(offsets, agreement, "k")
    axes.axvspan(-synchrony.tolerance_ms, synchrony.tolerance_ms, color="0.9", label="tolerated")
    axes.set(xlabel="Offset (ms; positive: the sound is late)", ylabel="Agreement of sound and lips (z)")
