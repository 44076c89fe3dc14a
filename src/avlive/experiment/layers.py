"""A corpus's features, wherever they are kept, handed to systems as samples."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count, takewhile
from statistics import mode
from typing import Any, NamedTuple

from avlive.attacks.base import Stage
from avlive.core.arrays import Arrays
from avlive.core.collector import collector_paused
from avlive.core.components import Buildable
from avlive.core.errors import InputError, UnusableClip
from avlive.core.progress import progress
from avlive.core.seeds import rng_for
from avlive.corpora.clip import Clip
from avlive.evaluation.trials import ALL_RECORDED, CLEAN, CONTROL, IMPOSTOR
from avlive.features.conditions import degraded_stream
from avlive.features.extractor import PROMPT
from avlive.features.front_end import FrontEnd
from avlive.features.sample import AUDIO, TRACK, Sample, as_feature
from avlive.features.track import StoredTrack
from avlive.io.records import Record, RecordSource
from avlive.protocols.splits import Split

DRAWS = "training/draws"
"""In place of a condition: the layer of an attack's training draws."""


class Layer(NamedTuple):
    """One feature of all the corpus's own clips, or of all of an attack's fakes, in one condition."""

    feature: str
    against: str = IMPOSTOR
    condition: str = CLEAN


class Probe(NamedTuple):
    """A clip of the corpus, or one fake of it."""

    name: str
    clip: Clip
    against: str = IMPOSTOR
    """The attack that rendered it, whose layers hold its features."""
    stage: Stage | None = None

    @staticmethod
    def live(clip: Clip) -> Probe:
        return Probe(clip.clip, clip)

    @staticmethod
    def fake(clip: Clip, attack: str, number: int) -> Probe:
        return Probe(f"{clip.clip}#{attack}-{number}", clip, attack)

    @property
    def prompt(self) -> str:
        return self.stage.prompt if self.stage else self.clip.words


@dataclass(frozen=True)
class Sharing:
    """Which layers are the same, so that each is made once."""

    streams: Mapping[str, tuple[str, ...]]
    """The streams that each feature is taken from."""
    sound_keepers: tuple[str, ...] = ()
    """The attacks whose fakes have the probe's own sound."""
    recorded: tuple[str, ...] = ()
    """The attacks whose fakes are clips of the corpus."""
    restaged: Mapping[str, Buildable] = field(default_factory=dict)
    """The attacks that present its genuine clips otherwise."""
    prompted: Mapping[str, Buildable] = field(default_factory=dict)
    """The extractors that read the prompt. It differs from trial to trial, so they have no layers."""
    rendered: Mapping[str, Buildable] = field(default_factory=dict)
    """The attacks that make new recordings."""
    picture_keepers: tuple[str, ...] = ()
    """Those whose fakes have the probe's own pictures. Where such a fake's track is empty, it is the control's."""
    audio_only: tuple[str, ...] = ()
    """Those that render audio alone. Their fakes have the live clip's frames and track, if it has any."""
    left_out: tuple[str, ...] = ()
    """The attacks that the system at hand is neither trained nor tuned on."""

    def is_rendered(self, against: str) -> bool:
        return against != IMPOSTOR and against not in self.recorded and against not in self.restaged

    def streams_of(self, feature: str) -> tuple[str, ...]:
        return {AUDIO: ("audio",), TRACK: ("video",), **self.streams}[feature]

    def source(self, layer: Layer) -> Layer:
        streams = self.streams_of(layer.feature)
        keepers = {"audio": self.sound_keepers, "video": self.audio_only}
        is_own = self.is_rendered(layer.against) and any(layer.against not in keepers[stream] for stream in streams)
        against = layer.against if is_own else IMPOSTOR
        return Layer(layer.feature, against, layer.condition if degraded_stream(layer.condition) in streams else CLEAN)


