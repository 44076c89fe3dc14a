from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from avlive.core.errors import UnusableClip
from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.evaluation.metrics import eer
from avlive.features.audio.noise import mix, pink, white
from avlive.features.face.tracker import FaceTracker
from avlive.features.template import FACE
from avlive.features.warp import Similarity
from avlive.media.read import read_sound
from avlive.systems.base import Speaker
from avlive.systems.identity.face_augmentation import relight_faces, rotate_faces
from avlive.systems.identity.robust_face import RobustFace
from avlive.systems.identity.robust_voice import RobustVoice

pytestmark = pytest.mark.xdist_group("robust-systems")

SYSTEMS = [RobustVoice(), RobustFace()]
both = pytest.mark.parametrize("system", SYSTEMS, ids=["voice", "face"])


@pytest.fixture(scope="module")
def people():
    """Eight synthetic people, each with three clips to enrol and then two probes from later sessions."""
    demo = Demo(speakers=8, clips_per_session=(3, 1, 1), seconds=1.6)
    samples = {}
    for clip in demo.clips("unused"):
        recording = demo_recording(demo, clip)
        sample = SimpleNamespace(audio=recording.audio, track=FaceTracker().track(recording.frames))
        samples.setdefault(clip.speaker, []).append(sample)
    return list(samples.values())


@pytest.fixture(scope="module")
def fitted(people):
    """Every other person is in the background, and all are enrolled."""
    return {system: fit(system, people[::2], people) for system in SYSTEMS}


def fit(system, background, enrolled, *, clips=3):
    model = system.fit([Speaker(samples[:clips]) for samples in background], np.random.default_rng(0))
    return model, [system.enrol(model, Speaker(samples[:clips])) for samples in enrolled]


def trials(system, model, claims, people, *, change=lambda sample: sample, first=3):
    scores = np.array([[system.score(model, claims, change(p))["score"] for p in own[first:]] for own in people])
    scores, same = scores.swapaxes(1, 2), np.eye(len(people), dtype=bool)
    return {"targets": scores[same].ravel(), "negatives": scores[~same].ravel()}


def heard(audio):
    return SimpleNamespace(audio=np.asarray(audio, np.float32))


def seen(sample, **fields):
    return SimpleNamespace(track=replace(sample.track, **fields))


@both
def test_people_are_told_apart_across_sessions(system, fitted, people):
    assert eer(**trials(system, *fitted[system], people)) < 0.15


@pytest.mark.parametrize("noise", [white, pink])
def test_voices_are_told_apart_at_0_db(noise, fitted, people):
    def drowned(sample):
        return heard(mix(sample.audio, noise(len(sample.audio), np.random.default_rng(1)), snr_db=0))

    assert eer(**trials(RobustVoice(), *fitted[RobustVoice()], people, change=drowned)) < 0.25


@both
def test_a_score_does_not_depend_on_the_other_claims(system, fitted, people):
    model, claims = fitted[system]
    assert (
        system.score(model, claims[2:3], people[0][3])["score"][0]
        == system.score(model, claims, people[0][3])["score"][2]
    )


@both
def test_two_background_speakers_are_enough_and_fitting_repeats(system, people):
    first, again = (trials(system, *fit(system, people[:2], people[4:6]), people[4:6]) for _ in range(2))
    np.testing.assert_array_equal(first["targets"], again["targets"])
    assert first["targets"].mean() > first["negatives"].mean()


@both
def test_a_background_of_one_clip_gives_finite_scores(system, people):
    model, claims = fit(system, people[:1], people[:2], clips=1)
    assert np.isfinite(system.score(model, claims, people[0][3])["score"]).all()


@both
def test_an_enrolment_is_small_whatever_it_was_made_from(system, fitted, people):
    model, claims = fitted[system]
    sizes = [
        sum(a.nbytes for a in claim.values()) for claim in (claims[0], system.enrol(model, Speaker(people[0][:1])))
    ]
    assert sizes[0] == sizes[1] < 200_000


@pytest.mark.parametrize("gain", [1e-4, 20.0])
def test_recording_level_does_not_matter(gain, fitted, people):
    loud, scaled = (RobustVoice().score(*fitted[RobustVoice()], heard(people[0][3].audio * g)) for g in (1, gain))
    np.testing.assert_allclose(scaled["score"], loud["score"], atol=1e-3)
    assert scaled["snr_db"] == pytest.approx(loud["snr_db"], abs=0.01)


@pytest.mark.parametrize("samples", [100, 3200, 60 * 16_000])
def test_very_short_and_very_long_sound_is_scored(samples, fitted, people):
    result = RobustVoice().score(*fitted[RobustVoice()], heard(np.resize(people[0][3].audio[8000:], samples)))
    assert np.isfinite([*result["score"], result["snr_db"]]).all()


