"""How a model's file names its systems and extractors, and the files that their settings name."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

from avlive.core.components import Component, as_fields, load_class
from avlive.core.errors import InputError
from avlive.core.hashing import content_hash
from avlive.core.registry import EXTRACTORS, SYSTEMS
from avlive.deploy import format_1
from avlive.io.networks import Network

Plugins = Iterable[type]
BUILT_IN = {"system": SYSTEMS, "extractor": EXTRACTORS}


def describe(component: Component, kind: str) -> dict[str, Any]:
    """A built-in class goes by its name in the registry, which stays when its module moves."""
    name = next((name for name, entry in BUILT_IN[kind].items() if entry.source == component.source), None)
    origin = {kind: name} if name else {"plugin": component.source.rpartition(":")[2]}
    files = {f: {"path": str(Path(f).expanduser().resolve()), "sha256": sha} for f, sha in component.files.items()}
    settings = component.settings
    if issubclass(component.load_declared_class(), Network):
        files.pop(settings["file"], None)
        settings = describe_network(component.declare())
    return origin | {"settings": settings, "files": files}


def rebuild(described: dict[str, Any], plugins: Plugins, model: Path, version: int) -> Any:
    if kind := next((kind for kind in BUILT_IN if kind in described), None):
        cls = load_class(BUILT_IN[kind][described[kind]].source)
    elif not (cls := {each.__name__: each for each in plugins}.get(name := described["plugin"])):  # type: ignore[assignment]
        raise InputError(f"the model needs the plug-in class {name!r}: pass it, as with --plugin FILE.py:{name}")
    found = {name: _find(name, model, **file) for name, file in described.get("files", {}).items()}
    unstored = get_unstored_settings(cls) | (format_1.unstored_settings(cls) if version == 1 else {})
    settings = _with_paths(described["settings"], found)
    return cls(**as_fields(unstored | (network_settings(settings, model) if issubclass(cls, Network) else settings)))


def get_unstored_settings(cls: Any) -> dict[str, Any]:
    """For each setting that older models lack, the value that keeps their meaning, from its field's metadata."""
    own = fields(cls) if is_dataclass(cls) else ()
    return {field.name: field.metadata["unstored"] for field in own if "unstored" in field.metadata}


def describe_network(network: Network) -> dict[str, Any]:
    """Its settings, with the SHA-256 of the very file as ``content``."""
    file = network.file and str(network.path().resolve())
    return asdict(network) | {"file": file, "content": network.content_hash()}


def network_settings(described: dict[str, Any], model: Path) -> dict[str, Any]:
    """From `describe_network`, settings that give that file: where it was, beside the model, or else on the hub."""
    settings = dict(described)
    sha256, file = settings.pop("content"), settings["file"] or settings["filename"]
    try:
        return settings | {"file": _find(file, model, path=file, sha256=sha256)}
    except InputError:
        if sha256 != settings["sha256"].strip().lower():
            raise
    return settings | {"file": None}


def _find(name: str, model: Path, *, path: str, sha256: str) -> str:
    """The very file that the model was fitted with: where it was then, beside the model, or as the config named it."""
    for place in (Path(path), model.with_name(Path(path).name), Path(name).expanduser()):
        if place.exists() and content_hash(place) == sha256:
            return str(place.absolute())
    fault = "has changed since" if Path(path).exists() else "is gone"
    raise InputError(f"it was fitted with {path} (SHA-256 {sha256}), which {fault}: put that file beside the model")


def _with_paths(value: Any, found: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_paths(member, found) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_paths(member, found) for member in value]
    return found.get(value, value) if isinstance(value, str) else value
