"""GRID (Cooke, Barker, Cunningham and Shao 2006), in which a file's name spells its sentence."""

from avlive.corpora.clip import Clip
from avlive.corpora.layouts.tree import Tree

FORM = "s<number>/<code>.mpg or s<number>/video/mpg_6000/<code>.mpg"
SPEAKER = r"s(?!21(?!\d))\d+"
"""The release has no video of s21."""
WORDS: tuple[dict[str, str], ...] = (
    {"b": "bin", "l": "lay", "p": "place", "s": "set"},
    {"b": "blue", "g": "green", "r": "red", "w": "white"},
    {"a": "at", "b": "by", "i": "in", "w": "with"},
    {},
    {"z": "0"},
    {"a": "again", "n": "now", "p": "please", "s": "soon"},
)
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def clips(tree: Tree) -> list[Clip]:
    listed = []
    # The separate WAV files are trimmed, and so out of step with the pictures.
    for (talker, code), path in tree.find(r"(s\d+)(?:/video)?(?:/mpg_\w+)?", r"([a-z]{4}[\dz][a-z])\.mpg").items():
        words = [spelling.get(letter, letter) for spelling, letter in zip(WORDS, code, strict=True)]
        text = " ".join(words)
        words[4] = DIGITS[int(words[4])]
        listed.append(Clip(f"{talker}/{code}", talker, path, text=text, words=" ".join(words)))
    return listed
