"""DeepfakeTIMIT (Korshunov and Marcel 2018): face-swapped VidTIMIT, with each folder taken as one live person."""

from avlive.corpora.checks import raise_faults
from avlive.corpora.clip import Clip
from avlive.corpora.layouts.timit import SENTENCE, SPEAKER, timit_clips
from avlive.corpora.layouts.tree import Found, Tree

FORM = "higher_quality/<speaker>/<sentence>-video-<donor>.avi and <sentence>.wav"


def clips(tree: Tree) -> list[Clip]:
    folder = f"(?:((?:high|low)er_quality)/(?:[^/]+/)*)?({SPEAKER})"
    videos = tree.find(folder, rf"({SENTENCE})-video-\w+\.avi")
    audios = tree.find(folder, rf"({SENTENCE})\.wav")  # The AVI's own audio decodes 64 ms late.
    if not videos:
        return []
    # Both qualities are made from the same recordings, so only one may be used.
    best = min((quality for quality, _, _ in videos if quality), default="")

    def chosen(found: Found) -> Found:
        return {key[1:]: path for key, path in found.items() if key[0] == best}

    listed = timit_clips(tree.root, videos=chosen(videos), audios=chosen(audios))
    lacking = {speaker for _, speaker, _ in videos} - {clip.speaker for clip in listed}
    raise_faults(tree.root, [f"{name} is not in {best}; give the path of one quality" for name in sorted(lacking)])
    return listed
