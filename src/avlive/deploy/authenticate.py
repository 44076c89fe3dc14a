"""Enrolling and judging clips with a model. What cannot be judged raises `InputError`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from avlive.core.arrays import Arrays, unnest
from avlive.core.errors import InputError
from avlive.deploy.challenges import take_challenge
from avlive.deploy.clips import ClipFiles, files_of, opened, refuse_overwriting, warn_of_other_faces
from avlive.deploy.enrolment_copies import is_copy
from avlive.deploy.freshness import COPY, PRINTS, judge_response, judge_unprompted, prints_of
from avlive.deploy.model import Model, resolve_model
from avlive.deploy.screening import refuse_two_people, refuse_unfit
from avlive.deploy.store import get_enrolment_id, load_enrolment, maintain_store, save_enrolment
from avlive.deploy.template_sets import append_template_set
from avlive.deploy.verdicts import SyncVerdict, Verdict, judge, judge_sync
from avlive.features.audio.recognition.dictionary import words_of
from avlive.features.sample import TRACK, Sample
from avlive.io.files import guard_scratch


def enrol(
    model: Model,
    store: str | Path,
    name: str,
    clips: Sequence[ClipFiles],
    *,
    overwrite: bool = False,
    add: bool = False,
) -> Path:
    """Learn a person from some clips, and give the path of the enrolment. One unfit clip refuses them all.

    With ``add``, the clips extend an existing enrolment, with the model that made it. Its own clips are not needed.
    """
    if isinstance(clips, str | Path) or not clips:
        raise InputError("enrolment needs a list of one or more clips")
    if add and overwrite:
        raise InputError("add extends an enrolment and overwrite replaces it: give only one of them")
    require(model, identity=True)
    if not add:
        samples = _read_screened_samples(model, clips)
        return save_enrolment(store, name, model.enrol(samples) | prints_of(samples), model=model, overwrite=overwrite)
    enrolment_id = get_enrolment_id(store, name)
    model, enrolment = load_enrolment(store, name, model)
    samples = _read_screened_samples(model, clips)
    _check_addition(model, name, enrolment, samples, [files_of(clip)[0] for clip in clips])
    enrolment = append_template_set(enrolment, model.enrol(samples))
    enrolment |= prints_of(samples, first_index=len(unnest(PRINTS, enrolment)))
    return save_enrolment(store, name, enrolment, model=model, overwrite=True, expected_id=enrolment_id)


def _read_screened_samples(model: Model, clips: Sequence[ClipFiles]) -> list[Sample]:
    samples = []
    for clip in clips:
        with opened(clip) as recording:
            samples.append(model.sample(recording))
            if TRACK in model.needs:
                warn_of_other_faces(clip, samples[-1].track)
            refuse_unfit(model, samples[-1])
    refuse_two_people(model, samples, [files_of(clip)[0] for clip in clips])
    return samples


def _check_addition(model: Model, name: str, enrolment: Arrays, samples: list[Sample], files: list[str]) -> None:
    """Raise `InputError` for a copy of an enrolled clip, or if `verify` calls at least half of the clips someone else.

    An undecided identity is no fault, as clips from other equipment are what an addition is for.
    """
    mismatched_files = []
    for file, sample in zip(files, samples, strict=True):
        if is_copy(sample.audio, unnest(PRINTS, enrolment)):
            raise InputError(f"{file}: {COPY} of {name!r}, so it adds nothing")
        if judge(model, model.measure(enrolment, sample), sample).same_person is False:
            mismatched_files.append(file)
    if 2 * len(mismatched_files) >= len(files):
        raise InputError(
            f"{', '.join(mismatched_files)}: the identity does not match the enrolment of {name!r}, so nothing was "
            "added; if it is the same person, enrol again with --overwrite"
        )


def verify(
    model: Model | str | Path,
    store: str | Path,
    name: str,
    clip: ClipFiles,
    *,
    prompt: str | None = None,
    plugins: Iterable[type] = (),
) -> Verdict:
    """Whether ``clip`` shows the person enrolled as ``name``, speaking live.

    It must say ``prompt``, or else the person's open challenge, which any attempt uses up.
    If the person was enrolled with an earlier fit of ``model``, the store's copy of that one judges. ``model`` may be
    a path. ``plugins`` are as for `load_model`, and add to those that ``model`` was loaded with.
    """
    if prompt is not None and not words_of(prompt):
        raise InputError(f"the prompt {prompt!r} has no words")
    model = resolve_model(model, plugins)
    maintain_store(store, model)
    model, enrolment = load_enrolment(store, name, model)
    prompt, closed = take_challenge(store, name, prompt)
    with opened(clip) as recording:
        if prompt:
            return judge_response(model, enrolment, recording, prompt)
        return judge_unprompted(model, enrolment, recording, closed)[0]


def sync(model: Model, clip: ClipFiles, *, plot: str | Path | None = None, overwrite: bool = False) -> SyncVerdict:
    """Whether ``clip`` shows anybody speaking live, and how late its sound is."""
    require(model, identity=False)
    if plot is not None:
        refuse_overwriting(plot, [clip, model.path], overwrite=overwrite)
    with opened(clip) as recording:
        probe, measures = model.measure_unclaimed(recording)
    verdict = judge_sync(model, measures, probe)
    if plot is not None:
        from avlive.deploy.sync_plot import write_sync_plot  # matplotlib takes longer to load than a clip to judge

        with guard_scratch(plot):
            write_sync_plot(plot, model.for_liveness, probe, verdict)
    return verdict


def require(model: Model, *, identity: bool) -> None:
    if not (model.judges_identity if identity else model.judges_liveness):
        lack = "does not tell people apart; `sync` uses it" if identity else "does not judge liveness; `verify` uses it"
        raise InputError(f"{model.path} holds the system {model.pipeline.name}, which {lack}")
