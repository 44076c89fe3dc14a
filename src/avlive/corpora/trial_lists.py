"""A corpus's own list of trials, in any layout of a score file's key."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avlive.core.arrays import Array
from avlive.core.collector import collector_paused
from avlive.core.errors import InputError
from avlive.corpora.checks import raise_faults
from avlive.corpora.clip import Clip, by_speaker, composed
from avlive.io.tabular import name_rows

SUFFIX = re.compile(r"\.(wav|flac|m4a|aac|mp3|ogg|opus|sph|mp4|avi|mov|mpg|mkv|webm|flv)$", re.IGNORECASE)


class ListedTrial(NamedTuple):
    enrolment: str
    """The id of the enrolled clip, or the name of the enrolled speaker."""
    enrol_clips: tuple[str, ...]
    probe: str
    is_target: bool


class TrialRows(NamedTuple):
    """A trial list by the rows of a corpus's manifest, which a job loads without looking up a name.

    Enrolments and probes are in the corpus's order, in which their features are read fastest. Trials go by probe.
    """

    aliases: Array
    """Each enrolment's name, or "" if that is the id of its only clip."""
    enrol_bounds: Array
    enrol_rows: Array
    """Enrolment ``i`` has the clips ``enrol_rows[enrol_bounds[i] : enrol_bounds[i + 1]]``."""
    probe_rows: Array
    probe: Array
    enrolment: Array
    """For each trial, its index in ``probe_rows`` and in ``aliases``."""
    is_target: Array


@dataclass(frozen=True)
class TrialList:
    """`ListedTrial`s as columns that hold each name once, so that a long list is quick to pass to a job."""

    enrolments: list[str] = field(default_factory=list)
    enrol_clips: list[Sequence[str]] = field(default_factory=list)
    """Those of each of the ``enrolments``."""
    probes: list[str] = field(default_factory=list)
    enrolment: list[int] = field(default_factory=list)
    probe: list[int] = field(default_factory=list)
    """For each trial, the places of its names in ``enrolments`` and ``probes``."""
    is_target: list[bool] = field(default_factory=list)

    @staticmethod
    def of(trials: Sequence[ListedTrial]) -> TrialList:
        clips: dict[str, Sequence[str]] = {trial.enrolment: trial.enrol_clips for trial in trials}
        enrolments, probes = dict(zip(clips, count())), dict(zip(dict.fromkeys(t.probe for t in trials), count()))
        numbers = [enrolments[trial.enrolment] for trial in trials], [probes[trial.probe] for trial in trials]
        return TrialList(list(clips), list(clips.values()), list(probes), *numbers, [t.is_target for t in trials])

    def __iter__(self) -> Iterator[ListedTrial]:
        for enrolment, probe, is_target in zip(self.enrolment, self.probe, self.is_target, strict=True):
            clips = tuple(self.enrol_clips[enrolment])
            yield ListedTrial(self.enrolments[enrolment], clips, self.probes[probe], is_target)

    def __len__(self) -> int:
        return len(self.probe)

    def clips(self) -> set[str]:
        """The ids of all that it enrols on or probes with."""
        return {*self.probes, *chain.from_iterable(self.enrol_clips)}

    def index_rows(self, clip_ids: Sequence[str]) -> TrialRows:
        """The list by positions in ``clip_ids``."""
        rows = dict(zip(clip_ids, count()))
        members = [[rows[clip] for clip in clips] for clips in self.enrol_clips]
        order = sorted(range(len(members)), key=members.__getitem__)
        aliases = ["" if [*self.enrol_clips[i]] == [self.enrolments[i]] else self.enrolments[i] for i in order]
        probe_rows, probe_indices = np.unique(np.array([rows[clip] for clip in self.probes], int), return_inverse=True)
        probe, enrolment = probe_indices[self.probe], np.argsort(order)[self.enrolment]
        by_probe = probe.argsort(kind="stable")
        return TrialRows(
            np.array(aliases, str),
            np.cumsum([0, *(len(members[index]) for index in order)]),
            np.array([row for index in order for row in members[index]], int),
            probe_rows,
            *(column[by_probe] for column in (probe, enrolment, np.array(self.is_target, bool))),
        )


NO_LIST = TrialList()


