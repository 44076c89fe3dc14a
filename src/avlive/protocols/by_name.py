"""The protocols, by the names that a cell gives them."""

from collections.abc import Sequence

from avlive.core.collector import collector_paused
from avlive.corpora.clip import Clip
from avlive.corpora.trial_lists import TrialRows
from avlive.protocols.given import given_protocol
from avlive.protocols.paper import paper_protocol
from avlive.protocols.splits import GIVEN, PAPER, STRICT, Design, Protocol
from avlive.protocols.strict import strict_protocol

PROTOCOLS = (PAPER, STRICT, GIVEN)


@collector_paused()
def make_protocol(name: str, clips: Sequence[Clip], design: Design, listed: TrialRows | None = None) -> Protocol:
    if name == GIVEN:
        return given_protocol(clips, design, listed)
    return paper_protocol(clips, design) if name == PAPER else strict_protocol(clips, design)
