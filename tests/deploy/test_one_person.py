"""A clip must show one person throughout, to be accepted or enrolled. The model is the stored one of format 1."""

import json
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from not_speech import SOUNDS, band, tone

from avlive import api
from avlive.deploy import clips, screening
from avlive.deploy.screening import refuse_two_people
from avlive.features.audio.speech import why_not_speech
from avlive.features.face.continuity import continuity
from avlive.features.face.tracker import FaceTracker
from avlive.media.read import read_audio, read_recording, read_sound
from avlive.media.recording import Recording
from avlive.media.write import write_video
from avlive.systems.identity.robust_face import RobustFace
from avlive.systems.liveness.mouth_motion import MouthMotion

FORMAT_1 = Path(__file__).with_name("format-1")


def filmed(audio, frames):
    return Recording(np.resize(audio, 640 * len(frames)).astype(np.float32), lambda colour: iter(frames))


@cache
def decoded(path):
    recording = read_recording(str(path))
    frames = [frame.copy() for frame in recording.frames(False)]
    return recording.audio, frames, FaceTracker().track(lambda colour: iter(frames))


def spliced(kind, *, stranger, own):
    """The stranger speaks, and the other face comes in the same place and size."""
    (_, frames, track), (_, own_frames, own_track) = decoded(stranger), decoded(own)
    move = track.pose[0] @ np.linalg.inv(np.vstack([own_track.pose[0], [0, 0, 1]]))
    live = [cv2.warpAffine(each, move, frames[0].shape[::-1], borderMode=cv2.BORDER_REPLICATE) for each in own_frames]
    photo, steps = live[0], list(zip(frames[-12:], np.linspace(0.05, 1, 12), strict=True))
    faded = [cv2.addWeighted(frame, 1 - share, photo, share, 0) for frame, share in steps]
    slid = [np.hstack([photo[:, -(n := int(share * frame.shape[1])) :], frame[:, n:]]) for frame, share in steps]
    return {
        "last": frames + [photo] * 20,
        "first": [photo] * 20 + frames,
        "middle": frames[:30] + [photo] * 10 + frames[30:],
        "long": frames + [photo] * 220,
        "cross-fade": frames[:-12] + faded + [photo] * 20,
        "slid-in": frames[:-12] + slid + [photo] * 20,
        "both-live": live + frames,
        "brief-stranger": live + frames[:10],
    }[kind]


def disturbed(kind, frames):
    time = np.arange(len(frames))
    gains = {
        "dark-start": np.where(time < 4, 0.1, 1),
        "fades": np.minimum(np.minimum(time, time[::-1]) / 12, 1),
        "lost": abs(time - 30) > 4,
    }
    return [(frame * gain).astype(np.uint8) for frame, gain in zip(frames, gains[kind], strict=True)]


SPLICES = ["last", "first", "middle", "long", "cross-fade", "slid-in", "both-live", "brief-stranger"]
DISTURBANCES = ["dark-start", "fades", "lost"]
OWN, OTHER = FORMAT_1 / "own.mp4", FORMAT_1 / "other.mp4"


@pytest.fixture
def lenient(stored):
    """Only a gate can reject."""
    model = api.load_model(stored / "model.npz")
    return replace(
        model,
        rule=replace(model.rule, thresholds=model.rule.thresholds | dict.fromkeys(model.thresholds._fields, -999)),
    )


@pytest.fixture
def films(monkeypatch):
    """Recordings that open by name, with no encoding."""
    named = {}
    monkeypatch.setattr(clips, "read_recording", lambda name: named.get(name) or read_recording(name))
    return named


@pytest.mark.parametrize("kind", SPLICES)
def test_a_face_that_changes_is_never_accepted(lenient, stored, films, kind):
    films["clip"] = filmed(decoded(OWN)[0], spliced(kind, stranger=OTHER, own=OWN))
    verdict = api.verify(lenient, stored / "people", "f01", "clip")
    assert not verdict.accept and not verdict.same_person
    assert verdict.reason.startswith(("the face changes", "the face that speaks is not"))


@pytest.mark.parametrize("kind", DISTURBANCES)
def test_one_face_in_changing_light_or_briefly_lost_is_accepted(lenient, stored, films, kind):
    films["clip"] = filmed(decoded(OWN)[0], disturbed(kind, decoded(OWN)[1]))
    assert api.verify(lenient, stored / "people", "f01", "clip").accept


