import numpy as np
import pytest
import soundfile
from held_features import held
from scipy.signal import welch

from avlive.corpora.clip import Clip
from avlive.experiment.degrading import DegradedSound, noise_records
from avlive.experiment.layers import Layer, Probe
from avlive.features.audio import noise
from avlive.io.records import RecordsInMemory

CLIPS = [Clip(f"{who}{session}", who, session=str(session)) for who in "abc" for session in (1, 2, 3)]
TONES = {clip.clip: 400 + 300 * index for index, clip in enumerate(CLIPS)}
SPEECH = {
    name: (hz / 5000 * np.sin(2 * np.pi * hz * np.arange(16000) / 16000)).astype("f4") for name, hz in TONES.items()
}


@pytest.fixture
def added():
    def added(condition, clips=CLIPS, files=(), seed=0):
        probes = [Probe.live(clip) for clip in clips if clip.session != "1"]
        clean = held("audio", SPEECH)
        records = RecordsInMemory(noise_records(probes, clean, condition, files=files, seed=seed))
        noisy = DegradedSound(records, clean.layer(Layer("audio")))
        return {clip: noisy.read(clip)["audio"] - SPEECH[clip] for clip in noisy.failures}

    return added


def assert_snr(noises, snr_db):
    assert set(noises) == {clip.clip for clip in CLIPS if clip.session != "1"}
    for name, sound in noises.items():
        assert 20 * np.log10(np.linalg.norm(SPEECH[name]) / np.linalg.norm(sound)) == pytest.approx(snr_db, abs=0.01)


@pytest.mark.parametrize("kind", ["white", "pink", "babble"])
@pytest.mark.parametrize("snr_db", [25, 7.5, 0, -5])
def test_probes_get_noise_at_the_stated_snr(added, kind, snr_db):
    assert_snr(added(f"{kind}-{snr_db}db"), snr_db)


def test_a_short_file_of_the_users_is_looped(added, tmp_path):
    soundfile.write(tmp_path / "hum.wav", 0.3 * np.sin(2 * np.pi * 100 * np.arange(22050) / 44100), 44100)
    noises = added("hum-10db", files=[str(tmp_path / "hum.wav")])
    assert_snr(noises, 10)
    assert np.abs(np.fft.rfft(noises["a2"])).argmax() == 100


def test_real_noise_files(added, real_data):
    assert_snr(added("street-5db", files=[str(file) for file in sorted((real_data / "noise").glob("*.ogg"))]), 5)


def test_a_clips_noise_follows_from_its_name_condition_and_seed(added):
    everyone, alone = added("white-0db"), added("white-0db", clips=CLIPS[:5:-1])
    np.testing.assert_array_equal(everyone["c3"], alone["c3"])
    for other in (everyone["c2"], added("white-5db")["c3"], added("white-0db", seed=1)["c3"]):
        assert abs(np.corrcoef(everyone["c3"], other)[0, 1]) < 0.05


def test_babble_has_the_spectrum_of_speech_and_nobody_from_the_corpus(added):
    babble = added("babble-0db")["c3"]
    np.testing.assert_array_equal(babble, added("babble-0db", clips=CLIPS[6:])["c3"])
    hertz, density = welch(babble, 16000)
    assert density[(hertz > 200) & (hertz < 1000)].mean() > 10 * density[hertz > 4000].mean()


def test_pink_noise_falls_3_db_an_octave():
    hertz, density = welch(noise.pink(400_000, np.random.default_rng(0)), 16000, nperseg=1024)
    slope = np.polyfit(np.log2(hertz[8:-1]), 10 * np.log10(density[8:-1]), 1)[0]
    assert slope == pytest.approx(-3.01, abs=0.05)
