"""Each setting changes the params of exactly the rules that read it, and so reruns those and what depends on them.

test_reruns.py shows through whole runs that a job with other params runs again.
"""

import pytest
import yaml
from planned_jobs import find_first_to_run, plan_jobs
from workflow_runner import REPOSITORY

pytestmark = pytest.mark.xdist_group("settings")

SHIPPED = yaml.safe_load((REPOSITORY / "config.yaml").read_text(encoding="utf-8"))
BASE = {
    "demo": {"speakers": 8, "clips_per_session": [2, 2, 2]},
    "noise": {"snr_db": [0]},
    "strict": {"systems": ["mfcc", "mfcc+cca"], "attacks": ["still", "mismatch"]},
    "tables": ["overview", "identity-conditions"],
    "own_tables": [{"name": "noisy", "protocol": "strict", "systems": ["mfcc"], "conditions": ["white-0db"]}],
}
ATTACKS = {"synthesize_static_attack", "synthesize_dynamic_attack"}
GENERAL_CHANGES = [
    ({"seed": 1}, {*ATTACKS, "inject_noise", "write_protocol"}),
    ({"demo": {"seconds": 2}}, {"generate_demo", "ingest_corpus"}),
    ({"max_failed_share": 0.3}, {"index_stream"}),
    ({"noise": {"snr_db": [0, 5]}}, {"inject_noise"}),
    ({"noise": {"kinds": ["pink"]}}, {"inject_noise"}),
    ({"noise": {"files": {"white": [str(REPOSITORY / "LICENSE")]}}}, {"inject_noise"}),
    ({"voice": {"bands": 30}}, {"extract_features"}),
    ({"extractors": {"mfcc": {"bands": 30}}}, {"extract_features"}),
    ({"face": {"face_size": 48}}, {"track_faces"}),
    ({"face": {"detector": "network"}}, {"fetch_network"}),
    ({"trials": {"max_impostors": 2}}, {"write_protocol"}),
    ({"strict": {"folds": 3}}, {"write_protocol"}),
    ({"strict": {"systems": ["mfcc"]}}, {"collect_cells", "export_scores", "write_error_page"}),
    ({"gmm": {"mixtures": 4}}, {"train_ubm"}),
    ({"gmm": {"relevance": 4}}, {"enroll_speakers"}),
    ({"projection": {"theta": 0.3}}, {"train_ubm"}),
    ({"projection": {"ridge": 0.1}}, {"fit_cma_projection"}),
    ({"fusion": {"rule": "product"}}, {"fit_fusion_sigmoid"}),
    ({"model": "mfcc"}, {"train_whole", "write_report"}),
    ({"metrics": {"costs": {"dcf_p_target": 0.2}}}, {"measure_cell"}),
    (
        {"sweeps": [{"system": "mfcc", "setting": "relevance", "values": [2], "protocol": "strict"}]},
        {"enroll_speakers", "export_scores"},
    ),
    ({"report": {"show_faces": True}}, {"draw_figures"}),
    (
        {"corpora": [{"name": "demo", "layout": "demo", "max_clips": 5}]},
        {"ingest_corpus", "decode_audio", "track_faces"},
    ),
    (
        {"corpora": [{"name": "demo", "layout": "demo", "text_dependent": True}]},
        {*ATTACKS, "inject_noise", "write_protocol"},
    ),
]
OTHER_VALUES = {
    "trained_cues": ["lfcc-gmm"],
    "coupling": "printed",
    "fixed_ms": 300,
    "hops": [80],
    "methods": ["griffin-lim"],
    "out_of_step": ["mismatch", "shifted"],
    "trains_on": ["recapture"],
}
WITHOUT_RECORDED_FAKES = {"face-forgery": {"trains_on": ["self-blended"]}, "voice-forgery": {"trains_on": ["vocoded"]}}
NEED_WORDS = ("challenge", "joins", "prompted", "reused", "wordsplice")
"""The demo has no transcripts."""


def merge(config, change):
    return config | {k: merge(config.get(k, {}), v) if isinstance(v, dict) else v for k, v in change.items()}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("settings")


@pytest.fixture(scope="module")
def base(directory):
    return plan_jobs(directory, BASE)


@pytest.mark.parametrize(("change", "expected"), GENERAL_CHANGES, ids=[str(change) for change, _ in GENERAL_CHANGES])
def test_a_general_setting(directory, base, change, expected):
    assert set(find_first_to_run(base, plan_jobs(directory, merge(BASE, change))).values()) == expected


def test_the_theta_variants_share_three_projections(directory):
    jobs = plan_jobs(directory, {"tables": ["ch-1"]}, "results/demo/cells.csv")
    rules = [job.rule for job in jobs.values()]
    assert (rules.count("fit_cma_projection"), rules.count("calibrate_scores")) == (3, 21)


def change_value(key, value):
    if key in OTHER_VALUES:
        return OTHER_VALUES[key]
    if isinstance(value, bool):
        return not value
    if isinstance(value, list):
        return [change_value("", item) for item in value]
    return value + 1 if isinstance(value, int) else value * 0.95 + 0.0001


@pytest.mark.parametrize("section", ["systems", "attacks"])
def test_each_setting_of_a_system_or_attack_reaches_the_params_of_its_results(directory, section):
    """One plan serves for all, as each setting gets a variant of its own."""
    settings = {
        f"{name}@{key}": (key, value)
        for name, own in SHIPPED[section].items()
        for key, value in (own | WITHOUT_RECORDED_FAKES.get(name, {})).items()
        if name not in NEED_WORDS and (key in OTHER_VALUES or not isinstance(value, str | dict | None))
    }
    pattern = "paper/scores/{}/impostor/clean.parquet" if section == "systems" else "attacks/{}/f01.parquet"
    targets = [f"results/demo/{pattern.format(name)}" for name in settings]

    def plan(edit):
        variants = {name: {key: edit(key, value)} for name, (key, value) in settings.items()}
        config = {"demo": BASE["demo"], "noise": {"snr_db": []}, "tables": [], "systems": WITHOUT_RECORDED_FAKES}
        return plan_jobs(directory, config | {section: config.get(section, {}) | variants}, *targets)

    before, after = plan(lambda _, value: value), plan(change_value)
    assert len(targets) > 10
    assert [target for target in targets if before[target].params == after[target].params] == []


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"extractors": {"recogniser": {"phone_cost": 2}}}, "train_model"),
        ({"systems": {"challenge": {"slope": 2}}}, "train_model"),
        ({"attacks": {"reused": {"shared_below": 1}}}, "calibrate_scores"),
        ({"attacks": {"wordsplice": {"fade_ms": 5}}}, "synthesize_dynamic_attack"),
    ],
)
def test_a_setting_of_the_spoken_challenge(tmp_path, change, expected):
    rows = [f"{who}-{n}.mp4,{who},one two" for who in "abcd" for n in range(6)]
    for row in rows:
        (tmp_path / row.partition(",")[0]).write_text(row)
    (tmp_path / "manifest.csv").write_text("\n".join(["video,speaker,words", *rows]))
    config = {"corpora": [{"name": "c", "layout": "manifest", "path": "manifest.csv"}], "tables": []}
    target = "results/c/paper/cells/challenge/wordsplice/clean.json"
    before, after = (plan_jobs(tmp_path, each, target) for each in (config, config | change))
    assert set(find_first_to_run(before, after).values()) == {expected}