@pytest.mark.parametrize(
    ("part", "system", "reason"),
    [("robust-face", RobustFace, "the face changes"), ("mouth-motion", MouthMotion, "the face that speaks is not")],
)
def test_either_check_holds_when_a_plugin_replaces_the_other(lenient, stored, films, part, system, reason):
    class Plain(system):
        def score(self, *arguments):
            return {"score": super().score(*arguments)["score"]}

    films["clip"] = filmed(decoded(OWN)[0], spliced("last", stranger=OTHER, own=OWN))
    verdict = api.verify(
        replace(lenient, pipeline=replace(lenient.pipeline, systems={**lenient.pipeline.systems, part: Plain()})),
        stored / "people",
        "f01",
        "clip",
    )
    assert not verdict.accept and verdict.reason.startswith(reason)


def test_a_plugins_own_gate_rejects(lenient, stored, monkeypatch):
    monkeypatch.setattr(type(lenient.pipeline.leaves["robust-voice"]), "gates", {"snr_db": 99.0})
    verdict = api.verify(stored / "model.npz", stored / "people", "f01", OWN)
    assert not verdict.accept and "snr_db is" in verdict.reason


def test_the_command_exits_1_for_a_face_that_changes(avlive, stored):
    write_video(clip := stored / "two.mp4", filmed(decoded(OWN)[0], decoded(OWN)[1] + decoded(OTHER)[1][:10]))
    arguments = "--model", stored / "model.npz", "--store", stored / "people", "f01", clip, "--json"
    status, output, _ = avlive("verify", *arguments)
    assert status == 1 and "the face changes" in json.loads(output)["reason"]


def test_a_silent_bystander_lends_no_identity_to_a_speaker(stored, films):
    audio, frames, _ = decoded(OWN)
    for order in (1, -1):
        films["clip"] = filmed(audio, [np.hstack([frames[0], each][::order]) for each in decoded(OTHER)[1]])
        assert not api.verify(stored / "model.npz", stored / "people", "f01", "clip").accept


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("other-face", "the face is not that of"),
        ("other-voice", "the voice is not that of"),
        ("changes", "the face changes"),
        ("still", "no mouth motion"),
        ("hand-held", "no mouth motion"),
        ("tone", "no speech: the sound is like a tone"),
        ("music", "no speech: the sound is like music"),
    ],
)
def test_enrol_names_an_unfit_clip_and_stores_nothing(lenient, films, tmp_path, fault, cause):
    (audio, frames, _), rng = decoded(OWN), np.random.default_rng(0)
    films["bad"] = {
        "other-face": lambda: filmed(audio, decoded(OTHER)[1]),
        "other-voice": lambda: filmed(demo_voice("m01"), frames),
        "changes": lambda: filmed(audio, spliced("last", stranger=OTHER, own=OWN)),
        "still": lambda: filmed(audio, [frames[0]] * len(frames)),
        "hand-held": lambda: read_recording(str(FORMAT_1 / "photo.mp4")),
        "tone": lambda: filmed(tone(4, rng) / 9, frames),
        "music": lambda: filmed(band(4, rng) / 9, frames),
    }[fault]()
    with pytest.raises(api.InputError, match=f"^bad: .*{cause}"):
        api.enrol(lenient, tmp_path / "store", "ada", [OWN, "bad"])
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(("llr", "refused"), [(-3.6, True), (-1.3, False)], ids=["usual-stranger", "own-worst"])
def test_a_model_of_sound_alone_does_not_enrol_two_voices(llr, refused):
    """The LLRs are those of robust-voice between single clips of LibriSpeech."""
    model = SimpleNamespace(needs=("audio",), judges_liveness=False, enrol=lambda own: own[0])
    model.evidence = lambda claims, probe: np.where(np.array(claims) == probe, 2.0, llr)
    model.fuse = lambda scores: {"score": scores}
    with pytest.raises(api.InputError, match=r"^3: the voice is not that of 1, 2") if refused else nullcontext():
        refuse_two_people(model, ["ada", "ada", "ben"], "123")


