"""Whether the lips move in step with the sound, and if not, by how much they are out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge, Le

from avlive.core.arrays import Arrays, Floats, Pixels, nest, unnest
from avlive.core.cache import memoised
from avlive.core.components import is_built_in
from avlive.core.limits import Count, NonNegative, Positive, Share
from avlive.core.seeds import rng_for
from avlive.features.articulation import Articulation
from avlive.features.audio.noise import mix, white
from avlive.features.audio.room import reverberate
from avlive.features.face.mouth_pose import LIPS_IN_JAW, MouthCentring, jitter_jaw, turn_jaw
from avlive.features.gaussian import blur, highpass
from avlive.features.sample import Sample
from avlive.features.speaking import CutTrack, Speaking, Stretches, speech_frames
from avlive.features.spectrum import deltas
from avlive.features.streams import with_context
from avlive.media.recording import FRAME_RATE, SAMPLE_RATE
from avlive.models.projections import fit_pca
from avlive.models.towers import Tower, TowerTraining, chance_spread, cross_correlation, evened
from avlive.systems.base import Scores, Speaker, System
from avlive.systems.groups import samples_of

MS_PER_FRAME = 1000 / FRAME_RATE
MOST_TRAINING_FRAMES = 40_000
TELEPHONE_HZ = 3800
SLOW_FRAME_RATE = 15
UNIT_EVIDENCE_FRAMES = 100
LEAST_STRENGTH = 1e-6
Context = Annotated[int, Ge(0)]


@dataclass(frozen=True)
class Synchrony(TowerTraining, Articulation, MouthCentring, Speaking, System):
    """The correlation of sound and mouth embeddings at the best offset within the tolerance. It needs no enrolment.

    Also gives ``offset_ms``, which is positive when the audio is late, ``speech_s``, and the causes of a low score as
    0 or 1: ``mouth_hidden``, ``too_brief`` and ``beyond_tolerance``. ``sync_evidence`` is how well the clip
    would agree if it were live: 1 for 4 s of a mouth as clear as the training clips', less if it is shorter or blurred.
    """

    needs = ("audio", "track")
    negatives: ClassVar[str] = "mismatch"
    scoring_settings = (
        "tolerance_ms", "search_ms", "talker_slack_ms", "offset_penalty", "usual_offset_ms", "evidence_weight",
        "least_evidence", "outside_weight", "clear_offset",
    )  # fmt: skip

    tolerance_ms: NonNegative = 300.0
    """The offset, either way, that a real camera may have."""
    search_ms: Positive = 640.0
    """How far, either way, the offset is looked for."""
    talker_slack_ms: NonNegative = 20.0
    """Added to the tolerance, as lips lead the voice by more in some people than in others."""
    offset_penalty: NonNegative = field(default=1.0, metadata={"unstored": 0.0})
    """The most that is taken off the agreement at an unusual offset, as each offset tried is a chance for a dub."""
    usual_offset_ms: tuple[float, Positive] = (40.0, 80.0)
    """The mean and the standard deviation of the usual offsets. Sound is more often late than early."""
    evidence_weight: NonNegative = field(default=1.5, metadata={"unstored": 0.0})
    """What each unit of `sync_evidence` takes off the score: more is expected of a long, clear clip."""
    least_evidence: NonNegative = 0.5
    """Nothing is taken off up to this `sync_evidence`, so that a short or blurred dub gains no more."""
    discount_pauses: bool = field(default=True, metadata={"unstored": False})
    """Whether starting and stopping are regressed out of the sound's embedding. A dub easily matches them."""
    outside_weight: NonNegative = 0.5
    """How much of the lead of a better offset outside the tolerance is taken off the score."""
    clear_offset: tuple[NonNegative, NonNegative] = (4.5, 1.5)
    """An offset outside the tolerance is reported only if it scores the first, and leads those inside by the second."""
    least_speech_s: NonNegative = 0.7
    """Seconds of speech with the mouth in view, below which the score is 0: one syllable fits any other."""
    least_seen_share: Share = 0.5
    """The share of the speech with the mouth in view, below which the score is 0."""
    evening: Share = 0.8
    """How far the embeddings' directions and frames are brought to equal strength, so that a few cannot decide."""
    chance_frames: Context = 8
    """Lags over which the embeddings' autocovariances give the spread of chance. At 0 the length alone gives it."""
    evidence_frames: Count = 200
    """Length beyond which the score stops growing, so that length alone cannot carry a weak correlation."""
    word_frames: Positive = 8.0
    """Width (sigma) of the blur in time that is taken from the embeddings: it shows only starting and stopping."""
    context_frames: tuple[Context, Context] = (2, 1)
    """Frames on each side that the audio network and the video network see."""
    mouth_components: Count = 96
    """Principal components of the mouth's stream."""
    training_snrs_db: tuple[float, ...] = (20.0, 8.0)
    """The networks also train on the sound in white noise at these SNRs."""
    random_versions: Context = 4
    """They train on this many further versions of each sound and each mouth, distorted at random."""
    max_yaw_degrees: Annotated[float, Ge(0), Le(90)] = 63.0
    """Every second of those versions of the mouth is also turned, by up to this angle."""
    training_tempos: tuple[Positive, Positive] = (0.9, 1.3)
    """Each training clip is played at a speed between these."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.search_ms < self.tolerance_ms:
            raise ValueError(f"search_ms ({self.search_ms:g}) is below tolerance_ms ({self.tolerance_ms:g})")

    def fit(self, background: Sequence[Speaker], rng: np.random.Generator) -> Arrays:
        seed = int(rng.integers(1 << 62))
        clips = map(self.stretches, _training_clips(background, rng))
        sounds, mouths = zip(*(self._versions(clip.audio, clip.lips, clip.track, seed) for clip in clips), strict=True)
        rows = np.concatenate([np.concatenate(mouth)[:: len(mouth)].copy() for mouth in mouths])
        basis = _mouth_basis(rows, self.mouth_components).astype(np.float32)
        heard, seen = (
            with_context(np.concatenate(streams, axis=1), reach=reach)
            for streams, reach in zip((sounds, [mouth @ basis for mouth in mouths]), self.context_frames, strict=True)
        )
        audio, video = self.fit_towers(audio=heard, video=seen, rng=rng)
        strengths = [self._measure_strength(self._embed_mouth(video, mouth[0] @ basis)) for mouth in mouths]
        arrays = {"mouth_basis": basis, "usual_strength": np.maximum(np.median(strengths), LEAST_STRENGTH)}
        return arrays | nest("audio", audio._asdict()) | nest("video", video._asdict())

    def score(self, model: Arrays, claims: Sequence[Arrays], probe: Sample) -> Scores:
        clip = self.stretches(probe)
        audio, video = self.embeddings(model, clip)
        offsets, agreement = self.agreement(audio, video)
        within = np.abs(offsets) <= self.tolerance_ms + self.talker_slack_ms
        tolerated, best = agreement[within].max(), agreement.max()
        # Syllables repeat, so a shifted clip may agree fairly well where it stands, but it agrees better elsewhere.
        match = (agreement - self._get_penalties(offsets))[within].max() - self.outside_weight * (best - tolerated)
        # The LLR of a Gaussian shifted by m is m (z - m / 2), so the threshold on z grows with the expected agreement.
        strength = self._measure_strength(video) / float(model["usual_strength"]) if "usual_strength" in model else 1.0
        evidence = strength * math.sqrt(min(len(video), self.evidence_frames) / UNIT_EVIDENCE_FRAMES)
        match -= self.evidence_weight * max(evidence - self.least_evidence, 0.0)
        outside = best >= self.clear_offset[0] and best > tolerated + self.clear_offset[1]
        hidden, brief = clip.seen_s < self.least_seen_share * clip.speech_s, clip.seen_s < self.least_speech_s
        return {
            "score": 0.0 if hidden or brief else match,
            "offset_ms": offsets[np.where(within | outside, agreement, -np.inf).argmax()] if agreement.any() else 0.0,
            "speech_s": clip.speech_s,
            "sync_evidence": evidence,
            "mouth_hidden": hidden,
            "too_brief": brief,
            "beyond_tolerance": outside and any(self.clear_offset),
        }

    def embeddings(self, model: Arrays, clip: Stretches) -> tuple[Floats, Floats]:
        """Of the sound and of the mouth: each (frames, `embedding_size`)."""
        same = replace(self, tolerance_ms=0.0) if is_built_in(self) else self  # so that its variants share them
        audio = same._heard(Tower(**unnest("audio", model)), clip.audio)
        video = same._seen_mouth(Tower(**unnest("video", model)), model["mouth_basis"], clip.lips, clip.track)
        return audio[: len(video)], video[: len(audio)]

    def agreement(self, audio: Floats, video: Floats) -> tuple[Floats, Floats]:
        """Offsets in ms, and the correlation of two `embeddings` at each, in standard deviations of chance."""
        audio, video = (evened(highpass(each, sigma=self.word_frames), power=self.evening) for each in (audio, video))
        lags, cosines = cross_correlation(audio=audio, video=video, reach=math.ceil(self.search_ms / MS_PER_FRAME))
        frames = len(audio)
        chance = (
            chance_spread(audio=audio, video=video, reach=self.chance_frames) if self.chance_frames else frames**-0.5
        )
        return lags * MS_PER_FRAME, cosines / chance * math.sqrt(min(self.evidence_frames / frames, 1))

    def _get_penalties(self, offsets: Floats) -> Floats:
        mean, deviation = self.usual_offset_ms
        return self.offset_penalty * (1 - np.exp(-0.5 * ((offsets - mean) / deviation) ** 2))

    def _measure_strength(self, video: Floats) -> float:
        """The RMS of a mouth's embedding. The network gives less for motion that does not look like speech."""
        return float(highpass(video, sigma=self.word_frames).std())

    @memoised
    def _heard(self, tower: Tower, audio: Floats) -> Floats:
        embedding = tower(with_context(self.sound_stream(audio), reach=self.context_frames[0]).copy())
        if not self.discount_pauses:
            return embedding
        activity = blur(speech_frames(audio).astype(np.float32).take(range(len(embedding)), mode="clip"), 1.0)
        regressors = np.column_stack([activity, deltas(activity, reach=1)])
        design, targets = (highpass(each, sigma=self.word_frames) for each in (regressors, embedding))
        return embedding - regressors @ np.linalg.solve(design.T @ design + 0.01 * np.eye(2), design.T @ targets)

    @memoised
    def _seen_mouth(self, tower: Tower, basis: Floats, lips: Pixels, track: CutTrack) -> Floats:
        lips, jaw = self.centre_mouth(lips=lips, jaw=track.jaw)
        return self._embed_mouth(tower, self.mouth_stream(lips=lips, jaw=jaw) @ basis)

    def _embed_mouth(self, tower: Tower, components: Floats) -> Floats:
        return tower(with_context(components, reach=self.context_frames[1]).copy())

    @memoised
    def _versions(self, audio: Floats, lips: Pixels, track: CutTrack, seed: int) -> tuple[Floats, ...]:
        """Of the sound and of the mouth, at another tempo. A clip has the same ones in every fold."""
        # Not by a hash of the clip, which another processor's rounding would change.
        rng = rng_for(seed, len(audio), np.abs(audio).argmax())
        versions = self._sound_versions(audio, rng), self._mouth_versions(lips, track.jaw, rng)
        frames = min(each.shape[1] for each in versions)
        # People talk faster than they read aloud.
        share, before = np.modf(np.arange(0, frames - 1 + 1e-6, rng.uniform(*self.training_tempos), dtype="f4"))
        pairs = ([each.take(before.astype(int) + step, axis=1, mode="clip") for step in (0, 1)] for each in versions)
        return tuple(first + share[:, None] * (second - first) for first, second in pairs)

    def _sound_versions(self, audio: Floats, rng: np.random.Generator) -> Floats:
        """(versions, frames, features): as it is, in noise, in a telephone's band, and in other rooms and voices."""
        noise = white(len(audio), rng)
        size = 1 << len(audio).bit_length()
        narrow = np.fft.irfft(np.fft.rfft(audio, size)[: size * TELEPHONE_HZ // SAMPLE_RATE], size)[: len(audio)]
        noisy = [mix(audio, noise, snr_db=snr_db) for snr_db in self.training_snrs_db]
        streams = [self.sound_stream(version) for version in (audio, *noisy, narrow)]
        bands = np.arange(self.bands)
        for index in range(self.random_versions):
            stream = streams[0] if index % 2 else self.sound_stream(reverberate(audio, rng.uniform(0.1, 0.5), rng))
            # A longer or shorter vocal tract moves the formants, the high ones by more mel bands.
            moved = np.clip(bands + rng.uniform(-1.3, 1.3) * np.linspace(0.2, 0.9, self.bands), 0, bands[-1])
            warped = stream.reshape(-1, self.bands) @ np.maximum(1 - np.abs(bands[:, None] - moved), 0)
            streams.append(warped.reshape(stream.shape))
        return np.array(streams, np.float32)

    def _mouth_versions(self, lips: Pixels, jaw: Pixels, rng: np.random.Generator) -> Floats:
        """(versions, frames, features): as it is, with frames repeated as by a slow camera, and distorted."""
        lips, jaw = self.centre_mouth(lips=lips, jaw=jaw)
        step = FRAME_RATE / SLOW_FRAME_RATE
        slow = np.minimum(np.rint(np.rint(np.arange(len(jaw)) / step) * step).astype(int), len(jaw) - 1)
        versions = [(lips, jaw), (lips[slow], jaw[slow])]
        for index in range(self.random_versions):
            yaw = rng.uniform(-self.max_yaw_degrees, self.max_yaw_degrees)
            distorted = jitter_jaw(turn_jaw(jaw, yaw, rng) if index % 2 else jaw, rng)
            versions.append((distorted[LIPS_IN_JAW], distorted))
        return np.array([self.mouth_stream(lips=lips, jaw=jaw) for lips, jaw in versions])


def _training_clips(background: Sequence[Speaker], rng: np.random.Generator) -> list[Sample]:
    """All clips, or a random part of a large corpus."""
    samples = samples_of(background)
    shuffled = [samples[index] for index in rng.permutation(len(samples))]
    frames = np.cumsum([len(sample.track.found) for sample in shuffled])
    return shuffled[: np.searchsorted(frames, MOST_TRAINING_FRAMES) + 1]


def _mouth_basis(rows: Floats, components: int) -> Floats:
    """Principal axes, half whitened: the small ones hold detail, but also most of the noise."""
    basis = fit_pca(rows, components=components).basis
    spread = (rows @ basis).std(axis=0) + 1e-3
    return basis / np.sqrt(spread * spread.mean())
