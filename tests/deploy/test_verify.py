import json
from dataclasses import replace

import numpy as np
import pytest
from recording_variants import VARIANTS, resave

from avlive import api
from avlive.attacks.rendering.geometry import Ellipse, mouth_poses
from avlive.core.arrays import nest, unnest
from avlive.experiment.fitting import Learner
from avlive.experiment.fusing import aligned, fuse_folds
from avlive.experiment.layers import Sharing
from avlive.experiment.scoring import score_split
from avlive.media.read import read_recording
from avlive.media.recording import Recording
from avlive.media.write import write_video
from avlive.protocols.splits import Design, make_split
from avlive.study.cached import CachedCorpus
from avlive.study.paths import ResultPaths
from avlive.systems.base import features_of

pytestmark = pytest.mark.xdist_group("tutorial")
QUICK_FORMS = ["webm", "flv", "frames-and-wav", "29.97-fps", "rotated-90", "dead-left", "audio-late"]


@pytest.fixture
def store(tutorial):
    return tutorial.folder / "people"


@pytest.fixture
def verify(avlive, model, store):
    return lambda *arguments: avlive("verify", "--model", model.path, "--store", store, *arguments)


def test_verify_gives_the_score_that_the_workflow_gives_from_its_cached_features(model, tmp_path):
    streams = {"audio": ("audio",), "track": ("video",)} | dict.fromkeys(model.front_end.extractors, ("audio",))
    corpus = CachedCorpus(ResultPaths(str(model.path.parents[1]), "mine"), sharing=Sharing(streams))
    clips = [clip for clip in corpus.clips() if clip.speaker in ("finn", "hal")]
    enrolling = [clip for clip in clips if clip.speaker == "finn" and clip.session == "1"]
    probes = [clip for clip in clips if clip.video.endswith("3-1.mp4")]
    split, tables = make_split("all", [], enrolling, probes, Design()), {}
    for name, leaf in model.pipeline.leaves.items():
        learner = Learner(leaf, features_of(leaf), corpus.features())
        tables[name] = score_split(learner, learner.enrol(model.part_arrays(name), split), split, "impostor", ["clean"])
    stored = nest("all", nest("model", unnest("fusion", model.arrays)) | model.rule.arrays())
    leaves = aligned({name: [table] for name, table in tables.items()})
    table = fuse_folds(model.pipeline, stored, leaves, against="impostor", condition="clean")

    assert table["kind"].tolist() == ["target", "impostor"]
    api.enrol(model, tmp_path, "finn", [clip.video for clip in enrolling])
    for row, probe in enumerate(probes):
        verdict = api.verify(model, tmp_path, "finn", probe.video)
        assert verdict.accept == table["accepted"][row] == (row == 0)
        for measure in ("score", "identity_llr", "voice_llr", "face_llr", "liveness_llr", "offset_ms"):
            assert getattr(verdict, measure) == pytest.approx(table[measure][row], abs=1e-6)


def test_liveness_is_the_same_in_sync_as_for_any_claim(tutorial, model, store):
    clip = tutorial.clip("cleo/3-1")
    assert api.sync(model, clip).liveness_llr == api.verify(model, store, "ada", clip).liveness_llr


@pytest.mark.parametrize("measure", ["score", "identity_llr", "liveness_llr"])
def test_each_threshold_alone_can_reject(tutorial, model, store, measure):
    rule = replace(model.rule, thresholds=dict.fromkeys(model.rule.thresholds, -99) | {measure: 99})
    verdict = api.verify(replace(model, rule=rule), store, "ada", tutorial.clip("ada/3-1"))
    assert not verdict.accept
    assert verdict.same_person is (None if measure == "identity_llr" else True)
    assert verdict.live == (measure != "liveness_llr")


def test_sync_exits_0_for_a_clip_that_is_not_live(avlive, tutorial, model):
    status, output, _ = avlive("sync", "--model", model.path, tutorial.folder / "photo.mp4", "--json")
    assert (status, json.loads(output)["live"]) == (0, False)


def test_early_sound_has_a_negative_offset(tutorial, model, tmp_path):
    api.attack("shifted", [tutorial.clip("ada/3-1")], tmp_path / "early.mp4", settings={"fixed_ms": -120})
    assert api.sync(model, tmp_path / "early.mp4").offset_ms == pytest.approx(-120, abs=40)


@pytest.mark.parametrize(("ms", "live", "words"), [(240, True, "in step"), (-520, False, "ms early")])
def test_an_offset_is_tolerated_or_named(tutorial, model, tmp_path, ms, live, words):
    api.attack("shifted", [tutorial.clip("ada/3-1")], tmp_path / "clip.mp4", settings={"fixed_ms": ms})
    verdict = api.sync(model, tmp_path / "clip.mp4")
    assert (verdict.live, words in verdict.reason, verdict.offset_ms) == (live, True, pytest.approx(ms, abs=40))


