"""Which fakes `System.fit` gets, through `api.evaluate`."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from spoofing_corpus import write_asvspoof, write_flac

from avlive.api import evaluate
from avlive.attacks.base import Attack, TrainingDraw
from avlive.core.errors import InputError
from avlive.core.seeds import rng_for
from avlive.corpora.clip import Clip
from avlive.evaluation.trials import Cell
from avlive.experiment.layers import Layer
from avlive.features.extractor import Extractor
from avlive.media.read import read_sound
from avlive.media.recording import Recording
from avlive.protocols.by_name import make_protocol
from avlive.protocols.splits import Design
from avlive.study.plan import Study
from avlive.systems.base import System
from avlive.systems.fusion.liveness_fusion import CUES


@dataclass(frozen=True)
class Tagging(Attack):
    """Its audio is the probe's first 100 samples, a class label and a random number."""

    needs_frames, keeps_pictures, training_draws = False, True, 2

    def make(self, probe, others, rng):
        return [self.tag_audio(probe, -1, rng)]

    def make_training_draw(self, probe, others, rng):
        return TrainingDraw([self.tag_audio(probe, 2, rng)], [self.tag_audio(probe, 1, rng)])

    def tag_audio(self, probe, label, rng):
        return Recording(np.r_[probe.recording.audio[:100], label, rng.random()], probe.recording.frames)


@dataclass(frozen=True)
class Head(Extractor):
    def extract(self, audio):
        return audio[:102]


@dataclass(frozen=True, eq=False)
class Spy(System):
    trains_on: tuple = ()
    feature: str = "head"
    backgrounds: list = field(default_factory=list)
    scored: list = field(default_factory=list)

    @property
    def needs(self):
        return (self.feature,)

    def fit(self, background, rng):
        self.backgrounds.append(background)
        return {}

    def score(self, model, claims, probe):
        self.scored.append(probe[self.feature])
        return {"score": -abs(probe[self.feature][100])}

    def list_fakes(self, fit_index=0):
        by_attack = (item for speaker in self.backgrounds[fit_index] for item in speaker.fakes.items())
        return [(attack, sample[self.feature]) for attack, samples in by_attack for sample in samples]


CONFIG = {"attacks": {"tagging": Tagging()}, "extractors": {"head": Head()}, "metrics": {"resamples": 100}}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_asvspoof(tmp_path_factory.mktemp("la"))


@pytest.fixture(scope="module")
def identify_clip(corpus):
    names = {read_sound(path)[:100].tobytes(): path.stem for path in Path(corpus["path"]).rglob("*.flac")}
    return lambda audio: names.get(audio[:100].tobytes(), "other")


def write_unnamed_corpus(directory, name, attacks):
    rows = [f"{name}{index}.flac,{attack}" for index, attack in enumerate(attacks)]
    for row in rows:
        write_flac(directory / row.split(",")[0], row.split(",")[1])
    (directory / f"{name}.csv").write_text("\n".join(["audio,attack", *rows]))
    return {"name": name, "layout": "manifest", "path": str(directory / f"{name}.csv")}


@pytest.mark.parametrize("feature", ["head", "audio"])
def test_draws_are_of_background_clips_and_only_for_the_system_that_trains(corpus, identify_clip, feature):
    trained, plain = Spy(("tagging",), feature), Spy((), feature)
    cells = evaluate({"trained": trained, "plain": plain}, corpus, against="tagging", config=CONFIG)
    assert cells.n_negative.tolist() == [8, 8]
    fakes = [audio for _, audio in trained.list_fakes()]
    background = [f"LA_T_{index}" for index in (0, 1, 2, 3, 6, 7, 8, 9)]
    assert Counter(map(identify_clip, fakes)) == dict.fromkeys(background, 2)
    assert {audio[100] for audio in fakes} == {2}
    expected = {np.float32(rng_for(0, "tagging", c, "training", draw).random()) for c in background for draw in (0, 1)}
    assert {audio[101] for audio in fakes} == expected
    assert [len(speaker.samples) for speaker in trained.backgrounds[0]] == [4 + 8] * 2
    assert [(len(speaker.samples), speaker.fakes) for speaker in plain.backgrounds[0]] == [(4, {})] * 2
    assert {audio[100] for audio in trained.scored} & {-1, 1, 2} == {-1}


