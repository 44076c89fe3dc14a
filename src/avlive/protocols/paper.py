"""The papers' protocol: everybody is in the background, enrols on two sessions, and is probed with the third."""

from collections import Counter
from collections.abc import Sequence

from avlive.corpora.clip import Clip
from avlive.protocols.sessions import place_clips
from avlive.protocols.splits import Design, Protocol, make_split


def paper_protocol(clips: Sequence[Clip], design: Design) -> Protocol:
    places = place_clips(clips, text_dependent=design.text_dependent, seed=design.seed)
    first, second, third = ([clip for clip in clips if places[clip.clip].part == part] for part in (1, 2, 3))
    enrolling, later = ([clip for clip in part if not places[clip.clip].loose] for part in (first, second))
    counts = Counter({clip.speaker: clip.sex for clip in first}.values())
    per_sex = "" not in counts and min(counts.values(), default=0) >= 2  # a UBM of one speaker is that speaker's model
    splits = [
        make_split("main", first + second, enrolling + later, third, design, per_sex=per_sex),
        make_split("tuning", first, enrolling, second, design, per_sex=per_sex),
    ]
    return Protocol({split.name: split for split in splits}, {"main": ("tuning",)})
