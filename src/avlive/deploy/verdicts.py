"""From a model's measures to a decision and its reason."""

from dataclasses import dataclass

from avlive.deploy.model import Model
from avlive.experiment.liveness_reasons import (
    Measures,
    diagnose_liveness,
    explain_live,
    explain_not_live,
    list_unchecked_cues,
)
from avlive.experiment.reasons import (
    diagnose_streams,
    explain_no_speech,
    explain_rejection,
    judge_part,
    list_failed_gates,
)
from avlive.features.sample import TRACK, Sample


@dataclass(frozen=True)
class SyncVerdict:
    live: bool | None
    """None if the evidence does not decide. That is no acceptance."""
    liveness_llr: float
    offset_ms: float | None
    """How late the sound is; negative if it is early. It means little unless sound and lips belong together."""
    reason: str
    faces_seen: int
    synthetic_model: bool
    model_id: str
    trained_against: str
    """The attacks that the model was trained or tuned to detect, separated by spaces."""

    @property
    def outcome(self) -> str:
        return {True: "live", False: "not live", None: "undecided"}[self.live]


@dataclass(frozen=True)
class Verdict:
    accept: bool
    """Never true if ``same_person`` or ``live`` is false or undecided."""
    same_person: bool | None
    """None if the evidence does not decide."""
    live: bool | None
    """None if the evidence does not decide. With a model that does not judge it, ``liveness_llr`` is None too."""
    score: float
    """The natural-log likelihood ratio of the claimed person, live, against impostors and attacks."""
    identity_llr: float
    voice_llr: float | None
    """With ``face_llr``, what each stream says for the claim. None with a model that does not tell them apart."""
    face_llr: float | None
    liveness_llr: float | None
    offset_ms: float | None
    reason: str
    faces_seen: int
    synthetic_model: bool
    model_id: str
    """The `id` of the model that judged, which may be the store's earlier fit of the one that was given."""
    trained_against: str
    """As in `SyncVerdict`."""
    said_prompt: bool | None = None
    """None with no prompt, when an old recording of the person passes too."""
    challenge_llr: float | None = None
    joins_llr: float | None = None
    """For one take against words cut together. None unless the prompt was said."""

    @property
    def is_undecided(self) -> bool:
        """Whether the clip is rejected only for lack of evidence, so that the person should try again."""
        findings = [self.same_person, self.live if self.liveness_llr is not None else True]
        return None in findings and False not in [*findings, self.said_prompt]

    @property
    def outcome(self) -> str:
        return "accept" if self.accept else "undecided" if self.is_undecided else "reject"


def judge_sync(model: Model, measures: Measures, probe: Sample) -> SyncVerdict:
    live, llr = _judge_liveness(model, measures, probe)
    reason = explain_live(measures) if live else explain_no_speech(probe) or explain_not_live(measures)
    faces = _faces_seen(probe)
    return SyncVerdict(
        live=live,
        liveness_llr=llr,
        offset_ms=measures.get("offset_ms"),
        reason="; ".join([reason, *list_unchecked_cues(measures)]) + _crowd(faces),
        faces_seen=faces,
        synthetic_model=model.synthetic,
        model_id=model.id,
        trained_against=" ".join(model.trained_against),
    )


def judge(model: Model, measures: Measures, probe: Sample) -> Verdict:
    """The decision is the model's rule, as a study measures it. The rest explains it."""
    thresholds, faces = model.rule.thresholds, _faces_seen(probe)
    same_person, identity_llr = _judge_identity(model, measures, probe)
    live, liveness_llr = _judge_liveness(model, measures, probe) if model.judges_liveness else (None, None)
    if measures["accepted"]:
        faults = ["the enrolled person, speaking live" if live else "the enrolled person; liveness was not checked"]
    else:
        faults = explain_rejection(measures, thresholds, probe, judges_liveness=model.judges_liveness)
    return Verdict(
        accept=measures["accepted"],
        same_person=same_person,
        live=live,
        score=measures["score"],
        identity_llr=identity_llr,
        voice_llr=measures.get("voice_llr"),
        face_llr=measures.get("face_llr"),
        liveness_llr=liveness_llr,
        offset_ms=measures.get("offset_ms"),
        reason="; ".join(["; and ".join(faults), *list_unchecked_cues(measures)]) + _crowd(faces),
        faces_seen=faces,
        synthetic_model=model.synthetic,
        model_id=model.id,
        trained_against=" ".join(model.trained_against),
    )


def _judge_identity(model: Model, measures: Measures, probe: Sample) -> tuple[bool | None, float]:
    thresholds = model.rule.thresholds
    matches, llr = judge_part(measures, thresholds, "identity_llr")
    failed_gates = list_failed_gates(measures, thresholds)
    stream_faults, is_decided = diagnose_streams(measures, thresholds, probe)
    if stream_faults and "continuity" not in failed_gates:
        return False if is_decided else None, llr
    return matches and not {"continuity", "speaking_margin"}.intersection(failed_gates), llr


def _judge_liveness(model: Model, measures: Measures, probe: Sample) -> tuple[bool | None, float]:
    live, llr = judge_part(measures, model.rule.thresholds, "liveness_llr")
    is_decided = live or diagnose_liveness(measures)[1] or explain_no_speech(probe)
    return live if is_decided else None, llr


def _faces_seen(probe: Sample) -> int:
    return int(probe.track.faces_seen) if TRACK in probe.features else 0


def _crowd(faces_seen: int) -> str:
    return f" ({faces_seen} faces were in view, and one of them was followed)" if faces_seen > 1 else ""