@pytest.mark.parametrize(("trains_on", "expected"), [("all-recorded", [4, 5, 10, 11]), ("A02", [5, 11])])
def test_recorded_fakes_of_the_background_train_and_those_of_the_role_tune_tune(
    corpus, identify_clip, trains_on, expected
):
    spy = Spy((trains_on,))
    cells = evaluate({"spy": spy}, corpus, against="A07", config=CONFIG)
    assert {identify_clip(audio) for _, audio in spy.list_fakes()} == {f"LA_T_{index}" for index in expected}
    tuned = set(map(identify_clip, spy.scored)) & {f"LA_D_{index}" for index in (4, 5, 10, 11)}
    assert tuned == {f"LA_D_{index}" for index in expected}
    assert cells.threshold_kind[0] == "a priori"


@pytest.mark.parametrize("trains_on", [("all-recorded",), ("A01", "A02")])
@pytest.mark.parametrize("system", ["spy", "weighted-cues"])
def test_leave_one_attack_out_leaves_it_out_of_training_and_tuning(corpus, identify_clip, trains_on, system):
    systems = {"spy": (spy := Spy(trains_on)), "other": Spy(("A02",)), "weighted-cues": {"parts": ["spy", "other"]}}
    config = CONFIG | {"systems": systems}
    rows = [
        f"{clip.audio},{clip.speaker},{clip.attack.replace('A07', 'A02')},{clip.role}"
        for clip in Study({"corpora": [corpus]}).corpora["la"].clips
    ]
    (manifest := Path(corpus["path"]).parent / "known.csv").write_text("\n".join(["audio,speaker,attack,role", *rows]))
    known = {"layout": "manifest", "path": manifest, "leave_one_attack_out": True}
    evaluate(system, known, against="A01", config=config)
    assert {attack for index in range(len(spy.backgrounds)) for attack, _ in spy.list_fakes(index)} == {"A02"}
    assert set(map(identify_clip, spy.scored)) & {"LA_D_4", "LA_D_5"} == {"LA_D_5"}


def test_a_cell_is_refused_if_leaving_its_attack_out_leaves_nothing_to_train_on(corpus):
    with pytest.raises(InputError, match="leave_one_attack_out leaves spy no attack"):
        evaluate({"spy": Spy(("A01",))}, corpus | {"leave_one_attack_out": True}, against="A01", config=CONFIG)


@pytest.mark.parametrize(
    ("is_left_out", "expected"), [(False, {"LA_D_4", "LA_D_5"}), (True, {"LA_D_5"})], ids=["pooled", "left out"]
)
def test_a_fusion_calibrates_a_part_on_the_recorded_fakes_that_are_not_left_out(
    corpus, identify_clip, is_left_out, expected
):
    parts = dict.fromkeys(CUES) | {"spoofing": "spy"}
    config = CONFIG | {"systems": {"spy": (spy := Spy(("all-recorded",))), "liveness@spy": {"parts": parts}}}
    cells = evaluate("liveness@spy", corpus | {"leave_one_attack_out": is_left_out}, against="A01", config=config)
    assert cells.n_negative[0] == 2
    assert set(map(identify_clip, spy.scored)) & {"LA_D_4", "LA_D_5"} == expected


@pytest.mark.parametrize(
    ("settings", "corpus_keys", "is_joined"),
    [
        ({"min_training_fakes": 4}, {}, True),
        ({"min_training_fakes": 4}, {"leave_one_attack_out": True}, True),
        ({"min_training_fakes": 400}, {}, False),
        ({"min_training_fakes": 4, "parts": {"realism": None}}, {}, False),
        ({"min_training_fakes": 4, "trained_cues": ["spy@one"]}, {"leave_one_attack_out": True}, False),
    ],
)
def test_a_trained_cue_joins_liveness_only_on_a_corpus_that_can_train_it(corpus, settings, corpus_keys, is_joined):
    instances = {("systems", "spy"): Spy(("all-recorded",), "audio"), ("systems", "spy@one"): Spy(("A01",), "audio")}
    systems = {"liveness": {"trained_cues": ["spy"]} | settings}
    corpora = [corpus | corpus_keys, {"name": "demo", "layout": "demo"}]
    plans = Study({"corpora": corpora, "systems": systems, "tables": []}, instances=instances).corpora
    assert any(leaf.startswith("spy") for leaf in plans["la"].leaves("recommended")) == is_joined
    assert ("all-recorded" in plans["la"].negatives("recommended", "impostor")) == is_joined
    assert "spy" not in plans["demo"].leaves("recommended")


