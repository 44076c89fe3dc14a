"""Doing the work of a split once for all splits that give a system the same clips.

Under `strict`, a corpus with recorded fakes has tuning splits that differ from a fold only in their background fakes.
For a system that does not train on those, 16 splits are then 4.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from avlive.experiment.background import select_recorded_fakes
from avlive.experiment.fitting import Learner
from avlive.protocols.splits import Split


def map_splits[Result](
    compute: Callable[[Split], Result], learner: Learner, splits: Iterable[Split], *, is_fit: bool = False
) -> dict[str, Result]:
    """Return each split's result by its name. With ``is_fit``, ``compute`` reads only the split's background."""
    keys: list[Split] = []
    distinct_results: list[Result] = []
    results = {}
    for split in splits:
        fakes = select_recorded_fakes(split, learner.system.trains_on, learner.features.sharing.left_out)
        key = replace(split, name="", background_fakes=[clip for clips in fakes.values() for clip in clips])
        key = replace(key, enrolments={}, probes=[], unclaimed=frozenset(), listed=None) if is_fit else key
        if key not in keys:
            keys.append(key)
            distinct_results.append(compute(split))
        results[split.name] = distinct_results[keys.index(key)]
    return results
