import numpy as np
import pytest
import scipy.fft
from scipy.signal import freqz, lfilter

from avlive.features.audio.noise import mix, white
from avlive.features.audio.pitch import Pitch
from avlive.features.audio.timbre import VIEWS, Timbre
from avlive.features.spectrum import deltas

RATE = 16_000
timbre = Timbre()


def buzz(hertz, *, seconds=2.0):
    """Harmonics up to 7 kHz, sounding in the middle half of the clip, over a faint hiss."""
    time = np.arange(int(seconds * RATE)) / RATE
    sound = sum(np.cos(2 * np.pi * k * hertz * time) / k for k in range(1, int(7000 / hertz)))
    return noisy(sound * (np.abs(time / seconds - 0.5) < 0.25), 50)


def noisy(sound, snr_db):
    return mix(sound, white(len(sound), np.random.default_rng(int(snr_db) + 10)), snr_db=snr_db)


@pytest.mark.parametrize("hertz", [85, 120, 210, 330])
@pytest.mark.parametrize("snr_db", [40, 0])
def test_pitch_is_found_in_noise_and_only_where_there_is_a_voice(hertz, snr_db):
    sound = noisy(buzz(hertz), snr_db)
    pitch, voiced = Pitch().pitch_track(sound)
    # In noise a few frames of a high voice fall an octave, which a histogram can bear.
    assert np.isclose(pitch[30:70], hertz, rtol=0.02).mean() >= (1 if snr_db else 0.85)
    assert voiced[30:70].mean() > 0.9
    assert voiced[:20].mean() < 0.1
    assert np.geomspace(*Pitch.pitch_bins)[Pitch().pitch_histogram(sound).argmax()] == pytest.approx(hertz, rel=0.04)


def test_blind_snr_follows_the_true_ratio():
    bursts = white(4 * RATE, np.random.default_rng(0)) * (np.arange(4 * RATE) // RATE % 2)
    for snr_db in (0, 10, 25):
        assert timbre.blind_snr_db(timbre.band_power(noisy(bursts, snr_db))) == pytest.approx(snr_db, abs=1.5)


def test_noise_added_to_bands_matches_noise_added_to_the_waveform():
    sound = buzz(150)
    in_bands = timbre.with_noise(timbre.band_power(sound), slope=0, snr_db=5, rng=np.random.default_rng(0))
    in_waveform = timbre.band_power(noisy(sound, 5))
    np.testing.assert_allclose(in_bands.mean(axis=0) / in_bands.mean(), in_waveform.mean(axis=0), rtol=0.35)


def test_envelope_recovers_a_known_resonance():
    poles = np.poly(0.93 * np.exp([2j * np.pi * 1500 / RATE, -2j * np.pi * 1500 / RATE])).real
    sound = lfilter([1], poles, white(4 * RATE, np.random.default_rng(0))).astype(np.float32)
    envelope = timbre.lpc_envelope(timbre.band_power(sound).mean(axis=0, keepdims=True))[0]
    centres = np.geomspace(740, 8300, timbre.bands + 2)[1:-1] - 700
    error_db = 10 * np.log10(envelope / np.abs(freqz([1], poles, worN=centres, fs=RATE)[1]) ** 2)
    assert np.ptp(error_db) < 2


def test_pauses_and_digital_silence_are_left_out():
    sound = buzz(150)
    views = timbre.speech_cepstra(timbre.band_power(sound))
    assert views.shape == (VIEWS, pytest.approx(100, abs=12), timbre.cepstra - 1 + timbre.delta_cepstra)
    padded = timbre.speech_cepstra(timbre.band_power(np.pad(sound, 3 * RATE)))
    assert padded.shape[1] == pytest.approx(views.shape[1], abs=12)


def test_only_a_cleaner_clip_gets_more_noise():
    clean, usual, loud = (timbre.band_power(noisy(buzz(150), snr_db)) for snr_db in (45, 20, 5))
    least = timbre.noise_power(usual)
    np.testing.assert_array_equal(timbre.with_noise_floor(loud, least), loud)
    assert np.median(timbre.noise_power(timbre.with_noise_floor(clean, least)) / least) == pytest.approx(1, abs=0.15)


def test_a_speech_frames_deltas_include_its_silent_neighbours():
    rng = np.random.default_rng(0)
    power = rng.uniform(0.9, 1.1, (200, timbre.bands)).astype(np.float32)
    power[np.arange(200) % 50 < 15] *= 100
    speech = timbre.is_speech(power, timbre.noise_power(power))
    expected = deltas(scipy.fft.dct(np.log(power), norm="ortho")[:, : timbre.delta_cepstra])[speech]
    assert speech.mean() < 0.5
    np.testing.assert_allclose(timbre.speech_cepstra(power)[0, :, -timbre.delta_cepstra :], expected, atol=1e-4)
