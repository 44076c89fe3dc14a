"""Speaker verification in noise: GMM supervectors from multi-condition experts, with pitch and a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from avlive.core.arrays import Arrays, Floats, nest, unnest
from avlive.core.cache import memoised
from avlive.core.limits import Count, NonNegative, Positive, Share
from avlive.core.seeds import rng_for
from avlive.features.audio.pitch import Pitch
from avlive.features.audio.timbre import VIEWS, Timbre
from avlive.features.sample import Sample
from avlive.features.streams import spread_frames
from avlive.models.cohort import average_top_cohort, l2_normalise
from avlive.models.supervector import fit_supervectors, mean_log_likelihood, supervector
from avlive.systems.base import Scores, Speaker, System
from avlive.systems.groups import samples_of
from avlive.systems.identity.capture_conditions import CONDITION_SHIFT, CONDITIONS, measure_condition_shift

BEST_SNR_QUANTILE = 0.95
CONDITION_BANDS = 16


@dataclass(frozen=True)
class RobustVoice(Pitch, Timbre, System):
    """The cosine of supervectors and of pitch histograms, less the probe's top cohort mean, as in AS-norm.

    An expert is one UBM for each view of the cepstra, trained in one noise. Those that fit the probe best score it.
    """

    needs = ("audio",)

    mixtures: Count = 64
    """Gaussians in each UBM, or fewer if there is too little speech for them."""
    iterations: Count = 12
    """EM steps."""
    variance_floor: Positive = 0.05
    """The least variance of a Gaussian, as a share of the feature's overall variance."""
    background_frames: Count = 20_000
    """The most frames that train a UBM, evenly spaced."""
    relevance: Positive = 4.0
    """The MAP relevance factor: frames that a Gaussian must see for its mean to move halfway."""
    expert_slopes: tuple[NonNegative, ...] = (0.0, 0.0, 0.0, 1.0, 2.0, 3.0)
    """The colour of each expert's noise: 0 is white and 1 is pink. There is also a clean expert."""
    expert_snrs_db: tuple[float, ...] = (24.0, 13.0, 2.0, 4.0, 3.0, 0.0)
    """The SNR of each expert's noise."""
    expert_cutoff: Share = 0.1
    """An expert is left out if its likelihood of the probe, per frame, is below this share of the best expert's."""
    expert_margin_db: NonNegative = 3.0
    """A noisy expert is also left out if the probe's blind SNR is this far above that of all its training speakers."""
    noise_floor_quantile: Share = 0.1
    """Cleaner clips get noise added, up to this quantile of the background clips' noise."""
    pitch_weight: Share = 0.12
    """The share of pitch in a similarity; timbre has the rest."""
    pitch_exponent: Positive = field(default=3.0, metadata={"unstored": 1.0})
    """The power to which the overlap of two pitch histograms is raised. Above 1, only a close match counts."""
    cohort_weight: Share = 0.7
    """How much of the probe's top cohort mean is taken off its score."""
    cohort_share: Share = 0.3
    """The share of the background speakers, the nearest to the probe, that is its top cohort."""
    member_cosines: tuple[float, float] = (0.45, 0.7)
    """Cosine to the nearest background speaker below which a voice is new, and above which it is that speaker's."""
    member_biases: tuple[float, float] = (0.45, -0.25)
    """The score bias of a new voice and of a background speaker's, times the number of background speakers."""
    studio_bias: NonNegative = 0.11
    """The score bias of an enrolment far cleaner than any background clip: all voices so recorded sound alike to it."""
    studio_db: Positive = 20.0
    """How far above the background's best blind SNR that bias is reached."""
    pairwise_studio_bias: bool = field(default=True, metadata={"unstored": False})
    """Whether that bias applies only as far as the probe is that clean too."""
    condition_scales_db: tuple[Positive, Positive] = (2.4, 1.2)
    """Usual differences with one microphone and room: in the spectral shape of the speech, and of the noise."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.expert_slopes) != len(self.expert_snrs_db):
            raise ValueError("expert_slopes and expert_snrs_db must be equally long")
        if self.expert_cutoff == 1 or self.member_cosines[0] >= self.member_cosines[1]:
            raise ValueError("expert_cutoff must be below 1, and member_cosines must rise")

    def fit(self, background: Sequence[Speaker], rng: np.random.Generator) -> Arrays:
        # A recording far cleaner than the background departs from it as all such recordings do, whoever speaks.
        powers = (self.band_power(sample.audio) for sample in samples_of(background))
        noises, snrs_db = zip(*((self.noise_power(power), self.blind_snr_db(power)) for power in powers), strict=True)
        model: Arrays = {"least_noise": np.quantile(noises, self.noise_floor_quantile, axis=0).astype(np.float32)}
        model["best_snr_db"] = np.quantile(snrs_db, BEST_SNR_QUANTILE)
        # By its likelihood alone, a microphone with strong treble would be taken for white noise.
        firsts = [self.band_power(speaker.samples[0].audio) for speaker in background]
        model["max_snrs_db"] = self.expert_margin_db + np.array([np.inf] + [
            max(self.blind_snr_db(self.with_noise(power, slope=slope, snr_db=snr, rng=rng)) for power in firsts)
            for slope, snr in zip(self.expert_slopes, self.expert_snrs_db, strict=True)
        ])  # fmt: skip
        augmented = [self._augmented(model, speaker) for speaker in background]
        training = {"mixtures": self.mixtures, "iterations": self.iterations}
        for expert, view in np.ndindex(len(augmented[0]), VIEWS):
            frames = spread_frames([speaker[expert][view] for speaker in augmented], most=self.background_frames)
            model |= nest(f"{expert}/{view}", fit_supervectors(frames, floor=self.variance_floor, rng=rng, **training))
        cohort = [self._embeddings(model, *pair) for pair in zip(background, augmented, strict=True)]
        return model | {f"cohort/{part}": np.stack([member[part] for member in cohort]) for part in cohort[0]}

    def enrol(self, model: Arrays, speaker: Speaker) -> Arrays:
        embeddings = self._embeddings(model, speaker, self._augmented(model, speaker))
        # The speaker may be in the cohort, so the nearest member is always left out of it.
        nearest = np.sum([model[f"cohort/{part}"] @ vector for part, vector in embeddings.items()], axis=0).argmax()
        # In a small background, outsiders share their distance from its centre, and members have pulled it their way.
        cosines = model["cohort/timbre0"] @ embeddings["timbre0"]
        bias = np.interp(cosines.max(), self.member_cosines, self.member_biases) / len(cosines)
        if self.studio_bias:
            snr_db = np.mean([self.blind_snr_db(self.band_power(sample.audio)) for sample in speaker.samples])
            embeddings["unfamiliar"] = np.array(self._measure_unfamiliarity(model, float(snr_db)))
            bias += self.studio_bias * embeddings["unfamiliar"]
        conditions = np.mean([self._describe_conditions(self.band_power(s.audio)) for s in speaker.samples], axis=0)
        return embeddings | {"nearest": np.array(nearest), "bias": np.array(bias), CONDITIONS: conditions}

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        background = {name: array for name, array in model.items() if not name.startswith("cohort/")}
        snr_db, frame_count, conditions, experts, pitch, *timbres = self._analyse_probe(background, probe.audio)
        weighted = {f"timbre{expert}": timbre for expert, timbre in zip(experts, timbres, strict=True)}

        def compute_similarity(embeddings: Arrays) -> Floats:
            timbre = sum(embeddings[part] @ vector for part, vector in weighted.items())
            return timbre + self.pitch_weight * (embeddings["pitch"] @ pitch) ** self.pitch_exponent

        cohort = compute_similarity(unnest("cohort", model)).astype(np.float64)[None]
        nearest = np.array([claim["nearest"] for claim in claims])
        cohort_means = average_top_cohort(cohort, np.zeros_like(nearest), nearest, share=self.cohort_share)
        score = (
            np.array([compute_similarity(claim) - claim["bias"] for claim in claims])
            - self.cohort_weight * cohort_means
        )
        unfamiliar = np.array([claim.get("unfamiliar", 0.0) for claim in claims])
        if self.studio_bias and self.pairwise_studio_bias:  # an enrolment's bias is that against the cleanest probe
            score += self.studio_bias * unfamiliar * (1 - self._measure_unfamiliarity(model, snr_db))
        return {
            "score": score,
            "snr_db": snr_db,
            "speech_frames": frame_count,
            "unfamiliar": unfamiliar,
            CONDITION_SHIFT: measure_condition_shift(claims, conditions),
        }

    def _measure_unfamiliarity(self, model: Arrays, snr_db: float) -> float:
        """0 for a blind ``snr_db`` that the background reaches, rising to 1 at `studio_db` above it."""
        return float(np.clip((snr_db - model["best_snr_db"]) / self.studio_db, 0, 1))

    @memoised
    def _analyse_probe(self, model: Arrays, audio: Floats) -> tuple[Any, ...]:
        """A probe's SNR, speech frame count, conditions, experts, pitch and weighted timbres. Fakes repeat audio."""
        power = self.band_power(audio)
        views = self.speech_cepstra(self.with_noise_floor(power, model["least_noise"]))
        snr_db = self.blind_snr_db(power)
        weights = self._expert_weights(model, views[0], snr_db=snr_db)
        timbres = ((1 - self.pitch_weight) * own * self._timbre(model, each, views) for each, own in weights.items())
        conditions, pitch = self._describe_conditions(power), self.root_histogram([audio])
        return snr_db, views.shape[1], conditions, tuple(weights), pitch, *timbres

    def _describe_conditions(self, power: Floats) -> Floats:
        """The spectral shapes of the speech and of the noise in broad bands, in units of `condition_scales_db`."""
        noise = self.noise_power(power)
        levels_db = 10 * np.stack([np.log10(power[self.is_speech(power, noise)]).mean(axis=0), np.log10(noise)])
        bands = np.array_split(levels_db, min(CONDITION_BANDS, self.bands), axis=1)
        shapes = np.array([band.mean(axis=1) for band in bands]) - levels_db.mean(axis=1)
        return np.divide(shapes, self.condition_scales_db, dtype=np.float32).ravel()

    def _augmented(self, model: Arrays, speaker: Speaker) -> list[Floats]:
        """For each expert, the speaker's `speech_cepstra` in its noise."""
        clips = [self.with_noise_floor(self.band_power(clip.audio), model["least_noise"]) for clip in speaker.samples]
        rng = rng_for("robust-voice", *map(len, clips))
        return [
            np.hstack([self.speech_cepstra(self.with_noise(clip, slope=slope, snr_db=snr, rng=rng)) for clip in clips])
            for slope, snr in [(0, np.inf), *zip(self.expert_slopes, self.expert_snrs_db, strict=True)]
        ]

    def _expert_weights(self, model: Arrays, frames: Floats, *, snr_db: float) -> dict[int, float]:
        """Weights that sum to 1, from each expert's likelihood of the probe. No claim enters into them."""
        experts = np.flatnonzero(snr_db <= model.get("max_snrs_db", np.full(1 + len(self.expert_slopes), np.inf)))
        if len(experts) == 1:
            return {int(experts[0]): 1.0}
        fits = np.array([mean_log_likelihood(unnest(f"{expert}/0", model), frames) for expert in experts])
        weights = np.maximum(np.exp(fits - fits.max()) - self.expert_cutoff, 0)
        return {int(e): float(weight) for e, weight in zip(experts, weights / weights.sum(), strict=True) if weight}

    def _embeddings(self, model: Arrays, speaker: Speaker, augmented: Sequence[Floats]) -> Arrays:
        timbres = {f"timbre{expert}": self._timbre(model, expert, views) for expert, views in enumerate(augmented)}
        return {"pitch": self._pitch(speaker.samples), **timbres}

    def _timbre(self, model: Arrays, expert: int, views: Floats) -> Floats:
        vectors = [supervector(unnest(f"{expert}/{view}", model), views[view], self.relevance) for view in range(VIEWS)]
        return l2_normalise(np.concatenate(vectors))

    def _pitch(self, samples: Sequence[Sample]) -> Floats:
        return self.root_histogram([sample.audio for sample in samples])
