"""A corpus's own protocol: its manifest's roles or its trial list, fitted on its own background or on other corpora."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from avlive.core.errors import InputError, name_some
from avlive.corpora.clip import Clip, grouped
from avlive.corpora.trial_lists import TrialRows
from avlive.protocols.sessions import place_clips
from avlive.protocols.splits import Claim, Design, Protocol, Split, Trials, make_split
from avlive.protocols.strict import strict_protocol

MAIN, TUNING = "main", "tuning"


def given_protocol(clips: Sequence[Clip], design: Design, listed: TrialRows | None = None) -> Protocol:
    """With ``design.carried`` it has no background and no tuning split: those of the training corpora serve."""
    by_role = grouped(_with_roles(clips, listed), lambda clip: clip.role)
    background, tuning = ([] if design.carried else by_role.get(role, []) for role in ("background", "tune"))
    if listed:
        main = _listed_split(clips, listed, make_split(MAIN, background, [], [], design))
    elif "probe" in by_role or "enrol" in by_role:
        main = make_split(MAIN, background, by_role.get("enrol", []), by_role.get("probe", []), design)
    else:
        main = _by_sessions(MAIN, background, by_role.get("", []), design)
    judged = [*main.probes, *chain.from_iterable(main.enrolments.values())]
    refuse_shared_speakers([*background, *tuning], judged, "in the role background or tune")
    if both := sorted({clip.clip for clip in (*background, *tuning)}.intersection(clip.clip for clip in judged)):
        raise InputError(f"these clips would be both fitted on and judged: {name_some(map(repr, both), len(both))}")

    others = [_by_sessions(TUNING, background, tuning, design)] if tuning else []
    with suppress(InputError):  # too few speakers to tune on
        others = others or (strict_protocol(background, design).judged if background else [])
    return Protocol({split.name: split for split in (main, *others)}, {MAIN: tuple(split.name for split in others)})


def refuse_shared_speakers(fitted: Sequence[Clip], judged: Sequence[Clip], where: str) -> None:
    if shared := sorted({clip.speaker for clip in fitted if clip.is_named} & {clip.speaker for clip in judged}):
        names = name_some(map(repr, shared), len(shared))
        raise InputError(f"these speakers would be both fitted on ({where}) and judged: {names}")


def _with_roles(clips: Sequence[Clip], listed: TrialRows | None) -> list[Clip]:
    """Without roles, whoever is not in the trial list is background. A fake without one follows its speaker."""
    if listed and not any(clip.role for clip in clips):
        speakers = {clips[row].speaker for row in np.r_[listed.enrol_rows, listed.probe_rows].tolist()}
        return [clip._replace(role="background") for clip in clips if clip.speaker not in speakers]
    fitted = {clip.speaker: clip.role for clip in clips if not clip.attack and clip.role in ("background", "tune")}
    other = "probe" if any(clip.role in ("enrol", "probe") and not clip.attack for clip in clips) else ""
    roles = {"probe": other, "tune": "tune", "background": "background"}
    return [
        clip._replace(role=roles[clip.role] if clip.role else fitted.get(clip.speaker, other)) if clip.attack else clip
        for clip in clips
    ]


def _by_sessions(name: str, background: list[Clip], clips: Sequence[Clip], design: Design) -> Split:
    """Enrol and probe as `strict` does. A system that enrols nobody is probed with the enrolment clips too."""
    places = place_clips(clips, text_dependent=design.text_dependent, seed=design.seed)
    unprobed = [clip for clip in clips if not places[clip.clip].strict_probe]
    split = make_split(name, background, [clip for clip in unprobed if places[clip.clip].part], list(clips), design)
    return replace(split, unclaimed=frozenset(clip.clip for clip in unprobed))


def _listed_split(clips: Sequence[Clip], listed: TrialRows, split: Split) -> Split:
    enrolling, probes = (list(map(clips.__getitem__, rows.tolist())) for rows in (listed.enrol_rows, listed.probe_rows))
    enrolments = {}
    for alias, (start, stop) in zip(listed.aliases.tolist(), pairwise(listed.enrol_bounds.tolist()), strict=True):
        first = enrolling[start]
        enrolments[Claim(first.speaker, alias or first.clip, first.sex)] = enrolling[start:stop]
    is_true = listed.is_target | np.array([bool(clip.attack) for clip in probes])[listed.probe]
    trials = Trials(list(enrolments), listed.probe, listed.enrolment, is_true)
    return replace(split, enrolments=enrolments, probes=probes, listed=trials)
