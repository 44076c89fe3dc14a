"""What tells a new recording from an old one: that it says a prompt, in one take, and is no enrolment clip."""

import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import filterfalse, islice
from typing import Any

from avlive.core.arrays import Arrays, nest, unnest
from avlive.deploy.enrolment_copies import is_copy
from avlive.deploy.model import Model
from avlive.deploy.verdicts import Verdict, judge
from avlive.experiment.scoring import score_sample
from avlive.features.audio.recognition.recogniser import Recogniser
from avlive.features.audio.sound_print import sound_print
from avlive.features.sample import RECOGNISER, TRACK, Sample
from avlive.media.recording import FRAME_RATE, SAMPLES_PER_FRAME, Recording
from avlive.systems.base import features_of
from avlive.systems.challenge.joins import Joins
from avlive.systems.challenge.spoken_prompt import Challenge

PRINTS = "@prints"
"""Where an enrolment keeps them. No system can have this name."""
COPY = "the clip is a copy of an enrolment clip"
NOT_SAID = "the clip does not say the prompt"
JOINED = "the picture changes between the words, as if they were cut from several recordings"
UNCHECKED = "freshness was not checked, as there was no prompt"


def prints_of(samples: Iterable[Sample], *, first_index: int = 0) -> Arrays:
    """The part of an enrolment by which its clips are known again."""
    return nest(PRINTS, {str(index): sound_print(sample.audio) for index, sample in enumerate(samples, first_index)})


def judge_unprompted(
    model: Model, enrolment: Arrays, recording: Recording, closed: str = ""
) -> tuple[Verdict, dict[str, Any]]:
    """The verdict on a clip with no prompt, and its measures. ``closed`` says why the person's challenge gave none.

    A second thread analyses the audio while this one decodes the frames and tracks the face.
    """
    with ThreadPoolExecutor(1) as pool:
        audio_sample = pool.submit(model.front_end.sample, recording, filter(model.hears, model.needs))
        copy_check = pool.submit(is_copy, recording.audio, unnest(PRINTS, enrolment))
        video_sample = model.front_end.sample(recording, filterfalse(model.hears, model.needs))
        probe = video_sample.with_features(**audio_sample.result().features)
        measures = model.measure(enrolment, probe)
        verdict, copied = judge(model, measures, probe), copy_check.result()
    verdict = _with_faults(verdict, [COPY] * copied + [f"{closed}: draw a new one"] * bool(closed), fake=copied)
    return (verdict if closed else replace(verdict, reason=f"{verdict.reason}; {UNCHECKED}")), measures


def judge_response(model: Model, enrolment: Arrays, recording: Recording, prompt: str) -> Verdict:
    """If the clip says the prompt, the model sees only the stretch that holds it. Older models lack these checks."""
    front_end = replace(model.front_end, extractors={RECOGNISER: Recogniser(), **model.front_end.extractors})
    systems: dict[str, Any] = {"challenge": Challenge(), "joins": Joins(), **model.pipeline.systems}

    def measure(name: str, sample: Sample) -> dict[str, float]:
        return {key: float(own[0]) for key, own in score_sample(systems[name], {}, [{}], sample, "the clip").items()}

    heard = measure("challenge", front_end.sample(recording, features_of(systems["challenge"]), prompt=prompt))
    said = heard["score"] >= 0
    stretch = _during(recording, heard["start_s"], heard["end_s"]) if said else recording
    sees = said and TRACK in model.needs
    probe = front_end.sample(stretch, [*model.needs, *features_of(systems["joins"]) * sees], prompt=prompt)
    joins_llr = measure("joins", probe)["score"] if sees else None
    verdict = judge(model, model.measure(enrolment, probe), probe)
    verdict = replace(
        verdict,
        said_prompt=said,
        score=min(verdict.score, heard["score"], math.inf if joins_llr is None else joins_llr),
        challenge_llr=heard["score"],
        joins_llr=joins_llr,
    )
    copied = any(is_copy(audio, unnest(PRINTS, enrolment)) for audio in [recording.audio, *[stretch.audio] * said])
    joined = joins_llr is not None and joins_llr < 0
    verdict = _with_faults(
        verdict, [COPY] * copied + [NOT_SAID] * (not said) + [JOINED] * joined, fake=copied or joined
    )
    return replace(verdict, reason=f"{verdict.reason}; the prompt was said") if verdict.accept else verdict


def _during(recording: Recording, start_s: float, end_s: float) -> Recording:
    start, stop = round(start_s * FRAME_RATE), round(end_s * FRAME_RATE)
    audio = recording.audio[start * SAMPLES_PER_FRAME : stop * SAMPLES_PER_FRAME]
    return Recording(audio, lambda colour: islice(recording.frames(colour), start, stop))


def _with_faults(verdict: Verdict, faults: list[str], *, fake: bool) -> Verdict:
    if not faults:
        return verdict
    reason = "; and ".join(faults + [verdict.reason] * (not verdict.accept))
    live = False if fake and verdict.liveness_llr is not None else verdict.live
    return replace(verdict, accept=False, live=live, reason=reason)
