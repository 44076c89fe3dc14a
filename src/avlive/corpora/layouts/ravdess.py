"""RAVDESS (Livingstone and Russo 2018)."""

from avlive.corpora.clip import Clip
from avlive.corpora.layouts.tree import ANYWHERE, Tree

FORM = "Actor_<number>/01-01-<emotion>-<intensity>-<sentence>-<take>-<actor>.mp4, or 03-01-...wav"
SPEAKER = r"Actor_\d\d"
SENTENCES = {"01": "Kids are talking by the door", "02": "Dogs are sitting by the door"}


def clips(tree: Tree) -> list[Clip]:
    # 01 is video with sound, 02 without, and 03 sound alone. The next 01 is speech rather than song.
    take = r"(01-\d\d-\d\d-(0[12])-\d\d-(\d\d))"
    videos, sounds = tree.find(ANYWHERE, rf"01-{take}\.mp4"), tree.find(ANYWHERE, rf"03-{take}\.wav")
    listed = []
    for (name, code, actor), video, audio in tree.videos_or_sounds(videos, sounds):
        name, sex, words = f"{'01' if video else '03'}-{name}", "male" if int(actor) % 2 else "female", SENTENCES[code]
        listed.append(Clip(name, f"Actor_{actor}", video, audio, sex, text=words, words=words))
    return listed
