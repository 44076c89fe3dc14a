"""The example extractor and its system: in a study, in `api.evaluate` and in `verify`."""

import runpy
import shutil
from collections import Counter
from contextlib import chdir
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from workflow_runner import REPOSITORY

from avlive import api
from avlive.core.components import load_class
from avlive.features.extractor import Extractor
from avlive.systems.base import System

pytestmark = pytest.mark.xdist_group("tutorial")
EXAMPLES = REPOSITORY / "examples"
EXTRACTOR, SYSTEM = "colour_faces.py:ColourFaces", "colour_cosine.py:ColourCosine"
TARGETS = ("results/mine/cells.csv", "results/mine/model.npz")


@pytest.fixture(scope="module")
def study(tutorial, tmp_path_factory):
    study = tutorial.workflow(tmp_path_factory.mktemp("extractor") / "study")
    for example in (EXTRACTOR, SYSTEM):
        shutil.copy(EXAMPLES / example.partition(":")[0], study.folder)
    with chdir(study.folder):
        runpy.run_path("colour_faces.py", run_name="__main__")
    table = {"name": "t", "protocol": "strict", "systems": ["colour-cosine", "liveness"]}
    study.config |= {
        "extractors": {"colour-faces": {"class": EXTRACTOR, "weights": "weights.npy"}},
        "systems": {
            "colour-cosine": {"class": SYSTEM},
            "identity": {"parts": {"face": "colour-cosine"}},
            "recommended": {"least_both_streams_llr": None},  # the example's face system is too weak to reach it
        },
        "tables": [],
        "own_tables": [table | {"against": ["impostor", "photo"]}],
    }
    study.first_jobs = Counter(study.run(*TARGETS).values())
    return study


def test_the_example_is_short():
    assert len((EXAMPLES / "colour_faces.py").read_text().splitlines()) < 40


def test_a_new_extractor_sees_the_fakes_in_colour_and_none_is_made_again(study):
    assert study.first_jobs["extract_features"] >= 2
    assert not study.first_jobs.keys() & {
        "synthesize_static_attack",
        "synthesize_dynamic_attack",
        "track_faces",
        "decode_audio",
    }
    cells = study.cells("mine")
    assert float(cells["strict", "colour-cosine", "impostor", "clean"]["eer_pct"]) < 25
    assert float(cells["strict", "colour-cosine", "photo", "clean"]["eer_pct"]) > 25


def test_other_weights_run_only_what_comes_from_them(study, tmp_path):
    study = study.copy(tmp_path / "study")
    weights = study.folder / "weights.npy"
    before = shutil.copy2(weights, tmp_path / "before.npy")
    np.save(weights, -np.load(weights))
    shutil.copystat(before, weights)  # of the same size and age
    pending = study.run(*TARGETS, "--dry-run")
    assert {job for job in pending if "colour-" not in job} == set(TARGETS)
    assert Counter(pending.values())["calibrate_scores"] == 1


def test_evaluate_gives_the_workflows_cells(study):
    with chdir(study.folder):
        frame = api.evaluate("colour-cosine", study.config["corpora"][0], config="study.yaml")
    cells = pd.read_csv(study.folder / TARGETS[0])
    pd.testing.assert_frame_equal(frame, cells.head(3), check_exact=True)


def test_verify_uses_it_from_any_folder_and_refuses_other_weights(study, tutorial, tmp_path, avlive):
    study = study.copy(tmp_path / "study")
    plugins = [word for name in (EXTRACTOR, SYSTEM) for word in ("--plugin", f"{EXAMPLES}/{name}")]
    given = ["--model", study.folder / TARGETS[1], "--store", tmp_path / "people", *plugins, "ada"]
    assert avlive("enrol", *given, *(tutorial.clip(f"ada/{take}") for take in ("1-1", "1-2", "2-1")))[0] == 0
    assert avlive("verify", *given, tutorial.clip("ada/3-1"))[0] == 0
    assert avlive("verify", *given, tutorial.clip("cleo/3-1"))[1].startswith(("reject", "undecided"))

    classes = [load_class(f"{EXAMPLES}/{name}") for name in (EXTRACTOR, SYSTEM)]
    fitted_with = (
        api.load_model(study.folder / TARGETS[1], plugins=classes).front_end.extractors["colour-faces"].weights
    )
    kept = shutil.copy2(fitted_with, tmp_path / "kept.npy")
    try:
        np.save(fitted_with, np.zeros(3))
        status, _, errors = avlive("verify", *given, tutorial.clip("ada/3-1"))
        assert status == 2 and "weights.npy (SHA-256" in errors and "has changed since" in errors
        shutil.copy(kept, study.folder / "results/mine/weights.npy")
        assert avlive("verify", *given, tutorial.clip("ada/3-1"))[0] == 0
    finally:
        shutil.copy2(kept, fitted_with)


@dataclass(frozen=True)
class Colours(Extractor):
    crash: bool = False

    needs = ("frames", "audio")

    def extract(self, frames, audio):
        if audio[8000] > 0.05:
            raise (KeyError if self.crash else api.UnusableClip)("too loud")
        return {"first": next(frames(True)).mean(axis=(0, 1)), "samples": len(audio)}


class Nearest(System):
    needs = ("colours",)

    def enrol(self, model, speaker):
        return speaker.samples[0]["colours"]

    def score(self, model, claims, probe):
        return {"score": [-np.abs(claim["first"] - probe["colours"]["first"]).sum() for claim in claims]}


def test_a_clip_that_an_extractor_cannot_use_is_a_failed_trial_and_a_crash_names_it(tutorial):
    corpus = {"layout": "manifest", "path": tutorial.folder / "recordings/manifest.csv"}
    frame = api.evaluate([Nearest()], corpus, config={"extractors": {"colours": Colours()}})
    assert frame.system[0] == "Nearest"
    assert 0 < frame.n_failed_target[0] < frame.n_target[0] == 32
    with pytest.raises(api.InputError, match=r"Colours failed on clip \w+/\d-\d.*: KeyError\('too loud'\)"):
        api.evaluate([Nearest()], corpus, config={"extractors": {"colours": Colours(crash=True)}})
