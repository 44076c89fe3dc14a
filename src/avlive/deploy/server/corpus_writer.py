"""Adding a recorded take to a corpus: its file first, then its row, so that the manifest is valid at every instant."""

import csv
import hashlib
import io
import os
import re
import shutil
from collections import Counter
from pathlib import Path

from avlive.core.errors import InputError
from avlive.corpora.clip import composed
from avlive.corpora.headers import SPELLINGS, standard_names
from avlive.corpora.labels import parse_attack
from avlive.corpora.manifest import read_manifest, read_manifest_table
from avlive.deploy.clips import opened
from avlive.deploy.private_files import lock_store
from avlive.io.files import atomic
from avlive.io.tabular import locate_header, read_text, unguard
from avlive.media.integrity import MATROSKA_HEADER

MANIFEST = "manifest.csv"
COLUMNS = ("video", "speaker", "sex", "session", "attack", "words")
MAX_CELL_LENGTH, MAX_SLUG_LENGTH = 500, 40


def prepare_corpus(corpus: Path) -> None:
    """Create the directory, for its owner alone, or raise `InputError` if its manifest cannot be extended."""
    corpus.mkdir(0o700, parents=True, exist_ok=True)
    if count_takes(corpus):
        read_manifest(corpus)


def count_takes(corpus: Path) -> list[tuple[str | int, ...]]:
    """The speaker, session, attack and number of clips of each group of rows, with the latest group first."""
    if not (corpus / MANIFEST).exists():
        return []
    table = read_manifest_table(corpus)
    groups = list(zip(*map(table.column, ("speaker", "session", "attack")), strict=True))
    return [(*group, count) for group, count in Counter(reversed(groups)).items()]


def save_take(corpus: Path, upload: Path, cells: dict[str, str]) -> None:
    """Copy ``upload`` unchanged into ``corpus``, and list it with ``cells``. After an error, nothing has changed."""
    cells = {column: " ".join(composed(cells.get(column, "")).split()) for column in COLUMNS}
    for column, cell in cells.items():
        if len(cell) > MAX_CELL_LENGTH or re.search(r"[\x00-\x1f\x7f-\x9f]", cell):
            raise InputError(f"{column} must be at most {MAX_CELL_LENGTH} characters, with no control character")
    if not (cells["speaker"] and cells["session"]):
        raise InputError("give a speaker and a session")
    cells["attack"] = parse_attack(cells["attack"], "")
    with opened(upload) as recording:
        for _ in recording.frames(False):  # raises for frames that a study could not decode
            pass
    content = upload.read_bytes()
    digest, suffix = hashlib.sha256(content).hexdigest()[:12], "webm" if content.startswith(MATROSKA_HEADER) else "mp4"
    cells["video"] = f"{_slugify(cells['speaker'])}/{_slugify(cells['session'])}-{digest}.{suffix}"
    manifest, video = corpus / MANIFEST, corpus / cells["video"]
    with lock_store(corpus):
        if manifest.exists() and any(digest in cell for cell in read_manifest_table(manifest).column("video")):
            raise InputError("this take is saved already")
        try:
            with atomic(video) as scratch:
                _write_durably(scratch, content)
            _append_row(manifest, cells)
        except InputError, OSError:
            video.unlink(missing_ok=True)
            raise


def _append_row(manifest: Path, cells: dict[str, str]) -> None:
    """Keep the manifest's delimiter, title rows, column names and other columns, and add the columns that it lacks."""
    old_bytes = manifest.read_bytes() if manifest.exists() else b""
    if old_bytes.startswith(b"PK\3\4"):
        raise InputError(f'{manifest} is a workbook: save it as "CSV UTF-8"')
    text = read_text(manifest) if old_bytes.strip() else ",".join(COLUMNS)
    delimiter, header_row, header = locate_header(manifest, text, (), list(SPELLINGS), standard_names)
    records = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True))
    new_columns = [column for column in COLUMNS if cells[column] and column not in header]
    records[header_row - 1][len(header) :] = new_columns
    cells = cells | {"label": "spoof" if cells["attack"] else "bonafide"}
    records.append([_escape_formula(cells.get(column, "")) for column in (*header, *new_columns)])
    csv.writer(output := io.StringIO(), delimiter=delimiter).writerows(records)
    # Excel needs the byte order mark to open as UTF-8 what it saved in any other way.
    is_plain_utf8 = old_bytes in (b"", text.encode())
    with atomic(manifest) as scratch:
        _write_durably(scratch, output.getvalue().encode("utf-8" if is_plain_utf8 else "utf-8-sig"))
        if old_bytes:
            shutil.copymode(manifest, scratch)
        try:
            read_manifest(scratch)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}:", f"with this take, {manifest} would have")) from None


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file)


def _escape_formula(cell: str) -> str:
    """Prefix the apostrophe that `read_table` removes, if ``cell`` needs one."""
    return f"'{cell}" if unguard(f"'{cell}") == cell else cell


def _slugify(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower())[:MAX_SLUG_LENGTH].strip("-") or "_"
