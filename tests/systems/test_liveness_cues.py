from dataclasses import replace

import numpy as np
import pytest

from avlive.attacks.base import Footage
from avlive.attacks.photo import Photo
from avlive.attacks.transplant import Transplant
from avlive.core.cache import clear_cache
from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.features.face.mouth_pose import MouthCentring, turn_jaw
from avlive.features.face.tracker import FaceTracker
from avlive.features.gaussian import blur, highpass
from avlive.features.sample import Sample
from avlive.features.speaking import speech_frames
from avlive.features.template import JAW
from avlive.media.read import read_recording
from avlive.media.recording import SAMPLE_RATE, SAMPLES_PER_FRAME
from avlive.systems.base import Speaker
from avlive.systems.liveness.mouth_motion import MouthMotion
from avlive.systems.liveness.naturalness import Naturalness
from avlive.systems.liveness.realism import Realism
from avlive.systems.liveness.synchrony import Synchrony

pytestmark = pytest.mark.xdist_group("liveness-cues")

SYNCHRONY, MOTION, NATURALNESS, REALISM = CUES = Synchrony(training_steps=250), MouthMotion(), Naturalness(), Realism()
DEMO = Demo(speakers=4, clips_per_session=(1, 1, 1), seconds=3)


def sample_of(recording):
    return Sample({"audio": recording.audio, "track": FaceTracker().track(recording.frames)})


def showing(sample, frames):
    names = ("face", "lips", "jaw", "pose", "lip_pose", "found")
    return sample.with_features(
        track=replace(sample.track, **{name: getattr(sample.track, name)[frames] for name in names})
    )