def test_a_hidden_mouth_and_a_single_syllable_get_their_own_reasons(tutorial, model, tmp_path):
    recording = read_recording(str(tutorial.clip("ada/3-1")))
    poses = mouth_poses(model.sample(recording).track)

    def covered(colour):
        for frame, pose in zip(recording.frames(colour), poses, strict=True):
            frame = frame.copy()
            frame[Ellipse(0.05, 0.6, 0.3).box(pose, frame.shape).slices] = 30
            yield frame

    syllable = recording.audio * (np.abs(np.arange(len(recording.audio)) - np.abs(recording.audio).argmax()) < 4000)
    clips = {"cannot be seen": (recording.audio, covered), "too little evidence": (syllable, recording.frames)}
    for words, streams in clips.items():
        write_video(tmp_path / "clip.mp4", Recording(*streams))
        verdict = api.sync(model, tmp_path / "clip.mp4")
        assert not verdict.live
        assert words in verdict.reason


def spoil(fault, good, path):
    recording = read_recording(str(good))
    if fault == "silent":
        write_video(path, Recording(0 * recording.audio, recording.frames))
    elif fault == "faceless":
        write_video(
            path, Recording(recording.audio, lambda colour: (0 * each + 90 for each in recording.frames(colour)))
        )
    elif fault == "short":
        write_video(path, Recording(recording.audio[:4000], lambda colour: iter(list(recording.frames(colour))[:6])))
    elif fault != "missing":
        pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
        path.write_bytes({"empty": b"", "truncated": good.read_bytes()[:30_000], "pointer": pointer}[fault])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("missing", "no such file"),
        ("empty", "empty"),
        ("truncated", "truncated"),
        ("pointer", "lfs"),
        ("silent", "silence"),
        ("faceless", "no face"),
        ("short", "too short"),
    ],
)
def test_a_clip_that_cannot_be_judged_exits_2_with_its_cause(verify, tutorial, tmp_path, fault, cause):
    spoil(fault, tutorial.clip("ada/3-1"), tmp_path / "clip.mp4")
    status, output, errors = verify("ada", tmp_path / "clip.mp4", "--json")
    answer = json.loads(output)
    assert (status, answer["accept"], answer["identity_llr"]) == (2, False, None)
    assert cause in answer["reason"].partition("clip.mp4: ")[2].lower()
    assert "Traceback" not in errors


@pytest.mark.parametrize("arguments", [["nobody", "CLIP"], ["ada"], ["ada", "CLIP", "--bogus"], ["../ada", "CLIP"]])
def test_a_wrong_command_exits_2_with_json(verify, tutorial, arguments):
    status, output, _ = verify(*(tutorial.clip("ada/3-1") if word == "CLIP" else word for word in arguments), "--json")
    assert (status, json.loads(output)["accept"]) == (2, False)


def test_a_name_that_asks_for_help_is_not_an_acceptance(verify, tutorial):
    assert verify("-h", tutorial.clip("ada/3-1"))[0] == 2


@pytest.mark.parametrize("fault", [RuntimeError("bug"), SystemExit(0), np.nan])
def test_a_crash_or_a_nan_exits_2(verify, tutorial, model, monkeypatch, fault):
    original = type(model.pipeline.leaves["robust-voice"]).score

    def score(*arguments):
        if isinstance(fault, BaseException):
            raise fault
        return {**original(*arguments), "score": fault}

    monkeypatch.setattr(type(model.pipeline.leaves["robust-voice"]), "score", score)
    status, output, _ = verify("ada", tutorial.clip("ada/3-1"), "--json")
    assert (status, json.loads(output)["accept"]) == (2, False)


def test_a_plot_cannot_replace_the_model_or_the_clip(tutorial, model):
    for target in (model.path, tutorial.clip("ada/3-1")):
        with pytest.raises(api.InputError, match="also an input"):
            api.sync(model, tutorial.clip("ada/3-1"), plot=target)


@pytest.mark.parametrize(
    "form", [name if name in QUICK_FORMS else pytest.param(name, marks=pytest.mark.slow) for name in VARIANTS]
)
def test_every_form_of_a_recording_gets_the_same_decision_and_offset(verify, tutorial, tmp_path, form):
    original = json.loads(verify("ada", tutorial.clip("ada/2-2"), "--json")[1])
    video, audio = resave(read_recording(str(tutorial.clip("ada/2-2"))), form, tmp_path)
    status, output, _ = verify("ada", video, *(["--audio", audio] if audio else []), "--json")
    assert status == 0 or (form == "8-khz" and "telephone" in output), output
    assert json.loads(output)["offset_ms"] == pytest.approx(original["offset_ms"], abs=40)
