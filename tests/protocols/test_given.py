"""Other people's protocols, attacks and training corpora, on sounds whose pitch says who speaks."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from workflow_runner import Workflow

from avlive import api
from avlive.core.seeds import rng_for
from avlive.corpora.clip import UNNAMED, Clip
from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.corpora.manifest import write_manifest
from avlive.corpora.trial_lists import ListedTrial, TrialList
from avlive.evaluation.trials import Cell
from avlive.io.linked_arrays import LinkedArrays
from avlive.protocols.given import given_protocol
from avlive.protocols.splits import Design
from avlive.study.in_memory import InMemory
from avlive.study.plan import Study

PLUGIN = """
from dataclasses import dataclass
import numpy as np
from avlive.systems.base import System

def peak(sample):
    return np.abs(np.fft.rfft(sample.audio[:8000])).argmax()

@dataclass(frozen=True)
class Pitch(System):
    needs = ("audio",)
    def fit(self, background, rng):
        return {"heard": np.array(sorted(peak(sample) for each in background for sample in each.samples))}
    def enrol(self, model, speaker):
        return {"peak": np.mean([peak(sample) for sample in speaker.samples])}
    def score(self, model, claims, probe):
        return {"score": [-abs(claim["peak"] - peak(probe)) for claim in claims]}

@dataclass(frozen=True)
class Hiss(System):
    half: int = 0
    needs = ("audio",)
    negatives = "all-recorded"
    def score(self, model, claims, probe):
        return {"score": -np.diff(probe.audio[4000 * self.half :][:4000]).std() / probe.audio.std()}