def delayed(sample, ms):
    return sample.with_features(audio=np.roll(sample.audio, ms * SAMPLE_RATE // 1000))


def scorer(background):
    models = {cue: cue.fit([Speaker(background)], np.random.default_rng(0)) for cue in CUES}
    return lambda cue, sample, measure="score", **settings: replace(cue, **settings).score(models[cue], [], sample)[
        measure
    ]


@pytest.fixture(scope="module")
def samples():
    return [sample_of(demo_recording(DEMO, clip)) for clip in DEMO.clips(".")[:11]]


@pytest.fixture(scope="module")
def score(samples):
    return scorer(samples[:9])


@pytest.fixture
def probe(samples):
    """Of a speaker outside the background."""
    return samples[9]


@pytest.mark.parametrize("ms", [-600, -120, 0, 60, 120, 600])
def test_the_offset_is_read_with_its_sign(score, probe, ms):
    assert score(SYNCHRONY, delayed(probe, ms), "offset_ms") == pytest.approx(ms, abs=25)


def test_a_cameras_offset_is_tolerated_and_dubbing_is_not(score, probe, samples):
    live = score(SYNCHRONY, probe)
    assert min(score(SYNCHRONY, delayed(probe, ms)) for ms in (-280, 280)) > 0.8 * live
    for fake in delayed(probe, -480), delayed(probe, 480), probe.with_features(audio=samples[10].audio):
        assert score(SYNCHRONY, fake) < 0.7 * live


def test_a_tight_tolerance_rejects_what_the_default_accepts(score, probe):
    tight = {ms: score(SYNCHRONY, delayed(probe, ms), tolerance_ms=80) for ms in (-200, 0, 80, 200)}
    assert max(tight[-200], tight[200]) < 0.6 * tight[0] < 0.75 * tight[80]


def test_an_offset_outside_the_tolerance_is_given_only_if_it_is_clear(score, probe, samples):
    assert score(SYNCHRONY, delayed(probe, 480), "beyond_tolerance")
    dubs = [delayed(probe.with_features(audio=other.audio), 500) for other in samples[:9]]
    as_found = {"tolerance_ms": 640, "offset_penalty": 0, "evidence_weight": 0}
    dubs = [dub for dub in dubs if score(SYNCHRONY, dub, **as_found) < 4.5]  # drawn voices can match by chance
    assert max(abs(score(SYNCHRONY, dub, "offset_ms")) for dub in dubs) <= 320
    assert max(abs(score(SYNCHRONY, dub, "offset_ms", clear_offset=(0, 0))) for dub in dubs) > 320


def test_idle_time_and_a_stall_are_not_judged(score, probe):
    held = showing(probe, np.clip(np.arange(-400, 475), 0, 74))
    padded = held.with_features(audio=np.pad(probe.audio[: 75 * SAMPLES_PER_FRAME], 400 * SAMPLES_PER_FRAME))
    for cue in SYNCHRONY, MOTION, NATURALNESS:
        assert score(cue, padded) == pytest.approx(score(cue, probe), rel=0.25, abs=0.2)
    assert score(MOTION, padded, speaking_only=False) < score(MOTION, probe) - 1
    assert score(NATURALNESS, showing(probe, np.minimum(np.arange(75), 50))) > 0


def test_no_score_depends_on_what_was_scored_before(score, probe, samples):
    halved = probe.with_features(audio=probe.audio * (np.arange(len(probe.audio)) < 20_000))
    variants = [(probe, {}), (probe, {"pause_frames": 1}), (probe, {"dark_level": 90.0}), (halved, {})]
    variants.append((probe.with_features(track=samples[0].track), {}))
    trials = [(cue, sample, settings) for cue in CUES for sample, settings in variants]
    afresh = [clear_cache() or score(cue, sample, **settings) for cue, sample, settings in trials]
    assert len(set(afresh)) == len(trials)
    assert [score(cue, sample, **settings) for cue, sample, settings in trials] == afresh


def test_folds_share_a_clips_training_versions_and_seeds_do_not(samples, monkeypatch):
    made, versions = [], Synchrony._sound_versions
    monkeypatch.setattr(Synchrony, "_sound_versions", lambda *args: made.append(versions(*args)) or made[-1])

    def fit(clips, seed):
        return Synchrony(training_steps=2).fit([Speaker(clips)], np.random.default_rng(seed))["video/readout"]

    clear_cache()
    fit(samples[:2], 0)
    second = fit(samples[1:3], 0)
    assert len(made) == 3
    clear_cache()
    assert np.array_equal(fit(samples[1:3], 0), second)
    fit(samples[1:2], 1)
    assert not any(np.array_equal(made[-1], earlier) for earlier in made[:-1])


def test_a_grey_level_of_rounding_does_not_draw_other_training_data(probe):
    def fit(sample):
        return Synchrony(training_steps=2).fit([Speaker([sample])], np.random.default_rng(0))["audio/readout"]

    lips = probe.track.lips.copy()
    lips[20, 0, 0] ^= 1
    rounded = probe.with_features(track=replace(probe.track, lips=lips))
    assert np.abs(fit(rounded) - fit(probe)).mean() < 1e-4


def test_dark_frames_are_not_judged(probe):
    gain = np.where(np.arange(75) < 30, 0.1, 1)[:, None, None]
    dark = probe.with_features(track=replace(probe.track, face=(gain * probe.track.face).astype(np.uint8)))
    clip = SYNCHRONY.stretches(dark)
    assert np.array_equal(clip.track.jaw[0], probe.track.jaw[30])
    assert np.array_equal(clip.audio[:SAMPLES_PER_FRAME], probe.audio[30 * SAMPLES_PER_FRAME :][:SAMPLES_PER_FRAME])
    assert clip.seen_s < clip.speech_s - 0.3


@pytest.mark.parametrize("cover", [40, np.arange(24)[:, None] // 4 % 2 * 200], ids=["plain", "striped"])
def test_a_covered_mouth_earns_nothing_from_the_chin(score, probe, cover):
    jaw = probe.track.jaw.copy()
    jaw[np.arange(75) % 8 < 4, 34:] = np.roll(jaw[np.arange(75) % 8 < 4, 34:], 3, axis=1)  # a drawn chin hardly moves
    jaw[:, 8:32, 10:54] = cover
    covered = probe.with_features(track=replace(probe.track, jaw=jaw))
    assert [score(SYNCHRONY, each, "mouth_hidden") for each in (probe, covered)] == [False, True]
    assert score(SYNCHRONY, covered) == 0


def test_a_syllable_is_too_little_evidence(score, probe):
    syllable = probe.with_features(audio=probe.audio * (np.abs(np.arange(len(probe.audio)) - 24_000) < 3000))
    assert (score(SYNCHRONY, syllable), score(SYNCHRONY, syllable, "too_brief")) == (0, True)


def test_a_drifting_mouth_is_brought_back(probe):
    drift = np.rint(np.linspace(-5, 5, 75)).astype(int)
    drifting = np.array([np.roll(crop, shift, axis=1) for crop, shift in zip(probe.track.jaw, drift, strict=True)])
    _, steady = MouthCentring(centring_frames=0).centre_mouth(lips=probe.track.lips, jaw=drifting)
    errors = [np.abs(each.astype(int) - probe.track.jaw)[:, :, 10:54].mean() for each in (steady, drifting)]
    assert errors[0] < 0.5 * errors[1]


@pytest.mark.parametrize(("right", "down"), [(10, 0), (-8, 5), (0, -5)])
def test_a_displaced_mouth_is_located_and_scores_as_before(score, probe, right, down):
    jaw = np.pad(probe.track.jaw, ((0, 0), (10, 10), (10, 10)), "edge")[:, 10 - down :, 10 - right :][:, :64, :64]
    offsets = SYNCHRONY.locate_mouth(jaw) - SYNCHRONY.locate_mouth(probe.track.jaw)
    assert offsets.mean(axis=0) * JAW.density == pytest.approx([right, down], abs=3)  # the prior shrinks it
    displaced = probe.with_features(track=replace(probe.track, jaw=jaw))
    assert score(SYNCHRONY, displaced) > 0.85 * score(SYNCHRONY, probe)


def test_a_turn_narrows_the_mouth_in_place_and_shows_the_background():
    jaw = np.full((1, 64, 64), 200, np.uint8)
    jaw[:, :, 24:40] = 0
    [turned] = turn_jaw(jaw, 60, np.random.default_rng(0))
    dark_columns = np.flatnonzero(turned[20] < turned[20, 20] / 2)
    assert dark_columns[dark_columns < 35].tolist() == [*range(27, 35)]  # 16 cos(60 degrees) wide
    assert np.ptp(turned[:, 42:]) == 0


def test_an_unusual_offset_costs_at_most_the_penalty(score, probe):
    usual, unusual = (
        score(SYNCHRONY, delayed(probe, ms), offset_penalty=0) - score(SYNCHRONY, delayed(probe, ms), offset_penalty=2)
        for ms in (40, -240)
    )
    assert (usual, unusual) == pytest.approx((0, 2), abs=0.1)


def test_less_is_expected_of_a_short_clip_and_of_a_mouth_lost_in_noise(score, probe):
    short = showing(probe, np.arange(40)).with_features(audio=probe.audio[: 40 * SAMPLES_PER_FRAME])
    noise = np.random.default_rng(0).normal(0, 60, probe.track.jaw.shape)
    noisy = probe.with_features(track=replace(probe.track, jaw=(probe.track.jaw + noise).clip(0, 255).astype(np.uint8)))
    evidence = score(SYNCHRONY, probe, "sync_evidence")
    assert evidence == pytest.approx(np.sqrt(0.75), rel=0.2)
    assert max(score(SYNCHRONY, each, "sync_evidence") for each in (short, noisy)) < 0.9 * evidence
    plain = score(SYNCHRONY, probe, evidence_weight=0)
    assert plain - score(SYNCHRONY, probe, evidence_weight=2) == pytest.approx(2 * (evidence - 0.5), abs=1e-4)
    assert score(SYNCHRONY, probe, least_evidence=2) == plain


def test_starting_and_stopping_are_taken_out_of_the_sound(samples, probe):
    model = Synchrony(training_steps=20).fit([Speaker(samples[:2])], np.random.default_rng(0))
    clip = SYNCHRONY.stretches(probe)
    activity = highpass(blur(speech_frames(clip.audio).astype(float), 1.0), sigma=8)

    def get_largest_correlation(**settings):
        heard = highpass(Synchrony(**settings).embeddings(model, clip)[0], sigma=8)
        return abs(np.corrcoef(activity, heard.T)[0, 1:]).max()

    assert get_largest_correlation() < 0.1 < 0.3 < get_largest_correlation(discount_pauses=False)


def test_each_sign_of_realism_falls_with_what_it_is_named_for(score, probe):
    track, softer = probe.track, probe.track.face.copy()
    softer[:, 32:] = blur(blur(softer.astype(float), 1.5, axis=1), 1.5, axis=2)[:, 32:]
    slid = np.array([np.roll(track.head[0], index % 5, axis=1) for index in range(len(track.head))])
    fakes = {
        "mouth_novelty": {"jaw": track.jaw[20 + np.arange(75) % 25]},
        "mouth_detail": {"face": softer},
        "hair_change": {"head": slid},
    }
    for sign, crops in fakes.items():
        fake = probe.with_features(track=replace(track, **crops))
        assert score(REALISM, fake, sign) < score(REALISM, probe, sign) - 0.7, sign


def test_a_sudden_blink_is_more_lifelike_than_a_slow_one(score, probe):
    def blinking(frames):
        faces = probe.track.face.copy()
        faces[:, 10:16] = faces[:, 10:16] * (1 - 0.6 * np.exp(-(((np.arange(75) - 40) / frames) ** 2)))[:, None, None]
        return score(REALISM, probe.with_features(track=replace(probe.track, face=faces)), "eye_abruptness")

    assert blinking(1.5) > blinking(10) + 1


def test_gain_and_frame_rate_hardly_matter(score, probe):
    live = score(SYNCHRONY, probe)
    assert score(SYNCHRONY, probe.with_features(audio=probe.audio / 1000)) == pytest.approx(live, rel=1e-3)
    slow = showing(probe, np.rint(np.floor(np.arange(75) * 0.6 + 0.3) / 0.6).astype(int))
    assert score(SYNCHRONY, slow) > 0.8 * live
    assert score(MOTION, slow) == pytest.approx(score(MOTION, probe), abs=0.2)
    assert min(score(NATURALNESS, slow), score(NATURALNESS, probe)) > 0


def test_a_photo_has_no_mouth_motion(score, probe):
    footage = Footage(demo_recording(DEMO, DEMO.clips(".")[9]), probe.track)
    (photo,) = Photo().make(footage, [], np.random.default_rng(0))
    assert score(MOTION, sample_of(photo)) < score(MOTION, probe) - 1.5


def test_looped_footage_is_unnatural(score, probe):
    assert score(NATURALNESS, showing(probe, 20 + np.arange(75) % 25)) < 0


def test_nothing_agrees_with_silence_or_a_frozen_face(score, probe):
    for sample in probe.with_features(audio=0 * probe.audio), showing(probe, np.zeros(75, int)):
        assert score(SYNCHRONY, sample) == 0


@pytest.mark.parametrize("frames", [1, 3, 16, 25, 1500])
@pytest.mark.parametrize("pace", [0, 1])
def test_scores_are_finite_at_any_length(score, probe, frames, pace):
    sample = showing(probe, pace * np.arange(frames) % 75).with_features(
        audio=np.resize(probe.audio, frames * SAMPLES_PER_FRAME)
    )
    assert np.isfinite([score(cue, sample) for cue in CUES]).all()


def test_one_short_clip_is_enough_to_fit_and_fits_repeat(probe):
    first, second = (scorer([showing(probe, np.arange(25))]) for _ in range(2))
    for cue in CUES:
        assert first(cue, probe) == second(cue, probe)


def test_a_search_narrower_than_the_tolerance_is_refused():
    with pytest.raises(ValueError, match="search_ms"):
        Synchrony(search_ms=40)


def test_real_lips_move_naturally_and_their_photo_does_not(real_data):
    recordings = [read_recording(str(path)) for path in sorted((real_data / "clips").glob("*.mpg"))[:4]]
    *background, probe = map(sample_of, recordings)
    score = scorer(background)
    (photo,) = Photo().make(Footage(recordings[-1], probe.track), [], np.random.default_rng(0))
    assert score(NATURALNESS, probe) > 0 > score(NATURALNESS, sample_of(photo))


def test_a_transplanted_mouth_is_unnatural_by_its_own_novelty(real_data):
    recordings = [read_recording(str(path)) for path in sorted((real_data / "grid" / "s1").glob("*.mpg"))[:5]]
    samples = list(map(sample_of, recordings))
    probe, other = (Footage(recordings[index], samples[index].track) for index in (0, 1))
    fake = sample_of(Transplant().make(probe, [other], np.random.default_rng(0))[0])
    for cue, passes in (NATURALNESS, False), (Naturalness(mouth_margin=None), True):
        model = cue.fit([Speaker(samples[2:])], np.random.default_rng(0))
        assert [cue.score(model, [], each)["score"] > 0 for each in (samples[1], fake)] == [True, passes]