@pytest.mark.parametrize(
    ("asymmetry", "face_llr", "voice_llr", "refused"),
    [
        (0.15, -3.0, 1.0, True),
        (0.15, -1.5, -3.0, True),
        (0.15, 1.1, -5.5, False),
        (0.3, -6.6, -5.0, True),
        (0.3, -6.1, -1.0, False),
    ],
    ids=["similar-voice", "both-weakly", "own-other-sentence", "turned-stranger", "own-turned"],
)
def test_face_and_voice_together_tell_two_people_apart(monkeypatch, asymmetry, face_llr, voice_llr, refused):
    """The LLRs are typical of pairs of clips from GRID, DeepfakeTIMIT and VoxCeleb."""
    monkeypatch.setattr(screening, "asymmetry", lambda _: asymmetry)
    model = SimpleNamespace(needs=("track",), judges_liveness=True, enrol=lambda own: own[0].track)
    model.evidence = lambda claims, probe: np.array(claims) == probe.track
    llrs = {"score": 0, "face_llr": face_llr, "voice_llr": voice_llr}
    model.fuse = lambda is_same: {name: np.where(is_same, 3.0, llr) for name, llr in llrs.items()}
    with pytest.raises(api.InputError, match=r"^2: the .* is not that of 1, 3") if refused else nullcontext():
        refuse_two_people(model, [SimpleNamespace(track=name) for name in ("ada", "ben", "ada")], "123")


@pytest.mark.parametrize(
    ("face_llr", "voice_llr", "refused"), [(-1.9, -4.2, True), (0.4, -4.2, True), (-2.7, 2.0, False)]
)
def test_the_limits_follow_a_model_that_allows_for_other_equipment(monkeypatch, face_llr, voice_llr, refused):
    """The LLRs are typical of two strangers in interviews, and of one turned face on two cameras."""
    monkeypatch.setattr(screening, "asymmetry", lambda _: 0.3)
    model = SimpleNamespace(needs=("track",), judges_liveness=True, enrol=lambda own: own[0].track)
    model.evidence = lambda claims, probe: np.array(claims) == probe.track
    llrs = {"score": 0, "face_llr": face_llr, "voice_llr": voice_llr, "face_condition_shift": 1}
    model.fuse = lambda is_same: {name: np.where(is_same, 3.0, llr) for name, llr in llrs.items()}
    with pytest.raises(api.InputError, match="one person at a time") if refused else nullcontext():
        refuse_two_people(model, [SimpleNamespace(track=name) for name in ("ada", "ben")], "12")


def test_a_tone_is_rejected_as_no_speech(stored, films):
    films["clip"] = filmed(tone(4, np.random.default_rng(0)) / 9, decoded(OWN)[1])
    model = api.load_model(stored / "model.npz")
    for verdict in (api.sync(model, "clip"), api.verify(model, stored / "people", "f01", "clip")):
        assert not verdict.live and verdict.reason.startswith("there is no speech: the sound is like a tone")


def demo_voice(speaker):
    from avlive.corpora.demo.cast import Demo
    from avlive.corpora.demo.filming import demo_recording

    return demo_recording(Demo(), next(clip for clip in Demo().clips(Path()) if clip.speaker == speaker)).audio


def test_enrol_takes_late_sound_and_a_short_clip(lenient, films, tmp_path):
    audio, frames, _ = decoded(OWN)
    films.update(late=filmed(np.roll(audio, 220 * 16), frames), short=filmed(audio[6400:], frames[10:35]))
    assert api.enrol(lenient, tmp_path, "ada", [OWN, "late", "short"]).is_file()


@pytest.mark.parametrize("sound", SOUNDS)
def test_tones_music_and_noise_are_no_speech(sound):
    rng = np.random.default_rng(1)
    for _ in range(3):
        audio = sound(3, rng)
        assert why_not_speech((audio + rng.normal(0, audio.std() / 50, len(audio))).astype(np.float32), strict=True)


def test_real_speech_is_speech_even_in_noise_and_real_noise_is_not(real_data):
    rng = np.random.default_rng(0)
    for path in [*sorted(real_data.glob("librispeech/**/*.flac"))[::30], *real_data.glob("clips/*.mpg")]:
        audio = read_audio(str(path))[:64_000]
        assert why_not_speech(audio) is why_not_speech(audio + rng.normal(0, 0.316 * audio.std(), len(audio))) is None
    for path in real_data.glob("noise/*.ogg"):
        assert why_not_speech(read_sound(path)[:64_000], strict=True)


def test_a_real_face_that_changes_is_told_from_one_that_turns(real_data):
    frames = spliced("last", stranger=real_data / "clips/sbia1a.mpg", own=real_data / "grid/s1/swwp4p.mpg")
    assert continuity(FaceTracker().track(lambda colour: iter(frames))) < 0
    assert continuity(decoded(real_data / "voxceleb/id10002/6WO410QOeuo/00011.mp4")[2]) > 0
