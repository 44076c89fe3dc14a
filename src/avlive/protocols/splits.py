"""Who is in the background, who enrols on what, and who is tried against whom."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from avlive.core.arrays import Array
from avlive.core.seeds import rng_for, seed_for
from avlive.corpora.clip import Clip, by_speaker, grouped

PAPER = "paper"
STRICT = "strict"
GIVEN = "given"
POOLED = "pooled"
MIN_BACKGROUND_CLIPS_A_SPEAKER = 6


@dataclass(frozen=True)
class Design:
    """The settings that shape a protocol."""

    seed: int = 0
    text_dependent: bool = False
    folds: int = 4
    max_impostors: int | None = None
    max_background_clips: int = 400
    max_enrolment_clips: int = 100
    max_background_seconds: float = 2000.0
    max_enrolment_seconds: float = 600.0
    """These two apply to the lists as their clips are loaded: see `avlive.experiment.capping`."""
    carried: bool = False
    """Whether other corpora give the background and the tuning trials."""
    trains_on_recorded: bool = False
    """Whether some system of the study trains on recorded fakes, so that the backgrounds must list them."""


class Claim(NamedTuple):
    """One enrolment. ``text`` is the pass phrase if the design is text-dependent, or its name in a trial list."""

    speaker: str
    text: str
    sex: str


class Trials(NamedTuple):
    """The trials of a list of probes, as columns, in the probes' order."""

    claims: Sequence[Claim]
    probe: Array
    claim: Array
    """For each trial, the place of its probe in the list, and of its claim in ``claims``."""
    is_true: Array


@dataclass(frozen=True)
class Split:
    """One fit of a system, and the trials that it is given."""

    name: str
    background: list[Clip]
    enrolments: dict[Claim, list[Clip]]
    probes: list[Clip]
    per_sex: bool
    design: Design
    unclaimed: frozenset[str] = frozenset()
    """Probes that may be enrolment clips too, and so are only for systems that enrol nobody."""
    listed: Trials | None = None
    """A trial list's trials of `probes`."""
    background_fakes: list[Clip] = field(default_factory=list)
    """The recorded fakes that a system may train on."""

    def group(self, sex: str) -> str:
        return sex if self.per_sex else POOLED

    def trials(self, probe: Clip, *, enrolling: bool = True) -> list[tuple[Claim, bool]]:
        """The claims that a probe is tried against, each with whether it is true, or for a fake, the one it makes.

        For a system that is not ``enrolling``, every probe has a true claim, whether or not its speaker is enrolled.
        """
        if self.listed:
            known, _, places, is_true = self.trials_of([probe])
            return list(zip(map(known.__getitem__, places), is_true.tolist(), strict=True))
        own = _claim(probe, self.design)
        claims = self.claims(probe) if probe.is_named and probe.clip not in self.unclaimed else []
        trials = [(claim, claim == own) for claim in claims]
        return trials if enrolling or (claims and own in self.enrolments) else [*trials, (own, True)]

    def trials_of(self, probes: Sequence[Clip], *, enrolling: bool = True) -> Trials:
        """The `trials` of many probes."""
        if listed := self.listed:
            if probes == self.probes:
                return listed
            at = np.array([self._places[probe.clip] for probe in probes], int)
            starts, stops = listed.probe.searchsorted(at), listed.probe.searchsorted(at, "right")
            probe = np.arange(len(at)).repeat(stops - starts)
            rows = np.arange(len(probe)) + (stops - (stops - starts).cumsum())[probe]
            return Trials(listed.claims, probe, listed.claim[rows], listed.is_true[rows])
        places: dict[Claim, int] = {}
        tried = (self.trials(probe, enrolling=enrolling) for probe in probes)
        flat = ((n, places.setdefault(c, len(places)), is_true) for n, own in enumerate(tried) for c, is_true in own)
        table = np.fromiter(flat, [("probe", np.int32), ("claim", np.int32), ("is_true", bool)])
        return Trials(list(places), table["probe"], table["claim"], table["is_true"])

    def claims(self, probe: Clip) -> list[Claim]:
        """The probe's own speaker and every impostor claim, in an order that does not tell them apart."""
        own = _claim(probe, self.design)
        rivals = self._rivals(own.text, own.sex)
        limit = self.design.max_impostors
        if limit is None or len(rivals) - (own in self.enrolments) <= limit:
            return rivals
        drawn = rng_for(self.design.seed, "impostors", probe.clip).choice(len(rivals), limit + 1, replace=False)
        return sorted([*{own} & self.enrolments.keys(), *[rivals[at] for at in drawn if rivals[at] != own][:limit]])

    def strangers(self, probe: Clip) -> list[Clip]:
        """The live probes of the other named speakers of the probe's sex."""
        return [clip for clip in self._same_sex(probe.sex) if clip.speaker != probe.speaker] * probe.is_named

    @cached_property
    def _places(self) -> dict[str, int]:
        return {probe.clip: place for place, probe in enumerate(self.probes)}

    @cached_property
    def _same_sex(self) -> Callable[[str], list[Clip]]:
        return cache(lambda sex: [c for c in self.probes if c.is_named and not c.attack and _may_match(c.sex, sex)])

    @cached_property
    def _rivals(self) -> Callable[[str, str], list[Claim]]:
        claims = sorted(self.enrolments)
        return cache(lambda text, sex: [claim for claim in claims if claim.text == text and _may_match(claim.sex, sex)])


