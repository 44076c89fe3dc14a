"""Why a corpus cannot give a cell. Each reason is a sentence that the console and the report show once."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import Self

from avlive.attacks.base import Restaging
from avlive.core.errors import InputError
from avlive.evaluation.cell import MOST_FAILED_ATTACKS
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR, TARGET, Cell
from avlive.features.conditions import degraded_stream
from avlive.protocols.splits import GIVEN, PAPER, STRICT, Split
from avlive.study.catalogue import Catalogue
from avlive.study.config import Config, Corpus
from avlive.study.needs import CorpusNeeds
from avlive.study.paths import ResultPaths
from avlive.systems.base import System, enrols
from avlive.systems.imported import ImportedScores

NO_WORDS = "Not every live clip has a transcript (`words`), so the spoken challenge and the attacks on it are skipped."


class CheckedCorpus(CorpusNeeds):
    def __init__(self, corpus: Corpus, config: Config, paths: ResultPaths, catalogue: Catalogue) -> None:
        super().__init__(corpus, config, paths, catalogue)
        self.get_skip_reason, self._check_protocol = cache(self._find_skip_reason), cache(self._find_protocol_fault)
        self._kinds, self._lacking = cache(self._find_kinds), cache(self._find_lacking)

    @cached_property
    def whole_protocol(self) -> str:
        """The protocol whose tuning trials go with a background of the whole corpus."""
        return PAPER if self._check_protocol(STRICT) else STRICT

    def tuning_source(self, protocol: str) -> tuple[Self, str]:
        """The corpus and the protocol whose trials tune those of ``protocol``."""
        training = self.training if protocol == GIVEN else None
        return (training, training.whole_protocol) if training else (self, protocol)

    def is_calibrated(self, protocol: str, system: str) -> bool:
        """A plain system is judged on its raw scores if a corpus's own lists give it nothing to tune on."""
        is_exempt = protocol == GIVEN and not self.training and not self.is_fusion(system)
        return not (is_exempt and self._check_tuning(protocol, system, IMPOSTOR))

    def _find_skip_reason(self, cell: Cell, *, live_only: bool = False) -> str:
        """The reason, or "". With ``live_only`` the cell stands for its live trials, which need no impostor."""
        protocol, system, against, _ = cell
        if reason := self._check_protocol(protocol):
            return reason
        leaves, source = self.get_pipeline(system).leaves, self.tuning_source(protocol)[0]
        features = [feature for leaf in leaves for feature in self.needs(leaf)]
        sees = any("video" in self.streams_of(feature) for feature in features)
        if sees and not ("video" in self.streams and "video" in source.streams):
            return _sound_only("video" not in self.streams)
        if any(map(self.is_prompted, features)) and not (self._transcribed and source._transcribed):
            return NO_WORDS
        if degraded_stream(cell.condition) not in ("", *self.streams):
            return "The corpus has sound only, so the conditions of the pictures are skipped."
        if source is not self and any(isinstance(leaf, ImportedScores) for leaf in leaves.values()):
            return "A system that ran elsewhere cannot be trained on another corpus here, and is skipped."
        enrolling = any(map(enrols, leaves.values()))
        judged = TARGET if live_only and against == IMPOSTOR else against
        if reason := self._lacking(protocol, judged, enrolling, False):
            return reason
        fits = any(type(leaf).fit is not System.fit for leaf in leaves.values())
        if fits and source is self and not all(split.background for split in self.protocol(protocol).splits.values()):
            return "There is no background, so the systems that need one are skipped: give more speakers, or train_on."
        return self._check_tuning(protocol, system, against) if self.is_calibrated(protocol, system) else ""

    def _check_tuning(self, protocol: str, system: str, against: str) -> str:
        leaves = self.get_pipeline(system).leaves
        source, tuned_in = self.tuning_source(protocol)
        if not source.protocol(tuned_in).tuning:
            return "There is nothing to tune on, so fusions are skipped: add clips of the role tune, or train_on."
        tuned = {system: any(map(enrols, leaves.values()))} | {name: enrols(leaf) for name, leaf in leaves.items()}
        needed = ((kind, enrolling) for name, enrolling in tuned.items() for kind in self.negatives(name, against))
        reason = next(filter(None, (source._lacking(tuned_in, *each, True) for each in needed)), "")
        return f"In {source.corpus.name}, which it is trained on: {reason}" if reason and source is not self else reason

    @cached_property
    def _transcribed(self) -> bool:
        return all(clip.words for clip in self.live_clips)

    def _find_protocol_fault(self, protocol: str) -> str:
        if protocol == GIVEN:
            if not self.is_given:
                return "The given protocol is skipped: the corpus has no roles, no trials and no train_on."
            self.protocol(GIVEN)  # a fault in its lists is no reason to skip
            source, tuned_in = self.tuning_source(GIVEN)
            return "" if source is self else source._check_protocol(tuned_in)
        if protocol == STRICT and self.clips:
            try:
                self.protocol(STRICT)
            except InputError as error:
                return f"The strict protocol is skipped: {error}."
        return ""

    def _find_lacking(self, protocol: str, kind: str, enrolling: bool, tuning: bool) -> str:
        """Why there are no targets or no trials of ``kind``: among those judged, or for some split to tune on."""
        lists = self.protocol(protocol)
        groups = lists.tuned_on.values() if tuning else [tuple(lists.tuned_on)]
        needed, attack = {TARGET, kind}, None
        if kind in self._catalogue.attacks:
            attack = self._catalogue.instance(kind, "attacks")
            is_swap = isinstance(attack, Restaging) and attack.needs_strangers
            needed = {TARGET, IMPOSTOR} if is_swap else {TARGET}
            if "video" not in self.streams and (is_swap if isinstance(attack, Restaging) else attack.needs_frames):
                return _sound_only(True)
            if attack.needs_words and not self._transcribed:
                return NO_WORDS
            if attack.needs_words and self.is_rendered(kind) and _mostly_alone(self.sources_of(kind).values()):
                return f"Too few probes have all their words in the speaker's other clips, so {kind} is skipped."
            if (
                attack.needs_second_clip
                and not isinstance(attack, Restaging)
                and _mostly_alone(self.attack_sources.values())
            ):
                return (
                    "Some probe sessions have one clip only, so the attacks that need a second clip are skipped, "
                    "with the systems that are tuned against them."
                )
        for group in groups:
            missing = needed.difference(*(self._kinds(protocol, name, enrolling) for name in group))
            if TARGET in missing and enrolling:
                where = " to tune on" * tuning
                return f"No speaker can be enrolled and probed{where}, so the systems that enrol are skipped."
            if IMPOSTOR in missing:
                return "There are no impostor trials, which take two enrolled speakers, so what needs them is skipped."
            if missing:
                who, purpose = " of an enrolled speaker" * enrolling, "tune on" if tuning else "judge"
                return f"There are no {min(missing)} trials{who} to {purpose}, so the cells that need them are skipped."
        return ""

    def _find_kinds(self, protocol: str, split: str, enrolling: bool) -> set[str]:
        return _kinds_of(self.protocol(protocol).splits[split], enrolling)


def _kinds_of(split: Split, enrolling: bool) -> set[str]:
    """The kinds of trial that a split has without any generated attack."""
    kinds: set[str] = set()
    for probe in split.probes:
        if not ({probe.attack} if probe.attack else {TARGET, IMPOSTOR}) <= kinds:
            found = {is_true for _, is_true in split.trials(probe, enrolling=enrolling)}
            named = {True: (probe.attack, ALL_RECORDED)} if probe.attack else {True: (TARGET,), False: (IMPOSTOR,)}
            kinds.update(kind for is_true in found for kind in named.get(is_true, ()))
    return kinds


def _mostly_alone(sources: Collection[Sequence[object]]) -> bool:
    return sum(not others for others in sources) > MOST_FAILED_ATTACKS * len(sources)


def _sound_only(own: bool) -> str:
    which = "The corpus" if own else "A training corpus"
    return f"{which} has sound only, so the attacks and the systems that need video are skipped."
