"""Judging every clip of a manifest."""

import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, fields
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from avlive.core.errors import InputError
from avlive.core.progress import progress
from avlive.corpora.manifest import Listing, read_listings
from avlive.deploy.authenticate import require
from avlive.deploy.clips import refuse_overwriting
from avlive.deploy.freshness import judge_unprompted
from avlive.deploy.model import Model, resolve_model
from avlive.deploy.store import load_enrolment, maintain_store
from avlive.deploy.verdicts import SyncVerdict, Verdict, judge_sync
from avlive.deploy.workers import in_order
from avlive.experiment.liveness_reasons import CUE_FAULTS
from avlive.io.files import guard_scratch
from avlive.io.tabular import write_table
from avlive.media.read import read_recording
from avlive.systems.base import enrols

if TYPE_CHECKING:
    from pandas import DataFrame

Row = dict[str, Any]
DIED = "the process that judged it died: a crash in native code, or too little memory"


def score(
    model: Model | str | Path,
    manifest: str | Path,
    output: str | Path,
    *,
    store: str | Path | None = None,
    plugins: Iterable[type] = (),
    overwrite: bool = False,
    workers: int | None = None,
) -> DataFrame:
    """Write a CSV file with a row for each of the manifest's, and give it as a frame.

    With a ``store`` a clip is verified as its ``speaker``; without, it gets the verdict of `sync`. What cannot be
    judged has its cause in ``error``. ``workers`` is the number of processes: by default, one a core.
    """
    import pandas as pd

    return pd.DataFrame(
        write_verdicts(model, manifest, output, store=store, plugins=plugins, overwrite=overwrite, workers=workers)
    )


def write_verdicts(
    model: Model | str | Path,
    manifest: str | Path,
    output: str | Path,
    *,
    store: str | Path | None,
    plugins: Iterable[type],
    overwrite: bool,
    workers: int | None,
) -> list[Row]:
    """As `score`, but it returns the rows, and so the command need not import pandas."""
    import scipy.fft
    import scipy.ndimage  # noqa: F401 - once, and not in each worker
    from joblib import cpu_count  # unlike os.cpu_count, it heeds a container's or a cluster's limits

    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}, but must be at least 1")
    if store is not None and not Path(store).is_dir():
        raise InputError(f"the store {store} is not a folder of enrolments")
    model = resolve_model(model, plugins)
    if store is None:
        require(model, identity=False)
    else:
        maintain_store(store, model)
    manifest = Path(manifest, "manifest.csv") if Path(manifest).is_dir() else Path(manifest)
    listings = read_listings(manifest, with_speakers=store is not None)
    judged = _Judge(model, store)
    inputs = [manifest, *judged.files, *(file for each in listings for file in (each.video, each.audio) if file)]
    refuse_overwriting(output, inputs, overwrite=overwrite)

    keys = [field.name for field in fields(SyncVerdict if store is None else Verdict)]
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=Path(output).parent).close()  # an unwritable directory is refused before the work
    results = in_order(lambda index: judged.row(listings[index]), len(listings), workers or cpu_count())
    with closing(results):
        rows = [row or {"error": DIED} for _, row in zip(progress(listings, "clips judged"), results, strict=True)]
    measures = [name for name in dict.fromkeys(name for row in rows for name in row) if name != "error"]
    header = list(dict.fromkeys(["video", *listings[0].cells, *keys, *measures]))
    header = [*(name for name in header if name != "error"), "error"]
    # The verdict's first key is its decision. No cell of the manifest may pass for a result.
    unjudged = dict.fromkeys([*keys, *measures]) | {keys[0]: False, "error": ""}
    rows = [each.cells | unjudged | row for each, row in zip(listings, rows, strict=True)]
    table = [[row.get(name, "") for name in header] for row in rows]
    with guard_scratch(output):
        write_table(output, header, table)
    return [dict(zip(header, row, strict=True)) for row in table]


class _Judge:
    """Each process has its own, and loads an enrolment's model at most once."""

    def __init__(self, model: Model, store: str | Path | None) -> None:
        self.model, self.store = model, store
        self._load_enrolment = lru_cache(maxsize=64)(partial(load_enrolment, model=model, cache={}))

    @property
    def files(self) -> list[str | Path]:
        code = (getattr(sys.modules.get(plugin.__module__), "__file__", None) for plugin in self.model.plugins)
        return [file for file in (self.model.path, self.store, *code) if file]

    def row(self, listing: Listing) -> Row:
        try:
            return {"error": listing.fault} if listing.fault else self._judged(listing)
        except InputError as error:
            return {"error": str(error)}
        except (Exception, SystemExit) as error:
            return {"error": f"internal error: {error!r}"}

    def _judged(self, listing: Listing) -> Row:
        if self.store is None:
            model = self.model
            probe, measures = model.measure_unclaimed(read_recording(listing.video, listing.audio))
            return _without_claim(model, measures) | asdict(judge_sync(model, measures, probe))
        model, enrolment = self._load_enrolment(self.store, listing.speaker)
        verdict, measures = judge_unprompted(model, enrolment, read_recording(listing.video, listing.audio))
        return measures | asdict(verdict)


def _without_claim(model: Model, measures: Row) -> Row:
    """Less the measures that depend on an enrolment, which is here the clip's own."""
    free = {name for name, leaf in model.pipeline.leaves.items() if not enrols(leaf)}
    if len(free) == len(model.pipeline.leaves):
        return measures
    return {name: value for name, value in measures.items() if name in CUE_FAULTS or name.partition("/")[0] in free}