@pytest.mark.parametrize(
    "sound", [np.zeros(16_000), np.sin(np.arange(16_000) / 5), white(16_000, np.random.default_rng(0))]
)
def test_sound_without_a_voice_matches_nobody(sound, fitted, people):
    model, claims = fitted[RobustVoice()]
    typical = np.median(trials(RobustVoice(), model, claims, people)["targets"])
    assert RobustVoice().score(model, claims, heard(sound))["score"].max() < typical


def test_a_blank_picture_matches_nobody_and_has_no_quality(fitted, people):
    model, claims = fitted[RobustFace()]
    result = RobustFace().score(model, claims, seen(people[0][3], face=np.zeros_like(people[0][3].track.face)))
    assert result["quality"] == 0
    assert result["score"].max() < trials(RobustFace(), model, claims, people)["targets"].min()


def test_frames_where_the_face_was_lost_are_not_looked_at(fitted, people):
    probe = people[0][3]
    found = np.arange(len(probe.track.found)) % 2 == 0
    intact, blanked = (
        RobustFace().score(*fitted[RobustFace()], seen(probe, face=face, found=found))
        for face in (probe.track.face, probe.track.face * found[:, None, None])
    )
    np.testing.assert_array_equal(blanked["score"], intact["score"])
    assert blanked["quality"] <= 0.5
    with pytest.raises(UnusableClip, match="no face"):
        RobustFace().score(*fitted[RobustFace()], seen(probe, found=np.zeros_like(found)))


def test_another_camera_or_microphone_is_a_condition_shift(fitted, people):
    enrolled = people[0][0]
    filmed = seen(enrolled, face=relight_faces(enrolled.track.face, direction=1), pose=enrolled.track.pose * 1.6)
    treble = heard(np.diff(enrolled.audio))
    for system, shifted in (RobustFace(), filmed), (RobustVoice(), treble):
        model, _ = fitted[system]
        claims = [system.enrol(model, Speaker([enrolled]))]
        assert system.score(model, claims, enrolled)["condition_shift"] == 0
        assert system.score(model, claims, shifted)["condition_shift"] > 0.9


def test_rotation_moves_the_nose_further_than_the_eyes():
    columns = np.tile(np.arange(60, dtype=np.float32), (1, 60, 1))
    np.testing.assert_allclose(rotate_faces(columns, yaw=0, pitch=0, alignment=Similarity()), columns, atol=0.05)
    [displacement] = columns - rotate_faces(columns, yaw=0.3, pitch=0, alignment=Similarity())
    nose, eye = (displacement[round(y), round(x)] for x, y in map(FACE.pixel, (0.6j, 0.5)))
    assert nose > 3 and abs(eye) < 1


def test_a_face_off_centre_is_found_by_the_sideways_search(fitted, people):
    model, claims = fitted[RobustFace()]
    probe = seen(people[0][3], face=np.roll(people[0][3].track.face, 3, axis=2))
    searched, unsearched = (RobustFace(search_sideways=n).score(model, claims, probe)["score"][0] for n in (3, 0))
    assert searched > unsearched + 0.02


def test_a_clean_probe_is_not_scored_by_experts_for_heavy_noise(fitted, people):
    system, (model, _) = RobustVoice(), fitted[RobustVoice()]
    noisy = mix(people[0][3].audio, white(len(people[0][3].audio), np.random.default_rng(0)), snr_db=2)
    frames = system.speech_cepstra(system.band_power(noisy))[0]
    assert 0 not in system._expert_weights(model, frames, snr_db=-10)
    assert system._expert_weights(model, frames, snr_db=45) == {0: 1}


def test_real_spoken_digits_at_8_khz(real_data):
    people = [
        [
            heard(read_sound(real_data / "digits" / f"{digit}_{name}_{take}.wav"))
            for take in range(3)
            for digit in range(10)
        ]
        for name in ("george", "jackson", "lucas", "nicolas", "theo", "yweweler")
    ]
    assert eer(**trials(RobustVoice(), *fit(RobustVoice(), people, people, clips=20), people, first=20)) < 0.08


def test_members_of_the_background_are_recognised_and_lose_no_score_by_it(fitted):
    _, claims = fitted[RobustVoice()]
    assert [int(claim["nearest"]) for claim in claims[::2]] == [0, 1, 2, 3]
    assert max(claim["bias"] for claim in claims[::2]) < 0 < min(claim["bias"] for claim in claims[1::2])


def test_strangers_in_a_studio_are_not_the_speaker_who_enrolled_in_one(people):
    rng = np.random.default_rng(0)
    office = [[heard(mix(s.audio, pink(len(s.audio), rng), snr_db=0)) for s in own] for own in people[:3]]
    scores = []
    for system in (RobustVoice(mixtures=4), RobustVoice(mixtures=4, studio_bias=0)):
        model, claims = fit(system, office, [office[0], people[3]], clips=2)
        scores.append(system.score(model, claims, people[4][0])["score"])
    assert scores[0][0] == pytest.approx(scores[1][0], abs=0.005)
    assert scores[0][1] < scores[1][1] - 0.05
