"""The settings of avlive's own systems, and what scoring with them imports."""

import subprocess
import sys
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pytest

from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.features.face.tracker import FaceTracker
from avlive.systems.base import Speaker
from avlive.systems.identity.robust_face import RobustFace
from avlive.systems.identity.robust_voice import RobustVoice
from avlive.systems.liveness.mouth_motion import MouthMotion
from avlive.systems.liveness.naturalness import Naturalness
from avlive.systems.liveness.realism import Realism
from avlive.systems.liveness.synchrony import Synchrony

SYSTEMS = [RobustVoice(mixtures=4), RobustFace(), Synchrony(training_steps=5), MouthMotion(), Naturalness(), Realism()]


@pytest.fixture(scope="module")
def samples():
    demo = Demo(speakers=4, clips_per_session=(1, 1, 1), seconds=1.6)
    recordings = [demo_recording(demo, clip) for clip in demo.clips(".")[:12:3]]
    return [SimpleNamespace(audio=each.audio, track=FaceTracker().track(each.frames)) for each in recordings]


def fit_and_enrol(system, samples):
    model = system.fit([Speaker([sample]) for sample in samples[:3]], np.random.default_rng(0))
    return model, [system.enrol(model, Speaker(samples[:1]))]


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: type(system).__name__)
def test_every_setting_is_used(system, samples, monkeypatch):
    system, unread = replace(system), set(asdict(system))

    def read(self, name):
        unread.discard(name)
        return object.__getattribute__(self, name)

    monkeypatch.setattr(type(system), "__getattribute__", read)
    system.score(*fit_and_enrol(system, samples), samples[3])
    assert not unread


def test_the_settings_that_variants_share_a_fit_over_are_not_read_by_it(samples):
    system = Synchrony(training_steps=5)
    other = replace(system, tolerance_ms=1, search_ms=2, talker_slack_ms=3, outside_weight=4, clear_offset=(5, 6))
    other = replace(other, offset_penalty=7, usual_offset_ms=(8, 9), evidence_weight=10, least_evidence=11)
    assert {name for name, value in asdict(other).items() if value != asdict(system)[name]} == {*other.scoring_settings}
    np.testing.assert_equal(fit_and_enrol(other, samples), fit_and_enrol(system, samples))


SCORING = """
import importlib, sys, types
import numpy as np
from avlive.features.track import FaceTrack

model, claim, track, sound = (dict(np.load(name + ".npz")) for name in ("model", "claim", "track", "sound"))
system = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])()
system.score(model, [claim], types.SimpleNamespace(track=FaceTrack(**track), **sound))
assert not {"sklearn", "librosa", "scipy.stats", "scipy.signal"} & set(sys.modules)
"""


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: type(system).__name__)
def test_scoring_imports_neither_scikit_learn_nor_librosa(system, samples, tmp_path):
    (model, (claim,)), probe = fit_and_enrol(system, samples), samples[3]
    files = {"model": model, "claim": claim, "track": asdict(probe.track), "sound": {"audio": probe.audio}}
    for name, arrays in files.items():
        np.savez(tmp_path / name, **arrays)
    subprocess.run([sys.executable, "-c", SCORING, system.__module__, type(system).__name__], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("system", "setting", "value"),
    [
        (RobustVoice, "bands", 400),
        (RobustVoice, "cepstra", 65),
        (RobustVoice, "expert_slopes", (1.0,)),
        (RobustVoice, "expert_cutoff", 1.0),
        (RobustVoice, "member_cosines", (0.7, 0.4)),
        (RobustFace, "quality_ratios", (4, 3, 2, 1)),
        (Synchrony, "low_hz", 7700.0),
        (Naturalness, "far_frames", 2),
    ],
)
def test_settings_that_contradict_each_other_are_refused(system, setting, value):
    with pytest.raises(ValueError, match=setting):
        system(**{setting: value})