@dataclass(frozen=True)
class Protocol:
    splits: dict[str, Split]
    tuned_on: dict[str, tuple[str, ...]]
    """For each split that is judged, the splits whose trials may tune its fusion, calibration and threshold."""

    @property
    def judged(self) -> list[Split]:
        return [self.splits[name] for name in self.tuned_on]

    @property
    def tuning(self) -> list[Split]:
        return [split for name, split in self.splits.items() if any(name in names for names in self.tuned_on.values())]

    def untuned(self) -> Protocol:
        return Protocol({split.name: split for split in self.judged}, dict.fromkeys(self.tuned_on, ()))

    def without(self, copies: Mapping[str, str]) -> Protocol:
        """The lists less each clip that copies another. A trial list stays whole, and its background loses both.

        A fake stays, but makes no claim if it has an enrolment clip's sound. It is not trained on if it has the
        sound of a probe of its split, or of a split that this one tunes.
        """

        def kept(listed: list[Clip], dropped: Iterable[str] = ()) -> list[Clip]:
            return [clip for clip in listed if clip.attack or (clip.clip not in copies and clip.clip not in dropped)]

        def thinned(split: Split) -> Split:
            if split.background_fakes and copies:
                judging = [split, *(self.splits[name] for name, own in self.tuned_on.items() if split.name in own)]
                probed = {copies.get(clip.clip, clip.clip) for each in judging for clip in each.probes}
                fakes = [clip for clip in split.background_fakes if copies.get(clip.clip, clip.clip) not in probed]
                split = replace(split, background_fakes=fakes)
            if split.listed:
                return replace(split, background=kept(split.background, set(copies.values())))
            enrolments = {claim: kept(own) for claim, own in split.enrolments.items()}
            enrolled = {clip.clip: clip.speaker for own in enrolments.values() for clip in own}
            echoes = {c.clip for c in split.probes if c.attack and enrolled.get(copies.get(c.clip, "")) == c.speaker}
            return replace(
                split,
                background=kept(split.background),
                enrolments=enrolments,
                probes=kept(split.probes),
                unclaimed=split.unclaimed | echoes,
            )

        return replace(self, splits={name: thinned(split) for name, split in self.splits.items()})


def make_split(
    name: str,
    background: list[Clip],
    enrolling: list[Clip],
    probes: list[Clip],
    design: Design,
    *,
    per_sex: bool = False,
) -> Split:
    enrolments = {
        claim: _at_most(design.max_enrolment_clips, own, design)
        for claim, own in grouped(enrolling, lambda clip: _claim(clip, design)).items()
    }
    by_attack = grouped(background, lambda clip: clip.attack)
    live = _capped_background(by_attack.pop("", []), design)
    attacks = sorted(by_attack) if design.trains_on_recorded else []
    fakes = [clip for attack in attacks for clip in _at_most(design.max_background_clips, by_attack[attack], design)]
    return Split(name, live, enrolments, probes, per_sex, design, background_fakes=fakes)


def make_whole_split(clips: Sequence[Clip], design: Design) -> Split:
    """All of a corpus as background, for the exported model or for another corpus."""
    return make_split("the whole corpus", list(clips), [], [], design)


def _may_match(sex: str, other: str) -> bool:
    return sex == other or not (sex and other)


def _claim(clip: Clip, design: Design) -> Claim:
    return Claim(clip.speaker, clip.text if design.text_dependent else "", clip.sex)


def _capped_background(clips: list[Clip], design: Design) -> list[Clip]:
    """A seeded sample that keeps a fit's time and memory flat: the sexes in turn, and several clips a speaker."""
    if len(clips) <= design.max_background_clips:
        return clips
    ranked: list[tuple[int, str, list[Clip]]] = []
    for sex, same_sex in grouped(clips, lambda clip: clip.sex).items():
        speakers = sorted(by_speaker(same_sex).values(), key=lambda own: seed_for(design.seed, own[0].speaker))
        ranked += [(rank, sex, own) for rank, own in enumerate(speakers)]
    ranked.sort()
    clip_totals = np.cumsum([min(len(own), MIN_BACKGROUND_CLIPS_A_SPEAKER) for _, _, own in ranked])
    speaker_count = max(1, int(np.sum(clip_totals <= design.max_background_clips)))
    quota = max(design.max_background_clips // speaker_count, MIN_BACKGROUND_CLIPS_A_SPEAKER)
    return [clip for _, _, own in ranked[:speaker_count] for clip in _at_most(quota, own, design)]


def _at_most(count: int, clips: Iterable[Clip], design: Design) -> list[Clip]:
    return sorted(sorted(clips, key=lambda clip: seed_for(design.seed, "cap", clip.clip))[:count])
