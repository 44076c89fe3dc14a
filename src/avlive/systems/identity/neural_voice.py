"""Speaker verification with a pretrained network, matched to the probe's noise."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Gt, Le

from avlive.core.arrays import Array, Arrays, Floats, nest, stack, unnest
from avlive.core.cache import memoised
from avlive.core.components import is_built_in
from avlive.core.errors import InputError
from avlive.core.limits import Count, NonNegative, Positive, Share
from avlive.core.seeds import rng_for
from avlive.features.audio import noise
from avlive.features.audio.pitch import Pitch
from avlive.features.audio.voice_embedding import DEFAULT_PITCH, VoiceNetwork
from avlive.features.sample import AUDIO, Sample
from avlive.media.recording import SAMPLE_RATE
from avlive.models.cohort import LEAST_SHARE_KEPT, average_top_cohort, l2_normalise, summarise_enrolled_side
from avlive.systems.base import Scores, Speaker
from avlive.systems.batched import Batch, BatchedSystem

EMBEDDING = "voice-embedding"
COPY_SAMPLES = 10 * SAMPLE_RATE
DEFAULT_COPY_SNRS_DB = (10.0, 4.0, 0.0, -4.0)
"""What a stored `copy_snrs_db` of null means, so a change needs a migration."""
MATCH_KEYS = frozenset({"nearest", "cohort_mean"})
"""The enrolled side of AS-norm: the index of the nearest member of the cohort, and the top mean of the others."""


class Copies(NamedTuple):
    """Some clips, as they are and at each level of added noise."""

    embedding: Floats
    """(clips, levels, size)."""
    snr_db: Floats
    """(clips, levels): blind estimates."""


@dataclass(frozen=True)
class NeuralVoice(Pitch, VoiceNetwork, BatchedSystem):
    """The AS-normed cosine of embeddings, with pitch, scaled so that a target scores alike at any SNR and length.

    Background and enrolment clips are embedded again with noise added, and a probe meets the copies of its own SNR.
    """

    copy_snrs_db: tuple[float, ...] | None = None
    """The SNR of each copy's white noise. Each costs one or two runs of the network for a clip that is learnt from.

    null means [10, 4, 0, -4], or no copies in a study that has a trial list and declares only the clean condition.
    """
    speaker_clips: Count = 12
    """The most clips of a speaker that are embedded so, evenly spaced."""
    snr_sigma_db: Positive = 3.0
    """Copies weigh by a Gaussian of this width about the probe's blind SNR."""
    clean_weight: Share = 0.2
    """The share of an enrolment that stays clean, whatever the probe's SNR."""
    cohort_weight: Share = 0.15
    """How much of AS-norm's offset is taken off a cosine."""
    cohort_share: Share = 0.5
    """The share of the background speakers, the nearest, that is the top cohort."""
    pitch_weight: Share = 0.3
    """The share of pitch, which outlasts noise, in a score. 0 leaves the network alone."""
    speech_seconds: tuple[Positive, Positive] = (1.5, 4.0)
    """A target's cosine is taken to grow between these lengths of speech. Shorter speech gets no further help."""
    length_exponent: NonNegative = 0.6
    """It grows as the length to this power."""
    noise_exponent: NonNegative = 0.15
    """In noise it falls as this power of the cosine between the background's clips and their noisy copies."""
    uncopied_share: Annotated[float, Gt(0), Le(1)] = field(default=0.7, metadata={"unstored": 1.0})
    """Without copies, the share of its cosine that a target is taken to keep in heavy noise."""
    uncopied_snrs_db: tuple[float, float] = (-8.0, 4.0)
    """That share rises to 1 between these blind SNRs of the probe."""

    def __post_init__(self) -> None:
        for name in ("speech_seconds", "uncopied_snrs_db"):
            if getattr(self, name)[0] > getattr(self, name)[1]:
                raise ValueError(f"{name} must rise")

    @property
    def needs(self) -> tuple[str, ...]:
        """It reads the audio only for noisy copies, and for pitch settings other than those of the cached histogram."""
        needs_audio = self._copy_snrs_db or (self.pitch_weight and not self._is_pitch_cached)
        return (AUDIO, EMBEDDING) if needs_audio else (EMBEDDING,)

    def fit(self, background: Sequence[Speaker], rng: np.random.Generator) -> Arrays:
        if self._copy_snrs_db:
            first = background[0].samples[0]
            ours, theirs = self.embed(first.audio)["embedding"], first[EMBEDDING]["embedding"]
            if ours.shape != theirs.shape or ours @ theirs < 0.99:
                raise InputError(
                    f"neural-voice and {EMBEDDING} run different networks: set theirs under networks.voice"
                )
        speaker_copies = list(map(self._collect_speaker_copies, background))
        embedding, snr_db = map(np.concatenate, zip(*speaker_copies, strict=True))
        model = {"snr_db": np.median(snr_db, axis=0), "means": embedding.mean(axis=0)}
        centred = self._centre_embeddings(model, embedding, snr_db)
        kept = np.vecdot(centred, centred[:, :1]).mean(axis=0).clip(min=LEAST_SHARE_KEPT)
        cohort = stack([self._build_voiceprint(model, copies) for copies in speaker_copies])
        return model | {"kept": kept} | nest("cohort", cohort)

    def enrol(self, model: Arrays, speaker: Speaker) -> Arrays:
        clips, voiceprint = Batch(speaker.samples), self._build_voiceprint(model, self._collect_speaker_copies(speaker))
        enrolments = self._complete_enrolments(model, stack([voiceprint]))
        if self.pitch_weight:
            enrolments["pitch"] = _take_root(self._get_histograms(clips, clips[EMBEDDING]).sum(axis=0, keepdims=True))
        return {name: rows[0, ...] for name, rows in enrolments.items()}

    def enrol_each(self, model: Arrays, clips: Batch) -> Arrays:
        features = clips[EMBEDDING]
        copies = Copies(*(each[None] for each in self._collect_copies(clips, features)))
        enrolments = self._complete_enrolments(model, self._build_voiceprint(model, copies))
        if self.pitch_weight:
            enrolments["pitch"] = _take_root(self._get_histograms(clips, features))
        return enrolments

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        """A stored enrolment may lack the `MATCH_KEYS` and be scored beside one that has them, so none are used."""
        unmatched = [{key: array for key, array in claim.items() if key not in MATCH_KEYS} for claim in claims]
        return super().score(model, unmatched, probe)

    def score_pairs(self, model: Arrays, claims: Arrays, probes: Batch, probe: Array) -> Scores:
        features = probes[EMBEDDING]
        snr_db, seconds = features["snr_db"], np.clip(features["seconds"], *self.speech_seconds)
        kept = np.vecdot(self._weigh_levels(model["snr_db"], snr_db), model["kept"]) ** self.noise_exponent
        kept *= (seconds / self.speech_seconds[1]) ** self.length_exponent
        if not self._copy_snrs_db:
            kept *= np.interp(snr_db, self.uncopied_snrs_db, (self.uncopied_share, 1))
        voices = self._centre_embeddings(model, features["embedding"], snr_db)
        if not claims.keys() >= MATCH_KEYS:
            claims = claims | self._match_enrolments(model, claims, snr_db, probe)
        cosines = self._compare_with_cohort(model, voices, snr_db, slice(None))
        probe_mean = average_top_cohort(cosines, probe, claims["nearest"], share=self.cohort_share)
        offset = self.cohort_weight * (claims["cohort_mean"] + probe_mean) / 2
        score = (1 - self.pitch_weight) * (np.vecdot(claims["embedding"][:, 0], voices[probe]) - offset) / kept[probe]
        if self.pitch_weight:
            differences = claims["pitch"] - _take_root(self._get_histograms(probes, features))[probe]
            score -= self.pitch_weight * np.sqrt(np.vecdot(differences, differences) / 2)  # the Hellinger distance
        return {"score": score, "snr_db": snr_db[probe], "seconds": features["seconds"][probe]}

    def _complete_enrolments(self, model: Arrays, voiceprints: Arrays) -> Arrays:
        """Without copies an enrolment is the same for every probe, so it is matched once, and not in each trial."""
        if self._copy_snrs_db:
            return voiceprints
        return voiceprints | self._match_enrolments(model, voiceprints, np.zeros(1), slice(None))

    def _match_enrolments(self, model: Arrays, claims: Arrays, snr_db: Floats, rows: Array | slice) -> Arrays:
        """Each claim's ``embedding`` as one level of length 1 for a probe at ``snr_db[rows]``, and its `MATCH_KEYS`."""
        enrolled = l2_normalise(_mix_levels(self._compute_shares(claims["snr_db"], snr_db[rows]), claims["embedding"]))
        cosines = self._compare_with_cohort(model, enrolled, snr_db, rows)
        nearest, cohort_mean = summarise_enrolled_side(cosines, share=self.cohort_share)
        return {"embedding": enrolled[:, None], "nearest": nearest, "cohort_mean": cohort_mean}

    def _compare_with_cohort(self, model: Arrays, voices: Floats, snr_db: Floats, rows: Array | slice) -> Floats:
        """The (voices, members) cosines with the cohort as it is for a probe at ``snr_db[rows]``.

        A member is a mix of its levels, so its cosines are mixed: its embedding is never made.
        """
        cohort = unnest("cohort", model)
        levels, shares = cohort["embedding"], self._compute_shares(cohort["snr_db"], snr_db[:, None])
        lengths = np.sqrt(_mix_levels(shares, _mix_levels(shares, levels @ levels.mT)[..., None]))
        cosines = np.matvec(levels.reshape(-1, levels.shape[-1]), voices).reshape(-1, *levels.shape[:2], 1)
        return _mix_levels((shares / np.maximum(lengths, 1e-12))[rows], cosines)[..., 0]

    def _weigh_levels(self, levels_db: Floats, snr_db: Floats) -> Floats:
        """Over the last axis of ``levels_db``, summing to 1."""
        if levels_db.shape[-1] == 1:
            return np.ones(np.broadcast_shapes(levels_db.shape, (*snr_db.shape, 1)), np.float32)
        exponents = -0.5 * ((levels_db - snr_db[..., None]) / self.snr_sigma_db) ** 2
        weights = np.exp(exponents - exponents.max(axis=-1, keepdims=True))
        return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)

    def _compute_shares(self, levels_db: Floats, snr_db: Floats) -> Floats:
        """What each level gives to a voiceprint that meets a probe of that SNR."""
        shares = (1 - self.clean_weight) * self._weigh_levels(levels_db, snr_db)
        shares[..., 0] += self.clean_weight
        return shares

    def _centre_embeddings(self, model: Arrays, embedding: Floats, snr_db: Floats) -> Floats:
        """Less the background's mean at that SNR: noise draws all voices towards one."""
        return l2_normalise(embedding - _mix_levels(self._weigh_levels(model["snr_db"], snr_db), model["means"]))

    def _build_voiceprint(self, model: Arrays, copies: Copies) -> Arrays:
        """(levels, size) mean embeddings, and their (levels,) SNRs."""
        return {"embedding": self._centre_embeddings(model, *copies).mean(axis=0), "snr_db": copies.snr_db.mean(axis=0)}

    def _get_histograms(self, clips: Batch, features: Arrays) -> Floats:
        """(clips, bins) of pitch. ``features`` is ``clips[EMBEDDING]``."""
        return features["pitch"] if self._is_pitch_cached else np.stack([self.pitch_histogram(s.audio) for s in clips])

    def _collect_speaker_copies(self, speaker: Speaker) -> Copies:
        count = min(self.speaker_clips, len(speaker.samples))
        clips = Batch([speaker.samples[index * len(speaker.samples) // count] for index in range(count)])
        return self._collect_copies(clips, clips[EMBEDDING])

    def _collect_copies(self, clips: Batch, features: Arrays) -> Copies:
        clean = [features[key][:, None] for key in Copies._fields]
        if not self._copy_snrs_db:
            return Copies(*clean)
        noisy = zip(*(self._embed_noisy(s.audio[:COPY_SAMPLES], self._network_hash) for s in clips), strict=True)
        return Copies(*(np.concatenate(pair, axis=1) for pair in zip(clean, map(np.stack, noisy), strict=True)))

    @memoised
    def _embed_noisy(self, audio: Floats, network_hash: str) -> tuple[Floats, ...]:
        """The fields of `Copies` for one clip. ``network_hash`` keys the cache, as a file may be replaced.

        The noise is seeded by the sample count, as the samples' values differ between processors in the last bit.
        """
        noises = ((noise.white(len(audio), rng_for("neural-voice", len(audio), db)), db) for db in self._copy_snrs_db)
        levels = stack([self.embed(noise.mix(audio, samples, snr_db=snr_db)) for samples, snr_db in noises])
        return tuple(levels[key] for key in Copies._fields)

    @cached_property
    def _network_hash(self) -> str:
        return self.content_hash()

    @property
    def _copy_snrs_db(self) -> tuple[float, ...]:
        return DEFAULT_COPY_SNRS_DB if self.copy_snrs_db is None else self.copy_snrs_db

    @cached_property
    def _is_pitch_cached(self) -> bool:
        names = (setting.name for setting in fields(Pitch))
        return is_built_in(self) and all(getattr(self, name) == getattr(DEFAULT_PITCH, name) for name in names)


def _take_root(histograms: Floats) -> Floats:
    return l2_normalise(np.sqrt(histograms))


def _mix_levels(weights: Floats, rows: Floats) -> Floats:
    """(..., size): the sum of (..., levels, size) rows with (..., levels) weights."""
    return np.einsum("...l,...ls->...s", weights, rows)
