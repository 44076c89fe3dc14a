"""The built-in systems, attacks and extractors. Classes are named as text, so that only those in use are imported."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Entry(NamedTuple):
    source: str
    settings: Mapping[str, Any] = {}
    sections: tuple[str, ...] = ()
    """The config's sections that it takes settings from."""


PROJECTIONS = ("cfa", "cca", "lsa")
LATE_FUSION = "avlive.systems.chetty_hossain.late_fusion:LateFusion"
IMPORTED = "avlive.systems.imported:ImportedScores"
SECTIONS = {
    "gmm": ("mixtures", "iterations", "relevance"),
    "projection": ("eigenlips", "theta", "ridge"),
    "fusion": ("rule", "normalisation", "weights", "c", "search_step"),
}
"""The config's sections that set several of the first paper's systems at once, and the settings that each may hold."""
_SHARED = ("gmm", "projection")

SYSTEMS = {
    "mfcc": Entry("avlive.systems.chetty_hossain.gmm_ubm:VoiceGmm", {}, _SHARED),
    "eigenlip": Entry("avlive.systems.chetty_hossain.gmm_ubm:LipGmm", {}, _SHARED),
    "concat": Entry("avlive.systems.chetty_hossain.gmm_ubm:ConcatGmm", {}, _SHARED),
    **{
        name: Entry("avlive.systems.chetty_hossain.gmm_ubm:ProjectedGmm", {"method": name}, _SHARED)
        for name in PROJECTIONS
    },
    **{
        f"{name}-corr": Entry(
            "avlive.systems.chetty_hossain.correlation:ProjectedCorrelation", {"method": name}, _SHARED
        )
        for name in PROJECTIONS
    },
    "voice-hmm": Entry("avlive.systems.liu_huang.voice_hmm:VoiceHmm"),
    "face-grid": Entry("avlive.systems.liu_huang.face_grid:FaceGrid"),
    "association": Entry("avlive.systems.liu_huang.association:Association"),
    "av-decision": Entry("avlive.systems.liu_huang.av_fusion:AvDecision"),
    "av-association": Entry("avlive.systems.liu_huang.av_fusion:AvAssociation"),
    "robust-voice": Entry("avlive.systems.identity.robust_voice:RobustVoice"),
    "robust-face": Entry("avlive.systems.identity.robust_face:RobustFace"),
    "identity": Entry("avlive.systems.fusion.identity_fusion:Identity"),
    "synchrony": Entry("avlive.systems.liveness.synchrony:Synchrony"),
    "mouth-motion": Entry("avlive.systems.liveness.mouth_motion:MouthMotion"),
    "naturalness": Entry("avlive.systems.liveness.naturalness:Naturalness"),
    "realism": Entry("avlive.systems.liveness.realism:Realism"),
    "lfcc-gmm": Entry("avlive.systems.countermeasures.lfcc_gmm:LfccGmm"),
    "playback": Entry("avlive.systems.countermeasures.playback:Playback"),
    "face-forgery": Entry("avlive.systems.countermeasures.face_forgery:FaceForgery"),
    "voice-forgery": Entry("avlive.systems.countermeasures.voice_forgery:VoiceForgery"),
    "liveness": Entry("avlive.systems.fusion.liveness_fusion:Liveness"),
    "weighted-cues": Entry("avlive.systems.fusion.weighted_cues:WeightedCues"),
    "recommended": Entry("avlive.systems.fusion.recommended:Recommended"),
    "challenge": Entry("avlive.systems.challenge.spoken_prompt:Challenge"),
    "joins": Entry("avlive.systems.challenge.joins:Joins"),
    "prompted": Entry("avlive.systems.challenge.prompted:Prompted"),
    "neural-voice": Entry("avlive.systems.identity.neural_voice:NeuralVoice", {}, ("networks.voice",)),
    "neural-face": Entry("avlive.systems.identity.neural_face:NeuralFace"),
    "neural-identity": Entry(
        "avlive.systems.fusion.identity_fusion:Identity", {"parts": {"voice": "neural-voice", "face": "neural-face"}}
    ),
    "neural": Entry(
        "avlive.systems.fusion.recommended:Recommended",
        {
            "parts": {"identity": "neural-identity", "liveness": "liveness"},
            "least_stream_llr": 0.5,
            "least_both_streams_llr": None,
            "stream_offset": 0.0,
        },
    ),
}
VARIANTS = {"voice-forgery@vocoded": {"trains_on": ["vocoded"]}}
"""Those that a built-in system has among its default parts."""

_OF_LIVENESS = ("still", "photo", "mismatch", "shifted", "animated", "puppet", "spliced", "transplant")
ATTACKS = {
    name: Entry(f"avlive.attacks.{name}:{name.capitalize()}")
    for name in (*_OF_LIVENESS, "replay", "reused", "wordsplice", "loudspeaker", "screen", "recapture", "vocoded")
} | {f"{stream}-swap": Entry(f"avlive.attacks.swaps:{stream.capitalize()}Swap") for stream in ("voice", "face")}
ATTACKS["self-blended"] = Entry("avlive.attacks.self_blended:SelfBlended")

EXTRACTORS = {
    "mfcc": Entry("avlive.features.audio.mfcc:Mfcc", {}, ("voice",)),
    "lfcc": Entry("avlive.features.audio.lfcc:Lfcc"),
    "channel": Entry("avlive.features.audio.channel:ChannelSpectra"),
    "vocoder-artefacts": Entry("avlive.features.audio.vocoder_artefacts:VocoderArtefacts"),
    "recogniser": Entry("avlive.features.audio.recognition.recogniser:Recogniser"),
    "voice-embedding": Entry("avlive.features.audio.voice_embedding:VoiceEmbedding", {}, ("networks.voice",)),
    "face-embedding": Entry("avlive.features.face.face_embedding:FaceEmbedding", {}, ("networks.face",)),
    "face-dynamics": Entry("avlive.features.face.face_dynamics:FaceDynamics"),
}
