"""Each clip's value in the columns of ``group_by``. They are kept out of `Clip`, so that no score depends on them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from avlive.core.errors import InputError
from avlive.corpora.clip import Clip, get_name_key
from avlive.corpora.headers import standard_names
from avlive.corpora.manifest import parse_manifest

CLIP_COLUMNS = ("speaker", "sex", "session", "text", "words", "attack", "role")
"""The columns that every layout has."""
MAX_GROUP_VALUES = 100
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def get_column_key(column: str) -> str:
    """``column`` as a table's header has it: ``age_band`` for ``Age Band``."""
    return get_name_key(column).lower().replace(" ", "_")


def find_clip_column(column: str) -> str | None:
    """The one of `CLIP_COLUMNS` that ``column`` is a name of, such as ``sex`` for ``Gender``."""
    (name,) = standard_names((get_column_key(column),))
    return name if name in CLIP_COLUMNS else None


def read_groups(columns: Sequence[str], clips: Sequence[Clip], manifest: Path | None) -> dict[str, dict[str, str]]:
    """For each of ``columns``, the value of each of ``clips`` by its id. An empty cell is ""."""
    table, manifest_clips = parse_manifest(manifest) if manifest else (None, [])
    header = [get_column_key(name) for name in table.header] if table else []
    clip_ids = [clip.clip for clip in manifest_clips]
    groups = {}
    for column in columns:
        key = get_column_key(column)
        if header.count(key) > 1:
            raise InputError(f"{manifest} has more than one column named {column!r}")
        if table and key in header and key not in CLIP_COLUMNS:
            cells = dict(zip(clip_ids, table.columns[table.header[header.index(key)]], strict=True))
            values = _merge_spellings([_normalise_value(cells[clip.clip]) for clip in clips])
        elif field := find_clip_column(column):
            named_clips = (clip if clip.is_named else clip._replace(speaker="") for clip in clips)
            values = [_normalise_value(getattr(clip, field)) for clip in named_clips]
        else:
            known = ", ".join(filter(None, dict.fromkeys([*header, *CLIP_COLUMNS])))
            raise InputError(f"unknown column {column!r}; there are: {known}")
        if not (value_count := len(set(values) - {""})):
            raise InputError(f"column {column!r} is empty for every clip")
        if value_count > MAX_GROUP_VALUES:
            raise InputError(
                f"column {column!r} has {value_count:,} different values, and the limit is {MAX_GROUP_VALUES}; "
                "add a column that bins them, such as an age band"
            )
        groups[column] = {clip.clip: value for clip, value in zip(clips, values, strict=True)}
    return groups


def _normalise_value(cell: str) -> str:
    return get_name_key(CONTROL_CHARACTERS.sub(" ", cell))


def _merge_spellings(values: Sequence[str]) -> list[str]:
    """Give ``values`` that differ only in letter case their most frequent spelling, whatever the order of the rows."""
    spellings: dict[str, str] = {}
    for value, _ in Counter(sorted(values)).most_common():
        spellings.setdefault(value.casefold(), value)
    return [spellings[value.casefold()] for value in values]
