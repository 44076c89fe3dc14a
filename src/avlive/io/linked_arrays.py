"""An npz file that includes the arrays of other npz files by reference, so that they are stored once."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avlive.core.arrays import Array
from avlive.io.storage import save_arrays

LINKS = "links"


class Link(NamedTuple):
    """The arrays of ``file`` whose keys start with ``source_prefix``, with ``prefix`` in its place."""

    file: str
    source_prefix: str = ""
    prefix: str = ""


def save_linked_arrays(path: str | Path, arrays: Mapping[str, Array], links: Iterable[Link]) -> None:
    """The files are stored relative to ``path``, so that their common directory can be moved."""
    rows = [link._replace(file=os.path.relpath(link.file, Path(path).parent)) for link in links]
    save_arrays(path, {**arrays, LINKS: np.array(rows, str)})


class LinkedArrays(Mapping[str, Array]):
    """A file's own arrays and those of its links. Each is read when it is indexed."""

    def __init__(self, path: str | Path) -> None:
        open_archive = cache(np.load)
        root = open_archive(path)
        self._sources = {key: (root, key) for key in root if key != LINKS}
        for file, source_prefix, prefix in np.asarray(root.get(LINKS, ())).tolist():
            archive = open_archive(os.path.normpath(Path(path).parent / file))  # lexically, as relpath wrote it
            keys = (key for key in archive if key.startswith(source_prefix))
            self._sources |= {prefix + key.removeprefix(source_prefix): (archive, key) for key in keys}

    def __getitem__(self, key: str) -> Array:
        archive, source_key = self._sources[key]
        return archive[source_key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)
