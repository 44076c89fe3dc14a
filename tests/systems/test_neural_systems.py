import json
from dataclasses import replace

import numpy as np
import pytest
from tiny_networks import face_network, voice_network

from avlive.core.errors import InputError
from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.deploy.stored_components import describe, rebuild
from avlive.evaluation.metrics import eer
from avlive.features.audio.noise import mix, white
from avlive.features.audio.voice_embedding import VoiceEmbedding
from avlive.features.face.face_embedding import FaceEmbedding
from avlive.features.front_end import FrontEnd
from avlive.features.sample import Sample
from avlive.media.recording import Recording
from avlive.models.cohort import as_norm_offset, average_top_cohort
from avlive.study.catalogue import Catalogue
from avlive.study.config import load_config
from avlive.systems.base import Speaker
from avlive.systems.identity.neural_face import NeuralFace
from avlive.systems.identity.neural_voice import NeuralVoice

RNG = np.random.default_rng(0)
OWN = np.eye(4, dtype=bool)


@pytest.fixture(scope="module")
def front_end(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    voice, face = (
        VoiceEmbedding(voice_network(folder / "v.onnx")),
        FaceEmbedding(face_network(folder / "f.onnx"), mean=127),
    )
    return FrontEnd(extractors={"voice-embedding": voice, "face-embedding": face})


@pytest.fixture(scope="module")
def people(front_end):
    """Four synthetic people, each with two clips to enrol and a probe."""
    demo, samples = Demo(speakers=4, clips_per_session=(1, 1, 1), seconds=1.6), {}
    for clip in demo.clips("unused"):
        sample = front_end.sample(demo_recording(demo, clip), ["audio", "track", *front_end.extractors])
        samples.setdefault(clip.speaker, []).append(sample)
    return list(samples.values())


@pytest.fixture
def voice(front_end):
    return NeuralVoice(file=front_end.extractors["voice-embedding"].file)


def measures(system, people, probes, name="score"):
    """(probes, claims)."""
    speakers = [Speaker(own[:2]) for own in people]
    model = system.fit(speakers, RNG)
    claims = [system.enrol(model, speaker) for speaker in speakers]
    return np.array([system.score(model, claims, probe)[name] for probe in probes])


def changed(sample, name, **arrays):
    return sample.with_features(**{name: sample[name] | arrays})


def test_both_tell_people_apart(people, voice):
    for system in (replace(voice, pitch_weight=0), NeuralFace()):
        scores = measures(system, people, [own[2] for own in people])
        assert eer(targets=scores[OWN], negatives=scores[~OWN]) < 0.2


def test_noisy_copies_bring_a_noisy_targets_score_back(people, voice, front_end):
    sounds = [mix(own[2].audio, white(len(own[2].audio), RNG), snr_db=5) for own in people]
    noisy = [front_end.sample(Recording(sound, None), voice.needs) for sound in sounds]
    voice = replace(voice, pitch_weight=0)
    uncompensated = replace(voice, copy_snrs_db=(), uncopied_share=1)
    matched, plain = (measures(each, people, noisy)[OWN].mean() for each in (voice, uncompensated))
    assert matched > plain + 0.1


def test_only_without_copies_is_a_noisy_probes_cosine_scaled_up(people, voice):
    probes = [changed(people[0][2], "voice-embedding", snr_db=np.array(snr_db)) for snr_db in (-15.0, -2.0, 4.0)]
    for copy_snrs_db, expected in (((), [1 / 0.7, 1 / 0.85, 1]), ((0.0,), 1)):
        system = replace(voice, pitch_weight=0, copy_snrs_db=copy_snrs_db)
        scaled, unscaled = (
            measures(each, people, probes)[:, 0] for each in (system, replace(system, uncopied_share=1))
        )
        np.testing.assert_allclose(scaled / unscaled, expected, rtol=1e-5)


def test_a_model_that_stores_no_uncopied_share_scales_nothing(voice, tmp_path):
    catalogue = Catalogue(load_config({"networks": {"voice": {"file": voice.file}}}), {})
    stored = json.loads(json.dumps(describe(catalogue.system("neural-voice"), "system")))
    del stored["settings"]["uncopied_share"], stored["settings"]["uncopied_snrs_db"]
    system = rebuild(stored, (), tmp_path / "model.npz", 2)
    assert (system.uncopied_share, system.needs) == (1, ("audio", "voice-embedding"))
    assert replace(system, copy_snrs_db=()).needs == ("voice-embedding",)


@pytest.mark.parametrize(("settings", "needs_audio"), [({}, False), ({"pitch_sigma": 0.2}, True)])
def test_pitch_is_the_hellinger_distance_with_the_systems_own_settings(people, settings, needs_audio):
    system = NeuralVoice(copy_snrs_db=(), pitch_weight=1, **settings)
    assert ("audio" in system.needs) == needs_audio
    reduced = [[Sample({name: sample[name] for name in system.needs}) for sample in own] for own in people]
    enrolled = np.array([system.root_histogram([sample.audio for sample in own[:2]]) for own in people])
    expected = -np.linalg.norm(enrolled - system.root_histogram([people[0][2].audio]), axis=1) / np.sqrt(2)
    np.testing.assert_allclose(measures(system, reduced, [reduced[0][2]])[0], expected, atol=1e-6)


LISTED = {"corpora": [{"name": "listed", "layout": "voxceleb", "path": "wav", "trials": "trials.txt"}]}
OWN_TABLE = {"name": "own", "protocol": "given", "systems": ["neural-voice"]}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, None),
        (LISTED, ()),
        (LISTED | {"own_tables": [OWN_TABLE]}, ()),
        (LISTED | {"own_tables": [OWN_TABLE | {"conditions": ["clean", "white-0db"]}]}, None),
        (LISTED | {"conditions": ["reverb-600ms"]}, None),
        (LISTED | {"tables": ["neural"]}, None),
        (LISTED | {"tables": ["neural-noise"]}, None),
        (LISTED | {"tables": ["neural"], "noise": {"snr_db": []}}, ()),
        (LISTED | {"systems": {"neural-voice": {"copy_snrs_db": [5]}}}, (5,)),
    ],
)
def test_by_default_only_a_trial_list_without_noise_has_no_copies(config, expected):
    assert Catalogue(load_config(config), {}).instance("neural-voice").copy_snrs_db == expected


