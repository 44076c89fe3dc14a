"""An attack's fakes, sent through the codec and the front end. Their pictures are rendered again when needed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from avlive.attacks.base import Attack, Footage, TrainingDraw
from avlive.attacks.pipeline import through_codec
from avlive.attacks.rendering.footage import backwards
from avlive.core.arrays import Arrays
from avlive.core.components import is_built_in, working_on
from avlive.core.errors import InputError, UnusableClip
from avlive.core.progress import progress
from avlive.core.seeds import rng_for
from avlive.corpora.clip import Clip
from avlive.evaluation.trials import CONTROL
from avlive.experiment.held_frames import held_frames
from avlive.experiment.layers import Features, Layer, Probe
from avlive.features.extractor import FRAMES
from avlive.features.front_end import FrontEnd
from avlive.features.sample import AUDIO, TRACK
from avlive.features.track import FaceTrack
from avlive.io.records import Record
from avlive.media.codec import PACKET_FIELDS, decode_frames, encode_frames
from avlive.media.recording import Frames, Recording
from avlive.protocols.sessions import MAX_ATTACK_SOURCES

RECIPE_FIELDS = ("seed", "sources", "number")
"""What renders a built-in attack's fake again. Another's may be slow or may not repeat, so its video is kept."""
_NO_CROPS, _NO_POSES = np.empty((0, 0, 0), np.uint8), np.empty((0, 2, 3), np.float32)
SHARED_TRACK = FaceTrack(
    _NO_CROPS, _NO_CROPS, _NO_CROPS, _NO_CROPS, _NO_POSES, _NO_POSES, np.empty(0, bool), np.array(1)
)
"""A track with no frames stands for that of the control's fake."""


class Forger:
    """Makes the fakes of the attack ``name`` from the clips in ``live``."""

    def __init__(self, attack: Attack, name: str, live: Features, *, seed: int) -> None:
        self._attack, self._name, self._live, self._seed = attack, name, live, seed
        self._is_audio_only = name in live.sharing.audio_only
        self._footage = lru_cache(maxsize=MAX_ATTACK_SOURCES + 1)(self._read_footage)

    def records(self, sources: Mapping[Clip, Sequence[Clip]], front_end: FrontEnd) -> Iterator[Record]:
        """``sources`` has the further clips that the attacker holds for each probe. An unusable probe gets no fakes."""
        for clip in progress(sources, self._name):
            if not (original := self._footage(clip)):
                continue
            try:
                fakes = self.fakes(clip, sources[clip])
            except UnusableClip as error:
                yield Record(Probe.fake(clip, self._name, 1).name, failure=str(error))
                continue
            held = np.array(sources[clip], dtype=str).reshape(-1, len(Clip._fields))
            for number, fake in enumerate(fakes, 1):
                probe = Probe.fake(clip, self._name, number)
                recipe = {"seed": np.array(str(self._seed)), "sources": held, "number": np.array(number)}
                try:
                    kept = self._sound(fake, original) | self._tracked(fake, original, probe, front_end)
                    yield Record(probe.name, kept | recipe if is_built_in(self._attack) else kept)
                except UnusableClip as error:
                    yield Record(probe.name, failure=str(error))

    def fakes(self, clip: Clip, held: Sequence[Clip]) -> list[Recording]:
        """Those of a usable clip, before the codec."""
        original = self._footage(clip)
        assert original
        others = self._read_others(clip, original, held)
        # Variants of an attack share their draws, so that they differ by the setting alone.
        rng = rng_for(self._seed, self._name.partition("@")[0], clip.clip)
        with working_on(self._attack, f"clip {clip.clip}"):
            return list(self._attack.make(original, others, rng))

    def make_training_draws(self, clip: Clip, held: Sequence[Clip]) -> Iterator[tuple[int, TrainingDraw]]:
        """The draws of a background clip that could be made, each with its index."""
        if not (original := self._footage(clip)):
            return
        others = self._read_others(clip, original, held)
        for index in range(self._attack.training_draws):
            rng = rng_for(self._seed, self._name.partition("@")[0], clip.clip, "training", index)
            try:
                with working_on(self._attack, f"clip {clip.clip}"):
                    draw = self._attack.make_training_draw(original, others, rng)
            except UnusableClip:
                continue
            yield index, draw

    def _read_others(self, clip: Clip, original: Footage, held: Sequence[Clip]) -> list[Footage]:
        if clip not in held:
            return list(filter(None, map(self._footage, held)))
        return [Footage.from_audio(original.recording.audio[::-1]) if self._is_audio_only else backwards(original)]

    def _read_footage(self, clip: Clip) -> Footage | None:
        try:
            if self._is_audio_only:
                footage = Footage.from_audio(self._live.read(AUDIO, Probe.live(clip)))
                return replace(footage, text=clip.text, words=clip.words)
            audio, track = (self._live.read(feature, Probe.live(clip)) for feature in (AUDIO, TRACK))
            return Footage(Recording(audio, held_frames(clip, track)), track, clip.text, clip.words)
        except UnusableClip:
            return None

    def _sound(self, fake: Recording, original: Footage) -> Arrays:
        if not self._attack.keeps_sound:
            return {AUDIO: fake.audio.astype(np.float32)}
        if not np.array_equal(fake.audio, original.recording.audio):
            raise InputError(f"attack {self._name} changes the sound, so its class must set keeps_sound = False")
        return {}

    def _tracked(self, fake: Recording, original: Footage, probe: Probe, front_end: FrontEnd) -> Arrays:
        if self._is_audio_only:
            return {}
        # The sound matters to a track only where it has to choose among faces.
        is_shared = self._name in self._live.sharing.picture_keepers and original.track.faces_seen == 1
        if is_shared and self._live.read(TRACK, Probe.fake(probe.clip, CONTROL, 1)).faces_seen == 1:
            return dict(vars(SHARED_TRACK))
        with working_on(self._attack, f"clip {probe.clip.clip}"):
            encoded = encode_frames(fake.frames, colour=not is_built_in(self._attack))  # the tracker reads grey
        track = front_end.extract(TRACK, {AUDIO: fake.audio, FRAMES: decode_frames(encoded)}.__getitem__, probe.name)
        return track if is_built_in(self._attack) else track | encoded


def fake_frames(probe: Probe, features: Features) -> Frames:
    """A fake's pictures, as its track was taken from them."""
    fakes, attack = features.layer(Layer(TRACK, probe.against)), features.sharing.rendered[probe.against].declare()
    if failure := fakes.failures[probe.name]:
        raise UnusableClip(failure)
    if not is_built_in(attack):
        return decode_frames(fakes.read(probe.name, PACKET_FIELDS))
    seed, sources, number = (array.tolist() for array in fakes.read(probe.name, RECIPE_FIELDS).values())
    made = Forger(attack, probe.against, features, seed=int(seed)).fakes(probe.clip, [Clip(*row) for row in sources])
    return through_codec(made[number - 1]).frames
