"""A model from eight real speakers, on unaltered clips of other people and other cameras."""

import pytest
from recording_variants import VARIANTS, resave
from workflow_runner import Workflow

from avlive import api
from avlive.media.read import read_recording
from avlive.media.recording import Recording

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("real-model")]
SPEAKERS = ["faks0", "fdac1", "fdrd1", "fjem0", "mccs0", "mdbb0", "mgwt0", "mjar0"]


@pytest.fixture(scope="module")
def real_model(real_data, tmp_path_factory):
    corpus = {"name": "real", "layout": "deepfaketimit", "path": str(real_data / "deepfaketimit"), "speakers": SPEAKERS}
    study = Workflow(tmp_path_factory.mktemp("real"), {"corpora": [corpus], "noise": {"snr_db": []}})
    study.run("results/real/model.npz")
    return api.load_model(study.folder / "results" / "real" / "model.npz")


@pytest.mark.parametrize("name", ["fadg0-original.mov", "bbaf2n.mpg", "1001_DFA_NEU_XX.flv"])
def test_every_form_of_a_real_clip_gets_the_same_decision_and_offset(
    real_model, real_data, tmp_path, name, monkeypatch
):
    monkeypatch.setattr("avlive.deploy.authenticate.prints_of", lambda _: {})  # the enrolment clip is the probe
    clip = real_data / "clips" / name
    api.enrol(real_model, tmp_path / "store", name, [clip])
    original = api.verify(real_model, tmp_path / "store", name, clip)
    recording = read_recording(str(clip))
    pictures = list(recording.frames(True))
    decoded = Recording(recording.audio, lambda colour: iter(pictures))
    verdicts = {
        form: api.verify(real_model, tmp_path / "store", name, resave(decoded, form, tmp_path)) for form in VARIANTS
    }
    assert original.accept
    assert not {
        form: verdict
        for form, verdict in verdicts.items()
        if not verdict.accept or abs(verdict.offset_ms - original.offset_ms) > 40
    }
