"""Why a trial fails the liveness check, in words, and whether that is a finding or a lack of evidence."""

from collections.abc import Mapping
from typing import Any

Measures = Mapping[str, Any]

CUE_FAULTS = {
    "motion_llr": "there is no mouth motion, as in a photo",
    "synchrony_llr": "the lips are out of sync with the sound, as in a dubbed clip",
    "naturalness_llr": "the face does not move as a filmed one does, as in an animation",
    "realism_llr": "the eyes, mouth and hair do not look filmed, as in a generated video",
    "playback_llr": "the audio has the spectrum of a loudspeaker, as in a replayed recording",
    "face_forgery_llr": "the face has the traces of a generator, as in a neural fake",
    "voice_forgery_llr": "the voice has the traces of a generator, as in synthetic speech",
}
UNCHECKED_CUES = {
    "playback_abstains": "a loudspeaker could not be ruled out, as the audio has only a telephone's bandwidth",
    "face_forgery_abstains": "the face was not checked for forgery, as no training fake could teach that",
    "voice_forgery_abstains": "the voice was not checked for forgery, as no training fake could teach that",
}
NO_SPEECH = "there is no speech: the sound is like {}"
MOUTH_HIDDEN = "the mouth cannot be seen for most of the speech: it is covered, or the face is dark or out of view"
TOO_BRIEF = "there is too little evidence: the clip has {:.1f} s of speech; say a whole sentence"
UNSURE = "there is too little evidence that the lips follow the sound; try a longer or clearer clip"
UNCLEAR_MOUTH = (
    "there is too little evidence that the lips follow the sound; record 4 s of speech or more, facing the camera, "
    "with little compression"
)
MIN_SYNC_EVIDENCE = 0.7
"""1 is 4 s of a mouth as clear as in the training clips. Below this, live talkers fail too often to call it a dub."""
UNCLEAR_FACE = "there is too little evidence that the face is filmed; record with less compression"
LITTLE_BASS = "the audio has too little bass to rule out a loudspeaker; speak closer, or use another microphone"
OUT_OF_SYNC = "the lips are out of sync with the sound, which is {:.0f} ms {}: more than the model tolerates"
WEAK_LLR = 1.0
"""Below this, synchrony is named as the cause of a rejection in which no cue is negative."""
UNSURE_LLR = -1.5
"""Above this, a clip that fails is too close to call a fake."""


def diagnose_liveness(measures: Measures) -> tuple[str, bool]:
    """The reason, and whether the evidence decides. What could not be judged is named before what failed."""
    cues = {cue: measures[cue] for cue in CUE_FAULTS if cue in measures}
    cue = min(cues, key=cues.__getitem__, default="")
    if cues and cues[cue] >= 0 and cues.get("synchrony_llr", WEAK_LLR) < WEAK_LLR:
        cue = "synchrony_llr"  # no cue speaks against the clip, and this one has a gate of its own
    if measures.get("speech_s") == 0:
        return NO_SPEECH.partition(":")[0], True
    if measures.get("mouth_hidden"):
        return MOUTH_HIDDEN, False
    if measures.get("too_brief"):
        return TOO_BRIEF.format(measures["speech_s"]), False
    if cue == "synchrony_llr" and measures.get("beyond_tolerance"):
        return OUT_OF_SYNC.format(abs(measures["offset_ms"]), "late" if measures["offset_ms"] > 0 else "early"), True
    if cue == "synchrony_llr" and measures.get("sync_evidence", 1) < MIN_SYNC_EVIDENCE:
        return UNCLEAR_MOUTH, False
    if cue == "synchrony_llr" and cues[cue] > UNSURE_LLR:
        return UNSURE, False
    if cue == "playback_llr" and cues[cue] > UNSURE_LLR:
        return LITTLE_BASS, False
    if cue in ("naturalness_llr", "face_forgery_llr") and cues[cue] > UNSURE_LLR:
        return UNCLEAR_FACE, False
    return CUE_FAULTS.get(cue, "the clip does not look live"), True


def explain_not_live(measures: Measures) -> str:
    return diagnose_liveness(measures)[0]


def explain_live(measures: Measures) -> str:
    return "the lips move in step with the sound" if "offset_ms" in measures else "the clip passes the liveness check"


def list_unchecked_cues(measures: Measures) -> list[str]:
    """Why each cue that gave no evidence on this clip gave none."""
    return [reason for name, reason in UNCHECKED_CUES.items() if measures.get(name)]
