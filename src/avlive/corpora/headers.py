"""A manifest's header: which of people's names for a column are read, and which may not be ignored."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from avlive.corpora.labels import LABEL_WORDS, SEX_WORDS, plain
from avlive.io.tabular import Table

_ID = "(id|number|num|no|nr|name|code|label|index)?"
_FILE = "(file)?(name|path)?"
SPELLINGS = {
    "clip": "(clip|utt|utterance)id",
    "speaker": f"(speaker|spk|spkr|talker|subject|person|participant|actor|client|identity)s?{_ID}",
    "video": f"videos?{_FILE}",
    "audio": f"(audio|sound|wav)s?{_FILE}",
    "sex": "(speakers?|subject)?(sex|gender)(mf|fm)?",
    "session": f"(recording)?(session|sess)s?{_ID}",
    "text": "texts?(id)?",
    "attack": "(attack|spoof)s?(id|name|type|method)|attacks",
    "role": "roles",
    "words": "transcript(ion)?s?",
    "label": "(cm|class)?labels?",
}
"""Each column's other names, in letters and digits alone, and less any remark in brackets."""
HINTS = {
    "speaker": "speaker",
    "sex": "sex(?![a-z])|gender",
    "session": "session",
    "role": "(?<![a-z])role(?![a-z])",
    "attack": "attack",
    "label": "spoof|fake|bona.?fide|genuine|^(is.?)?(real|live)$",
}
"""Parts of a name that suggest the column."""


def standard_names(header: tuple[str, ...]) -> tuple[str, ...]:
    """The header with each known spelling replaced, unless another column has the standard name already."""

    def standard(name: str) -> str:
        bare = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", name)
        meant = (column for column, others in SPELLINGS.items() if re.fullmatch(f"{column}|{others}", bare))
        return next((column for column in meant if column not in header), name)

    return tuple(map(standard, header))


def column_faults(table: Table) -> Iterator[str]:
    """Other columns are the user's own. But to ignore one that holds sessions or fakes would change the results."""
    if "video" not in table.columns and "audio" not in table.columns:
        yield f"no column named 'video' (or 'audio', for sound alone); the header has: {', '.join(table.header)}"
    lacking = [name for name in SPELLINGS if name not in table.columns]
    if "attack" not in lacking or "label" not in lacking:
        lacking = [name for name in lacking if name != "label"]
    for name, cells in table.columns.items():
        if name in SPELLINGS:
            continue
        words = {plain(cell) for cell in set(cells)} - {""}
        suggested = get_close_matches(name, lacking, n=1, cutoff=0.8)
        suggested += [column for column, hint in HINTS.items() if re.search(hint, name)]
        if any(LABEL_WORDS.get(word) == "spoof" for word in words):
            suggested.append("label")
        if {SEX_WORDS.get(word) for word in words} == {"female", "male"}:
            suggested.append("sex")
        if meant := next((column for column in suggested if column in lacking), None):
            yield f"column {name!r} would be ignored; name it {meant!r}, or remove it if that is not meant"
