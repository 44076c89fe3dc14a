"""The table group `countermeasures`, which is not among the default tables."""

from collections.abc import Sequence

from avlive.core.registry import VARIANTS
from avlive.protocols.splits import STRICT
from avlive.study.catalogue import Catalogue
from avlive.study.tables import Table, by_attack

COUNTERMEASURES = "countermeasures"
PHYSICAL_ATTACKS = ("loudspeaker", "screen", "recapture")
TRAINING_ATTACKS = ("self-blended", "vocoded")


def select_attacks(catalogue: Catalogue, names: Sequence[str] = (*PHYSICAL_ATTACKS, *TRAINING_ATTACKS)) -> list[str]:
    """The attacks ``names`` with their variants. By default, those that only this group's tables have."""
    return [attack for attack in catalogue.attacks if attack.partition("@")[0] in names]


def declare_countermeasure_tables(catalogue: Catalogue, recorded: Sequence[str]) -> list[Table]:
    """Every system that trains on fakes, and the default liveness check, against the physical attacks."""
    physical = select_attacks(catalogue, PHYSICAL_ATTACKS)
    systems = dict.fromkeys(["lfcc-gmm", "playback", *(name for name in catalogue.trains_on if name not in VARIANTS)])
    tables = {
        "countermeasures-trained": ("Systems trained on fakes", by_attack(STRICT, systems, [*physical, *recorded])),
        "countermeasures-liveness": ("Liveness against physical attacks", by_attack(STRICT, ["liveness"], physical)),
    }
    return [Table(name, COUNTERMEASURES, f"{title}, strict protocol", own) for name, (title, own) in tables.items()]
