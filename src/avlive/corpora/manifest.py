"""A corpus as a table: one row a clip, with paths relative to the table."""

# Every start of the workflow reads the manifest, and pathlib is several times slower than os.path.
# ruff: noqa: PTH116, PTH118, PTH208

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from avlive.core.errors import InputError
from avlive.corpora.checks import raise_faults, role_faults, speaker_faults
from avlive.corpora.clip import Clip, composed, unify_spellings
from avlive.corpora.copies import first_names
from avlive.corpora.default_ids import with_default_ids
from avlive.corpora.headers import SPELLINGS, column_faults, standard_names
from avlive.corpora.labels import parse_attack, parse_role, parse_sex
from avlive.io.tabular import Table, read_table, write_table


def read_manifest(path: str | Path) -> list[Clip]:
    return parse_manifest(path)[1]


def read_manifest_table(path: Path) -> Table:
    """All columns as text, unchecked. Those that avlive reads have their standard names."""
    path = _locate_manifest(path)
    return read_table(path, required=(), optional=list(SPELLINGS), rename=standard_names, keep_others=True)


def _locate_manifest(path: Path) -> Path:
    return path / "manifest.csv" if path.is_dir() else path


def read_manifest_rows(path: str | Path) -> dict[int, Clip]:
    table, clips = parse_manifest(path)
    return dict(zip(table.rows, clips, strict=True))


def parse_manifest(path: str | Path) -> tuple[Table, list[Clip]]:
    """All columns as text, and each row's clip, of a manifest or of the ``manifest.csv`` in a directory.

    Raises one `InputError` that lists every fault with its row.
    """
    path = _locate_manifest(Path(path))
    table = read_manifest_table(path)
    if not table.rows:
        raise InputError(f"{path}: it lists no clip; a manifest has a header, such as video,speaker, then a row a clip")
    cells = {name: list(map(composed, table.column(name))) for name in SPELLINGS}
    cells |= {name: unify_spellings(cells[name]) for name in ("speaker", "session", "text")}
    cells["sex"], bad_sexes = _parsed(parse_sex, table.rows, cells["sex"])
    cells["role"], bad_roles = _parsed(parse_role, table.rows, cells["role"])
    cells["attack"], bad_attacks = _attacks(table.rows, cells["attack"], cells["label"])
    finder = _FileFinder(path.parent)
    cells["video"], no_videos = _parsed(finder.find, table.rows, table.column("video"), otherwise=finder.absolute)
    cells["audio"], no_audios = _parsed(finder.find, table.rows, table.column("audio"), otherwise=finder.absolute)
    clips = with_default_ids(list(map(Clip, *(cells[name] for name in Clip._fields), strict=True)))
    raise_faults(
        path,
        list(column_faults(table)),
        list(_empty_cells(table)),
        bad_sexes,
        bad_roles,
        bad_attacks,
        no_videos + no_audios,
        list(_repeats(clips, table.rows, first_names(finder.files))),
        speaker_faults(clips, table.rows),
        role_faults(clips, table.rows),
    )
    sexes = {clip.speaker: clip.sex for clip in clips if clip.sex and clip.speaker and not clip.attack}
    return table, [c if sexes.get(c.speaker, c.sex) == c.sex else c._replace(sex=sexes[c.speaker]) for c in clips]


def write_manifest(path: str | Path, clips: Iterable[Clip]) -> None:
    folder = Path(path).parent.resolve()

    def relative(file: str) -> str:
        return file and os.path.relpath(file, folder)

    rows = (clip._replace(video=relative(clip.video), audio=relative(clip.audio)) for clip in clips)
    write_table(path, Clip._fields, rows)


class Listing(NamedTuple):
    """A manifest's row that is judged by itself, so that its ``fault`` is no fault of the manifest."""

    cells: dict[str, str]
    """As written, by column."""
    speaker: str
    video: str
    audio: str
    """Absolute paths, or "" for a file that is not given or not there."""
    fault: str


def read_listings(path: Path, *, with_speakers: bool) -> list[Listing]:
    required = ["speaker"] * with_speakers
    optional = [name for name in SPELLINGS if name not in required]
    table = read_table(path, required=required, optional=optional, rename=standard_names, keep_others=True)
    if not (table.rows and table.columns.keys() & {"video", "audio"}):
        raise InputError(f"{path}: it lists no clip; a manifest has a column named video or audio, and a row a clip")
    finder, listings = _FileFinder(path.parent), []
    for row in zip(*table.columns.values(), strict=True):
        cells = {name: cell for name, cell in zip(table.columns, row, strict=True) if name}
        files, faults = {"video": "", "audio": ""}, [f"no {name} is given" for name in required if not cells[name]]
        for stream in files:
            try:
                files[stream] = finder.find(cells.get(stream, ""))
            except InputError as error:
                faults.append(str(error))
        fault = "; ".join(faults) or ("" if any(files.values()) else "no video or audio is given")
        listings.append(Listing(cells, composed(cells.get("speaker", "")), **files, fault=fault))
    return listings


