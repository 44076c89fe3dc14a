"""From the name of a system, attack or extractor to its class and its checked settings."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from avlive.attacks.base import Attack, Restaging
from avlive.core.components import (
    Buildable,
    Component,
    Requirements,
    as_fields,
    class_fingerprint,
    load_class,
    named_files,
)
from avlive.core.errors import InputError
from avlive.core.hashing import content_hash
from avlive.core.registry import ATTACKS, EXTRACTORS, IMPORTED, LATE_FUSION, SECTIONS, SYSTEMS, VARIANTS, Entry
from avlive.evaluation.trials import ALL_RECORDED, CLEAN, IMPOSTOR, TARGET
from avlive.experiment.system_tree import Pipeline
from avlive.features.extractor import PROMPT, STREAM_OF, Extractor
from avlive.features.sample import AUDIO, TRACK
from avlive.study.config import WORD, Config, Settings, config_error, unknown_name
from avlive.systems.base import Fusion, System, features_of, get_setting_names
from avlive.systems.fusion.liveness_fusion import Liveness
from avlive.systems.identity.neural_voice import NeuralVoice

ATTACK_NAME = rf"{WORD}(?:@{WORD})?"
WITHOUT = "~"
"""``<system>~<attack>`` has the class and the settings of the system, and is fitted without the attack."""
WITHOUT_ATTACK = rf"(?:{WITHOUT}{ATTACK_NAME})?"
SYSTEM_NAME = rf"{WORD}(?:\+{WORD})*(?:@{WORD})?{WITHOUT_ATTACK}"
KINDS: dict[str, tuple[dict[str, Entry], str, tuple[type, ...]]] = {
    "systems": (SYSTEMS, SYSTEM_NAME, (System, Fusion)),
    "attacks": (ATTACKS, ATTACK_NAME, (Attack,)),
    "extractors": (EXTRACTORS, ATTACK_NAME, (Extractor,)),
}
"""For each section of the config: what is built in, the form of a name, and the base classes."""
RESERVED = {
    "systems": (),
    "attacks": (IMPOSTOR, TARGET, ALL_RECORDED),
    "extractors": (*STREAM_OF, "video", "noisy", "clip", "failure"),
}
Stage = Literal["projection", "background", "enrolment"]
REQUIREMENT_KEYS = [field.name for field in dataclasses.fields(Requirements)]
Given = dict[str, tuple[Any, str]]
"""Each setting's value, with the key of the config that it came from."""


