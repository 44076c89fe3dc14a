"""`voice-forgery` and its extractor."""

import numpy as np
import pytest
from scipy import signal, stats
from synthetic_vowels import synthesize_vowels

from avlive.attacks.base import Footage
from avlive.attacks.vocoded import Vocoded
from avlive.core.errors import InputError, UnusableClip
from avlive.core.seeds import rng_for
from avlive.features.audio.vocoder_artefacts import VocoderArtefacts
from avlive.features.sample import Sample
from avlive.media.read import read_sound
from avlive.systems.base import Speaker
from avlive.systems.countermeasures.voice_forgery import ARTEFACTS, VoiceForgery

EXTRACTOR, SYSTEM = VocoderArtefacts(), VoiceForgery()
MAX_LIVE_PERIODICITY = 4.5


def add_upsampled_noise(audio, *, rate_hz, hop):
    """Adds random frames through one transposed convolution, at any sample rate, that follow the speech's level."""
    rng = rng_for("upsampling", hop)
    frames = rng.standard_normal((2, rate_hz // hop + 2))
    noise = sum(signal.upfirdn(rng.standard_normal(2 * hop), channel, hop) for channel in frames)
    noise = signal.resample_poly(noise, 16_000, rate_hz)[: len(audio)]
    envelope = np.sqrt(np.convolve(audio**2, np.full(400, 1 / 400), "same"))
    return (audio + 0.1 * envelope * noise / noise.std()).astype(np.float32)


def make_sample(periodicity=2.0, pulse_skewness=0.4, phase_coherence=0.45):
    measures = {"periodicity": periodicity, "pulse_skewness": pulse_skewness, "phase_coherence": phase_coherence}
    return Sample({ARTEFACTS: measures})


def draw_samples(count, seed, **means):
    centres = {"periodicity": 2.0, "pulse_skewness": 0.4, "phase_coherence": 0.45} | means
    rows = rng_for("measures", seed).normal(list(centres.values()), (0.6, 0.2, 0.04), (count, 3))
    return [make_sample(*row) for row in rows]


def fit_model(live=None, **fakes):
    return SYSTEM.fit([Speaker(live or draw_samples(200, "live"), fakes=fakes)], rng_for("fit"))


def test_cyclic_power_equals_a_direct_sum():
    audio, expected = rng_for("cyclic").standard_normal(400), 0
    for parity in (0, 1):
        products = np.array([[audio[t + k + parity] * audio[t - k] for t in range(12, 388)] for k in range(12)])
        products -= products.mean(axis=0)
        products -= products.mean(axis=1, keepdims=True)
        expected += np.sum(np.abs(np.fft.rfft(products, 600)) ** 2, axis=0)
    assert VocoderArtefacts(lag_count=24).compute_cyclic_power(audio) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("rate_hz", "hop"), [(16_000, 320), (16_000, 160), (22_050, 256), (24_000, 320), (44_100, 512)]
)
def test_a_transposed_convolution_20_db_below_the_speech_is_found_with_its_frame_rate(rate_hz, hop):
    measures = EXTRACTOR.extract(add_upsampled_noise(synthesize_vowels(0), rate_hz=rate_hz, hop=hop))
    assert measures["periodicity"] > 2 * MAX_LIVE_PERIODICITY
    assert measures["frame_rate_hz"] == rate_hz / hop


@pytest.mark.parametrize(
    "degrade_audio",
    [
        pytest.param(lambda audio: audio, id="clean"),
        pytest.param(lambda audio: audio + np.resize(np.linspace(-0.002, 0.002, 320), len(audio)), id="buzz"),
        pytest.param(lambda audio: audio + np.resize([0.02] + [0] * 39, len(audio)), id="whine"),
        pytest.param(lambda audio: signal.resample_poly(signal.resample_poly(audio, 1, 2), 2, 1), id="narrowband"),
        pytest.param(lambda audio: np.repeat(audio[::2], 2), id="sample-and-hold"),
        pytest.param(lambda audio: np.pad(audio, (80_000, 8000)), id="digital-silence"),
        pytest.param(lambda audio: audio.clip(-0.1, 0.1), id="clipped"),
    ],
)
def test_a_degraded_talker_has_no_periodicity(degrade_audio):
    for seed in range(3):
        audio = degrade_audio(np.r_[synthesize_vowels(seed), synthesize_vowels(seed + 3)]).astype(np.float32)
        assert EXTRACTOR.extract(audio)["periodicity"] < MAX_LIVE_PERIODICITY


def test_gain_and_polarity_change_no_measure():
    audio = add_upsampled_noise(synthesize_vowels(1), rate_hz=16_000, hop=160)
    assert EXTRACTOR.extract(-0.01 * audio) == pytest.approx(EXTRACTOR.extract(audio), rel=1e-3)


def test_the_loudest_segments_of_a_long_clip_are_analysed():
    fake = add_upsampled_noise(synthesize_vowels(2), rate_hz=16_000, hop=160)
    audio = np.concatenate([0.1 * synthesize_vowels(3), fake, 0.1 * synthesize_vowels(4)])
    extractor = VocoderArtefacts(segment_s=1, max_segments=1)
    assert extractor.extract(audio) == pytest.approx(extractor.extract(fake), rel=1e-2)


def test_each_vocoder_shifts_its_own_cue():
    audio = synthesize_vowels(5)
    live, griffin_lim, source_filter = (
        EXTRACTOR.extract(each)
        for each in [audio]
        + [
            Vocoded(methods=(method,)).make(Footage.from_audio(audio), [], rng_for("vocoded"))[0].audio
            for method in ("griffin-lim", "source-filter")
        ]
    )
    assert griffin_lim["phase_coherence"] < live["phase_coherence"] - 0.1
    assert source_filter["pulse_skewness"] > live["pulse_skewness"] + 0.3


@pytest.mark.parametrize(("audio", "message"), [(np.zeros(8000), "silent"), (np.arange(1000), "lasts 0.06")])
def test_unusable_audio_is_refused(audio, message):
    with pytest.raises(UnusableClip, match=message):
        EXTRACTOR.extract(audio.astype(np.float32))


def test_settings_that_leave_no_frame_rate_are_refused():
    with pytest.raises(ValueError, match="line_range_hz"):
        VocoderArtefacts(line_range_hz=(5000.0, 300.0))


def test_the_score_is_the_llr_of_the_gaussian_mixture():
    model = fit_model(neural=draw_samples(30, 1, periodicity=20), pulses=draw_samples(30, 2, pulse_skewness=1.5))
    cues = np.array([np.log(1 + 4.0), 0.9, -0.4])
    live = stats.multivariate_normal(model["centres"], model["deviations"] ** 2)
    fakes = [stats.multivariate_normal(live.mean + shift, live.cov) for shift in 5 * np.diag(model["deviations"])]
    expected = live.logpdf(cues) - np.log(model["weights"] @ [fake.pdf(cues) for fake in fakes])
    assert SYSTEM.score(model, [], make_sample(4.0, 0.9, 0.4))["score"] == pytest.approx(expected)


def test_the_weights_are_the_shares_of_the_detectable_fakes():
    fakes = {"neural": draw_samples(90, 1, periodicity=20), "phase": draw_samples(30, 2, phase_coherence=0.2)}
    model, diluted = fit_model(**fakes), fit_model(**fakes, forged_faces=draw_samples(1000, 3))
    assert model["weights"] == pytest.approx([0.75, 0, 0.25], abs=0.02)
    assert diluted["weights"] == pytest.approx(model["weights"], abs=0.03)
    scores = SYSTEM.score(diluted, [], make_sample(periodicity=6))
    assert scores["score"] < 0 and scores["abstains"] == 0


def test_it_abstains_if_every_training_fake_has_real_audio():
    scores = SYSTEM.score(fit_model(forged_faces=draw_samples(100, 3)), [], make_sample(periodicity=20))
    assert (scores["score"], scores["abstains"]) == (0, 1)


def test_training_on_one_studio_does_not_reject_other_microphones():
    model = fit_model([make_sample(pulse_skewness=0.05)] * 3, neural=[make_sample(periodicity=20)])
    assert SYSTEM.score(model, [], make_sample(2.8, 0.75, 0.41))["score"] > 0


def test_fit_needs_fakes():
    with pytest.raises(InputError, match="needs both classes"):
        fit_model()


def test_a_codec_language_model_is_detected_on_other_people_after_training_on_another_generator(real_data):
    def read_samples(pattern):
        paths = sorted(real_data.glob(f"paired-voices/{pattern}"))[:8]
        return [Sample({ARTEFACTS: EXTRACTOR.extract(read_sound(path)[:48_000])}) for path in paths]

    if not (real_data / "paired-voices").is_dir():
        pytest.skip("AVLIVE_DATA has no paired-voices/")
    model = fit_model(read_samples("celeb*/real.mp4"), styledubber=read_samples("celeb*/styledubber.m4a"))
    live, fakes = (
        [SYSTEM.score(model, [], sample)["score"] for sample in read_samples(f"lrs*/{name}")]
        for name in ("real.mp4", "voicecraft.m4a")
    )
    assert min(live) > 0 > max(fakes)
