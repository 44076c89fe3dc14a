"""What `enrol` refuses: clips that do not show one and the same person, speaking."""

from collections.abc import Sequence

import numpy as np

from avlive.core.errors import InputError, UnusableClip
from avlive.deploy.model import Model
from avlive.experiment.liveness_reasons import CUE_FAULTS, NO_SPEECH
from avlive.experiment.reasons import FACE_CHANGES
from avlive.features.audio.speech import why_not_speech
from avlive.features.face.continuity import asymmetry
from avlive.features.sample import TRACK, Sample
from avlive.media.recording import SAMPLE_RATE
from avlive.systems.identity.capture_conditions import CONDITION_SHIFT
from avlive.systems.liveness.mouth_motion import MouthMotion

LEAST_MOTION = -2.8
"""Of `MouthMotion`'s score, which needs no model: photos give about -3.8, and the stillest talkers -2.5."""
FRONTAL_ASYMMETRY = 0.23
FRONTAL_LIMITS, TURNED_LIMITS = (-2.0, -4.0), (-6.99, -10.0)
"""Two clips show two people if the face's LLR, or the sum of both streams' LLRs, is below these. One stream's LLR is
never below -7, and one person's turned face can come close to that."""
SHIFT_AWARE_LIMITS = (-2.0, -1.0), (-4.0, -2.0)
"""Those two pairs for a model whose LLRs allow for other equipment, and so lie nearer 0 for strangers too."""
OTHER_VOICE = -6.7
"""The limit for the voice's LLR, which is low between single sentences of one person too."""
OTHER_VOICE_ALONE = -2.0
"""For a model with no face to go by. It would rather ask for another clip than enrol two people."""


def refuse_unfit(model: Model, sample: Sample) -> None:
    """Raise `UnusableClip` for a face that changes, a photo, or a sound that is no speech."""
    if TRACK in sample.features:
        mouth = MouthMotion()
        measures = {key: np.asarray(value) for key, value in mouth.score({}, [], sample).items()}
        if measures["continuity"] < mouth.gates["continuity"]:
            raise UnusableClip(FACE_CHANGES)
        if measures["score"] < LEAST_MOTION:
            raise UnusableClip(CUE_FAULTS["motion_llr"])
    sound = why_not_speech(sample.audio, strict=True)
    if sound and (why_not_speech(sample.audio) or not _lips_follow(model.for_liveness, sample)):
        raise UnusableClip(NO_SPEECH.format(sound))


def refuse_two_people(model: Model, samples: Sequence[Sample], names: Sequence[str]) -> None:
    """Raise `InputError` if the clips fall into two groups, and the average pair across them shows two people."""
    if len(samples) < 2:
        return
    from scipy.cluster.hierarchy import linkage, to_tree

    enrolments = [model.enrol([sample]) for sample in samples]
    rows = [model.fuse(model.evidence(enrolments, sample)) for sample in samples]
    pairs = np.triu_indices(len(samples), 1)
    # A model that does not tell its streams apart has the one LLR for both.
    whole = [row.get("identity_llr", row["score"] * (not model.judges_liveness)) for row in rows]
    llrs = (
        np.array([row.get(key, own) for row, own in zip(rows, whole, strict=True)]) for key in ("face_llr", "voice_llr")
    )
    face, voice = ((llr + llr.T)[pairs] / 2 for llr in llrs)
    margins = {"voice": np.sign(OTHER_VOICE_ALONE - voice)}
    if TRACK in model.needs:
        frontal = np.array([asymmetry(sample.track) < FRONTAL_ASYMMETRY for sample in samples])
        is_shift_aware = f"face_{CONDITION_SHIFT}" in rows[0]
        limits = SHIFT_AWARE_LIMITS if is_shift_aware else (FRONTAL_LIMITS, TURNED_LIMITS)
        face_limit, sum_limit = np.where(np.outer(frontal, frontal)[pairs][:, None], *limits).T
        margins = {
            "face": np.sign(face_limit - face),
            "voice": np.sign(OTHER_VOICE - voice),
            # Unless the model is shift-aware, the sum counts only where the face speaks against the match too.
            "combination of face and voice": np.minimum(sum_limit - face - voice, np.inf if is_shift_aware else -face),
        }
    for trait, margin in margins.items():
        split = to_tree(linkage(margin - margin.min(), "average"))  # distances may not be negative
        if split.dist + margin.min() > 0:
            groups = sorted(
                (sorted(side.pre_order()) for side in (split.left, split.right)), key=lambda g: (-len(g), g)
            )
            most, rest = (", ".join(names[index] for index in group) for group in groups)
            raise InputError(f"{rest}: the {trait} is not that of {most}; enrol one person at a time")


def _lips_follow(model: Model, sample: Sample) -> bool:
    """Whether the lips are in step with the sound once its offset is undone."""
    enrolment = model.enrol([sample])
    late = round(model.measure(enrolment, sample).get("offset_ms", 0) * SAMPLE_RATE / 1000)
    return model.measure(enrolment, model.with_sound(sample, np.roll(sample.audio, -late))).get("synchrony_llr", 0) >= 0