def _parsed(
    parse: Callable[..., str], rows: Sequence[int], *columns: Sequence[str], otherwise: Callable[[str], str] = str
) -> tuple[list[str], list[str]]:
    """The value of each row's cells, and the faults. A row with a fault has ``otherwise`` of its first cell."""
    parse, values, faults = cache(parse), [], []
    for row, cells in zip(rows, zip(*columns, strict=True), strict=True):
        try:
            values.append(parse(*cells))
        except InputError as error:
            values.append(otherwise(cells[0]))
            faults.append(f"row {row}: {error}")
    return values, faults


def _attacks(rows: Sequence[int], cells: Sequence[str], labels: Sequence[str]) -> tuple[list[str], list[str]]:
    names, faults = _parsed(parse_attack, rows, cells, labels)
    labelled = any(labels)
    spellings: dict[str, tuple[str, int]] = {}
    for row, name, cell, label in zip(rows, names, cells, labels, strict=True):
        if labelled and not (label or cell):
            faults.append(f"row {row}: no label is given; write bonafide or spoof")
        first, earlier = spellings.setdefault(name.lower(), (cell or name, row))
        if name and first != (cell or name):
            faults.append(f"row {row}: attack {cell or name!r} is too like {first!r} in row {earlier}")
    return names, faults


def _empty_cells(table: Table) -> Iterator[str]:
    stream = "video" if any(table.column("video")) or "audio" not in table.columns else "audio"
    for row, cell in zip(table.rows, table.columns.get(stream, ()), strict=False):
        if not cell:
            yield f"row {row}: no {stream} is given"


class _FileFinder:
    """Turns a manifest's cells into absolute paths, and keeps the status of each file."""

    def __init__(self, folder: Path) -> None:
        self.files: dict[str, os.stat_result] = {}
        self._inside = os.path.join(folder.resolve(), "")
        self._names = cache(lambda folder: {composed(name): name for name in os.listdir(folder)})

    def absolute(self, cell: str) -> str:
        file = cell.replace("\\", "/")
        return file and os.path.normpath(file if file.startswith("/") else self._inside + file)

    def find(self, cell: str) -> str:
        if file := self.absolute(cell):
            try:
                file = self._as_stored(file)
                self.files[file] = os.stat(file)
            except OSError as error:
                raise InputError(f"{error.strerror}: {file}") from None
            except ValueError:
                raise InputError(f"not a file name: {file!r}") from None
        return file

    def _as_stored(self, file: str) -> str:
        """The path with its accents as the disk has them: files from a Mac often have them decomposed."""
        if file.isascii() or os.path.lexists(file):
            return file
        folder, name = os.path.split(file)
        folder = self._as_stored(folder)
        return os.path.join(folder, self._names(folder).get(composed(name), name))


def _repeats(clips: Sequence[Clip], rows: Sequence[int], first_name: dict[str, str]) -> Iterator[str]:
    """At most one fault a row. A recording listed twice could be enrolled and then probed, and would match itself.

    A fake may take its sound or its pictures from another clip, but not both.
    """
    row_of: dict[object, int] = {}
    for row, clip in zip(rows, clips, strict=True):
        if not clip.clip:
            continue
        faults = []
        if (earlier := row_of.setdefault(clip, row)) != row:
            faults.append(f"a duplicate of row {earlier}")
        files = [file for file in (clip.video, clip.audio) if file]
        firsts = [first_name.get(file, file) for file in files]
        for file, first in zip([] if clip.attack else files, firsts, strict=False):
            if (earlier := row_of.setdefault(("live", first), row)) != row:
                faults.append(f"the same recording as row {earlier}, so it could be both enrolled and probed: {file}")
        if files and (earlier := row_of.setdefault(("whole", firsts[0], firsts[-1]), row)) != row:
            faults.append(f"the same recording as row {earlier}: {files[0]}")
        if (earlier := row_of.setdefault(clip.clip, row)) != row:
            faults.append(f"clip id {clip.clip!r} is already used in row {earlier}")
        if faults:
            yield f"row {row}: {faults[0]}"
