"""The lists and media that a system in another language works from."""

import os
import wave
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from avlive.core.arrays import Floats
from avlive.core.errors import UnusableClip
from avlive.core.seeds import seed_for
from avlive.evaluation.trials import CLEAN
from avlive.experiment.fitting import Learner
from avlive.experiment.layers import Probe
from avlive.features.sample import TRACK, Sample
from avlive.io.tabular import write_table
from avlive.media.recording import SAMPLE_RATE
from avlive.protocols.splits import Split
from avlive.study.cached import CachedCorpus
from avlive.study.wanted_trials import Wanted
from avlive.systems.imported import ImportedScores, trial_ids

Needs = tuple[str, ...]
Row = tuple[str, ...]
HEADERS = {
    "background": ("split", "speaker", "group", "video", "audio"),
    "enrolment": ("split", "enrolment", "speaker", "group", "text", "video", "audio"),
    "trials": ("trial", "split", "enrolment", "video", "audio"),
}


def export_lists(corpus: CachedCorpus, wanted: Sequence[Wanted], needs: Needs) -> None:
    folder, export = Path(corpus.paths.file("trials")), _Export(corpus, needs)
    (folder / "media").mkdir(parents=True)
    for name in dict.fromkeys(each.protocol for each in wanted):
        protocol = corpus.read_protocol(name)
        rows: dict[str, list[Row]] = {table: [] for table in HEADERS}
        for split in protocol.splits.values():
            roles = {True: split in protocol.tuning, False: split in protocol.judged}
            rows["background"] += export.background(split)
            rows["enrolment"] += export.enrolment(split)
            rows["trials"] += export.trials(split, [w for w in wanted if w.protocol == name and roles[w.tuning]])
        for table, header in HEADERS.items():
            # Sorted by their hashed names, so that the order tells nothing.
            write_table(folder / name / f"{table}.csv", header, sorted(rows[table]))


class _Export:
    """Gives a split's rows, and writes the media that they name."""

    def __init__(self, corpus: CachedCorpus, needs: Needs) -> None:
        self._paths, self._learner = corpus.paths, Learner(ImportedScores(""), needs, corpus.features())
        self._listed: set[str] = set()

    def background(self, split: Split) -> Iterator[Row]:
        for probe, _, media in self._usable("known", map(Probe.live, split.background), CLEAN):
            yield split.name, _blind("s", probe.clip.speaker), split.group(probe.clip.sex), *media

    def enrolment(self, split: Split) -> Iterator[Row]:
        for claim, clips in split.enrolments.items():
            names = _blind("e", split.name, *claim), _blind("s", claim.speaker), split.group(claim.sex), claim.text
            yield from ((split.name, *names, *m) for _, _, m in self._usable("known", map(Probe.live, clips), CLEAN))

    def trials(self, split: Split, wanted: Sequence[Wanted]) -> Iterator[Row]:
        model = self._learner.fit_background(split)
        blocks = self._learner.enrol_blocks(model, split, split.enrolments)
        enrolments = {claim: enrolment for block in blocks for claim, enrolment in block.items()}
        for against, condition in dict.fromkeys((each.against, each.condition) for each in wanted):
            probes = self._learner.features.tried(split, against)
            for probe, sample, media in self._usable("probe", probes, condition):
                # A fake meets the same claims as its live probe, or their number would give it away.
                claims = [claim for claim, _ in split.trials(probe.clip) if claim in enrolments]
                trials = trial_ids(model, [enrolments[claim] for claim in claims], sample)
                for trial, claim in zip(trials, claims, strict=True):
                    if trial not in self._listed:
                        self._listed.add(trial)
                        yield trial, split.name, _blind("e", split.name, *claim), *media

    def _usable(self, role: str, probes: Iterable[Probe], condition: str) -> Iterator[tuple[Probe, Sample, Row]]:
        """With the paths of video and sound from a list. A clip has other names as a probe than with its speaker."""
        has_video = TRACK in self._learner.needs
        for probe in probes:
            try:
                sample = self._learner.features.sample(self._learner.needs, probe, condition)
            except UnusableClip:
                continue
            stem = f"media/{_blind('m', role, probe.name, condition)}"
            if not (sound := Path(self._paths.file("trials", f"{stem}.wav"))).exists():
                write_wav(sound, sample.audio)
                if has_video:
                    shown = probe.stage.pictures.clip if probe.stage else probe.name
                    os.link(self._paths.video(probe.against, shown), sound.with_suffix(".mp4"))
            yield probe, sample, (f"../{stem}.mp4" * has_video, f"../{stem}.wav")


def _blind(letter: str, *names: str) -> str:
    return f"{letter}{seed_for(letter, *names):016x}"


def write_wav(path: Path, audio: Floats) -> None:
    """16-bit, which every language reads; turned down if noise would make it clip."""
    samples = np.round(audio * (32767 / max(1.0, float(np.abs(audio).max())))).astype("<i2")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
