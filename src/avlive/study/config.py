"""The settings of a study, with their defaults. `make config` writes config.yaml from them."""

import math
import unicodedata
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from avlive.core.errors import InputError
from avlive.core.limits import MAX_CONFIG_DEPTH, Count, Positive, Share
from avlive.corpora.demo.cast import Demo
from avlive.corpora.group_columns import CLIP_COLUMNS, find_clip_column, get_column_key
from avlive.corpora.layouts import LAYOUTS
from avlive.evaluation.cell import Costs
from avlive.evaluation.subgroups import SEPARATOR
from avlive.evaluation.trials import IMPOSTOR
from avlive.features.audio.mfcc import Mfcc
from avlive.features.audio.voice_embedding import VoiceNetwork
from avlive.features.face.face_embedding import FaceNetwork
from avlive.features.face.tracker import FaceTracker
from avlive.io.networks import DetectorNetwork
from avlive.protocols.splits import Design
from avlive.study.tables import EER, MEASURES

WORD = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
"""Names that become folders."""
Name = Annotated[str, Field(pattern=f"^{WORD}$")]
Settings = dict[str, Any]
MAX_SEEDS = 100
COLUMN_WIDTH_INCHES = 3.0
"""Fits a column of the usual two-column templates."""
MAX_GRID_POINTS = 1000


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def _normalise_text(text: str) -> str:
    """``text`` on one line, with composed accents, which pdfLaTeX needs."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not text or any(unicodedata.category(character) == "Cc" for character in text):
        raise ValueError("must not be blank or contain control characters")
    return text


Label = Annotated[str, Field(max_length=80), AfterValidator(_normalise_text)]


def _wrap_in_list(names: object) -> object:
    return [names] if isinstance(names, str) else names


class Corpus(Section):
    name: Name
    layout: str
    path: str | None = None
    mirror: Annotated[str, Field(pattern="^https?://")] | None = None
    speakers: list[str] = []
    max_clips: Annotated[int, Field(ge=3)] | None = None
    text_dependent: bool = False
    trials: str | None = None
    asv_scores: str | None = None
    train_on: Annotated[list[Name], BeforeValidator(_wrap_in_list)] = []
    leave_one_attack_out: bool = False
    group_by: Annotated[list[Label], BeforeValidator(_wrap_in_list)] = []

    @property
    def is_demo(self) -> bool:
        return self.layout == "demo"

    @model_validator(mode="after")
    def _check_group_by(self) -> Self:
        if len(set(map(get_column_key, self.group_by))) < len(self.group_by):
            raise ValueError("group_by names a column more than once")
        for column in self.group_by:
            if SEPARATOR in column:
                raise ValueError(f"group_by has {column!r}, but a column's name must not contain {SEPARATOR!r}")
            if self.layout != "manifest" and not find_clip_column(column):
                known = ", ".join(CLIP_COLUMNS)
                raise ValueError(f"group_by has the unknown column {column!r}; layout {self.layout} has: {known}")
        return self

    @model_validator(mode="after")
    def _path_suits_layout(self) -> Self:
        if self.layout not in ("demo", *LAYOUTS):
            raise ValueError(f"layout {self.layout!r} is none of demo, {', '.join(LAYOUTS)}")
        if self.trials and (self.speakers or self.max_clips or self.text_dependent):
            raise ValueError("a trial list is scored as it is, so it takes no speakers, max_clips or text_dependent")
        if self.is_demo and self.path is not None:
            raise ValueError("the demo corpus is generated, so it takes no path")
        if self.layout not in ("demo", "vidtimit") and not self.path:
            raise ValueError(f"layout {self.layout} needs a path")
        if self.mirror and (self.layout != "vidtimit" or self.path):
            raise ValueError("mirror is only for a vidtimit corpus that has no path, and so is downloaded")
        return self


class Noise(Section):
    snr_db: list[Annotated[float, Field(ge=-30, le=100)]] = [25, 15, 10, 5, 0]
    kinds: Annotated[list[str], Field(min_length=1)] = ["white"]
    """white, pink, babble, or a name under files."""
    files: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")], Annotated[list[str], Field(min_length=1)]
    ] = {}
    """Your own noise, such as {cafe: [noise/cafe-1.wav, noise/cafe-2.ogg]}."""

    @property
    def known_kinds(self) -> list[str]:
        return list(dict.fromkeys(["white", "pink", "babble", *self.files]))

    @model_validator(mode="after")
    def _kinds_exist(self) -> Self:
        if unknown := [kind for kind in self.kinds if kind not in self.known_kinds]:
            raise ValueError(f"kinds has {unknown[0]!r}, which is none of {', '.join(self.known_kinds)}")
        return self


class Networks(Section):
    voice: VoiceNetwork = VoiceNetwork()
    """Of neural-voice."""
    face: FaceNetwork = FaceNetwork()
    """Of neural-face."""
    detector: DetectorNetwork = DetectorNetwork()
    """Of face: {detector: network}."""


class Trials(Section):
    max_impostors: Count | None = None
    """False claims a probe; null means every other speaker of the same sex."""
    max_background_clips: Annotated[int, Field(ge=24)] = Design.max_background_clips
    """Clips that a background model is fitted on."""
    max_enrolment_clips: Count = Design.max_enrolment_clips
    """Clips that a speaker enrols on."""
    max_background_seconds: Positive = Design.max_background_seconds
    """Seconds of those background clips that are used. The default keeps a fit under 2 GB."""
    max_enrolment_seconds: Positive = Design.max_enrolment_seconds
    """Seconds of those enrolment clips that are used."""


class Strict(Section):
    folds: Annotated[int, Field(ge=2)] = Design.folds
    """Fewer are used if a fold would lack two speakers of each sex."""
    systems: list[str] = ["mfcc", "face-grid", "av-association", "robust-voice", "identity", "liveness", "recommended"]
    """The rows of the systems-by-attacks table. Systems of your own join them."""
    attacks: list[str] | None = None
    """The generated attacks among its columns, and those of the other tables of avlive's own; null means all
    but self-blended, vocoded, and the table group countermeasures' loudspeaker, screen and recapture.
    """


class Metrics(Section):
    resamples: Annotated[int, Field(ge=100)] = 1000
    """Draws of speakers behind each 95% interval."""
    costs: Costs = Costs()


def _check_measure(name: str) -> str:
    if name not in MEASURES:
        raise ValueError(f"must be one of {', '.join(MEASURES)}")
    return name


class OwnTable(Section):
    name: Name
    protocol: Literal["paper", "strict", "given"] = "paper"
    systems: Annotated[list[str], Field(min_length=1)]
    against: Annotated[list[str], Field(min_length=1)] = ["impostor"]
    conditions: Annotated[list[str], Field(min_length=1)] = ["clean"]
    measure: Annotated[str, AfterValidator(_check_measure)] = EER
    caption: Annotated[str, Field(max_length=1000), AfterValidator(_normalise_text)] | None = None
    row_labels: dict[str, Label] = {}
    """By system."""
    column_labels: dict[str, Label] = {}
    """By an item of ``against`` or of ``conditions``, or by a column's whole name."""

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        """What each column is against and its condition, by the column's name."""
        return {f"{kind}, {condition}": (kind, condition) for kind in self.against for condition in self.conditions}

    def resolve_column_labels(self) -> dict[str, str]:
        """Each column's label, if there are ``column_labels``. A part that all columns share shows only if labelled."""
        labels = {}
        for name, parts in self.columns.items() if self.column_labels else ():
            shown = (
                self.column_labels.get(part, part)
                for part, values in zip(parts, (self.against, self.conditions), strict=True)
                if len(values) > 1 or part in self.column_labels
            )
            labels[name] = self.column_labels.get(name) or ", ".join(shown)
        return labels

    @model_validator(mode="after")
    def _check_labels_and_measure(self) -> Self:
        known_keys = {"row_labels": self.systems, "column_labels": [*self.against, *self.conditions, *self.columns]}
        printed = {
            "row_labels": [self.row_labels.get(system, system) for system in dict.fromkeys(self.systems)],
            "column_labels": list(self.resolve_column_labels().values()),
        }
        for key, known in known_keys.items():
            if unknown := [name for name in getattr(self, key) if name not in known]:
                raise ValueError(f"{key} has the key {unknown[0]!r}, which is none of {', '.join(map(repr, known))}")
            if repeated := [label for label, count in Counter(printed[key]).items() if count > 1]:
                raise ValueError(f"{key} gives the label {repeated[0]!r} more than once")
        if MEASURES[self.measure].needs_attack and set(self.against) == {IMPOSTOR}:
            raise ValueError(f"measure {self.measure} needs an attack in against, which has only {IMPOSTOR}")
        return self


