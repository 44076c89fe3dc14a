"""A finished study from made-up scores, for tests of the report that need no workflow run."""

import csv
import json
import re
from html import unescape
from html.parser import HTMLParser
from itertools import product
from math import isqrt
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from planned_jobs import write_cell, write_cell_table

from avlive.core.seeds import rng_for
from avlive.evaluation.costs import Costs
from avlive.evaluation.trials import LABELS
from avlive.features.dct import patch_dct
from avlive.features.template import FACE, MOUTH
from avlive.io.storage import save_arrays, write_columns
from avlive.io.tabular import write_table
from avlive.report import outline, sources
from avlive.report.figures.draw import write_det_curves, write_figures
from avlive.report.page import write_page
from avlive.report.summary import write_tables
from avlive.study.paths import ResultPaths
from avlive.study.plan import Study

AWKWARD = ["<b>x</b>", "=1+1", "a_b&c", "$x$", r"$\nosuch$", "[1]|*~^%#"]
SPEAKERS = dict(zip([*AWKWARD, *"abcdef"], ["female", "male"] * 6, strict=True))
CONFIG = {
    "noise": {"snr_db": [0]},
    "strict": {"systems": ["av-association", "recommended"]},
    "metrics": {"resamples": 100},
    "tables": ["overview", "liveness-cues", "ch-1", "ch-noise", "lh-2"],
}


def made_up_scores(cell):
    """Targets score about 10 and negatives about -10, but for the cases named here."""
    passes = (cell.system, cell.against) in {
        ("av-association", "animated"),
        ("synchrony", "photo"),
        ("av-association", "replay"),
        ("synchrony", "replay"),
        ("liveness@no-naturalness", "replay"),
        ("liveness@no-realism", "replay"),
        ("liveness", "replay"),
    }
    rows, scores = [], []
    for speaker, take, claimed in product(SPEAKERS, "12", SPEAKERS):
        if claimed == speaker or (cell.against == "impostor" and SPEAKERS[claimed] == SPEAKERS[speaker]):
            kind = "target" if claimed == speaker and cell.against == "impostor" else cell.against
            rows.append((claimed, f"{speaker}/{take}", speaker, kind, cell.condition, SPEAKERS[claimed], "fold-1"))
            is_high = (kind == "target" and (speaker, take) != ("$x$", "1")) or passes
            scores.append((10 if is_high else -10) + rng_for(claimed, speaker, take).normal())
    table = dict(zip(LABELS[:-1], np.array(rows).T, strict=True))
    failed = (np.arange(len(rows)) < 4) & (cell.against == "spliced")
    if cell.system == "eigenlip":
        failed |= table["probe_speaker"] == "a"
    return table | {"score": np.where(failed, -np.inf, scores), "threshold": np.zeros(len(rows)), "failed": failed}


def made_up_model(system, face_size):
    stored = {"operating_point": np.zeros(3), "model/dimension": np.array(14), "model/correlations": np.r_[0.2, 0.6]}
    if system == "association":
        # The peak is at the node whose patch has most of a blob on the mouth.
        x, y = FACE.resized((face_size, face_size)).pixel(MOUTH)
        down, across = np.mgrid[:face_size, :face_size]
        means = patch_dct(np.exp(-np.hypot(across - x, down - y) / 4)[None])[:, 0, 0]
        grid = (0.25 * means / means.max()).reshape(isqrt(len(means)), -1)
        stored |= {"model/map": grid, "claims": np.array([(name, "", sex) for name, sex in SPEAKERS.items()])}
        for index in range(len(SPEAKERS)):
            stored |= {f"{index}/map": grid, f"{index}/strength": np.array(index / 100)}
    return {f"main/{name}": array for name, array in stored.items()}


def finished_study(root, config, scores=made_up_scores):
    """Writes the tables. Of the score files it leaves only those that the report says it reads."""
    study = Study(config, results=str(root))
    (plan,) = study.corpora.values()
    paths, shape = ResultPaths(str(root), plan.corpus.name), outline.outline(plan)
    for cell in plan.cells:
        files = {paths.scores(source): source for source in plan.score_sources(cell)}
        for file, source in files.items():
            write_columns(file, scores(source))
        write_cell(plan, cell)
    write_cell_table(paths, plan.cells, synthetic=True)
    tables, figures = sources.table_sources(shape), sources.figure_sources(shape)
    for cell in set(plan.cells) - {*tables.scores, *figures.scores, *sources.det_sources(shape).scores}:
        Path(paths.scores(cell)).unlink(missing_ok=True)
    for protocol, system in tables.models + figures.models:
        save_arrays(paths.model(protocol, system), made_up_model(system, study.config.face.face_size))
    points = {"conditions": ["clean", "white-0db"], "rho_mean": [-3, -1], "best_c": [1, 0], "sigmoid": [0, 1, 4, 2]}
    for protocol, system, negatives in figures.fusions:
        stored = {f"main/model/{name}": each for name, each in points.items()} | {"main/operating_point": 0}
        save_arrays(paths.fusion(protocol, system, *negatives), stored)
    write_tables(paths, shape, costs=Costs(), resamples=200, seed=0)
    return SimpleNamespace(folder=Path(paths.file()), plan=plan, paths=paths, outline=shape)


def draw(study):
    write_det_curves(study.paths, study.outline)
    write_figures(study.paths, study.outline, show_faces=False)


def page_of(study, failures=(), several_faces=None):
    folder = study.folder
    write_table(folder / "failures.csv", ("clip", "speaker", "stage", "file", "reason"), failures)
    facts = {"clips": 24, "speakers": {"female": 6, "male": 6}, "sha256": "c0ffee", "several_faces": several_faces}
    (folder / "corpus.json").write_text(json.dumps(facts))
    write_page(study.paths, outline.provenance(study.plan))
    return Page((folder / "report.html").read_text(encoding="utf-8"))


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.unfolded = re.sub("<details.*?</details>|<[^>]+>", "", source.partition("<body>")[2], flags=re.DOTALL)
        self.unfolded = " ".join(unescape(self.unfolded).split())
        self.feed(source)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


def records(study, name):
    with (study.folder / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def printed(study, name):
    return (study.folder / "tables" / name).read_text(encoding="utf-8")


def findings_of(study):
    return {each["topic"]: each for each in json.loads((study.folder / "summary.json").read_text())["findings"]}
