"""Features that a test makes up, in the form that the experiment package reads."""

from avlive.experiment.layers import Features, Layer, Sharing
from avlive.io.records import Record, RecordsInMemory


def held(feature, arrays, *, broken=()):
    """One clean feature, from each clip's array by its id."""
    records = [Record(clip, {feature: array}, "silent" * (clip in broken)) for clip, array in arrays.items()]
    return Features({Layer(feature): RecordsInMemory(records)}.__getitem__, Sharing({feature: ("audio",)}))
