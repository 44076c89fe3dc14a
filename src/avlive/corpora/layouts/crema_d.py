"""CREMA-D (Cao et al. 2014)."""

from avlive.corpora.checks import raise_faults
from avlive.corpora.clip import Clip
from avlive.corpora.labels import read_sexes
from avlive.corpora.layouts.tree import ANYWHERE, Tree

FORM = "VideoFlash/<actor>_<sentence>_<emotion>_<level>.flv and VideoDemographics.csv"
SPEAKER = r"1\d{3}"
SENTENCES = {
    "DFA": "Don't forget a jacket",
    "IEO": "It's eleven o'clock",
    "IOM": "I'm on my way to the meeting",
    "ITH": "I think I have a doctor's appointment",
    "ITS": "I think I've seen this before",
    "IWL": "I would like a new alarm clock",
    "IWW": "I wonder what this is about",
    "MTI": "Maybe tomorrow it will be cold",
    "TAI": "The airplane is almost full",
    "TIE": "That is exactly what happened",
    "TSI": "The surface is slick",
    "WSI": "We'll stop in a couple of minutes",
}


def clips(tree: Tree) -> list[Clip]:
    found = tree.find(ANYWHERE, r"((\d{4})_([A-Z]{3})_[A-Z]{3}_[A-Z]+)\.flv")
    if not found:
        return []
    demographics = [*tree.documents("VideoDemographics.csv"), f"{tree.root}/VideoDemographics.csv"][0]
    sexes = read_sexes(demographics, speaker="actorid", sex="sex")
    unlisted = sorted({actor for _, actor, _ in found} - sexes.keys())
    raise_faults(demographics, [f"no row for actor {actor}" for actor in unlisted])
    return [
        Clip(name, actor, path, sex=sexes[actor], text=code, words=SENTENCES.get(code, ""))
        for (name, actor, code), path in found.items()
    ]
