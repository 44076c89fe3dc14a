"""A corpus as a config selects it: its clips, who is probed, and its protocols."""

import math
import os
import re
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from avlive.core.errors import InputError
from avlive.core.seeds import seed_for
from avlive.corpora.clip import UNNAMED, Clip, by_speaker
from avlive.corpora.group_columns import read_groups
from avlive.corpora.layouts import list_clips
from avlive.corpora.subset import select
from avlive.corpora.trial_lists import NO_LIST, TrialList, read_trial_list
from avlive.evaluation.trials import ALL_RECORDED
from avlive.protocols.by_name import make_protocol
from avlive.protocols.sessions import MIN_CLIPS, Place, attack_sources, place_clips
from avlive.protocols.splits import GIVEN, PAPER, Design, Protocol
from avlive.study.config import Config, Corpus
from avlive.study.paths import ResultPaths

MOST_BATCHES = 64


class PlannedCorpus:
    def __init__(self, corpus: Corpus, config: Config, paths: ResultPaths, generated: Sequence[str]) -> None:
        """``generated`` names the attacks that a study makes itself."""
        self.corpus, self._config, self._generated = corpus, config, {name.lower() for name in generated}
        self.paths = paths
        self.is_downloaded = corpus.layout == "vidtimit" and corpus.path is None
        self.folder = expand_path(corpus.path) if corpus.path else Path(paths.media())
        """Where the recordings are, or will be."""
        self.protocol = cache(self._protocol)

    @cached_property
    def _selected(self) -> list[Clip]:
        corpus, config = self.corpus, self._config
        found = config.demo.clips(self.folder) if corpus.is_demo else list_clips(corpus.layout, self.folder)
        return select(found, speakers=corpus.speakers, max_clips=corpus.max_clips, seed=config.seed)

    @cached_property
    def listed(self) -> TrialList:
        return read_trial_list(expand_path(self.corpus.trials), self._selected) if self.corpus.trials else NO_LIST

    @cached_property
    def clips(self) -> list[Clip]:
        """Each has a speaker, if only its own. No recorded attack has a generated one's name, such as `replay`."""
        wanted = self.listed.clips()
        return [
            clip._replace(speaker=clip.speaker or UNNAMED + clip.clip, attack=self._apart(clip.attack))
            if clip.attack or not clip.speaker
            else clip
            for clip in self._selected
            if clip.clip in wanted or not (wanted and self.corpus.train_on)
        ]

    @cached_property
    def groups(self) -> dict[str, dict[str, str]]:
        """For each column of ``group_by``, the value of each clip by its id."""
        corpus, clips = self.corpus, self.clips
        manifest = self.folder if corpus.layout == "manifest" and corpus.group_by else None
        try:
            return read_groups(corpus.group_by, clips, manifest)
        except InputError as error:
            raise InputError(f"in the config, group_by of corpus {corpus.name}: {error}") from None

    def _apart(self, attack: str) -> str:
        return f"recorded-{attack}" if attack.lower() in self._generated else attack

    @cached_property
    def recorded(self) -> tuple[str, ...]:
        """The attacks among the clips, and `ALL_RECORDED` if there are any."""
        names = sorted({clip.attack for clip in self.clips} - {""})
        return (*names, ALL_RECORDED) if names else ()

    @cached_property
    def is_given(self) -> bool:
        """Whether it comes with a protocol, which avlive's tables then use."""
        return bool(self.corpus.train_on or self.corpus.trials or any(clip.role for clip in self.clips))

    @cached_property
    def batches(self) -> dict[str, list[Clip]]:
        """The clips by the job that decodes, tracks or fakes them, which also names its file.

        A speaker with enough clips is a batch. The others are dealt by a hash, so that a change reaches one batch.
        """
        people, size = by_speaker(self.clips), max(len(self.clips) / MOST_BATCHES, MIN_CLIPS)
        pooled = sum(len(clips) for clips in people.values() if len(clips) < size)
        shared = 2 ** int(math.log2(max(pooled / size, 1)))
        batches: dict[str, list[Clip]] = {}
        for speaker, clips in people.items():
            name = file_name(speaker) if len(clips) >= size else f"_{seed_for(speaker) % shared}"
            batches.setdefault(name, []).extend(clips)
        return batches

    @cached_property
    def streams(self) -> tuple[str, ...]:
        return ("audio", "video") if all(clip.video for clip in self.clips) else ("audio",)

    @cached_property
    def places(self) -> dict[str, Place]:
        return place_clips(self.clips, text_dependent=self.corpus.text_dependent, seed=self._config.seed)

    @cached_property
    def attack_sources(self) -> dict[Clip, list[Clip]]:
        """Every live clip that a protocol probes with, and the further ones that an attacker holds."""
        clips, every = {clip.clip: clip for clip in self.clips}, self.is_given
        # A trial list may probe with a clip of any role.
        unbound = [clip._replace(role="") for clip in self.clips] if self.listed else self.clips
        sources = attack_sources(unbound, self.places, seed=self._config.seed, every_clip=every)
        for trial in self.listed:
            if trial.is_target and trial.probe in sources:
                sources[trial.probe] = [c for c in sources[trial.probe] if c not in trial.enrol_clips] or [trial.probe]
        return {clips[probe]: [clips[other] for other in others] for probe, others in sources.items()}

    @cached_property
    def probes(self) -> list[Clip]:
        """The clips that conditions other than clean apply to."""
        return [*self.attack_sources, *(clip for clip in self.clips if clip.attack)]

    @cached_property
    def within_session(self) -> bool:
        """Whether some speaker enrols and is probed in the same session."""
        (split,) = self.protocol(GIVEN if self.is_given else PAPER).judged
        enrolled = {(clip.speaker, clip.session) for clips in split.enrolments.values() for clip in clips}
        probes = (clip for clip in split.probes if not clip.attack and clip.clip not in split.unclaimed)
        return not split.listed and any((clip.speaker, clip.session) in enrolled for clip in probes)

    def design(self, protocol: str) -> Design:
        config, carried = self._config, protocol == GIVEN and bool(self.corpus.train_on)
        folds = 0 if protocol == PAPER or carried else config.strict.folds
        return Design(config.seed, self.corpus.text_dependent, folds, carried=carried, **config.trials.model_dump())

    def _protocol(self, name: str) -> Protocol:
        """Its lists, with any copies that only the decoded sound will show."""
        rows = self.listed.index_rows([clip.clip for clip in self.clips]) if name == GIVEN and self.listed else None
        return make_protocol(name, self.clips, self.design(name), rows)


def expand_path(path: str) -> Path:
    """With ``~`` and environment variables such as ``$DATA`` replaced."""
    return Path(os.path.expandvars(path)).expanduser()


def file_name(speaker: str) -> str:
    """The name itself if it is safe on any file system, and otherwise a likeness with a hash."""
    if re.fullmatch(r"[a-z0-9]{1,40}", speaker):
        return speaker
    return f"{re.sub('[^A-Za-z0-9]+', '_', speaker)[:40]}-{seed_for(speaker) % 16**8:08x}"
