"""`enrol --add` on the frozen stores of formats 1 and 2."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from avlive import api
from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.deploy import authenticate
from avlive.deploy.challenges import take_challenge
from avlive.deploy.store import load_enrolment
from avlive.deploy.template_sets import combine_measures, split_template_sets
from avlive.media.write import write_video

THRESHOLDS = {"score": 1.0, "identity_llr": 1.0, "weaker_stream_llr": 0.5}


@pytest.fixture
def frozen(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "format-2")


def load_stored_model(frozen):
    return api.load_model(next(frozen.glob("people/*.model.npz")))


def read_store(frozen):
    return {path.name: path.read_bytes() for path in (frozen / "people").iterdir()}


def build_columns(voice_llrs, face_llrs):
    voice, face = np.array(voice_llrs, float), np.array(face_llrs, float)
    columns = {"score": voice + face, "identity_llr": voice + face, "voice_llr": voice, "face_llr": face}
    columns["weaker_stream_llr"] = np.minimum(voice, face)
    return columns | {"accepted": np.all([columns[name] >= value for name, value in THRESHOLDS.items()], axis=0)}


def test_an_added_clip_is_scored_and_is_known_as_a_copy(frozen, avlive):
    model, store = load_stored_model(frozen), frozen / "people"
    _, original = load_enrolment(store, "ada", model)
    before = api.verify(model, store, "ada", frozen / "own.mp4")
    prompt = api.challenge(store, "ada")
    assert avlive("enrol", "--add", "--model", model.path, "--store", store, "ada", frozen / "own.mp4")[0] == 0
    assert take_challenge(store, "ada", None) == (prompt, "")
    next(store.glob("*.challenge.npz")).unlink()

    _, extended = load_enrolment(store, "ada", model)
    assert all(np.array_equal(extended[name], original[name]) for name in original)
    after, first = (api.verify(model, store, "ada", frozen / clip) for clip in ("own.mp4", "enrolled.mp4"))
    assert after.voice_llr > before.voice_llr + 1
    assert all(verdict.reason.startswith("the clip is a copy") for verdict in (after, first))
    assert api.verify(model, store, "ada", frozen / "other.mp4").same_person is False

    (frozen / "manifest.csv").write_text("video,speaker\nown.mp4,ada\n")
    rows = api.score(model, frozen, frozen.parent / "scores.csv", store=store, workers=1)
    assert rows.voice_llr[0] == after.voice_llr


def test_an_enrolment_of_format_1_is_extended(stored):
    model, store = api.load_model(stored / "model.npz"), stored / "people"
    api.enrol(model, store, "f01", [stored / "own.mp4"], add=True)
    assert len(split_template_sets(load_enrolment(store, "f01", model)[1])) == 2
    assert "copy" in api.verify(model, store, "f01", stored / "own.mp4").reason
    expected = json.loads((stored / "verdicts.json").read_text())["other.mp4"]["same_person"]
    assert api.verify(model, store, "f01", stored / "other.mp4").same_person is expected is False


@pytest.mark.parametrize(
    ("name", "clip", "options", "message"),
    [
        ("ada", "other.mp4", {}, "other.mp4: the identity does not match the enrolment of 'ada'"),
        ("ada", "photo.mp4", {}, "photo.mp4: there is no mouth motion"),
        ("ada", "enrolled.mp4", {}, "enrolled.mp4: the clip is a copy of an enrolment clip"),
        ("ada", "own.mp4", {"overwrite": True}, "give only one of them"),
        ("cleo", "other.mp4", {}, "'cleo' is not enrolled"),
    ],
)
def test_a_refused_addition_changes_nothing(frozen, name, clip, options, message):
    expected = read_store(frozen)
    with pytest.raises(api.InputError, match=message):
        api.enrol(load_stored_model(frozen), frozen / "people", name, [frozen / clip], add=True, **options)
    assert read_store(frozen) == expected


def test_a_second_addition_keeps_the_first(frozen):
    model, store, demo = load_stored_model(frozen), frozen / "people", Demo(speakers=11, clips_per_session=(2, 2, 2))
    clip = demo.clips(frozen, ["f05"])[2]  # Ada
    write_video(clip.video, demo_recording(demo, clip))
    print_count = sum(name.startswith("@prints/") for name in load_enrolment(store, "ada", model)[1])
    for video in (frozen / "own.mp4", clip.video):
        api.enrol(model, store, "ada", [video], add=True)
    _, enrolment = load_enrolment(store, "ada", model)
    assert len({each["robust-face/faceprint"].tobytes() for each in split_template_sets(enrolment)}) == 3
    assert sum(name.startswith("@prints/") for name in enrolment) == print_count + 2


def test_an_addition_does_not_undo_a_concurrent_enrolment(frozen, monkeypatch):
    model, store = load_stored_model(frozen), frozen / "people"
    monkeypatch.setattr(
        authenticate,
        "_check_addition",
        lambda *_: api.enrol(model, store, "ada", [frozen / "other.mp4"], overwrite=True),
    )
    with pytest.raises(api.InputError, match="changed while the clips were checked"):
        api.enrol(model, store, "ada", [frozen / "own.mp4"], add=True)
    assert len(split_template_sets(load_enrolment(store, "ada", model)[1])) == 1


@pytest.mark.parametrize(
    ("voice_llrs", "face_llrs", "expected"),
    [([0.6, 0.6], [4, 4], True), ([-7, 3], [-7, 4], True), ([-7, 0.6], [4, 4], False), ([4, -3], [-3, 4], False)],
    ids=["sets agree", "one set matches", "one set barely matches", "each set matches one stream"],
)
def test_template_sets_are_combined_as_a_mixture(voice_llrs, face_llrs, expected):
    assert combine_measures(build_columns(voice_llrs, face_llrs), THRESHOLDS)["accepted"] is expected


def test_the_combined_llr_keeps_the_bound_on_false_acceptance():
    """A calibrated LLR has E[exp(LLR)] = 1 on impostors. The maximum over four sets would give about 2."""
    llrs = np.random.default_rng(0).normal(-0.5, 1, (2000, 4))
    combined = [combine_measures({"score": row, "accepted": row >= 1}, {"score": 1})["score"] for row in llrs]
    assert np.exp(combined).mean() == pytest.approx(1, abs=0.05)
