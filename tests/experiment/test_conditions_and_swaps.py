import numpy as np
import pandas as pd
import pytest
from flash_and_click import flash_and_click

from avlive.evaluation.trials import Cell
from avlive.features.audio.room import impulse_response, reverberate
from avlive.features.camera import degraded_frames
from avlive.features.conditions import degraded_stream
from avlive.study.in_memory import InMemory
from avlive.study.plan import Study
from avlive.systems.base import System


@pytest.mark.parametrize("rt60", [0.2, 0.6, 1.5])
def test_a_room_decays_by_60_db_in_its_reverberation_time(rt60):
    """Schroeder's backward integration, from -5 to -25 dB."""
    decay = 10 * np.log10(np.cumsum(impulse_response(rt60, np.random.default_rng(0))[:0:-1] ** 2)[::-1])
    assert 3 * np.ptp(np.searchsorted(decay[0] - decay, [5, 25])) / 16000 == pytest.approx(rt60, rel=0.08)


def test_reverberation_keeps_the_level_and_the_clock():
    click = np.eye(1, 16000, 4000, dtype=np.float32)[0]
    wet = reverberate(click, 0.6, np.random.default_rng(0))
    assert (len(wet), np.abs(wet).argmax()) == (16000, 4000)
    assert np.square(wet).sum() == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("rate", [1, 10, 15, 24, 25])
@pytest.mark.parametrize("count", [1, 52, 100])
def test_a_lower_frame_rate_repeats_the_nearest_frames(rate, count):
    shown = [
        int(f[0, 0])
        for f in degraded_frames(lambda _: (np.full((2, 2), n) for n in range(count)), f"fps-{rate}")(False)
    ]
    assert len(shown) == count and shown == sorted(shown)
    assert np.abs(np.subtract(shown, range(count)))[:88].max() <= 12.5 / rate + 1
    assert len(set(shown)) == pytest.approx(count * rate / 25, abs=1.5)


def test_height_and_compression_degrade_every_picture_and_move_none():
    frames = flash_and_click().frames
    clean = np.array(list(frames(False)), float)
    small = list(degraded_frames(frames, "height-32")(False))
    assert (len(small), small[0].shape[0]) == (len(clean), 32)
    assert next(degraded_frames(frames, "height-480")(False)).shape == clean.shape[1:]
    errors = [np.abs(np.array(list(degraded_frames(frames, f"crf-{crf}")(False))) - clean).mean() for crf in (10, 51)]
    assert errors[0] < errors[1] < 10
    assert [degraded_stream(name) for name in ("clean", "pink-5db", "reverb-600ms", "crf-36")] == [
        "",
        "audio",
        "audio",
        "video",
    ]


class Witness(System):
    """It reports what it was shown."""

    needs = ("audio", "track")

    def score(self, model, claims, probe):
        sound, face = float(np.abs(probe.audio).sum()), float(probe.track.face.sum(dtype=float))
        return {"score": face, "sound": sound, "face": face}


class EnrollingWitness(Witness):
    def enrol(self, model, speaker):
        return {}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    config = {"demo": {"speakers": 4, "clips_per_session": [1, 1, 1], "seconds": 1.2}, "tables": []}
    systems = {("systems", "open"): Witness(), ("systems", "enrolling"): EnrollingWitness()}
    memory = InMemory(Study(config, str(tmp_path_factory.mktemp("demo")), systems).corpora["demo"])

    def seen(system, against, condition="clean"):
        table = pd.DataFrame(memory.trials(Cell("paper", system, against, condition)))
        return table[table.kind == ("target" if against == "impostor" else against)].set_index("claimed")

    return seen


@pytest.mark.parametrize(("attack", "own", "other"), [("voice-swap", "face", "sound"), ("face-swap", "sound", "face")])
def test_a_swap_takes_one_stream_from_a_stranger_of_the_same_sex_and_spares_liveness(seen, attack, own, other):
    live, swapped = seen("enrolling", "impostor"), seen("enrolling", attack)
    assert swapped[own].equals(live[own])
    assert swapped[other].tolist() == live[other][["f02", "f01", "m02", "m01"]].tolist()
    assert seen("open", attack)[["sound", "face"]].equals(live[["sound", "face"]])


@pytest.mark.parametrize(
    ("condition", "changed", "kept"), [("reverb-600ms", "sound", "face"), ("crf-40", "face", "sound")]
)
@pytest.mark.parametrize("against", ["impostor", "shifted"])
def test_a_condition_reaches_one_stream_of_probes_and_fakes_alike(seen, against, condition, changed, kept):
    clean, degraded = seen("open", against), seen("open", against, condition)
    assert degraded[kept].equals(clean[kept])
    assert (degraded[changed] != clean[changed]).all() and not degraded.failed.any()