@pytest.mark.parametrize("training_count", [1, 2])
def test_train_on_takes_fakes_from_unnamed_training_corpora_alone(corpus, identify_clip, tmp_path, training_count):
    others = [write_unnamed_corpus(tmp_path, name, ["-"] * 8 + ["A01"] * 4) for name in "ab"[:training_count]]
    spy, judged = Spy(("tagging", "all-recorded")), corpus | {"train_on": [other["name"] for other in others]}
    evaluate({"spy": spy}, judged, against="A07", config=CONFIG | {"corpora": others})
    assert Counter(name for name, _ in spy.list_fakes()) == {"tagging": 16 * training_count, "A01": 4 * training_count}
    fakes = [audio for index in range(len(spy.backgrounds)) for _, audio in spy.list_fakes(index)]
    assert set(map(identify_clip, fakes)) == {"other"}


def test_another_systems_training_on_recorded_fakes_changes_no_figure(corpus):
    arguments = {"protocol": "strict", "against": ["impostor", "A01"]}
    config = CONFIG | {"systems": {"mfcc": {"mixtures": 2}}}
    alone = evaluate("mfcc", corpus, config=config, **arguments)
    beside = evaluate(["mfcc", Spy(("all-recorded",))], corpus, config=config, **arguments)
    assert beside[beside.system == "mfcc"].to_csv() == alone.to_csv()


def test_no_probe_reaches_a_background_through_the_further_clips_of_a_draw(corpus):
    plan = Study({"corpora": [corpus]}).corpora["la"]
    sources = plan.get_draw_sources("mismatch")
    assert any(clip not in others for clip, others in sources.items())
    for protocol in map(plan.protocol, ("paper", "strict", "given")):
        for name, tuning in protocol.tuned_on.items():
            background = (clip for split in (name, *tuning) for clip in protocol.splits[split].background)
            assert not {other for clip in background for other in sources[clip]} & set(protocol.splits[name].probes)


def test_a_fake_with_the_audio_of_a_probe_is_not_trained_on():
    live = [Clip(f"{role}{index}", role, role=role) for role in ("background", "probe") for index in range(3)]
    fakes = [Clip(name, "background", attack="swap", role="background") for name in ("copy", "new")]
    protocol = make_protocol("given", live + fakes, Design(trains_on_recorded=True)).without({"copy": "probe1"})
    assert protocol.splits["main"].background_fakes == fakes[1:]


@pytest.mark.parametrize(
    ("name", "message"), [("loudspeeker", "loudspeaker"), ("impostor", "no fakes"), ("voice-swap", "no fakes")]
)
def test_a_name_in_trains_on_that_gives_no_fakes_stops_the_study(name, message):
    with pytest.raises(InputError, match=rf"systems\.playback@mine\.trains_on.*{message}"):
        Study({"systems": {"playback@mine": {"trains_on": [name]}}})


def test_the_default_tables_have_no_physical_attack_and_no_countermeasure():
    def list_names(config):
        return {name for cell in Study(config).corpora["demo"].cells for name in cell}

    names = {"loudspeaker", "screen", "recapture", "playback", "lfcc-gmm"}
    assert not names & list_names({})
    assert names <= list_names({"tables": ["countermeasures"]})


def test_an_audio_attack_on_a_video_corpus_needs_no_tracking_of_its_own():
    plan = Study({}).corpora["demo"]
    assert Layer("track") not in plan.layers(["channel"], "loudspeaker", ["clean"]) + plan.list_draw_layers("playback")
    assert plan.sharing([], ["loudspeaker"]).source(Layer("track", "loudspeaker")) == Layer("track")
    assert plan.is_seen_in_training(Cell("strict", "playback", "recapture"))
    assert not plan.is_seen_in_training(Cell("strict", "playback", "screen"))


def test_a_system_that_reads_the_track_trains_on_rendered_and_on_unchanged_frames():
    class TrackSpy(Spy):
        def score(self, model, claims, probe):
            return {"score": probe.track.face.mean()}

    spy = TrackSpy(("screen", "tagging"), "track")
    config = CONFIG | {"demo": {"speakers": 2, "clips_per_session": [1, 1, 1], "seconds": 1.5}}
    cells = evaluate({"spy": spy}, {"layout": "demo"}, protocol="paper", against="tagging", config=config)
    assert cells.eer_pct[0] == pytest.approx(50)
    live = {sample.track.face.tobytes() for speaker in spy.backgrounds[0] for sample in speaker.samples}
    unchanged = Counter((attack, track.face.tobytes() in live) for attack, track in spy.list_fakes())
    assert unchanged == {("screen", False): 4, ("tagging", True): 8}
