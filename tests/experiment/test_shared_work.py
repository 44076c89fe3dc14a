"""What a study computes once, or keeps as a seed, equals what it would get the long way."""

import copy
import dataclasses
from collections import Counter

import numpy as np
import pytest

from avlive.attacks.base import Attack
from avlive.attacks.pipeline import through_codec
from avlive.corpora.clip import Clip
from avlive.experiment.extracting import recording_of
from avlive.experiment.layers import Features, Layer
from avlive.features.face.tracker import FaceTracker
from avlive.features.track import TRACK_FIELDS, FaceTrack, StoredTrack
from avlive.media.recording import Recording
from avlive.study.in_memory import InMemory
from avlive.study.plan import Study

CONFIG = {"demo": {"speakers": 2, "clips_per_session": [1, 2, 2], "seconds": 1.2}, "tables": [], "seed": 3}


class Fickle(Attack):
    """Each time another brightness."""

    keeps_sound = True
    made = 0

    def make(self, probe, others, rng):
        Fickle.made += 1
        gain = 1 - Fickle.made / 40
        pictures = probe.recording.frames
        return [Recording(probe.recording.audio, lambda colour: ((f * gain).astype("u1") for f in pictures(colour)))]


@pytest.fixture(scope="module")
def fakes(tmp_path_factory):
    plan = Study(CONFIG, str(tmp_path_factory.mktemp("demo")), {("attacks", "fickle"): Fickle()}).corpora["demo"]
    memory = InMemory(plan)

    def fakes(attack):
        features = Features(memory._layer, plan.sharing([], [attack]))
        return features, features.probes(plan.clips, attack)

    return fakes


def difference(first, second):
    return np.abs(first.face.astype(float) - second.face).mean()


@pytest.mark.parametrize("attack", ["still", "animated", "shifted", "fickle"])
def test_a_fakes_pictures_are_those_that_its_track_came_from(fakes, attack):
    features, probes = fakes(attack)
    recording = recording_of(probes[-1], features)
    again = FaceTracker().track(recording.frames, recording.audio)
    own, *others = (difference(again, features.read("track", probe)) for probe in probes[::-1])
    assert own < 0.7 and own < min(others) / 2


def test_shifted_shares_the_controls_tracks_and_keeps_its_own_sound(fakes):
    (features, (fake, *_)), (_, (control, *_)) = fakes("shifted"), fakes("replay")
    assert not features.layer(Layer("track", "shifted")).read(fake.name)["face"].size
    assert difference(features.read("track", fake), features.read("track", control)) == 0
    live = recording_of(fake._replace(name=fake.clip.clip, against="impostor"), features)
    assert difference(features.read("track", fake), FaceTracker().track(through_codec(live).frames)) < 0.7
    assert not np.array_equal(features.read("audio", fake), live.audio)


def test_a_stored_track_reads_each_field_once_when_asked_and_acts_as_any_other():
    reads = Counter()
    track = StoredTrack.of(lambda name: reads.update([name]) or np.array([len(name)]))
    assert (track.lips, track.lips, reads) == (4, 4, {"lips": 1})
    whole = {name: len(name) for name in TRACK_FIELDS}
    assert vars(track) == vars(copy.deepcopy(track)) == whole
    assert vars(dataclasses.replace(track, jaw=0)) == whole | {"jaw": 0}
    assert isinstance(track, FaceTrack) and set(reads.values()) == {1}
    assert not hasattr(track, "ears")


def batches(sizes):
    plan = Study({}).corpora["demo"]
    plan.clips = [Clip(f"{who}-{take}", f"s{who}") for who, size in enumerate(sizes) for take in range(size)]
    found = plan.batches
    assert sorted(clip for own in found.values() for clip in own) == sorted(plan.clips)
    return found


@pytest.mark.parametrize("sizes", [[12] * 5000, [1] * 700, [900] * 5 + [7] * 400, [30] * 65])
def test_a_corpus_has_at_most_64_batches_and_a_new_speaker_changes_one(sizes):
    before, after = batches(sizes), batches([*sizes, sizes[-1]])
    assert 16 <= len(before) <= 64
    assert sum(before.get(name) != clips for name, clips in after.items()) == 1


def test_a_few_speakers_keep_files_of_their_own_names():
    assert list(batches([10] * 43)) == [f"s{who}" for who in range(43)]
