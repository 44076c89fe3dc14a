"""A person's challenge in the store: drawn at random, open for a short time, and good for one attempt.

Its file holds the open ``prompt``, or "" once that is used, and the array ``drawn``: a hash of each prompt so far.
"""

import hashlib
import secrets
import time
from pathlib import Path

import numpy as np

from avlive.core.arrays import Array
from avlive.core.errors import InputError
from avlive.deploy.archive import Header, read_archive
from avlive.deploy.names import SUFFIX
from avlive.deploy.private_files import lock_store, write_private
from avlive.deploy.store import maintain_store, require_enrolment_path
from avlive.features.audio.recognition.dictionary import words_of
from avlive.features.audio.recognition.prompts import PROMPT_WORDS, VOCABULARY

KIND = "challenge"
LIFETIME_S, LONGEST_LIFETIME_S = 120.0, 86_400.0
USED, EXPIRED = "the challenge has been used", "the challenge has expired"
SUPERSEDED = "the prompt is that of an earlier challenge, which has been used, has expired or was replaced"


def draw_prompt() -> str:
    return " ".join(secrets.SystemRandom().sample(VOCABULARY, PROMPT_WORDS))


def challenge(store: str | Path, name: str, *, expires_s: float = LIFETIME_S) -> str:
    """Draw the words that ``name`` must say in the next clip that is verified. They replace any earlier ones."""
    if not 0 < expires_s <= LONGEST_LIFETIME_S:
        raise InputError(f"a challenge must expire within {LONGEST_LIFETIME_S:g} seconds, not after {expires_s:g}")
    maintain_store(store)
    path = _find_challenge_path(store, name)
    prompt = draw_prompt()
    with lock_store(Path(store)):
        drawn = np.append(_read_challenge(path)[1] if path.exists() else np.empty(0, np.uint64), _hash_prompt(prompt))
        write_private(path, KIND, {"prompt": prompt, "expires": time.time() + expires_s}, {"drawn": drawn})
    return prompt


def take_challenge(store: str | Path, name: str, given: str | None) -> tuple[str, str]:
    """The prompt of one attempt, or ""; and why that attempt must be rejected whatever it says, or "".

    The open challenge is used up, unless the caller has ``given`` other words. A closed one stays in the store, or
    whoever failed or let it lapse would be judged without a prompt.
    """
    if not (path := _find_challenge_path(store, name)).exists():
        return given or "", ""
    with lock_store(Path(store)):
        header, drawn = _read_challenge(path)
        if given is not None and _hash_prompt(given) not in drawn[-1:]:
            return ("", SUPERSEDED) if _hash_prompt(given) in drawn else (given, "")
        if not header["prompt"]:
            return "", USED
        write_private(path, KIND, {"prompt": "", "expires": header["expires"]}, {"drawn": drawn})
    return (header["prompt"], "") if time.time() < header["expires"] else ("", EXPIRED)


def _find_challenge_path(store: str | Path, name: str) -> Path:
    return Path(store, require_enrolment_path(store, name).name.removesuffix(SUFFIX) + ".challenge.npz")


def _read_challenge(path: Path) -> tuple[Header, Array]:
    """The header and ``drawn``. A file of an earlier release has no such array, and knows only its open prompt."""
    header, arrays = read_archive(path, KIND)
    return header, arrays.get("drawn", np.array([_hash_prompt(header["prompt"])]))


def _hash_prompt(prompt: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.sha256(" ".join(words_of(prompt)).encode()).digest()[:8]))
