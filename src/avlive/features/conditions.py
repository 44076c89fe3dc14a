"""Names of the conditions that probes are tried in.

``clean``; noise, as in ``white-10db`` or ``babble--5db``; ``reverb-600ms``, ``crf-36``, ``height-144``, ``fps-10``.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

CLEAN = "clean"
NOISY = r"([A-Za-z]\w*)-(-?\d+(?:\.\d+)?)db"


class Degradation(NamedTuple):
    stream: str
    suffix: str
    levels: range
    axis: str
    higher_is_worse: bool = False


DEGRADATIONS = {
    "reverb": Degradation("audio", "ms", range(10, 5001), "reverberation time RT60 (ms)", higher_is_worse=True),
    "crf": Degradation("video", "", range(1, 52), "H.264 constant rate factor", higher_is_worse=True),
    "height": Degradation("video", "", range(32, 481), "picture height (pixels)"),
    "fps": Degradation("video", "", range(1, 26), "frames a second"),
}
"""The kinds of condition other than noise."""


def condition_name(kind: str, snr_db: float) -> str:
    return f"{kind}-{snr_db:g}db"


def parse_condition(name: str) -> tuple[str, float]:
    """The kind of noise and the SNR in dB. A condition without noise is `CLEAN` in that respect."""
    match = re.fullmatch(NOISY, name)
    return (match[1], float(match[2])) if match else (CLEAN, float("inf"))


def parse_degradation(name: str) -> tuple[str, int] | None:
    """One of the `DEGRADATIONS` and its level, if ``name`` is such a condition."""
    match = re.fullmatch(r"([a-z]+)-([1-9]\d{0,3})([a-z]*)", name)
    if match and (known := DEGRADATIONS.get(match[1])) and match[3] == known.suffix and int(match[2]) in known.levels:
        return match[1], int(match[2])
    return None


def all_conditions(kinds: Iterable[str], snr_db: Iterable[float]) -> list[str]:
    """Clean first, then each kind of noise from faint to loud."""
    levels = sorted(set(snr_db), reverse=True)
    return [CLEAN, *(condition_name(kind, level) for kind in dict.fromkeys(kinds) for level in levels)]


def degraded_stream(condition: str) -> str:
    """The stream that a condition changes: "audio", "video", or "" for none."""
    if degradation := parse_degradation(condition):
        return DEGRADATIONS[degradation[0]].stream
    return "" if condition == CLEAN else "audio"
