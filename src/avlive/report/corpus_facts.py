"""What the report says of the corpus itself: its size, its checksum, and the clips that show several faces."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from avlive.core.hashing import content_hash
from avlive.core.progress import progress
from avlive.corpora.clip import Clip
from avlive.report.printed import write_json
from avlive.study.cached import CachedCorpus
from avlive.study.paths import ResultPaths
from avlive.study.shelf import Shelf


@dataclass(frozen=True)
class CorpusFacts:
    """corpus.json. ``speakers`` counts the named ones by sex; ``several_faces`` is None if no faces were tracked."""

    clips: int
    speakers: dict[str, int]
    sha256: str
    several_faces: list[dict[str, str | int]] | None
    recorded_fakes: int = 0
    unnamed_clips: int = 0


def write_corpus_facts(paths: ResultPaths, *, with_tracks: bool) -> None:
    clips = CachedCorpus(paths).clips()
    named = sorted((clip.speaker, clip.sex) for clip in clips if clip.is_named)  # a known sex comes last, and stays
    sexes = Counter(sex or "of unknown sex" for sex in dict(named).values())
    several = _several_faces(clips, Shelf(paths.stream_index("video"))) if with_tracks else None
    counts = sum(bool(clip.attack) for clip in clips), sum(not clip.is_named for clip in clips)
    facts = CorpusFacts(len(clips), dict(sorted(sexes.items())), checksum(clips), several, *counts)
    write_json(paths.file("corpus.json"), facts)


def checksum(clips: Sequence[Clip]) -> str:
    """SHA-256 over the clips' ids and the bytes of their files, so it stays the same when the corpus is moved."""
    total = hashlib.sha256()
    for clip in progress(sorted(clips), "checksum"):
        total.update(f"{clip.clip}\0".encode())
        for path in map(Path, filter(None, (clip.video, clip.audio))):
            for file in filter(Path.is_file, sorted(path.iterdir()) if path.is_dir() else [path]):
                total.update(bytes.fromhex(content_hash(file)))
    return total.hexdigest()


def _several_faces(clips: Sequence[Clip], tracks: Shelf) -> list[dict[str, str | int]]:
    tracked = (clip for clip in clips if not tracks.failures[clip.clip])
    seen = ((clip, int(tracks.read(clip.clip, ["faces_seen"])["faces_seen"])) for clip in tracked)
    return [{"clip": clip.clip, "speaker": clip.speaker, "faces": faces} for clip, faces in seen if faces > 1]
