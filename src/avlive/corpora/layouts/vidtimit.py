"""VidTIMIT (Sanderson and Lovell 2009)."""

from avlive.corpora.clip import Clip
from avlive.corpora.layouts.timit import SENTENCE, SPEAKER, timit_clips
from avlive.corpora.layouts.tree import Tree

FORM = "<speaker>/audio/<sentence>.wav and <speaker>/video/<sentence>/001"


def clips(tree: Tree) -> list[Clip]:
    # The pattern leaves out head, head2 and head3, which have no speech.
    videos = tree.find(f"({SPEAKER})/video", f"({SENTENCE})")
    return timit_clips(tree.root, videos=videos, audios=tree.find(f"({SPEAKER})/audio", rf"({SENTENCE})\.wav"))
