"""A directory of enrolments, and of the models that they were made with."""

import logging
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from avlive.core.arrays import Arrays
from avlive.core.errors import InputError
from avlive.deploy.archive import Header, peek, read_archive
from avlive.deploy.model import KIND as MODEL
from avlive.deploy.model import Model, load_model
from avlive.deploy.names import KIND, SUFFIX, find_enrolment_path, normalise_name
from avlive.deploy.private_files import create_store, lock_store, secure_store, write_private
from avlive.systems.fusion.recommended import BOTH_STREAMS, WEAKER_STREAM

MODEL_SUFFIX = ".model.npz"
MODEL_PATTERN = "[0-9a-f]" * 32 + MODEL_SUFFIX


def save_enrolment(
    store: str | Path, name: str, arrays: Arrays, *, model: Model, overwrite: bool, expected_id: str | None = None
) -> Path:
    """The person's challenge stays as it is: without it, an old recording would pass again.

    With ``expected_id``, from `get_enrolment_id`, nothing is written if the enrolment has changed since.
    """
    store, header = Path(store), {"name": normalise_name(name), "model": model.id}
    create_store(store)
    with lock_store(store):
        path = find_enrolment_path(store, name)
        if path.exists() and not overwrite:
            raise InputError(f"{name!r} is already enrolled in {store}; extend with --add, or replace with --overwrite")
        if expected_id is not None and peek(path, KIND, "id") != expected_id:
            raise InputError(f"the enrolment of {name!r} changed while the clips were checked: add them again")
        _store_model(store, model.header, model.arrays)  # first, so that no enrolment is ever without it
        write_private(path, KIND, header, arrays)
    maintain_store(store, model)
    return path


def require_enrolment_path(store: str | Path, name: str) -> Path:
    if not (path := find_enrolment_path(store, name)).exists():
        raise InputError(f"{name!r} is not enrolled in {store}")
    return path


def get_enrolment_id(store: str | Path, name: str) -> str:
    """A hash of the enrolment's content, or "" if its file is unreadable."""
    return peek(require_enrolment_path(store, name), KIND, "id") or ""


def list_enrolled_names(store: str | Path) -> list[str]:
    return sorted(filter(None, (peek(path, KIND, "name") for path in Path(store).glob(f"[!.]*{SUFFIX}"))))


def load_enrolment(
    store: str | Path, name: str, model: Model, cache: dict[str, Model] | None = None
) -> tuple[Model, Arrays]:
    """A person's enrolment, and the model that made it: ``model``, or another fit of its system on its corpus.

    ``cache`` holds such other fits by id, so that each is loaded once.
    """
    path = require_enrolment_path(store, name)
    header, arrays = read_archive(path, KIND)
    if normalise_name(header["name"]) != normalise_name(name):
        raise InputError(f"{path} holds the enrolment of {header['name']!r}, not of {name!r}")
    if (model_id := header["model"]) == model.id:
        return model, arrays
    cache = {} if cache is None else cache
    if model_id not in cache:
        files = [*Path(store).glob(MODEL_PATTERN), *_list_model_files(model)]
        if not (file := next((file for file in files if peek(file, MODEL, "id") == model_id), None)):
            raise InputError(
                f"{name!r} was enrolled with another model ({model_id}), which is neither {model.path} nor in "
                f"{store}: give that model, or enrol again with --overwrite"
            )
        cache[model_id] = load_model(file, plugins=model.plugins)
    stored = cache[model_id]
    if difference := _find_difference(stored, model):
        raise InputError(
            f"{name!r} was enrolled with another model than {model.path}: {difference}. To verify with that one, give "
            f"--model {shlex.quote(str(stored.path))}; to use this one, enrol again with --overwrite"
        )
    message = "%r was enrolled with another fit of %s, and is judged with %s"
    logging.getLogger("avlive").warning(message, name, model.path, stored.path)
    return stored, arrays


