"""Reading a model of format 1 as one of today's."""

from typing import Any

from avlive.core.registry import SYSTEMS

_BANDS = {"window_samples": 512, "high_hz": 7600.0}
_THUMBNAILS = {"dark_level": 10.0, "thumbnail_side": 32, "thumbnail_blur": 0.6}
_WHOLE_CLIP = {"speaking_only": False, "pause_frames": 15, "least_light": 0.6, "least_mouth": (0.1, 0.5)}

SETTINGS: dict[str, dict[str, Any]] = {
    "robust-voice": _BANDS | {
        "bands": 64, "low_hz": 40.0, "power_floor": 1e-7, "cepstra": 32, "delta_cepstra": 16, "cmn_cepstra": 6,
        "lpc_order": 24, "noise_share": 0.2, "vad_margin": 0.25, "min_speech_share": 0.3, "vad_context": 2,
        "snr_range_db": (-15.0, 45.0), "pitch_candidates": (65.0, 420.0, 160), "pitch_bins": (60.0, 450.0, 64),
        "pitch_sigma": 0.05, "harmonics_below_hz": 2000.0, "voicing_threshold": 1.8, "iterations": 12,
        "variance_floor": 0.05, "background_frames": 20_000, "expert_slopes": (0.0, 0.0, 0.0, 1.0, 2.0, 3.0),
        "expert_snrs_db": (24.0, 13.0, 2.0, 4.0, 3.0, 0.0), "expert_cutoff": 0.1, "noise_floor_quantile": 0.1,
        "cohort_share": 0.3, "member_cosines": (0.45, 0.7), "member_biases": (0.45, -0.25), "studio_bias": 0.0,
        "studio_db": 20.0, "full_mel_cmn": False, "pitch_exponent": 1.0, "pairwise_studio_bias": False,
        "expert_margin_db": 3.0, "condition_scales_db": (2.4, 1.2),
    },
    "robust-face": {
        "dark_level": 10.0, "orientations": 4, "cell_pixels": 4, "cell_sigma": 2.2, "side_pixels": 6,
        "grain_sigma": 0.8, "shading_sigma": 3.0, "contrast_sigma": 3.0, "contrast_floor": 0.2,
        "quality_ratios": (1.2, 1.5, 2.5, 3.2), "search_shift": 2.0, "search_zoom": 0.05, "cosine_share": 1 / 3,
        "quality_sigma": None, "search_sideways": 0, "augmentations": 12,
        "condition_scales": (0.1, 0.15, 0.05, 0.1, 0.1, 0.3),
    },
    "synchrony": _BANDS | _THUMBNAILS | _WHOLE_CLIP | {
        "bands": 20, "low_hz": 60.0, "band_floor": 1e-3, "spectrum_floor": 1e-5, "mouth_cells": (12, 10),
        "lip_blur": 0.4, "flow_blur": 0.55, "flow_damping": 0.1, "phrase_frames": 12.0, "embedding_size": 16,
        "input_noise": 0.7, "dropout": 0.2, "learning_rate": 3e-3, "weight_decay": 1.0, "context_frames": (3, 2),
        "mouth_components": 48, "training_snrs_db": (20.0, 8.0), "word_frames": 8.0, "evidence_frames": 125,
        "outside_weight": 0.5, "talker_slack_ms": 20.0, "least_seen_share": 0.5, "head_rows": 0, "posture_frames": 0,
        "evening": 0, "chance_frames": 0, "least_speech_s": 0, "clear_offset": (0, 0), "random_versions": 0,
        "training_tempos": (1, 1), "spectra_per_frame": 1, "edge_cells": None, "centring_frames": 0,
        "centring_spread": (0.5, 0.3), "offset_penalty": 0, "usual_offset_ms": (40.0, 80.0), "evidence_weight": 0,
        "least_evidence": 0.5, "discount_pauses": False, "max_yaw_degrees": 0,
    },
    "mouth-motion": _THUMBNAILS | _WHOLE_CLIP | {
        "lag_frames": 2, "region": (0.55, 0.35), "word_frames": 8.0, "motion_quantile": 0.85, "motion_floor": 0.02,
    },
    "naturalness": _THUMBNAILS | _WHOLE_CLIP | {
        "thumbnail_side": 30, "lag_frames": 2, "min_spreads": (0.1, 0.2), "segment_frames": 125, "far_frames": 8,
        "novelty_quantile": 0.3, "novelty_damping": 0.3, "noise_quantile": 0.1, "noise_shares": (0.7, 0.1),
        "upper_face": (0.85, 0.65), "motion_quantile": 0.4, "motion_floor": 0.005, "mouth_margin": None,
    },
    "association": {"rms_floor": 0.01, "delta_frames": 1},
    "liveness": {"out_of_step": ("mismatch", "shifted")},
    "recommended": {"streams_in_score": False, "stream_offset": 0.0, "least_both_streams_llr": None},
    "identity": {
        "snr_halving_db": 10.0, "least_face_weight": 0.5, "shifted_voice_separation": 2.5,
        "shifted_face_separation": 2.0, "min_shift_weight": 0.01,
    },
}  # fmt: skip
"""The settings that it does not store, by system, at the values it was fitted with. Never change one."""
ROLES = {"identity": ("voice", "face"), "liveness": ("synchrony", "motion", "naturalness")}


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    """Its header had one flat fusion, and MFCCs as the only extractor. The arrays need no change."""
    systems = header["parts"] | {"recommended": header["fusion"]}
    if header["fusion"].get("system") == "recommended":
        flat = header["fusion"]["settings"]
        halves = {
            "identity": flat | {"parts": dict(zip(ROLES["identity"], flat["parts"], strict=False))},
            "liveness": {"parts": dict(zip(ROLES["liveness"], flat["parts"][2:], strict=False))},
        }
        systems |= {f"{role}@recommended": {"system": role, "settings": half} for role, half in halves.items()}
        parts = {role: f"{role}@recommended" for role in halves}
        systems["recommended"] = {"system": "recommended", "settings": {"parts": parts}}
    extractors = {"mfcc": {"extractor": "mfcc", "settings": header["voice"]}}
    return header | {"system": "recommended", "systems": systems, "extractors": extractors}


def unstored_settings(cls: type) -> dict[str, Any]:
    """Those of a built-in system, or of the one that a plug-in subclasses. A model's own settings go on top."""
    sources = {f"{base.__module__}:{base.__name__}" for base in cls.__mro__}
    return next((settings for name, settings in SETTINGS.items() if SYSTEMS[name].source in sources), {})
