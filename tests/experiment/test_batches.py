"""A trial list, scored in batches and a probe at a time."""

import weakref
from dataclasses import dataclass

import numpy as np
import pytest
from tiny_networks import voice_network

from avlive.core.errors import InputError, UnusableClip
from avlive.corpora.clip import Clip
from avlive.corpora.trial_lists import ListedTrial, TrialList
from avlive.experiment import enrolments, fitting, scoring
from avlive.experiment.fitting import Fitted, Learner
from avlive.experiment.layers import Features, Probe, Sharing
from avlive.features.audio.voice_embedding import VoiceEmbedding
from avlive.io.records import Record, Records, write_records
from avlive.io.storage import load_arrays, save_arrays
from avlive.protocols.given import given_protocol
from avlive.protocols.splits import Design
from avlive.systems.base import Speaker, System
from avlive.systems.batched import BatchedSystem
from avlive.systems.identity.neural_voice import NeuralVoice

EMBEDDING = "voice-embedding"
CLIPS = [Clip(f"c{n}", f"s{n // 3}") for n in range(21)]
CLIP_IDS = [clip.clip for clip in CLIPS]
PAIRS = [(a, b) for a, b in np.random.default_rng(0).integers(12, size=(60, 2)).tolist() if a != b]
TRIALS = [ListedTrial(f"c{a}", (f"c{a}",), f"c{b}", a // 3 == b // 3) for a, b in PAIRS + PAIRS[:2]]
TRIALS += [ListedTrial("s0", ("c0", "c1"), f"c{b}", b == 2) for b in (2, 3, 7)]
FAILED = "c5"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (enrolments, fitting, scoring):
        monkeypatch.setattr(module, "BATCH_SIZE", 7)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return voice_network(tmp_path_factory.mktemp("list") / "voice.onnx")


@pytest.fixture(scope="module")
def features(network):
    rng, extractor, time = np.random.default_rng(0), VoiceEmbedding(network), np.arange(12_000) / 16_000
    sounds = {}
    for n, clip in enumerate(CLIPS):
        buzz = (time * (100 + 10 * n) % 1 - 0.5) * (time > 0.2 + 0.01 * n)
        sounds[clip.clip] = {"audio": (buzz + rng.normal(0, 0.02 * (1 + n % 5), len(time))).astype(np.float32)}
    embedded = (Record(c, extractor.extract(own["audio"]), "silent" * (c == FAILED)) for c, own in sounds.items())
    write_records(f"{network}.audio", map(Record, sounds, sounds.values(), strict=True))
    write_records(f"{network}.{EMBEDDING}", embedded)
    return Features(lambda layer: Records(f"{network}.{layer.feature}"), Sharing({EMBEDDING: ("audio",)}))


def scored(system, features, folder, trials=TRIALS):
    """The stored model, and the raw scores by trial."""
    split = given_protocol(CLIPS, Design(), TrialList.of(TRIALS).index_rows(CLIP_IDS)).splits["main"]
    learner = Learner(system, system.needs, features)
    model = learner.fit_background(split)
    split = given_protocol(CLIPS, Design(), TrialList.of(trials).index_rows(CLIP_IDS)).splits["main"]
    save_arrays(folder / "m.npz", {f"main/{k}": v for k, v in learner.enrol(model, split).arrays().items()})
    stored = load_arrays(folder / "m.npz")
    table = scoring.score_split(learner, Fitted.of(stored, "main"), split, "impostor", ["clean"])
    listed = sorted((each.enrolment, each.probe, "target" if each.is_target else "impostor") for each in trials)
    assert sorted(zip(table["enrolment"], table["probe"], table["kind"], strict=True)) == listed
    return stored, dict(zip(zip(table["enrolment"], table["probe"], strict=True), table["raw"], strict=True))


def by_hand(system, model, features, trial):
    if FAILED in (trial.enrolment, trial.probe):
        return -np.inf
    *own, probe = (features.sample(system.needs, Probe.live(Clip(c, ""))) for c in (*trial.enrol_clips, trial.probe))
    return system.score(model, [system.enrol(model, Speaker(own))], probe)["score"][0]


@pytest.mark.parametrize("settings", [{}, {"copy_snrs_db": (), "pitch_weight": 0}])
def test_batches_give_each_trial_the_score_that_it_has_alone(features, network, tmp_path, monkeypatch, settings):
    system = NeuralVoice(file=network, **settings)
    with monkeypatch.context() as patch:
        patch.setattr(BatchedSystem, "score", None)  # so that nothing falls back on it
        stored, scores = scored(system, features, tmp_path)
        assert scored(system, features, tmp_path, TRIALS[::-3])[1].items() <= scores.items()
    assert stored["main/enrolments/embedding"].shape[0] == len(stored["main/claims"]) == 12
    model = Fitted.of(stored, "main").model
    expected = {(each.enrolment, each.probe): by_hand(system, model, features, each) for each in TRIALS}
    assert scores == pytest.approx(expected, abs=1e-6)


@dataclass(frozen=True)
class Fussy(BatchedSystem):
    """It refuses the clip that has this SNR."""

    snr_db: float = 0
    error: type = UnusableClip
    needs = (EMBEDDING,)

    def enrol_each(self, model, clips):
        if self.snr_db in clips[EMBEDDING]["snr_db"]:
            raise self.error("not this one")
        return {"voice": clips[EMBEDDING]["embedding"]}

    def score_pairs(self, model, claims, probes, probe):
        return {"score": np.vecdot(claims["voice"], self.enrol_each(model, probes)["voice"][probe])}


def test_a_clip_that_a_batch_fails_on_fails_alone_or_is_named(features, tmp_path):
    snr_db = features.read(EMBEDDING, Probe.live(CLIPS[7]))["snr_db"].item()
    usual, scores = (scored(system, features, tmp_path)[1] for system in (Fussy(), Fussy(snr_db)))
    assert scores == pytest.approx({pair: -np.inf if "c7" in pair else score for pair, score in usual.items()})
    with pytest.raises(InputError, match=r"Fussy failed on the enrolment of s2.*not this one"):
        scored(Fussy(snr_db, KeyError), features, tmp_path)


def test_a_subclass_that_changes_enrol_or_score_is_heeded(features, tmp_path):
    class Doubled(Fussy):
        def enrol(self, model, speaker):
            return {"voice": 2 * super().enrol(model, speaker)["voice"]}

        def score(self, model, claims, probe):
            return {"score": 3 * super().score(model, claims, probe)["score"]}

    usual, scores = (scored(system, features, tmp_path)[1] for system in (Fussy(), Doubled()))
    assert scores == pytest.approx({pair: 6 * score for pair, score in usual.items()}, abs=1e-5)


class Nearest(System):
    needs = (EMBEDDING,)

    def enrol(self, model, speaker):
        return {"all": [sample[EMBEDDING]["embedding"] for sample in speaker.samples]}

    def score(self, model, claims, probe):
        return {"score": [np.max(claim["all"] @ probe[EMBEDDING]["embedding"]) for claim in claims]}


def test_enrolments_of_different_shapes_are_kept_apart(features, tmp_path):
    stored, scores = scored(Nearest(), features, tmp_path)
    assert "main/0/all" in stored
    assert scores == pytest.approx({(t.enrolment, t.probe): by_hand(Nearest(), {}, features, t) for t in TRIALS})


@pytest.mark.parametrize("system", [Fussy(), Nearest()], ids=["batched", "ragged"])
@pytest.mark.parametrize("enrolments_per_block", [0.5, 3, 11.5])
def test_enrolments_over_the_limit_are_not_stored_and_give_the_same_scores(
    features, tmp_path, monkeypatch, system, enrolments_per_block
):
    _, expected = scored(system, features, tmp_path)
    row_bytes = features.read(EMBEDDING, Probe.live(CLIPS[0]))["embedding"].nbytes
    monkeypatch.setattr(enrolments, "MAX_BLOCK_BYTES", int(enrolments_per_block * row_bytes))
    stored, scores = scored(system, features, tmp_path)
    assert stored.keys() == {"main/claims", "main/deferred"}
    assert scores == expected


def test_enrolments_that_outgrow_the_estimate_from_the_first_are_deferred(monkeypatch):
    monkeypatch.setattr(enrolments, "MAX_BLOCK_BYTES", 100)
    batches = (([f"claim {size}"], {"bytes": np.zeros((1, size), np.uint8)}) for size in (1, 99, 2))
    assert enrolments.collect_all(batches, 3) is None


def test_deferred_claims_are_enrolled_once_and_one_block_is_held_at_a_time(features, tmp_path, monkeypatch):
    blocks, live_counts, claims = [], [], []

    def collect_block(batches, claim_count):
        live_counts.append(sum(reference() is not None for reference in blocks))
        block = enrolments.collect_block(batches, claim_count)
        blocks.extend(weakref.ref(rows.base) for rows in block.arrays.values())
        claims.extend(claim.text for claim in block)
        return block

    monkeypatch.setattr(enrolments, "MAX_BLOCK_BYTES", 1)
    monkeypatch.setattr(fitting, "collect_block", collect_block)
    scored(Fussy(), features, tmp_path)
    assert live_counts == [0, 0, 0, 0]  # two batches, the enrolment of two clips, and the empty block at the end
    assert sorted(claims) == sorted({trial.enrolment for trial in TRIALS} - {FAILED})
