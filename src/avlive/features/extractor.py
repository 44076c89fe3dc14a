"""What an extractor is."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from numpy.typing import ArrayLike

FRAMES, FACES, PROMPT = "frames", "faces", "prompt"
STREAM_OF = {"audio": "audio", FRAMES: "video", FACES: "video", "track": "video", PROMPT: "audio"}
"""What an extractor can ask for, and the stream that each comes from."""


class Extractor:
    """Turns one clip into arrays, which are cached. Subclass it as a frozen dataclass: the fields are its settings."""

    needs: ClassVar[tuple[str, ...]] = ("audio",)
    """The arguments of `extract`, in order.

    "audio": mono float32 at 16 kHz. "frames": `Recording.frames`. "track": the `FaceTrack`.
    "faces": an `AlignedFaces`, which cuts colour faces of any size.
    "prompt": the words asked for, or "". It goes with "audio" and "track" only, and what it gives is not cached.
    """

    extract: Callable[..., ArrayLike | Mapping[str, ArrayLike]]
    """Gives an array, or a dict of arrays with the same keys for every clip. It may raise `UnusableClip`."""
