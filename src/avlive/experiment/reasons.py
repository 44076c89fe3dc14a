"""Why a decision rule rejects a trial, in words. `avlive verify` and errors.html give the same reasons."""

from collections.abc import Mapping
from math import inf

from avlive.experiment.liveness_reasons import NO_SPEECH, Measures, explain_not_live
from avlive.features.audio.speech import why_not_speech
from avlive.features.sample import Sample
from avlive.features.spectrum import is_narrowband
from avlive.systems.fusion.liveness_fusion import CUE_GATES
from avlive.systems.fusion.recommended import BOTH_STREAMS, STREAMS, WEAKER_STREAM
from avlive.systems.identity.capture_conditions import CONDITION_SHIFT

FACE_CHANGES = "the face changes during the clip, which must show one person throughout"
OTHER_SPEAKS = "the face that speaks is not the one that matches the enrolled person"
WRONG_PERSON = "the identity does not match: voice and face together are not those of the enrolled person"
OTHER_STREAM = "the identity does not match: the {} is not that of the enrolled person"
UNDECIDED = "the {} cannot confirm the identity, as {}; {}"
IDENTITY_GATES = {"identity_llr", WEAKER_STREAM, BOTH_STREAMS}
ADD_CLIP = "if this is the person, enrol a clip from this {} with `avlive enrol --add`"
CONTRADICTS, CONTRADICTS_ANYWAY = -2.0, -6.0
"""A stream's LLR below which it speaks against a claim: in a good recording, and even in a poor one."""
SUPPORTS = 3.0
"""A stream's LLR from which it is not blamed for an undecided identity."""
NOISY_DB, DROWNED_DB = 0.0, -8.0
"""Blind SNRs. They are those of white noise added at about 10 and -5 dB."""


def list_failed_gates(measures: Measures, thresholds: Mapping[str, float]) -> list[str]:
    """The names of the measures that do not reach their ``thresholds``."""
    return [name for name, least in thresholds.items() if not measures[name] >= least]


def judge_part(measures: Measures, thresholds: Mapping[str, float], llr: str) -> tuple[bool, float]:
    """Whether identity or liveness holds, and its LLR. A rule with no gate on ``llr`` has only its score to go by."""
    name = llr if llr in thresholds else "score"
    gates = [name, *(gate for gate in CUE_GATES if llr == "liveness_llr" and gate in thresholds)]
    return all(measures[gate] >= thresholds[gate] for gate in gates), measures.get(llr, measures["score"])


def explain_rejection(
    measures: Measures, thresholds: Mapping[str, float], probe: Sample, *, judges_liveness: bool
) -> list[str]:
    """The faults of a trial that a system which checks identity has rejected. Only the audio of ``probe`` is read."""
    shut = list_failed_gates(measures, thresholds)
    matches, identity_llr = judge_part(measures, thresholds, "identity_llr")
    live, liveness_llr = judge_part(measures, thresholds, "liveness_llr") if judges_liveness else (None, None)
    not_live = [explain_not_live(measures)] * (live is False)
    if not live and (sound := explain_no_speech(probe)):
        faults = [sound]
    elif "continuity" in shut:
        faults = [FACE_CHANGES, *not_live]
    elif stream_faults := diagnose_streams(measures, thresholds, probe)[0]:
        faults = [*stream_faults, *not_live]
    elif not matches:  # the margin of a face that does not match anyway says nothing
        faults = [WRONG_PERSON.partition(":")[0], *not_live]
    elif "speaking_margin" in shut:
        faults = [OTHER_SPEAKS, *not_live]
    elif not_live:
        faults = not_live
    elif shut == ["score"]:
        identity_llr = min(identity_llr, measures.get(WEAKER_STREAM, inf))
        weaker = "liveness" if liveness_llr is not None and liveness_llr <= identity_llr else "identity"
        faults = [f"the evidence is too weak, chiefly that of {weaker}; try a longer or clearer clip"]
    else:
        faults = [f"{name} is {measures[name]:.3g}, below {thresholds[name]:.3g}" for name in shut]
    return faults


def diagnose_streams(measures: Measures, thresholds: Mapping[str, float], probe: Sample) -> tuple[list[str], bool]:
    """Why voice and face fail an identity gate, and whether they speak against the claim rather than not decide.

    There is no fault if they pass, or if the system does not tell the streams apart.
    """
    if not measures.keys() >= {*STREAMS} or not _is_identity_rejected(measures, thresholds):
        return [], False
    llrs = {stream: measures[f"{stream}_llr"] for stream in ("voice", "face")}
    own = {name.rpartition("/")[2]: value for name, value in reversed(list(measures.items()))}  # the first part's
    snr_db = own.get("snr_db", NOISY_DB)
    impairments = {
        "voice": ("the sound is too noisy", "try again in a quieter place") * (snr_db < NOISY_DB)
        or ("the sound has only a telephone's bandwidth", "try another microphone") * is_narrowband(probe.audio)
        or ("it was enrolled on equipment unlike any that the model was trained on", "try a longer clip")
        * (own.get("unfamiliar", 0) > 0.5),
        "face": ("the picture is too poor", "try again in better light and focus") * (own.get("quality", 1) < 0.5),
    }
    limits = {stream: CONTRADICTS_ANYWAY if cause else CONTRADICTS for stream, cause in impairments.items()}
    limits["voice"] = -inf if snr_db < DROWNED_DB else limits["voice"]
    if against := [stream for stream, llr in llrs.items() if llr < limits[stream]]:
        return [WRONG_PERSON if len(against) > 1 else OTHER_STREAM.format(*against)], True
    if sum(llrs.values()) < CONTRADICTS and not any(impairments.values()):
        return [WRONG_PERSON], True
    causes = {
        "voice": ("the microphone or the room differs from the enrolment's", ADD_CLIP.format("microphone")),
        "face": ("the camera, pose or light differs from the enrolment's", ADD_CLIP.format("camera")),
    }
    faults = []
    for stream in [stream for stream, llr in llrs.items() if llr < SUPPORTS] or [min(llrs, key=llrs.__getitem__)]:
        shifted = causes[stream] * (measures.get(f"{stream}_{CONDITION_SHIFT}", 0) > 0.5)
        is_unusable = snr_db < NOISY_DB if stream == "voice" else bool(impairments[stream])
        cause = impairments[stream] if is_unusable else shifted or impairments[stream]
        faults.append(UNDECIDED.format(stream, *cause or ("its evidence is too weak", "try a longer or clearer clip")))
    return faults, False


def _is_identity_rejected(measures: Measures, thresholds: Mapping[str, float]) -> bool:
    failed_gates = IDENTITY_GATES.intersection(list_failed_gates(measures, thresholds))
    return bool(failed_gates) or not judge_part(measures, thresholds, "identity_llr")[0]


def explain_no_speech(probe: Sample) -> str:
    """A clip with no speech is rejected for that, and not as a dub or a stranger."""
    return NO_SPEECH.format(sound) if (sound := why_not_speech(probe.audio)) else ""
