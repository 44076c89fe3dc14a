"""A corpus as the workflow's jobs find it under results/."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from avlive.core.collector import collector_paused
from avlive.corpora.clip import Clip
from avlive.corpora.trial_lists import TrialRows
from avlive.evaluation.trials import CLEAN, IMPOSTOR
from avlive.experiment.degrading import DegradedSound
from avlive.experiment.layers import DRAWS, Features, JointRecords, Layer, Sharing
from avlive.features.extractor import STREAM_OF
from avlive.features.sample import AUDIO
from avlive.io.records import Records, RecordSource
from avlive.io.storage import load_arrays, read_csv_columns
from avlive.protocols.by_name import make_protocol
from avlive.protocols.joint import joined, joined_copies, joint_protocol, members_of
from avlive.protocols.splits import GIVEN, Design, Protocol
from avlive.study.paths import ResultPaths
from avlive.study.shelf import Shelf


@dataclass(frozen=True)
class CachedCorpus:
    paths: ResultPaths
    sharing: Sharing = field(default_factory=lambda: Sharing({}))

    @property
    def members(self) -> dict[str, CachedCorpus]:
        """None, unless it is several training corpora joined."""
        return {name: CachedCorpus(replace(self.paths, corpus=name)) for name in members_of(self.paths.corpus)}

    def clips(self) -> list[Clip]:
        """The manifest's rows, which were checked before it was written."""
        if self.members:
            return joined({name: member.clips() for name, member in self.members.items()})
        return list(map(Clip, *read_csv_columns(self.paths.manifest, Clip._fields), strict=True))

    def copies(self) -> dict[str, str]:
        if self.members:
            return joined_copies({name: member.copies() for name, member in self.members.items()})
        return dict(zip(*read_csv_columns(self.paths.copies, ["clip", "copy_of"]), strict=True))

    @collector_paused()
    def read_protocol(self, name: str, *, is_tuned: bool = True) -> Protocol:
        """The lists that follow from the file of `ResultPaths.design`; unless ``is_tuned``, the judged splits alone."""
        design = Design(**json.loads(Path(self.paths.design(name)).read_bytes()))
        if self.members:
            lists = joint_protocol({name: member.clips() for name, member in self.members.items()}, design)
        else:
            rows = load_arrays(self.paths.trial_list) if name == GIVEN else {}
            lists = make_protocol(name, self.clips(), design, TrialRows(**rows) if rows else None)
        return (lists if is_tuned else lists.untuned()).without(self.copies())

    def features(self) -> Features:
        return Features(self.layer, self.sharing)

    def read_batch(self, batch: str) -> Features:
        """The audio and the tracks of one batch, and of its fakes. They need no index."""

        def open_layer(layer: Layer) -> Records:
            is_live = layer.against == IMPOSTOR
            return Records(
                self.paths.stream(STREAM_OF[layer.feature], batch)
                if is_live
                else self.paths.fakes(layer.against, batch)
            )

        return Features(open_layer, self.sharing)

    def layer(self, layer: Layer) -> RecordSource:
        if self.members and layer.condition != DRAWS:
            return JointRecords({name: member.layer(layer) for name, member in self.members.items()})
        path = self.paths.layer(layer)
        if layer.feature == AUDIO and layer.condition != CLEAN:
            return DegradedSound(Records(path), self.layer(layer._replace(condition=CLEAN)))
        return Shelf(path) if path.endswith(".json") else Records(path)