class Catalogue:
    """``name@variant`` has the settings of ``name``, overridden by its own."""

    def __init__(
        self,
        config: Config,
        variants: dict[str, Settings],
        instances: Mapping[tuple[str, str], Any] = {},
        cues: tuple[str, ...] = (),
    ) -> None:
        """``instances`` are ready-made objects, by section and name. ``cues`` are the `trained_cues` that join."""
        self._config, self._cues = config, cues
        self.join_cues = cache(lambda cues: Catalogue(config, variants, instances, cues) if cues else self)
        variants = VARIANTS | variants
        systems = variants | {name: variants.get(name, {}) | own for name, own in config.systems.items()}
        self._declared = {"systems": systems, "attacks": config.attacks, "extractors": config.extractors}
        self._shared = config.model_dump(include={"voice", *SECTIONS})
        self._shared |= {f"networks.{role}": own for role, own in config.networks.model_dump().items()}
        self._components: dict[tuple[str, str], Component] = {}
        self._stage_owners: dict[tuple[str, Stage], dict[str, str]] = {}
        self._ready, self._instances = instances, dict(instances)
        self.declared_systems = list(self._declared["systems"])
        self.attacks = self.list_names("attacks")
        self.own_systems = [n for n in config.systems if n.partition("@")[0] not in SYSTEMS and "+" not in n]
        self.pipeline = cache(self._pipeline)
        self._check()

    @property
    def resource_names(self) -> set[str]:
        """The keys under any component's `resources`."""
        declared = ((section, name) for section in KINDS for name in getattr(self._config, section))
        return {key for section, name in declared for key in self.component(section, name).requirements.resources}

    @cached_property
    def trains_on(self) -> dict[str, tuple[str, ...]]:
        """That of each system that has one."""
        systems = {name: self.instance(name) for name in self.list_names("systems")}
        return {name: own.trains_on for name, own in systems.items() if isinstance(own, System) and own.trains_on}

    @cached_property
    def min_fakes_by_cue(self) -> dict[str, int]:
        """Each of the `Liveness.trained_cues`, with the recorded fakes that it needs."""
        fusions = [own for own in map(self.instance, self.list_names("systems")) if isinstance(own, Liveness)]
        return {cue: fusion.min_training_fakes for fusion in reversed(fusions) for cue in fusion.list_joinable_cues()}

    def check_trains_on(self, check_name: Callable[[str, str], None]) -> None:
        """``check_name`` gets an attack's name and its key in the config, and raises if no corpus has the attack."""
        for system, names in self.trains_on.items():
            key = f"systems.{system}.trains_on"
            if isinstance(names, str):
                raise InputError(f"in the config, {key}: expected a list of attacks, not the text {names!r}")
            for name in names:
                check_name(name, key)
                if name == IMPOSTOR or (name in self.attacks and isinstance(self.instance(name, "attacks"), Restaging)):
                    raise InputError(f"in the config, {key}: {name} shows genuine clips, and has no fakes to train on")

    def list_related_attacks(self, attack: str) -> tuple[str, ...]:
        """``attack``, its variants, and the attacks whose class derives from its class or the other way round."""
        if attack not in self.attacks:
            return (attack,)
        classes = {name: type(self.instance(name, "attacks")) for name in self.attacks}
        own = classes[attack]
        return tuple(name for name, other in classes.items() if issubclass(other, own) or issubclass(own, other))

    def system(self, name: str) -> Component:
        return self.component("systems", name)

    def attack(self, name: str) -> Component:
        return self.component("attacks", name)

    def instance(self, name: str, section: str = "systems", *, key: str = "") -> Any:
        """For planning: see `Component.declare`. ``key`` is where the config names it, for a message."""
        name = name.partition(WITHOUT)[0]
        if (section, name) not in self._instances:
            self._instances[section, name] = self.component(section, name, key=key).declare()
        return self._instances[section, name]

    def buildable(self, section: str, name: str) -> Buildable:
        if ready := self._ready.get((section, name.partition(WITHOUT)[0])):
            return SimpleNamespace(build=lambda: ready, declare=lambda: ready)
        return self.component(section, name)

    def component(self, section: str, name: str, *, key: str = "") -> Component:
        name = name.partition(WITHOUT)[0]
        if (section, name) not in self._components:
            self._components[section, name] = self._resolve(section, name, key or section)
        return self._components[section, name]

    def restrict_to_stage(self, system: str, stage: Stage) -> Component:
        """The plain ``system`` with only the settings that ``stage`` and the stages before it read."""
        component, instance = self.system(system), self.instance(system)
        unread = {*get_setting_names(instance, "scoring_settings")}
        if stage == "background":
            unread |= {*get_setting_names(instance, "enrolment_settings")}
        elif stage == "projection":
            unread = component.settings.keys() - get_setting_names(instance, "projection_settings")
        return component.omit_settings(unread)

    def find_stage_owner(self, system: str, stage: Stage) -> str:
        """The first of a system and its variants for which ``stage`` gives the same result. They share its file."""
        system, mark, left_out = system.partition(WITHOUT)
        base = system.partition("@")[0]
        if (base, stage) not in self._stage_owners:
            owners = self._stage_owners[base, stage] = {}
            for name in (base, *(name for name in self.declared_systems if name.startswith(f"{base}@"))):
                with suppress(InputError):  # a variant's base need not be a system
                    if isinstance(self.instance(name), System):
                        owners.setdefault(self._identify_stage(name, stage), name)
        return self._stage_owners[base, stage].get(self._identify_stage(system, stage), system) + mark + left_out

    def _identify_stage(self, system: str, stage: Stage) -> str:
        instance = self.instance(system)
        return repr(
            (self.restrict_to_stage(system, stage), features_of(instance), instance.negatives, instance.trains_on)
        )

    def _pipeline(self, name: str, key: str = "systems", above: tuple[str, ...] = ()) -> Pipeline:
        if name in above:
            raise InputError(f"in the config, {key}: {name!r} would be a part of itself")
        systems = {name: (system := self.instance(name, key=key))}
        if isinstance(system, Fusion):
            if not system.parts:
                raise InputError(f"in the config, systems.{name}.parts: a fusion needs at least one part")
            for part in system.roles.values():
                systems |= self.pipeline(part, f"systems.{name}.parts", (*above, name)).systems
        else:
            for feature in set(features_of(system)) - {AUDIO, TRACK}:
                self.instance(feature, "extractors", key=f"the `needs` of systems.{name}")
        return Pipeline(name, systems)

    def list_names(self, section: str) -> list[str]:
        given = (name for kind, name in self._instances if kind == section)
        return list(dict.fromkeys([*KINDS[section][0], *self._declared[section], *given]))

    def _check(self) -> None:
        for section, allowed in SECTIONS.items():
            for setting in getattr(self._config, section).keys() - set(allowed):
                raise unknown_name(f"{section}.{setting}", "key", setting, list(allowed))
        for section, reserved in RESERVED.items():
            for name in set(self.list_names(section)) & set(reserved):
                raise InputError(f"in the config, {section}.{name}: avlive uses that name itself; choose another")
        for section in KINDS:
            for name in (name for name in self._declared[section] if WITHOUT in name):
                raise InputError(f"in the config, {section}: {name!r} cannot be a name; use letters, digits, - _ and .")
        for name in self.list_names("extractors"):
            for need in set(self.instance(name, "extractors").needs) - STREAM_OF.keys():
                raise unknown_name(f"extractors.{name}", "entry of `needs`", need, list(STREAM_OF))
            if PROMPT in (needs := set(self.instance(name, "extractors").needs)) and needs - {PROMPT, AUDIO, TRACK}:
                raise InputError(f"in the config, extractors.{name}: with the prompt, it may need only audio and track")
        for name in ["cca", "mfcc+cca", self._config.model, *self._config.systems]:
            self.pipeline(name, "model" if name == self._config.model else "systems")
        for name in self._config.attacks:
            self.attack(name)
        for cue in self.min_fakes_by_cue:
            if self.pipeline(cue, "trained_cues").parts or not self.instance(cue).trains_on:
                raise InputError(f"in the config, trained_cues: {cue} must be a plain system with `trains_on`")

    def _resolve(self, section: str, name: str, key: str) -> Component:
        declared, (known, form, bases) = self._declared[section], KINDS[section]
        if not re.fullmatch(form, name):
            raise InputError(f"in the config, {key}: {name!r} cannot be a name; use letters, digits, - _ and .")
        base, _, variant = name.partition("@")
        layers = [{k: (v, f"{section}.{n}") for k, v in declared.get(n, {}).items()} for n in {base: 0, name: 0}]
        entry = _entry(base, layers[0] | layers[-1], known)
        if entry is None or (variant and name not in declared):
            raise unknown_name(key, section[:-1], name, self.list_names(section))
        merged = layers[0] | layers[-1]
        try:
            cls = load_class(entry.source, declarations_only=bool(merged.get("conda", [None])[0]))
        except InputError as error:
            raise InputError(f"in the config, {section}.{name}: {error}") from None
        if not issubclass(cls, bases):
            kind = " or ".join(f"{each.__module__}.{each.__name__}" for each in bases)
            raise InputError(f"in the config, {section}.{name}: {cls.__name__} is not a subclass of {kind}")

        fields = {field.name: field for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}
        given = {setting: (value, f"{section}.{name}") for setting, value in entry.settings.items()}
        for common in entry.sections:
            given |= {k: (v, common) for k, v in self._shared[common].items() if k in fields}
        if base in known and entry.source != known[base].source:
            layers = _without_built_in_settings(layers, known[base])
        for layer in layers:
            for setting, (value, origin) in layer.items():
                if setting not in (*fields, "class", *REQUIREMENT_KEYS):
                    raise unknown_name(f"{origin}.{setting}", "key", setting, list(fields))
                given[setting] = (_by_role(value, fields[setting], given) if setting == "parts" else value), origin
        given.pop("class", None)
        declared_needs = {key: given.pop(key) for key in REQUIREMENT_KEYS if key in given and key not in fields}
        requirements = Requirements(**_validated(Requirements, declared_needs, f"{section}.{name}"))
        settings, code = _validated(cls, given, f"{section}.{name}") if fields else {}, class_fingerprint(cls)
        if issubclass(cls, Liveness) and self._cues:
            cues = (cue for cue in cls(**as_fields(settings)).list_joinable_cues() if cue in self._cues)
            settings["parts"] |= {re.sub(r"@.*", "", cue).replace("-", "_"): cue for cue in cues}
        if issubclass(cls, NeuralVoice) and settings["copy_snrs_db"] is None and _is_clean_list_study(self._config):
            settings["copy_snrs_db"] = []
        if requirements.conda:
            if not Path(requirements.conda).expanduser().is_file():
                raise InputError(f"in the config, {section}.{name}.conda: no such file: {requirements.conda}")
            code += content_hash(Path(requirements.conda).expanduser())[:16]
            settings = {key: settings[key] for key in given}  # a default may come from a library of that environment
        return Component(entry.source, settings, code, named_files(settings), requirements)