class Features:
    def __init__(self, open_layer: Callable[[Layer], RecordSource], sharing: Sharing) -> None:
        self.layer = cache(open_layer)
        self.sharing, self.source = sharing, cache(sharing.source)

    def tried(self, split: Split, against: str) -> list[Probe]:
        """The probes of a split's live trials, or of one attack's."""
        live = [clip for clip in split.probes if not clip.attack]
        if against in self.sharing.recorded:
            is_pooled, left_out = against == ALL_RECORDED, ("", *self.sharing.left_out)
            return [
                Probe.live(c) for c in split.probes if c.attack == against or (is_pooled and c.attack not in left_out)
            ]
        if against not in self.sharing.restaged:
            return self.probes(live, against)
        attack, probes = self.sharing.restaged[against].build(), []
        for clip in live:
            strangers = split.strangers(clip) if attack.needs_strangers else live
            rng = rng_for(split.design.seed, against.partition("@")[0], clip.clip)
            if strangers and (stage := attack.stage(clip, strangers, rng)):
                probes.append(Probe(Probe.fake(clip, against, 1).name, clip, stage=stage))
        return probes

    @collector_paused()
    def probes(self, clips: Iterable[Clip], against: str) -> list[Probe]:
        """The clips themselves, or an attack's fakes of them, failed ones too."""
        if against == IMPOSTOR:
            return list(map(Probe.live, clips))
        made = self.layer(Layer(TRACK, against)).failures
        fakes = ((Probe.fake(clip, against, number) for number in count(1)) for clip in clips)
        return [fake for own in fakes for fake in takewhile(lambda fake: fake.name in made, own)]

    def read(self, feature: str, probe: Probe, condition: str = CLEAN) -> Any:
        """Raises `UnusableClip` if the feature could not be taken, or the fake not made."""
        if extractor := self.sharing.prompted.get(feature):

            def source(need: str) -> Any:
                return probe.prompt if need == PROMPT else self.read(need, probe, condition)

            front_end = FrontEnd(extractors={feature: extractor.build()})
            return as_feature(feature, front_end.extract(feature, source, f"clip {probe.name}"))
        layer, name = self._locate_record(feature, probe, condition)
        if failure := self._get_render_failure(probe) or self.layer(layer).failures[name]:
            raise UnusableClip(failure)
        records = self.layer(layer)
        if feature != TRACK:
            return as_feature(feature, records.read(name, [AUDIO] if feature == AUDIO else None))
        track = StoredTrack.of(lambda field: records.read(name, [field])[field])
        return track if track.found.size else self.read(TRACK, Probe.fake(probe.clip, CONTROL, 1))

    def sample(self, needs: Sequence[str], probe: Probe, condition: str = CLEAN) -> Sample:
        return Sample({feature: self.read(feature, probe, condition) for feature in needs}, probe.prompt)

    def identify_sample(self, needs: Sequence[str], probe: Probe, condition: str = CLEAN) -> Hashable:
        """A key that is equal for two calls of `sample` that read the same records with the same prompt."""
        if self.sharing.prompted.keys() & needs:  # such an extractor may read either stream
            needs = [*needs, AUDIO, TRACK]
        records = (self._locate_record(feature, probe, condition) for feature in needs)
        return probe.prompt, self._get_render_failure(probe), *records

    def _locate_record(self, feature: str, probe: Probe, condition: str) -> tuple[Layer, str]:
        layer, clip = self.source(Layer(feature, probe.against, condition)), probe.clip
        if probe.stage:
            clip = probe.stage.pictures if "video" in self.sharing.streams_of(feature) else probe.stage.sound
        return layer, clip.clip if layer.against == IMPOSTOR else probe.name

    def _get_render_failure(self, probe: Probe) -> str:
        return "" if probe.against == IMPOSTOR else self.layer(Layer(TRACK, probe.against)).failures[probe.name]


class JointRecords(RecordSource):
    """One layer of several corpora, under the names that `avlive.protocols.joint` gives their clips."""

    def __init__(self, members: Mapping[str, RecordSource]) -> None:
        self._members = members
        self.failures = {f"{c}/{name}": why for c, own in members.items() for name, why in own.failures.items()}

    def read(self, clip: str, fields: Sequence[str] | None = None) -> Arrays:
        corpus, _, name = clip.partition("/")
        return self._members[corpus].read(name, fields)


def records_of(probes: Sequence[Probe], make: Callable[[Probe], Arrays], label: str) -> Iterator[Record]:
    """A layer's records. A probe that cannot be used becomes a record of why."""
    for probe in progress(probes, label):
        try:
            yield Record(probe.name, make(probe))
        except UnusableClip as error:
            yield Record(probe.name, failure=str(error))


def check_failures(failures: Mapping[str, str], max_share: float, stream: str) -> None:
    """Stop the study if too many clips lack a stream: its figures would say more of the files than of the systems."""
    failed = {clip: reason for clip, reason in failures.items() if reason}
    if len(failed) > max_share * len(failures):
        raise InputError(
            f"the {stream} of {len(failed)} of {len(failures)} clips cannot be used, which is more than "
            f"max_failed_share ({max_share:g}) allows. Most often: {mode(failed.values())}\n"
            + "\n".join(f"  {clip}: {reason}" for clip, reason in list(failed.items())[:50])
        )