SweptValues = Annotated[list[bool | int | float | str], Field(min_length=1)]


class Sweep(Section):
    system: str
    grid: dict[str, SweptValues] = {}
    setting: str | None = None
    values: SweptValues | None = None
    protocol: Literal["paper", "strict", "given"] | None = None
    """None is the corpus's own protocol, or else strict if the corpus allows it, or else paper."""
    against: str = "impostor"

    @property
    def axes(self) -> dict[str, SweptValues]:
        """The values of each setting, from either form, without repeats."""
        grid = self.grid or {self.setting or "": self.values or []}
        return {setting: list({str(value): value for value in values}.values()) for setting, values in grid.items()}

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if {bool(self.setting), bool(self.values)} != {not self.grid}:
            raise ValueError("give either grid, or both setting and values")
        if (point_count := math.prod(map(len, self.axes.values()))) > MAX_GRID_POINTS:
            key = "grid" if self.grid else "values"
            raise ValueError(f"{key} has {point_count:,} points, and the limit is {MAX_GRID_POINTS:,}")
        return self


class TandemPair(Section):
    identity: str
    countermeasure: str


class Report(Section):
    show_faces: bool = False
    """Whether the report may show participants' faces."""
    figure_titles: bool = True
    """If false, the titles are left out of the figures and go into their captions."""
    figure_width: Annotated[
        Annotated[float, Field(ge=COLUMN_WIDTH_INCHES, le=12)] | None,
        BeforeValidator(lambda width: COLUMN_WIDTH_INCHES if width == "column" else width),
    ] = None
    """Of every figure: column (3 inches), or 3 to 12 inches. With null, each is as wide as its panels need."""
    errors_per_cell: Annotated[int, Field(ge=1, le=100)] = 2
    """False accepts, and false rejects, that errors.html lists for each main cell."""
    max_error_clips: Annotated[int, Field(ge=0, le=10_000)] = 90
    """Clips that errors.html can play. Each cell's worst error gets its clips first."""
    colour_error_clips: bool = False
    """If false, they are grey, as the built-in systems see them, which takes half the time."""