def _entry(base: str, given: Given, known: dict[str, Entry]) -> Entry | None:
    if "class" in given:
        return Entry(str(given["class"][0]))
    if base in known:
        return known[base]
    if "+" in base:
        return Entry(LATE_FUSION, {"parts": base.split("+")}, ("fusion",))
    return Entry(IMPORTED) if "scores" in given else None


def _without_built_in_settings(layers: list[Given], replaced: Entry) -> list[Given]:
    """For a class that takes a built-in one's name. The default config lists that one's settings, and not the user."""
    if "class" not in layers[0]:
        return layers[1:]
    cls = load_class(replaced.source)
    defaults = _validated(cls, {setting: (value, "") for setting, value in replaced.settings.items()}, "")
    return [{k: given for k, given in layers[0].items() if given[0] != defaults.get(k, ...)}, *layers[1:]]


def _by_role(parts: Any, field: dataclasses.Field[Any], before: Given) -> Any:
    """Where parts have roles, a mapping changes some of them (null removes one), and a list fills them in order."""
    default = field.default_factory() if callable(field.default_factory) else None
    if isinstance(default, dict) and isinstance(parts, dict):
        earlier = before["parts"][0] if "parts" in before else default
        return {role: part for role, part in (earlier | parts).items() if part is not None}
    if isinstance(default, dict) and isinstance(parts, list | tuple):
        if len(parts) > field.metadata.get("max_listed", len(parts)):
            raise InputError(f"in the config, give the parts {list(parts)} by role, as in {default}")
        roles = list(default)[: field.metadata.get("listed")]  # the parts after these go by their own names
        return dict(zip([*roles, *map(str, parts[len(roles) :])], parts, strict=False))
    return parts


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _validated(cls: type[Any], given: Given, key: str) -> Settings:
    """All settings as plain values, defaults included."""
    try:
        instance = _adapter(cls).validate_python({setting: value for setting, (value, _) in given.items()})
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        raise config_error(error, under=given[str(place[0])][1] if place and place[0] in given else key) from None
    except InputError as error:
        raise InputError(f"in the config, {key}: {error}") from None
    return _adapter(cls).dump_python(instance, mode="json")


def _is_clean_list_study(config: Config) -> bool:
    """Whether a corpus has a trial list, and no table can try `neural-voice` in a condition other than clean."""
    conditions = {*config.conditions, *(name for table in config.own_tables for name in table.conditions)}
    has_noise_table = config.noise.snr_db and not {"neural", "neural-noise"}.isdisjoint(config.tables)
    return any(corpus.trials for corpus in config.corpora) and conditions <= {CLEAN} and not has_noise_table