@collector_paused()
def read_trial_list(path: str | Path, clips: Sequence[Clip]) -> TrialList:
    """The trials in the file's order, with repeats, and with the ids of ``clips`` for the file's names.

    Raises an `InputError` that lists the malformed rows, or else every name and label that contradicts ``clips``.
    """
    from avlive.io.trial_files import raise_file_faults, read_trial_file
    from avlive.io.trial_layouts import KEY_LAYOUTS, LABELS, SPOOF, TARGET

    names, file = _Names(clips), read_trial_file(path, KEY_LAYOUTS)
    if not (file.columns.keys() >= {"enrol", "test"} and file.columns.keys() & LABELS and len(file.rows)):
        raise InputError(f"{path}: a trial list needs trials, each with an enrolment, a probe and a label")
    file.add_malformed_rows({row: cells for row, cells in file.title_rows.items() if any(map(names.matches, cells))})
    columns = file.rows, file.get_column("enrol"), file.get_column("test"), file.parse_labels()
    raise_file_faults(file)
    trials, mislabelled, unmatched = [], [], defaultdict(list)
    is_selected = file.select_subset()[1]
    for row, enrol, test, kind in zip(*(column[is_selected].tolist() for column in columns), strict=True):
        try:
            enrolment, enrol_clips, speaker = names.enrolment(enrol)
            probe = names.clip(test)
        except InputError as error:
            unmatched[str(error)].append(row)
            continue
        if fault := _find_contradiction(speaker, probe, is_target=kind == TARGET, is_spoof=kind == SPOOF):
            mislabelled.append(f"row {row}: {fault}")
        trials.append(ListedTrial(enrolment, enrol_clips, probe.clip, kind == TARGET))
    raise_faults(path, [f"{name_rows(rows, at_most=3)}: {why}" for why, rows in unmatched.items()], mislabelled)
    return TrialList.of(trials)


def _find_contradiction(speaker: str, probe: Clip, *, is_target: bool, is_spoof: bool) -> str:
    if probe.attack:
        return f"a target trial, but {probe.clip!r} is a fake" if is_target else ""
    if is_spoof:
        return f"a spoof trial, but {probe.clip!r} is live"
    if speaker and probe.speaker and is_target != (speaker == probe.speaker):
        kind = "target" if is_target else "non-target"
        return f"a {kind} trial, but {speaker!r} is enrolled and {probe.clip!r} is of {probe.speaker!r}"
    return ""


class _Names:
    """What a list's names mean in a corpus."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._clips = clips
        self._by_id = {clip.clip: [clip] for clip in clips}
        self._enrolling = by_speaker(clip for clip in clips if clip.role == "enrol")
        self._by_stem = self._index(lambda clip: [(stem := _stem(clip.clip)), stem.replace("/", "-")])
        self._by_path_end = cache(self._path_ends)
        self.matches = cache(self._matches)
        self.enrolment = cache(self._enrolment)

    def clip(self, name: str) -> Clip:
        found = self.matches(name)
        if len(found) > 1:
            raise InputError(f"{name!r} matches several clips, such as {found[0].clip!r} and {found[1].clip!r}")
        if not found:
            raise InputError(f"{name!r} matches no clip")
        return found[0]

    def _enrolment(self, name: str) -> tuple[str, tuple[str, ...], str]:
        """The enrolment's name, the ids of its clips, and its speaker."""
        if own := self._enrolling.get(speaker := composed(name)):
            if self._by_id.get(speaker, own) != own:
                raise InputError(f"{name!r} is both a speaker and a clip")
            return speaker, tuple(clip.clip for clip in own), speaker
        if not self.matches(name):
            raise InputError(f"{name!r} matches no clip, and no speaker who has clips of role enrol")
        if (clip := self.clip(name)).attack:
            raise InputError(f"{name!r} is a fake, and cannot be enrolled")
        return clip.clip, (clip.clip,), clip.speaker

    def _matches(self, name: str) -> list[Clip]:
        """By id; else by id less the file's suffix; else by the end of the file's path. Kaldi writes "-" for "/"."""
        stem = _stem(name)
        return (
            self._by_id.get(composed(name))
            or self._by_stem.get(stem)
            or self._by_path_end(stem.count("/") + 1, "/").get(stem)
            or self._by_path_end(3, "-").get(stem)
            or self._by_path_end(2, "-").get(stem, [])
        )

    def _path_ends(self, parts: int, separator: str) -> dict[str, list[Clip]]:
        def ends(clip: Clip) -> list[str]:
            # A fake's sound may be a live clip's.
            files = [clip.video or clip.audio] if clip.attack else filter(None, (clip.video, clip.audio))
            return [separator.join(_stem(file).split("/")[-parts:]) for file in files]

        return self._index(ends)

    def _index(self, keys: Callable[[Clip], Iterable[str]]) -> dict[str, list[Clip]]:
        index = defaultdict(list)
        for clip in self._clips:
            for key in set(keys(clip)):
                index[key].append(clip)
        return index


def _stem(name: str) -> str:
    return SUFFIX.sub("", composed(name).replace("\\", "/").removeprefix("./"))
