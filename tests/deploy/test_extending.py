"""Other people's systems and attacks, in a copy of the tutorial's study."""

import csv
import shutil
import wave
from collections import Counter

import numpy as np
import pytest
from workflow_runner import REPOSITORY

from avlive import api
from avlive.core.components import load_class
from avlive.features.sample import Sample
from avlive.media.read import read_frames
from avlive.study.plan import Study
from avlive.study.wanted_trials import Wanted, wanted_trials
from avlive.systems.base import Speaker
from avlive.systems.imported import ImportedScores, trial_ids

pytestmark = pytest.mark.xdist_group("tutorial")
EXAMPLES = REPOSITORY / "examples"
SYSTEM = {"class": "long_term_spectrum.py:LongTermSpectrum"}
ATTACK = {"class": "backwards_speech.py:BackwardsSpeech"}
SPEAKERS = ["eve", "gina", "ivy", "joy"]
"""The fewest that give two folds."""


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def score_elsewhere(lists):
    """What a program in another language would do, here with the example system: it reads only the export."""
    system = load_class(f"{EXAMPLES}/{SYSTEM['class']}")()

    def sample(row):
        with wave.open(str(lists / row["audio"])) as file:
            return Sample({"audio": np.frombuffer(file.readframes(-1), "<i2").astype(np.float32) / 32767})

    def speaker(table, column, name):
        return Speaker([sample(row) for row in read(lists / f"{table}.csv") if row[column] == name])

    trials = read(lists / "trials.csv")
    models = {
        split: system.fit([speaker("background", "split", split)], None) for split in {t["split"] for t in trials}
    }
    claims = {
        name: system.enrol(models[split], speaker("enrolment", "enrolment", name))
        for split, name in {(trial["split"], trial["enrolment"]) for trial in trials}
    }
    for trial in trials:
        yield (
            trial["trial"],
            system.score(models[trial["split"]], [claims[trial["enrolment"]]], sample(trial))["score"][0],
        )


@pytest.fixture(scope="module")
def study(tutorial, tmp_path_factory):
    study = tutorial.workflow(tmp_path_factory.mktemp("extending") / "study")
    for example in ("long_term_spectrum.py", "backwards_speech.py"):
        shutil.copy(EXAMPLES / example, study.folder)
    study.config["corpora"][0]["speakers"] = SPEAKERS
    table = {"protocol": "strict", "systems": ["spectrum", "outside"]}
    study.config |= {
        "systems": {"spectrum": SYSTEM, "outside": {"scores": "outside.csv"}},
        "attacks": {"backwards": ATTACK},
        "own_tables": [
            {"name": "attacked", **table, "against": ["backwards"]},
            {"name": "noisy", **table, "conditions": ["white-10db"]},
            {"name": "fused", **table, "systems": ["mfcc+spectrum+outside"]},
        ],
    }
    study.run("export_trials")
    scores = score_elsewhere(study.folder / "results" / "mine" / "trials" / "strict")
    rows = "".join(f"{trial};{score:.6f}\r\n".replace(".", ",") for trial, score in scores)
    (study.folder / "outside.csv").write_text(f"\ufeffMy scores\r\n Trial ;SCORE\r\n\r\n{rows}")
    study.run("results/mine/cells.csv")
    return study


def test_the_example_system_is_short():
    assert len((EXAMPLES / "long_term_spectrum.py").read_text().splitlines()) < 40


def test_a_system_gets_the_same_results_through_the_export_as_it_does_as_a_plugin(study):
    cells = study.cells("mine")
    for against, condition in [("backwards", "clean"), ("impostor", "white-10db")]:
        inside, outside = (cells["strict", system, against, condition] for system in ("spectrum", "outside"))
        assert inside["n_negative"] == outside["n_negative"] != "0"
        assert float(inside["cllr_bits"]) == pytest.approx(float(outside["cllr_bits"]), rel=0.01)
    assert float(cells["strict", "mfcc+spectrum+outside", "impostor", "clean"]["eer_pct"]) < 35
    assert api.compare_systems(study.folder / "results/mine", "spectrum", "outside")["difference_pct"] == 0


