"""Which fakes a system is trained on, on one corpus, and why it cannot be.

Under `leave_one_attack_out`, ``<system>~<attack>`` names the system as fitted and tuned without that attack.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

from avlive.corpora.clip import Clip, grouped
from avlive.evaluation.trials import ALL_RECORDED, IMPOSTOR, Cell
from avlive.experiment.background import select_recorded_fakes
from avlive.experiment.layers import DRAWS, Layer, Sharing
from avlive.experiment.training_draws import DrawSources, list_stored_features
from avlive.features.sample import AUDIO, TRACK
from avlive.protocols.by_name import PROTOCOLS
from avlive.protocols.sessions import MAX_ATTACK_SOURCES
from avlive.protocols.splits import GIVEN, PAPER, Design, Split, make_whole_split
from avlive.study.catalogue import WITHOUT, Catalogue
from avlive.study.config import Config, Corpus
from avlive.study.obstacles import NO_WORDS, CheckedCorpus
from avlive.study.paths import ResultPaths
from avlive.systems.base import get_negatives


class TrainingCorpus(CheckedCorpus):
    def __init__(self, corpus: Corpus, config: Config, paths: ResultPaths, catalogue: Catalogue) -> None:
        super().__init__(corpus, config, paths, catalogue)
        self.get_draw_sources, self._list_fitted_splits = cache(self._find_draw_sources), cache(self._find_splits)
        self._find_training_fault = cache(self._check_training)
        self.count_unjudged_fakes = cache(self._count_unjudged_fakes)

    def design(self, protocol: str) -> Design:
        names = {name for own in self._catalogue.trains_on.values() for name in own} - set(self._catalogue.attacks)
        return replace(super().design(protocol), trains_on_recorded=bool(names and names & set(self.recorded)))

    def _list_trainable_cues(self) -> tuple[str, ...]:
        """Those that can be fitted for the corpus's main protocol and its model, also with an attack left out."""
        source = self.training or self
        fake_count = sum(bool(clip.attack) for own in source.members if own.corpus.path for clip in own.clips)
        cues = [cue for cue, min_count in self._catalogue.min_fakes_by_cue.items() if fake_count >= min_count]
        if not cues:
            return ()
        protocols = [*[GIVEN] * self.is_given, *[self.whole_protocol] * (source is self)]
        left_out = [name for name in self.recorded if name != ALL_RECORDED and self.corpus.leave_one_attack_out]

        def is_trainable(cue: str, protocol: str) -> bool:
            refits = (self.resolve_cell(Cell(protocol, cue, attack)) for attack in left_out)
            faults = (self._find_training_fault(Cell(protocol, refit.system)) for refit in refits)
            return not (self.get_skip_reason(Cell(protocol, cue), live_only=True) or any(faults))

        return tuple(cue for cue in cues if all(is_trainable(cue, protocol) for protocol in protocols))

    # Leaving an attack out

    def list_left_out(self, system: str) -> tuple[str, ...]:
        attack = system.partition(WITHOUT)[2]
        return self._catalogue.list_related_attacks(attack) if attack else ()

    def list_training_attacks(self, system: str) -> list[str]:
        """The `trains_on` of a plain system, less what its name leaves out."""
        left_out = self.list_left_out(system)
        return [name for name in dict.fromkeys(self._catalogue.instance(system).trains_on) if name not in left_out]

    def list_calibration_negatives(self, system: str) -> tuple[str, ...]:
        """What the calibration and the threshold of a plain system are tuned against."""
        return get_negatives(self._catalogue.instance(system), self.list_left_out(system))

    def leaves(self, system: str) -> list[str]:
        name, _, attack = system.partition(WITHOUT)
        related = {*self.list_left_out(system), ALL_RECORDED} if attack else set()
        return [
            f"{leaf}{WITHOUT}{attack}" if related.intersection(self._catalogue.instance(leaf).trains_on) else leaf
            for leaf in super().leaves(name)
        ]

    def resolve_cell(self, cell: Cell) -> Cell:
        """``cell`` with the name of the fit that is judged in it."""
        if not self.corpus.leave_one_attack_out or WITHOUT in cell.system or cell.against in (IMPOSTOR, ALL_RECORDED):
            return cell
        is_pooled = any(ALL_RECORDED in self.list_training_attacks(leaf) for leaf in self.leaves(cell.system))
        is_seen = self.is_seen_in_training(cell) or (is_pooled and cell.against in self.list_tuning_attacks(cell))
        return cell._replace(system=f"{cell.system}{WITHOUT}{cell.against}") if is_seen else cell

    def score_sources(self, cell: Cell) -> list[Cell]:
        return super().score_sources(self.resolve_cell(cell))

    def _negatives(self, system: str, against: str) -> tuple[str, ...]:
        if WITHOUT in system and not self.is_fusion(system):
            return self.list_calibration_negatives(system)
        return super()._negatives(system, against)

    # What the tables say

    def is_seen_in_training(self, cell: Cell) -> bool:
        """Whether a fit behind ``cell`` gets fakes of its attack, or of one that is related to it."""
        seen: set[str] = set()
        for leaf in self.leaves(cell.system):
            if trains_on := self.list_training_attacks(leaf):
                seen.update(self._list_generated_attacks(leaf))
                for split in self._list_fitted_splits(cell.protocol):
                    seen.update(select_recorded_fakes(split, trains_on, self.list_left_out(leaf)))
        if not seen:
            return False
        related = self.recorded if cell.against == ALL_RECORDED else self._catalogue.list_related_attacks(cell.against)
        return not seen.isdisjoint(related)

    def _count_unjudged_fakes(self, protocol: str) -> tuple[int, int]:
        """The recorded fakes that ``protocol`` does not judge: how many tune, and how many others there are."""
        lists = self.protocol(protocol)
        unjudged = {clip.clip for clip in self.clips if clip.attack}
        unjudged -= {clip.clip for split in lists.judged for clip in split.probes}
        tuning = unjudged & {clip.clip for split in lists.tuning for clip in split.probes}
        return len(tuning), len(unjudged - tuning)

    # What the jobs read

    def get_system_sharing(self, system: str, against: Sequence[str]) -> Sharing:
        return replace(self.sharing(self.needs(system), against), left_out=self.list_left_out(system))

    def list_draw_sources(self, system: str) -> dict[str, DrawSources]:
        return {attack: self.get_draw_sources(attack) for attack in self._list_generated_attacks(system)}

    def list_draw_layers(self, system: str) -> list[Layer]:
        """All that a fit reads for its generated attacks, beside the live clips' features."""
        needs, layers = self.needs(system), []
        for attack in self._list_generated_attacks(system):
            stored = list_stored_features(needs, attack, self.sharing(needs, [attack]))
            layers += [Layer(feature, attack, DRAWS) for feature in stored]
            layers += self.list_draw_inputs(AUDIO, attack) if AUDIO in needs or not stored else []
        return layers

    def list_draw_inputs(self, feature: str, attack: str) -> list[Layer]:
        """The live layers that ``feature`` of the draws of ``attack`` is made from."""
        reads_video = "video" in self.streams_of(feature) or not self.is_audio_only(attack)
        return [Layer(AUDIO), Layer(TRACK)][: 1 + reads_video]

    def _list_generated_attacks(self, system: str) -> list[str]:
        return [name for name in self.list_training_attacks(system) if name in self._catalogue.attacks]

    def _find_draw_sources(self, attack: str) -> DrawSources:
        """A clip's further clips have its role in every protocol, so no probe gets into a background through them."""
        parts = (member.places[clip.clip].part for member in self.members for clip in member.clips)
        keys = {c: (c.speaker, c.session, c.role, part) for c, part in zip(self.clips, parts, strict=True)}
        pools = grouped((clip for clip in self.clips if not clip.attack), keys.__getitem__)
        choose, sources = self._catalogue.instance(attack, "attacks").sources, {}
        for clip in self._background_clips:
            pool = pools[keys[clip]]
            index = pool.index(clip)
            usual = (pool[index + 1 :] + pool[:index])[:MAX_ATTACK_SOURCES] or [clip]
            sources[clip] = choose(clip, usual, pool)
        return sources

    @cached_property
    def _background_clips(self) -> list[Clip]:
        """Those of any split of any protocol, in the corpus's order."""
        protocols = [self.protocol(name) for name in PROTOCOLS if not self._check_protocol(name)]
        splits = [self._whole_split, *(split for protocol in protocols for split in protocol.splits.values())]
        used = {clip.clip for split in splits for clip in split.background}
        return [clip for clip in self.clips if clip.clip in used]

    @cached_property
    def _whole_split(self) -> Split:
        return make_whole_split(self.clips, self.design(PAPER))

    def _find_splits(self, protocol: str) -> list[Split]:
        """The splits whose backgrounds are fitted for ``protocol``. Under `train_on` they are the training corpus's."""
        source, tuned_in = self.tuning_source(protocol)
        return [*source.protocol(tuned_in).splits.values(), *([] if source is self else [source._whole_split])]

    def list_tuning_attacks(self, cell: Cell) -> set[str]:
        source, tuned_in = self.tuning_source(cell.protocol)
        return {clip.attack for split in source.protocol(tuned_in).tuning for clip in split.probes if clip.attack}

    # Obstacles

    def _find_skip_reason(self, cell: Cell, *, live_only: bool = False) -> str:
        if reason := self._check_protocol(cell.protocol):
            return reason
        cell = self.resolve_cell(cell)
        training = (leaf for leaf in self.leaves(cell.system) if self._catalogue.instance(leaf).trains_on)
        faults = (self._find_training_fault(Cell(cell.protocol, leaf)) for leaf in training)
        return next(filter(None, faults), "") or super()._find_skip_reason(cell, live_only=live_only)

    def _check_training(self, cell: Cell) -> str:
        source, system = self.tuning_source(cell.protocol)[0], cell.system.partition(WITHOUT)[0]
        trains_on, left_out = self.list_training_attacks(cell.system), self.list_left_out(cell.system)
        where = f"the {cell.protocol} protocol" if source is self else f"corpus {source.corpus.name}"
        nothing_left = f"leave_one_attack_out leaves {system} no attack to train or tune on, so some cells are skipped."
        if not trains_on:
            return nothing_left
        for name in trains_on:
            if name in self._catalogue.attacks:
                attack = self._catalogue.instance(name, "attacks")
                if attack.needs_frames and "video" not in source.streams:
                    return f"{system} is skipped: it trains on {name}, and {source.corpus.name} has no video."
                if attack.needs_words and not source._transcribed:
                    return NO_WORDS
            elif not all(select_recorded_fakes(s, [name], left_out) for s in self._list_fitted_splits(cell.protocol)):
                if left_out and name == ALL_RECORDED:
                    return nothing_left
                return (
                    f"{system} is skipped: it trains on {name}, and a background of {where} has no such fakes. They "
                    "need the role background, or the strict protocol with at least three folds."
                )
        tuning = self.list_tuning_attacks(cell) if left_out and ALL_RECORDED in trains_on else set()
        return nothing_left if tuning and tuning <= set(left_out) else ""
