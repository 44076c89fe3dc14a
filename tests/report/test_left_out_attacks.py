"""Under `leave_one_attack_out`, every output uses the fit whose scores are judged: `<system>~<attack>`."""

import pandas as pd
from made_up_study import finished_study
from planned_jobs import plan_jobs

from avlive.report.errors.main_cells import describe_main_cells
from avlive.report.opening import opening
from avlive.report.outline import outline
from avlive.report.results import Results
from avlive.report.score_files import write_score_files
from avlive.study.plan import Study

ATTACKS = ["photo", "shifted"]
TABLE = {"name": "own", "protocol": "strict", "systems": ["mfcc", "lfcc-gmm"], "against": ATTACKS}
CORPUS = {"name": "demo", "layout": "demo", "leave_one_attack_out": True}
CONFIG = {
    "corpora": [CORPUS],
    "demo": {"speakers": 8},
    "systems": {"lfcc-gmm": {"trains_on": ATTACKS}},
    "tables": [],
    "own_tables": [TABLE],
    "metrics": {"resamples": 100},
}


def test_error_page_reads_the_thresholds_of_the_judged_fit():
    plan = Study(CONFIG).corpora["demo"]
    rules = {main.cell[1:3]: main.locate_rule(plan.paths) for main in describe_main_cells(plan, outline(plan))}
    assert rules["lfcc-gmm", "photo"] == "results/demo/strict/models/lfcc-gmm~photo.npz"
    assert rules["mfcc", "photo"] == "results/demo/strict/models/mfcc.npz"


def test_each_tandem_has_score_files_of_its_own(tmp_path):
    study = finished_study(tmp_path, CONFIG | {"tandem": [{"identity": "mfcc", "countermeasure": "lfcc-gmm"}]})
    write_score_files(study.paths, study.outline)
    for attack in ATTACKS:
        trials = pd.read_csv(study.folder / f"score-files/tandem/strict/mfcc/lfcc-gmm~{attack}/clean/bob-attacks.csv")
        assert set(trials.probe_attack_type.dropna()) == {attack}


def test_grid_selects_among_fits_without_the_attack(tmp_path):
    sweep = {"system": "lfcc-gmm", "grid": {"mixtures": [2, 4]}, "against": "photo"}
    jobs = plan_jobs(tmp_path, CONFIG | {"own_tables": [], "sweeps": [sweep]}, "results/demo/cells.csv")
    fits = {output.rpartition("/")[2] for output, job in jobs.items() if job.rule == "calibrate_scores"}
    assert fits == {"lfcc-gmm@mixtures-2~photo.npz", "lfcc-gmm@mixtures-4~photo.npz"}


def test_opening_says_so_if_no_attack_is_left_out(tmp_path):
    corpus, table = CORPUS | {"leave_one_attack_out": False}, TABLE | {"systems": ["lfcc-gmm"]}
    study = finished_study(tmp_path, CONFIG | {"corpora": [corpus], "own_tables": [table]})
    (finding,) = opening(Results(study.paths, study.outline))
    assert "lfcc-gmm was trained on other fakes of photo and shifted." in finding.note