class Config(Section):
    seed: Annotated[int, Field(ge=0)] = 0
    """Draws the folds, the noise, the attacks and the models' starting points."""
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=MAX_SEEDS)] = []
    """Such as [1, 2, 3]: repeats the study with each in place of seed, and reports means and standard deviations."""
    corpora: Annotated[list[Corpus], Field(min_length=1)] = [Corpus(name="demo", layout="demo")]
    """Each corpus gets results/<name>/. docs/corpora.md has the layouts. For example:
      - {name: mine, layout: manifest, path: $DATA/manifest.csv, speakers: ["007", ada], max_clips: 20}
    speakers: only these speakers, with their fakes.
    max_clips: caps each speaker's live clips, and their fakes of each attack, drawn from roles and sessions in turn.
    text_dependent: a model for each speaker and text with three takes or more; the first two takes enrol.
    trials: a trial list, which is scored exactly, with its order and repeats.
    asv_scores: the scores of an identity system on the corpus's own trials, as in ASVspoof, for the t-DCF.
    train_on: the corpora that models, fusions and thresholds are fitted on.
    leave_one_attack_out: train and tune without the attack that is judged; there is then no all-recorded column.
    group_by: columns of the manifest, with up to 100 values each, by which every cell is also measured.
    mirror: the URL that vidtimit with no path is downloaded from, in place of Zenodo.
    """
    demo: Demo = Demo()
    """The synthetic corpus of layout demo."""
    max_failed_share: Share = 0.2
    """The study stops if more of the clips than this have unusable sound, or unusable video."""
    noise: Noise = Noise()
    """Noise goes on the probes only. The conditions are clean, and each kind at each SNR."""
    conditions: list[str] = []
    """Conditions beyond noise, for a table of their own. Such as [reverb-600ms, crf-36, height-144, fps-10]."""
    voice: Mfcc = Mfcc()
    """The MFCCs of both papers' systems."""
    face: FaceTracker = FaceTracker()
    networks: Networks = Networks()
    """Pretrained networks. One is fetched only when a system or the tracker uses it. See docs/networks.md."""
    trials: Trials = Trials()
    """Seeded samples that keep time and memory flat on a large corpus."""
    strict: Strict = Strict()
    gmm: Settings = {}
    """gmm, projection and fusion apply to all of Chetty and Hossain's systems at once."""
    projection: Settings = {}
    fusion: Settings = {}
    systems: dict[str, Settings] = {}
    """Settings of single systems, variants of them (name@variant), and systems of your own. For example:
      mfcc@large: {mixtures: 64}
      identity@mine: {parts: {face: my-system}}
      my-system: {class: my_system.py:MySystem}
      other-language: {scores: scores.csv}
    """
    attacks: dict[str, Settings] = {}
    """The same for attacks, such as my-attack: {class: my_attack.py:MyAttack}"""
    extractors: dict[str, Settings] = {}
    """Features of your own, such as my-feature: {class: my_feature.py:MyExtractor}"""
    model: str = "recommended"
    """The system that model.npz holds, for the commands."""
    metrics: Metrics = Metrics()
    tandem: list[TandemPair] | None = None
    """The pairs of the table of min t-DCF and t-EER, such as [{identity: mfcc, countermeasure: synchrony}].
    null means identity and neural-identity, each with liveness, where the tables have their cells.
    """
    tables: list[str] = [
        "overview",
        "identity-strict",
        "identity-paper",
        "identity-conditions",
        "liveness-cues",
        "liveness-conditions",
        "chetty-hossain",
        "liu-huang",
    ]
    """The default target builds the cells of these tables: whole groups, or single tables such as ch-2.
    The group avlive has the first six, and liveness-noise and liveness-shifted."""
    own_tables: list[OwnTable] = []
    """Such as [{name: noisy, protocol: strict, systems: [mfcc, cca], conditions: [clean, white-0db]}].
    A table has a row for each system, and a column for each pair of against (default: impostor) and conditions.
    protocol: paper (the default), strict or given.
    measure: the column of cells.csv to print, such as min_dcf. Only eer_pct, the default, has intervals and figures.
    caption: plain text, which the corpus's name follows.
    row_labels, column_labels: text by system; and by attack, condition or whole column, such as "mismatch, clean".
    """
    sweeps: list[Sweep] = []
    """Such as [{system: mfcc, grid: {mixtures: [4, 8], relevance: [4, 16]}}], with up to 1,000 points.
    Each point is a variant, such as mfcc@mixtures-4-relevance-16, and points share the stages that they can.
    setting, values: in place of grid, for one setting.
    against: impostor (the default) or an attack, on clean trials. No best point is selected against replay.
    protocol: by default the corpus's own, or else strict, or paper if there are too few speakers for strict.
    """
    report: Report = Report()

    @property
    def tracker(self) -> FaceTracker:
        return self.face.using(self.networks.detector)

    @model_validator(mode="after")
    def _seeds_differ(self) -> Self:
        if repeated := [seed for seed in self.seeds if self.seeds.count(seed) > 1]:
            raise ValueError(f"seeds: {repeated[0]} is given twice")
        if self.seeds and self.seed not in (0, self.seeds[0]):
            raise ValueError(
                f"seed: {self.seed} has no effect beside seeds {self.seeds}; give only one of the two keys"
            )
        return self

    @model_validator(mode="after")
    def _corpora_differ(self) -> Self:
        names = [corpus.name.lower() for corpus in self.corpora]
        if len(set(names)) < len(names):
            raise ValueError("corpora: two have the same name")
        corpora = {corpus.name: corpus for corpus in self.corpora}
        for corpus, name in [(each, other) for each in self.corpora for other in each.train_on]:
            if name == corpus.name or name not in corpora:
                raise ValueError(f"corpora: the train_on of {corpus.name} names {name!r}, which is no other corpus")
            if corpora[name].text_dependent and len(corpus.train_on) > 1:
                raise ValueError(f"corpora: {name} is text_dependent, and so can only be a train_on by itself")
        return self


