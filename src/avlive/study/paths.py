"""Where the library finds the files that the rules declare. docs/outputs.md says what each holds."""

from dataclasses import dataclass, field

from avlive.core.seeds import seed_for
from avlive.evaluation.trials import CLEAN, IMPOSTOR, Cell
from avlive.experiment.layers import Layer
from avlive.features.extractor import STREAM_OF
from avlive.features.sample import AUDIO

OWNED_NAMES = (
    *("media", "downloaded.txt", "manifest.csv", "copies.csv", "features", "attacks", "examples", "videos", "trials"),
    *("paper", "strict", "given", "whole", "model.npz", "cells.csv", "failures.csv", "corpus.json", "shortcuts.csv"),
    *("tables", "det-curves", "figures", "summary.json", "report.html", "score-files", "logs", "benchmarks"),
    *("groups.json", "errors.html", "errors"),
)
"""What a study writes in a corpus's directory."""
SEED_PREFIX = "seed-"
STATE_DIRECTORY = ".stamps"
"""In results/: the config of the last run, and each corpus's clips."""


@dataclass(frozen=True)
class ResultPaths:
    """The files of one corpus."""

    root: str = field(repr=False)  # a result does not depend on where it lies
    corpus: str
    seed: int | None = None
    """A further seed of the study, whose files are in a subdirectory. The first seed's are the corpus's own."""
    resampled: tuple[str, ...] = ()
    """The corpora whose clips that seed draws anew, under `max_clips`. They share no features with the first."""

    @property
    def name(self) -> str:
        """The directory below results/, and so the rules' wildcard ``corpus``."""
        return self.corpus if self.seed is None else f"{self.corpus}/{SEED_PREFIX}{self.seed}"

    def file(self, *names: str) -> str:
        """Such as ``cells.csv``, ``tables`` or ``report.html``."""
        return "/".join([self.root, self.name, *names])

    def common(self, *names: str) -> str:
        """A file that depends on the corpus's clips, and not otherwise on the seed."""
        return self.file(*names) if self.corpus in self.resampled else "/".join([self.root, self.corpus, *names])

    @property
    def manifest(self) -> str:
        return self.common("manifest.csv")

    @property
    def copies(self) -> str:
        return self.common("copies.csv")

    @property
    def trial_list(self) -> str:
        return self.common("given", "trial-list.npz")

    @property
    def shortcuts(self) -> str:
        return self.file("shortcuts.csv")

    def lists(self, protocol: str) -> str:
        return self.file(protocol, "lists.csv")

    def design(self, protocol: str) -> str:
        return self.file(protocol, "design.json")

    def media(self, speaker: str = "") -> str:
        return f"{self.root}/{self.corpus}/media/{speaker}".removesuffix("/")

    def stream(self, stream: str, batch: str) -> str:
        """One batch's decoded ``audio``, or tracked ``video``."""
        return self.common("features", stream, f"{batch}.parquet")

    def stream_index(self, stream: str) -> str:
        return self.common("features", stream, "index.json")

    def fakes(self, attack: str, batch: str) -> str:
        return self.file("attacks", attack, f"{batch}.parquet")

    def fakes_index(self, attack: str) -> str:
        return self.file("attacks", attack, "index.json")

    def features(self, feature: str, name: str) -> str:
        """A whole corpus's file of one feature. ``name`` is a condition, or ``<attack>/<condition>`` for fakes."""
        return (self.common if name == CLEAN else self.file)("features", feature, f"{name}.parquet")

    def layer(self, layer: Layer) -> str:
        feature, against, condition = layer
        if feature in STREAM_OF and condition == CLEAN:
            return self.stream_index(STREAM_OF[feature]) if against == IMPOSTOR else self.fakes_index(against)
        name = condition if against == IMPOSTOR else f"{against}/{condition}"
        return self.features("noisy" if feature == AUDIO else feature, name)

    def example(self, attack: str) -> str:
        return self.file("examples", f"{attack}.mp4")

    def videos(self, against: str) -> str:
        return self.file("videos", against)

    def video(self, against: str, probe: str) -> str:
        return f"{self.videos(against)}/{seed_for(probe):016x}.mp4"

    def stage(self, protocol: str, stage: str, system: str) -> str:
        """The result of a training stage: ``projection``, ``background`` or ``enrolment``."""
        return self.file(protocol, f"{stage}s", f"{system}.npz")

    def model(self, protocol: str, system: str) -> str:
        return self.file(protocol, "models", f"{system}.npz")

    def whole(self, system: str) -> str:
        return self.file("whole", f"{system}.npz")

    def tuning(self, protocol: str, system: str, against: str, *, is_clean: bool = False) -> str:
        return self.file(protocol, "clean-tuning" if is_clean else "tuning", system, f"{against}.parquet")

    def fusion(self, protocol: str, system: str, *negatives: str) -> str:
        return self.file(protocol, "fusions", system, f"{'+'.join(negatives)}.npz")

    def scores(self, cell: Cell) -> str:
        return self.file(cell.protocol, "scores", cell.system, cell.against, f"{cell.condition}.parquet")

    def best_point(self, protocol: str, sweep: str) -> str:
        return self.file(protocol, "grids", f"{sweep}.json")

    def cell(self, cell: Cell) -> str:
        return self.file(cell.protocol, "cells", cell.system, cell.against, f"{cell.condition}.json")
