"""LibriSpeech (Panayotov et al. 2015). A chapter is a session."""

import re

from avlive.corpora.clip import Clip
from avlive.corpora.labels import parse_sex
from avlive.corpora.layouts.tree import ANYWHERE, Tree
from avlive.io.tabular import read_text

FORM = "<speaker>/<chapter>/<speaker>-<chapter>-<number>.flac"
SPEAKER = r"\d+"


def clips(tree: Tree) -> list[Clip]:
    sexes: dict[str, str] = {}
    for path in tree.documents("SPEAKERS.TXT"):
        sexes.update(re.findall(r"^ *(\d+) *\| *([FM]) *\|", read_text(path), re.MULTILINE))
    sexes = {speaker: parse_sex(letter) for speaker, letter in sexes.items()}
    words: dict[str, str] = {}
    for path in tree.find(ANYWHERE, r"(\d+-\d+)\.trans\.txt").values():
        words.update(re.findall(r"^(\S+) +(.*\S)", read_text(path), re.MULTILINE))
    return [
        Clip(name, speaker, audio=path, sex=sexes.get(speaker, ""), session=chapter, words=words.get(name, ""))
        for (name, speaker, chapter), path in tree.find(ANYWHERE, r"((\d+)-(\d+)-\d+)\.flac").items()
    ]
