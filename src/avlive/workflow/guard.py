"""Keeps a study from writing over its own inputs, or into a corpus."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from avlive.core.errors import InputError
from avlive.study.paths import OWNED_NAMES, SEED_PREFIX, STATE_DIRECTORY
from avlive.study.plan import Study
from avlive.study.planned_corpus import expand_path


def refuse_overwriting_inputs(study: Study, config_files: Sequence[str]) -> None:
    """Links are followed, and letter case is ignored, as some file systems do."""
    root = Path(study.results)
    tables = (f"{name}.{suffix}" for name in ("corpora", "cross-corpus") for suffix in ("csv", "md", "tex"))
    written = [root / name for name in (STATE_DIRECTORY, "logs", *tables)]
    for plan in study.corpora.values():
        own = {*OWNED_NAMES, *(f"{SEED_PREFIX}{seed}" for seed in study.config.seeds)} - (
            set() if plan.corpus.is_demo else {"media"}
        )
        written += [Path(plan.paths.file(name)) for name in own]
        is_release = plan.corpus.path and plan.corpus.layout != "manifest"
        if is_release and root.resolve().is_relative_to(plan.folder.resolve()):
            raise InputError(f"{root} would lie inside the corpus {plan.folder}: run from another folder")
    places, real = tuple(f"{path.resolve()}/".lower() for path in written), cache(os.path.realpath)
    for file in [*config_files, *list_input_files(study)]:
        folder, name = os.path.split(os.path.realpath(file) if os.path.islink(file) else file)  # noqa: PTH114
        if f"{real(folder)}/{name}/".lower().startswith(places):
            raise InputError(f"{file} is an input, and lies where the study writes its results: move it out of {root}")


def list_input_files(study: Study) -> Iterator[str]:
    """Yield the user's files that a study reads, apart from its config. A clip's frames may be a directory."""
    yield from (file for files in study.config.noise.files.values() for file in files)
    named = [network.file for _, network in study.config.networks]
    for section in ("systems", "attacks", "extractors"):
        for component in (study.catalogue.component(section, name) for name in getattr(study.config, section)):
            named += [component.source.rpartition(":")[0], component.requirements.conda, *component.files]
    yield from (str(Path(file).expanduser()) for file in named if file)
    for plan in study.corpora.values():
        yield from (str(expand_path(file)) for file in (plan.corpus.trials, plan.corpus.asv_scores) if file)
        if plan.corpus.path:
            is_directory = plan.corpus.layout == "manifest" and plan.folder.is_dir()
            yield str(plan.folder / "manifest.csv" if is_directory else plan.folder)
            yield from (file for clip in plan.clips for file in (clip.video, clip.audio) if file)