def maintain_store(store: str | Path, model: Model | None = None) -> None:
    """`secure_store`; then keep only the models that enrolments need, and adopt ``model`` if it is one."""
    if not (store := Path(store)).is_dir():
        return
    try:
        with lock_store(store):
            secure_store(store)
            _update_models(store, model)
    except (OSError, InputError) as error:  # a read-only store still verifies
        logging.getLogger("avlive").warning("the modes and models in %s could not be updated: %s", store, error)


def _find_difference(stored: Model, given: Model) -> str:
    """Why ``stored`` is not a fit of the system of ``given`` on the corpus of ``given``, or "" if it is one."""

    later_cues, later_gates = _list_later_cues(stored.header), _list_later_gates(stored, given)

    def describe_model(model: Model) -> dict[str, Any]:
        parts = {name: type(leaf).__name__ for name, leaf in model.pipeline.leaves.items() if name not in later_cues}
        return {
            "system": model.pipeline.name,
            "corpus": model.corpus + " (synthetic)" * model.synthetic,
            "set of parts": parts,
            "fusion": type(model.pipeline.system).__name__,
            "set of gates": {
                name: gate for name, gate in model.pipeline.system.gates.items() if name not in later_gates
            },
        }

    actual, expected = describe_model(stored), describe_model(given)
    return next(
        (f"its {key} is {actual[key]}, not {expected[key]}" for key in actual if actual[key] != expected[key]), ""
    )


def _list_later_cues(header: Header) -> list[str]:
    """The default cues that `liveness` gained after a model was written. They do not make it another system."""
    fusions = [own for own in header.get("systems", {}).values() if own.get("system") == "liveness"]
    is_earlier = header["version"] == 1 or any("trained_cues" not in own["settings"] for own in fusions)
    trained = ["playback", "face-forgery", "voice-forgery", "voice-forgery@vocoded"]
    return ["realism"] * (header["version"] == 1) + trained * is_earlier


def _list_later_gates(stored: Model, given: Model) -> list[str]:
    """The gates of `recommended` whose defaults changed after ``stored`` was written, unless a user set them."""
    if BOTH_STREAMS in stored.pipeline.system.gates:
        return []
    stored_gate, given_gate = (model.pipeline.system.gates.get(WEAKER_STREAM, 0) for model in (stored, given))
    return [BOTH_STREAMS] + [WEAKER_STREAM] * ({stored_gate, given_gate} <= {0, 0.5})


def _list_model_files(model: Model) -> list[Path]:
    """A model's file, and the earlier ones that a study keeps beside it."""
    return [model.path, *sorted(model.path.parent.glob("model-*.npz"))]


def _update_models(store: Path, model: Model | None) -> None:
    files = _list_model_files(model) if model else []
    offered = {model_id: partial(read_archive, file, MODEL) for file in files if (model_id := peek(file, MODEL, "id"))}
    readers = offered | ({model.id: lambda: (model.header, model.arrays)} if model else {})
    kept = {file.name.removesuffix(MODEL_SUFFIX): file for file in store.glob(MODEL_PATTERN)}
    unneeded, unreadable = {*kept, *readers}, False
    for enrolment in store.glob(f"[!.]*{SUFFIX}"):
        needed = peek(enrolment, KIND, "model")
        unreadable |= needed is None
        if needed in unneeded and needed not in kept:
            _store_model(store, *readers[needed]())
        if not (unneeded := unneeded - {needed}):
            break
    # An enrolment that cannot be read now may need any of them.
    for model_id in () if unreadable else unneeded & kept.keys():
        if not (model and kept[model_id].resolve() == model.path.resolve()):  # the caller's --model is an input
            kept[model_id].unlink()


def _store_model(store: Path, header: Header, arrays: Arrays) -> None:
    path = store / f"{header['id']}{MODEL_SUFFIX}"
    if peek(path, MODEL, "id") != header["id"]:
        write_private(path, MODEL, {key: header[key] for key in header if key != "id"}, arrays)