def test_the_export_hides_the_labels(study):
    lists = study.folder / "results" / "mine" / "trials" / "strict"
    trials, enrolled = read(lists / "trials.csv"), read(lists / "enrolment.csv")
    assert not any(word in (lists / "trials.csv").read_text() for word in ("gina", "backwards", "target", "white"))
    assert set(Counter(trial["video"] for trial in trials).values()) == {2}
    assert not {trial["audio"] for trial in trials} & {row["audio"] for row in enrolled}
    assert sum(1 for _ in read_frames(str(lists / trials[0]["video"]))(False)) == 60


def test_exported_live_videos_have_passed_the_codec_that_fakes_pass(study):
    """`backwards` keeps the true pictures, so any difference would be the export's own."""
    videos = study.folder / "results/mine/videos"
    live, fakes = ({file.read_bytes() for file in (videos / kind).glob("*.mp4")} for kind in ("impostor", "backwards"))
    assert len(fakes) == 4 * len(SPEAKERS)
    assert fakes <= live


def test_editing_a_plugin_or_the_scores_reruns_just_what_depends_on_it(study, tmp_path):
    study = study.copy(tmp_path / "edited")
    for file in ("long_term_spectrum.py", "backwards_speech.py"):
        with (study.folder / file).open("a") as source:
            source.write("EDITED = True\n")
    pending = study.run("results/mine/cells.csv", "--dry-run")
    assert [job for job, rule in pending.items() if rule == "calibrate_scores"] == [
        "results/mine/strict/models/spectrum.npz"
    ]
    assert Counter(pending.values())["synthesize_dynamic_attack"] == len(SPEAKERS)
    assert "track_faces" not in pending.values()


def test_scores_made_for_another_design_are_refused(study, tmp_path):
    study = study.copy(tmp_path / "other")
    study.config["trials"] = {"max_enrolment_clips": 1}
    done = study.attempt("results/mine/strict/models/outside.npz")
    assert done.returncode and "outside.csv has no score for trial" in done.stdout


def test_scores_made_for_other_media_are_refused(tmp_path):
    live, other = (Sample({"audio": np.full(9, level, np.float32)}) for level in (0.1, 0.2))
    system = ImportedScores(str(tmp_path / "scores.csv"))
    model, claim = system.fit([Speaker([live])], None), system.enrol({}, Speaker([live]))
    (tmp_path / "scores.csv").write_text(f"trial,score\n{trial_ids(model, [claim], live)[0]},2\n")
    assert system.score(model, [claim], live) == {"score": [2]}
    for arguments in (
        (system.fit([Speaker([other])], None), [claim], live),
        (model, [system.enrol({}, Speaker([other]))], live),
        (model, [claim], other),
    ):
        with pytest.raises(api.InputError, match="has no score for trial"):
            system.score(*arguments)


def test_all_faults_of_a_score_file_come_at_once_with_their_rows(tmp_path):
    (tmp_path / "scores.csv").write_text("trial,score\nt1,1\nt2,nan\nt1,2\nt3,\n,4\nt4,-inf\n")
    with pytest.raises(api.InputError) as refusal:
        ImportedScores(str(tmp_path / "scores.csv"))._by_trial  # noqa: B018
    for fault in ("repeated: row 4 (first in row 2)", "empty: row 6", "row 3 ('nan'), row 5 (''), row 7 ('-inf')"):
        assert fault in str(refusal.value)


def test_plugins_join_the_default_tables_and_the_export_covers_them():
    system, attack = ({"class": f"{EXAMPLES}/{entry['class']}"} for entry in (SYSTEM, ATTACK))
    config = {"systems": {"spectrum": system}, "attacks": {"backwards": attack}}
    study = Study(config)
    cells = study.corpora["demo"].cells
    assert {("strict", "spectrum", "backwards", "clean"), ("strict", "liveness", "backwards", "clean")} <= set(cells)
    assert ("paper", "mfcc+spectrum", "impostor", "clean") in cells
    wanted = wanted_trials(study, "demo")
    assert all(Wanted(c.protocol, False, c.against, c.condition) in wanted for c in cells if "spectrum" in c.system)
    assert all(Wanted("paper", True, "impostor", condition) in wanted for condition in study.conditions)