def test_short_speech_and_a_coarse_picture_are_compensated(people, voice):
    probe, voice, face = people[0][2], replace(voice, pitch_weight=0), NeuralFace(ceiling=1, cohort_weight=0)
    lengths = [changed(probe, "voice-embedding", seconds=np.array(seconds)) for seconds in (0.1, 1.5, 4, 30)]
    scores = measures(voice, people, lengths)[:, 0]
    np.testing.assert_allclose(scores / scores[-1], [(4 / 1.5) ** voice.length_exponent] * 2 + [1, 1], rtol=1e-5)
    pictures = [changed(probe, "face-embedding", sharpness=np.array(sharpness)) for sharpness in (0, 99)]
    for name, sign in (("score", 1), ("quality", -1)):
        coarse, sharp = measures(face, people, pictures, name).reshape(2, -1)[:, 0]
        assert np.sign(coarse - sharp) == sign


def test_a_face_that_matches_only_for_a_moment_shuts_the_gate(people):
    def showing(sample, *faces):
        unlike = np.eye(4, sample["face-embedding"]["embeddings"].shape[1])
        return changed(sample, "face-embedding", embeddings=unlike[list(faces)])

    people = [[showing(sample, *[index] * 8) for sample in own] for index, own in enumerate(people)]
    spliced = showing(people[1][2], 1, 1, 1, 1, 1, 0, 0, 0)
    margins = measures(NeuralFace(), people, [people[0][2], spliced], "speaking_margin")[:, 0]
    assert margins[0] > NeuralFace.gates["speaking_margin"] > margins[1]


def test_the_system_and_its_extractor_must_run_one_network(people, voice):
    with pytest.raises(InputError, match="run different networks"):
        measures(replace(voice, file=face_network(voice.path().with_name("x"), (1, 5, 80))), people, [])


def test_as_norm_takes_both_sides_top_cohorts_without_the_speaker():
    enrolled, probe = np.array([1.0, 0]), np.array([0, 1.0])
    cohort = np.array([[1, 0], [0.8, 0.6], [0.6, 0.8], [0, -1], [-1, 0]])
    cosines = np.stack([enrolled, probe]) @ cohort.T
    assert as_norm_offset(cosines, cosines[::-1], share=0.5) == pytest.approx([0.7, 0.6])
    assert as_norm_offset(cosines[:1, :1], cosines[1:, :1], share=0.5) == [0]


@pytest.mark.parametrize("share", [0, 0.05, 0.37, 0.5, 1])
@pytest.mark.parametrize("member_count", [1, 2, 9])
def test_a_top_mean_without_one_member_is_that_of_the_others(member_count, share):
    cosines = np.random.default_rng(0).normal(size=(3, member_count)).round(1)
    rows, excluded = np.indices(cosines.shape).reshape(2, -1)
    weights = np.clip(share * (member_count - 1) - np.arange(member_count - 1), 0, 1)[::-1]
    others = (np.sort(np.delete(cosines[row], index)) for row, index in zip(rows, excluded, strict=True))
    expected = [ascending @ weights / (weights.sum() or 1) for ascending in others]
    np.testing.assert_allclose(average_top_cohort(cosines, rows, excluded, share=share), expected, atol=1e-12)


def test_an_enrolment_without_its_cohort_statistics_scores_beside_one_with_them(people, voice):
    system, speakers = replace(voice, copy_snrs_db=()), [Speaker(own[:2]) for own in people]
    model = system.fit(speakers, RNG)
    current = system.enrol(model, speakers[0])
    earlier = {"embedding": 0.9 * current["embedding"], "snr_db": current["snr_db"], "pitch": current["pitch"]}
    first, second = system.score(model, [current, earlier], people[0][2])["score"]
    assert first == pytest.approx(second, abs=1e-6)