def load_config(values: Mapping[str, Any]) -> Config:
    level: list[Any] = [values]
    for _ in range(MAX_CONFIG_DEPTH):
        members = (each.values() if isinstance(each, Mapping) else each for each in level)
        level = list({id(m): m for own in members for m in own if isinstance(m, Mapping | list | tuple)}.values())
    if level:
        raise InputError(f"a config may nest {MAX_CONFIG_DEPTH} deep, and this one nests deeper")
    try:
        config = Config.model_validate(values)
        return config.model_copy(update={"seed": config.seeds[0]}) if config.seeds else config
    except ValidationError as error:
        raise config_error(error) from None


def config_error(error: ValidationError, *, under: str = "") -> InputError:
    """Every fault, each with its dotted key."""
    lines = []
    for fault in error.errors():
        key = ".".join(filter(None, [under, *map(str, fault["loc"])]))
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            lines.append(f"{key}: unknown key")
        else:
            value = "" if isinstance(fault["input"], dict) else f" (it is {fault['input']!r})"
            lines.append(": ".join(filter(None, [key, fault["msg"].removeprefix("Value error, ") + value])))
    return InputError("in the config, " + "\n  and ".join(lines))


def unknown_name(key: str, what: str, name: str, known: list[str]) -> InputError:
    known = [other for other in known if other != name]
    close = get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(known) or 'none'}"
    return InputError(f"in the config, {key}: unknown {what} {name!r}; {hint}")
