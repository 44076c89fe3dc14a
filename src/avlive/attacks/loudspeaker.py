"""A recording of the probe's audio, played through a loudspeaker to the verifier's microphone."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from avlive.attacks.base import Attack, Footage, TrainingDraw
from avlive.attacks.rendering import acoustics, transducer
from avlive.attacks.rendering.acoustics import draw_log_uniform
from avlive.core.arrays import Floats
from avlive.core.errors import UnusableClip
from avlive.core.limits import Count, Positive, Share
from avlive.features.audio.noise import mix, power
from avlive.features.fourier import apply_filter
from avlive.media.recording import Recording

PositiveRange = tuple[Positive, Positive]
DRIVER_OCTAVES = (4.0, 6.0)
"""The bandwidth of a single driver."""


@dataclass(frozen=True)
class Loudspeaker(Attack):
    """The attacker's room, a loudspeaker, then the verifier's room and microphone. Each is drawn for every fake."""

    responses: str = ""
    """A directory of measured loudspeaker impulse responses, which replace the simulated frequency response."""
    bass_hz: PositiveRange = (100.0, 1000.0)
    """Range of the loudspeaker's lower band limit: from a cabinet to a phone."""
    treble_hz: PositiveRange = (4000.0, 16000.0)
    """Range of its upper band limit. Within it, a large driver has a lower limit than a small one."""
    drive: tuple[Share, Share] = (0.0, 0.8)
    """Range of its distortion, where 0 is linear."""
    recording_distance_m: PositiveRange = (0.05, 0.5)
    """Range of the distance from the talker to the attacker's microphone."""
    distance_m: PositiveRange = (0.1, 1.0)
    """Range of the distance from the loudspeaker to the verifier's microphone."""
    rt60_s: PositiveRange = (0.15, 0.7)
    """Range of each room's reverberation time."""
    snr_db: tuple[float, float] = (20.0, 50.0)
    """Range of the signal-to-noise ratio in the verifier's room."""
    training_draws: Count = 3
    """Fakes of each background clip for a system that trains on this attack. Each has a live counterpart."""

    keeps_pictures: ClassVar[bool] = True
    needs_frames: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(limits := getattr(self, field.name), tuple) and limits[0] > limits[1]:
                raise ValueError(f"{field.name} must be [minimum, maximum], not {list(limits)}")

    def make(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> list[Recording]:
        [fake] = self.render_audio(probe.recording.audio, rng, for_training=False)
        return [Recording(fake, probe.recording.frames)]

    def make_training_draw(self, probe: Footage, others: Sequence[Footage], rng: np.random.Generator) -> TrainingDraw:
        fake, live = self.render_audio(probe.recording.audio, rng, for_training=True)
        return TrainingDraw([Recording(fake, probe.recording.frames)], [Recording(live, probe.recording.frames)])

    def render_audio(self, audio: Floats, rng: np.random.Generator, *, for_training: bool) -> list[Floats]:
        """The replay and, ``for_training``, its live counterpart. Both keep the length and power of ``audio``."""
        if not power(audio):
            raise UnusableClip("the audio is silent")
        # Separate streams: training and tests draw different devices even from equal seeds.
        scene_rng, device_rng = rng.spawn(2)[for_training].spawn(2)
        recording_room, verifier_room = (
            acoustics.draw_room_response(
                distance_m=draw_log_uniform(distance_m, scene_rng),
                rt60_s=draw_log_uniform(self.rt60_s, scene_rng),
                rng=scene_rng,
            )
            for distance_m in (self.recording_distance_m, self.distance_m)
        )
        microphone = acoustics.draw_microphone_response(scene_rng)
        noise, snr_db = acoustics.draw_ambient_noise(len(audio), scene_rng), scene_rng.uniform(*self.snr_db)

        def capture_audio(source: Floats) -> Floats:
            captured = apply_filter(mix(apply_filter(source, verifier_room), noise, snr_db=snr_db), microphone)
            return captured * np.float32(np.sqrt(power(audio) / power(captured)))

        recorded = apply_filter(audio, recording_room)
        played = self._play_audio(recorded, device_rng, for_training=for_training)
        return [capture_audio(source) for source in ([played, recorded] if for_training else [played])]

    def _play_audio(self, audio: Floats, rng: np.random.Generator, *, for_training: bool) -> Floats:
        bass_hz = draw_log_uniform(self.bass_hz, rng)
        treble_hz = float(np.clip(bass_hz * 2 ** rng.uniform(*DRIVER_OCTAVES), *self.treble_hz))
        distorted = transducer.distort_audio(audio, bass_hz=bass_hz, drive=rng.uniform(*self.drive), rng=rng)
        if self.responses:
            paths = transducer.list_measured_responses(self.responses, for_training=for_training)
            response = transducer.read_measured_response(paths[rng.integers(len(paths))])
        else:
            response = transducer.draw_loudspeaker_response(bass_hz=bass_hz, treble_hz=treble_hz, rng=rng)
        return apply_filter(distorted, response)