"""


def sound(folder, name, speaker, *, draw=0, **fields):
    """A speaker is a pitch. Attack a hisses in the first half, b in the second, and c throughout."""
    rng, attack = rng_for(folder.name, name, draw), fields.get("attack", "")
    hertz = 200 + 60 * int(name.split("-")[0][1:]) + rng.integers(-25, 25)
    hiss = np.repeat([0.02 + 0.2 * (attack in ("a", "c")), 0.02 + 0.2 * (attack in ("b", "c", "replay"))], 4000)
    folder.mkdir(exist_ok=True)
    audio = 0.3 * np.sin(2 * np.pi * hertz * np.arange(8000) / 16000) + hiss * rng.standard_normal(8000)
    soundfile.write(folder / f"{name}.wav", audio.clip(-1, 1), 16000)
    return Clip(name, speaker, audio=str(folder / f"{name}.wav"), **fields)


def people(folder, numbers, *, takes=4, **fields):
    names = ((f"{folder.name[0]}{number}", take) for number in numbers for take in range(takes))
    return [sound(folder, f"{who}-{fields.get('attack', '')}{take}", who, **fields) for who, take in names]


def spoken(index):
    """Speech-like sound, which unlike a tone has a print."""
    return demo_recording(Demo(), Demo().clips(Path())[index]).audio


def corpus(folder, clips, **keys):
    write_manifest(folder / "manifest.csv", clips)
    return {"name": folder.name, "layout": "manifest", "path": str(folder), **keys}


@pytest.fixture
def config(tmp_path):
    (tmp_path / "toys.py").write_text(PLUGIN)
    systems = {name: {"class": f"{tmp_path}/toys.py:{name.capitalize()}"} for name in ("pitch", "hiss")}
    systems |= {"hiss@late": {"half": 1}, "weighted-cues": {"parts": ["hiss", "hiss@late"]}}
    return {"systems": systems, "tables": [], "noise": {"snr_db": []}}


def run(config, *corpora):
    plan = Study(config | {"corpora": list(corpora)}).corpora[corpora[0]["name"]]
    return plan, InMemory(plan)


def trials(run, *cell):
    return pd.DataFrame(run.trials(Cell(*cell)))


@pytest.mark.parametrize("form", ["voxceleb", "kaldi"])
def test_a_trial_list_is_scored_exactly(tmp_path, config, form):
    clips = people(tmp_path / "list", range(3)) + people(tmp_path / "list", range(3, 8), takes=1)
    pairs = [("l0-0", "l0-1"), ("l0-1", "l0-0"), ("l0-0", "l1-2"), ("l2-3", "l1-2"), ("l0-0", "l1-2"), ("l1-0", "l1-2")]
    line = {"voxceleb": "{same:d} {a}.wav {b}.wav\n", "kaldi": "{a} {b} {non}target\n"}[form]
    rows = (line.format(a=a, b=b, same=a[:2] == b[:2], non="non" * (a[:2] != b[:2])) for a, b in pairs)
    (tmp_path / "trials.txt").write_text("".join(rows))
    listed = corpus(tmp_path / "list", clips, trials=str(tmp_path / "trials.txt"))
    study = Workflow(tmp_path / "study", config | {"corpora": [listed]})
    study.config["own_tables"] = [{"name": "t", "protocol": "given", "systems": ["pitch"]}]
    study.run("results/list/cells.csv")

    def peak(name):
        return np.abs(np.fft.rfft(soundfile.read(tmp_path / "list" / f"{name}.wav")[0])).argmax()

    table = pd.read_parquet(study.folder / "results/list/given/scores/pitch/impostor/clean.parquet")
    expected = [(a, b, "target" if a[:2] == b[:2] else "impostor", -abs(peak(a) - peak(b))) for a, b in pairs]
    assert sorted(zip(table.enrolment, table.probe, table.kind, table.raw, strict=True)) == sorted(expected)
    model = LinkedArrays(study.folder / "results/list/given/models/pitch.npz")
    assert model["main/model/heard"].tolist() == sorted(peak(f"l{number}-0") for number in range(3, 8))
    (cell,) = study.cells("list").values()
    assert (cell["n_target"], cell["n_negative"], cell["threshold_kind"], cell["cllr_bits"]) == (
        "3",
        "3",
        "a posteriori",
        "",
    )


def with_roles(folder, draw=0):
    fitted = people(folder, range(3), takes=1, role="background") + people(folder, (3, 4), role="tune")
    enrolled = people(folder, (5, 6), takes=2, role="enrol")
    probes = [sound(folder, f"r{n}-p{take}", f"r{n}", role="probe", draw=draw) for n in (5, 6, 7) for take in range(2)]
    return fitted + enrolled + probes


def test_roles_give_the_lists_and_nothing_fitted_sees_a_probe(tmp_path, config):
    fits, tables = [], []
    for draw in (0, 1):
        _, memory = run(config, corpus(tmp_path / "roles", with_roles(tmp_path / "roles", draw)))
        fits.append({name: array.tobytes() for name, array in memory._trained("given", "pitch").items()})
        tables.append(trials(memory, "given", "pitch"))
    assert fits[0] == fits[1] and not tables[0].raw.equals(tables[1].raw)
    assert len(memory._trained("given", "pitch")["main/model/heard"]) == 3
    assert Counter(tables[0].kind) == {"target": 4, "impostor": 8}
    assert np.isfinite(tables[0].threshold).all()


def test_a_speaker_or_a_recording_that_is_both_fitted_on_and_judged_is_refused(tmp_path, config):
    clips = with_roles(tmp_path / "roles")
    twice = corpus(tmp_path / "roles", [*clips, sound(tmp_path / "roles", "r5-x", "r5", role="background")])
    with pytest.raises(api.InputError, match=r"both fitted on .* and judged: 'r5'"):
        api.evaluate("pitch", twice, protocol="given", config=config)

    train = corpus(tmp_path / "train", own := people(tmp_path / "train", range(4)))
    test = people(tmp_path / "exam", (5, 6))
    config = config | {"corpora": [train]}
    renamed = corpus(
        tmp_path / "exam", [c._replace(speaker="t1") if c.speaker == "e5" else c for c in test], train_on="train"
    )
    with pytest.raises(api.InputError, match=r"in train, the train_on of exam\) and judged: 't1'"):
        api.evaluate("pitch", renamed, protocol="given", config=config)

    speech = spoken(0)
    soundfile.write(own[0].audio, speech, 16000)
    soundfile.write(test[3].audio, speech[3000:] / 2, 16000)
    with pytest.raises(api.InputError, match="clip 'e5-3' of exam has the sound of clip 't0-0' of train"):
        api.evaluate("pitch", corpus(tmp_path / "exam", test, train_on="train"), protocol="given", config=config)


def test_corpora_that_are_trained_on_together_share_no_speaker_and_no_recording(tmp_path, config):
    def evaluate(clips):
        corpora = [corpus(tmp_path / "train", train), corpus(tmp_path / "more", clips)]
        api.evaluate("pitch", exam, config=config | {"corpora": corpora})

    train, more = people(tmp_path / "train", range(4)), people(tmp_path / "more", range(4, 8))
    exam = corpus(tmp_path / "exam", people(tmp_path / "exam", (1, 9)), train_on=["train", "more"])
    with pytest.raises(api.InputError, match=r"in train, which train_on joins with more\) and judged: 't1'"):
        evaluate([clip._replace(speaker="t1") if clip.speaker == "m4" else clip for clip in more])
    for clip in (train[0], more[0]):
        soundfile.write(clip.audio, spoken(0), 16000)
    with pytest.raises(api.InputError, match="clip 't0-0' of train has the sound of clip 'm4-0' of more"):
        evaluate(more)


def test_a_listed_clip_with_no_speaker_cannot_be_background():
    clips = [Clip(name, f"{UNNAMED}{name}", role=role) for name, role in [("a", "background"), ("b", "probe")]]
    with pytest.raises(api.InputError, match="both fitted on and judged: 'a'"):
        given_protocol(
            clips, Design(), TrialList.of([ListedTrial("a", ("a",), "b", True)]).index_rows([c.clip for c in clips])
        )


def test_no_fake_is_made_from_the_clip_that_a_list_enrols_on(tmp_path, config):
    clips = people(tmp_path / "list", (1, 2), takes=20, session="1")
    pairs = [(f"l1-{one}", f"l1-{other}") for one in range(3) for other in range(3, 20)]
    (tmp_path / "trials.txt").write_text("".join(f"1 {a} {b}\n" for a, b in pairs) + "0 l2-0 l1-5\n")
    plan, _ = run(config, corpus(tmp_path / "list", clips, trials=str(tmp_path / "trials.txt")))
    sources = {probe.clip: {clip.clip for clip in own} for probe, own in plan.attack_sources.items()}
    assert all(sources[probe] and enrolment not in sources[probe] for enrolment, probe in pairs)


def test_a_recorded_fake_does_not_meet_the_enrolment_whose_sound_it_has(tmp_path, config):
    clips = with_roles(tmp_path / "roles")
    enrolling, probe = (next(clip for clip in clips if clip.role == role) for role in ("enrol", "probe"))
    fakes = []
    for index, live in enumerate((enrolling, probe)):
        fakes.append(sound(tmp_path / "roles", f"r{index}-fake", live.speaker, attack="swap", role="probe"))
        soundfile.write(live.audio, spoken(index), 16000)
        soundfile.write(fakes[-1].audio, spoken(index) / 2, 16000)
    _, memory = run(config, corpus(tmp_path / "roles", clips + fakes))
    for system, tried in [("pitch", {"r1-fake"}), ("hiss", {"r0-fake", "r1-fake"})]:
        assert set(trials(memory, "given", system, "swap").query("kind == 'swap'").probe) == tried


def test_the_workflow_keeps_the_order_of_speakers_who_share_a_file(tmp_path, config):
    """A fit can depend on it, and `api.evaluate` must give the same."""
    single = corpus(tmp_path / "single", people(tmp_path / "single", range(40), takes=1))
    study = Workflow(tmp_path / "study", config | {"corpora": [single]})
    study.run("results/single/manifest.csv")
    assert [row["clip"] for row in study.table("single/manifest.csv")] == [c.clip for c in run(config, single)[0].clips]


def test_evaluate_takes_a_corpus_s_own_protocol(tmp_path, config):
    cells = api.evaluate("pitch", corpus(tmp_path / "roles", with_roles(tmp_path / "roles")), config=config)
    assert cells[["protocol", "n_target", "n_negative"]].to_numpy().tolist() == [["given", 4, 8]]


@pytest.mark.parametrize("sources", [["train"], ["train", "more"]], ids="+".join)
def test_nothing_fitted_changes_when_a_test_corpus_probes_do(tmp_path, config, sources):
    training = [corpus(tmp_path / "train", people(tmp_path / "train", range(4)))]
    training += [corpus(tmp_path / "more", people(tmp_path / "more", range(4, 8), takes=3))]
    config["systems"]["av-decision"] = {"parts": ["pitch"]}
    fitted, scores = [], []
    for draw in (0, 1):
        enrolled = people(tmp_path / "exam", (1, 9), takes=2, session="1")
        probes = [sound(tmp_path / "exam", f"e{n}-p", f"e{n}", session="2", draw=draw) for n in (1, 9)]
        exam = corpus(tmp_path / "exam", enrolled + probes, train_on=sources)
        _, memory = run(config, exam, *training)
        arrays = memory._trained("given", "pitch") | {
            f"f/{k}": v for k, v in memory._fusion("given", "av-decision", ("impostor",)).items()
        }
        fitted.append({name: array.tobytes() for name, array in arrays.items()})
        scores.append(trials(memory, "given", "av-decision"))
    assert fitted[0] == fitted[1] and not scores[0].score.equals(scores[1].score)
    assert len(arrays["main/model/heard"]) == {1: 16, 2: 28}[len(sources)]
    assert set(scores[0].probe) == {"e1-p", "e9-p"}

    table = {"name": "t", "protocol": "given", "systems": ["av-decision"]}
    study = Workflow(tmp_path / "study", config | {"corpora": [exam, *training], "own_tables": [table]})
    study.config["model"] = "av-decision"
    study.run("results/exam/cells.csv", *["results/train/model.npz"] * (sources == ["train"]))
    written = pd.read_parquet(study.folder / "results/exam/given/scores/av-decision/impostor/clean.parquet")
    assert written.score.tolist() == scores[1].score.tolist()
    if sources == ["train"]:  # the rule that is measured is the exported model's
        with np.load(study.folder / "results/train/model.npz") as model:
            assert f'"score": {float(written.threshold[0])!r}' in str(model["header"])


def real_and_fake(folder, attacks=("a", "b", "c")):
    """Nobody is named, and every clip stands alone."""
    kinds = [""] * 24 + [*attacks] * 12
    return [sound(folder, f"x{index % 5}-{index}", "", attack=kind) for index, kind in enumerate(kinds)]


def test_recorded_attacks_need_no_speakers_and_are_never_targets(tmp_path, config):
    fakes = corpus(tmp_path / "fakes", real_and_fake(tmp_path / "fakes", ("a", "replay")))
    against = ["a", "recorded-replay", "all-recorded"]
    frame = api.evaluate("hiss", fakes, against=against, config=config).set_index("against")
    assert frame.n_target.tolist() == [24] * 3 and frame.n_negative.tolist() == [12, 12, 24]
    assert frame.eer_pct["a"] == 0 and frame.auc_pct["a"] == 100 and frame.eer_pct["recorded-replay"] > 50
    with pytest.raises(api.InputError, match="the systems that enrol are skipped"):
        api.evaluate("pitch", fakes, against="a", config=config)
    plan = Study(config | {"corpora": [fakes], "tables": ["overview"]}).corpora["fakes"]
    assert [entry.column for entry in plan.tables[0].entries if entry.row == "hiss"] == against


def test_leaving_one_attack_out_tunes_on_the_others_alone(tmp_path, config):
    clips, eers = real_and_fake(tmp_path / "fakes", ("a", "b")), {}
    for left_out in (False, True):
        plan, memory = run(config, corpus(tmp_path / "fakes", clips, leave_one_attack_out=left_out))
        assert plan.negatives("weighted-cues", "a") == (("b",) if left_out else ("a",))
        table = trials(memory, "strict", "weighted-cues", "a")
        eers[left_out] = table.accepted[table.kind == "a"].mean()
    assert eers[False] == 0 and eers[True] > 0.5


def test_a_fusion_keeps_the_trials_that_all_its_parts_can_score(tmp_path, config):
    folder = tmp_path / "mixed"
    clips = people(folder, range(4)) + people(folder, range(4), takes=2, attack="a") + real_and_fake(folder, "a")
    config["systems"]["av-decision"] = {"parts": ["pitch", "hiss"]}
    _, memory = run(config, corpus(folder, clips))
    counts = {name: Counter(trials(memory, "strict", name, "a").kind) for name in ("pitch", "hiss", "av-decision")}
    assert counts["av-decision"] == counts["pitch"] == {"target": 8, "impostor": 8, "a": 8}
    assert counts["hiss"] == {"target": 8 + 24, "impostor": 8, "a": 8 + 12}
