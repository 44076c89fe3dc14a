"""What `verify` says of people and equipment that its model has never met.

DATA holds voxceleb/<person>/<video>/*.mp4, grid/s1/*.mpg, librispeech/, paired-voices/ and paired-faces/.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, product
from pathlib import Path

import numpy as np
from measuring import print_table

from avlive import api
from avlive.core.arrays import Arrays
from avlive.core.errors import UnusableClip
from avlive.deploy.model import Model
from avlive.deploy.verdicts import Verdict, judge
from avlive.features.sample import Sample
from avlive.media.read import read_recording, read_sound

ENROLMENT_CLIPS = 3
Trials = Iterator[tuple[str, Verdict]]


def verdicts(model: Model, enrolments: Sequence[Arrays], probe: Sample) -> list[Verdict]:
    rows = model.fuse(model.evidence(enrolments, probe))
    return [judge(model, {k: v[row].item() for k, v in rows.items()}, probe) for row in range(len(enrolments))]


def voxceleb(model: Model, data: Path) -> Trials:
    """Enrol on each source video in turn, whole and by its first clips, and verify the clips of all the others."""
    samples = {clip: model.sample(read_recording(str(clip))) for clip in sorted(data.glob("voxceleb/*/*/*.mp4"))}
    videos = sorted({clip.parent for clip in samples})
    claims = list(product(videos, [None, ENROLMENT_CLIPS]))
    enrolments = [model.enrol(samples[c] for c in sorted(video.glob("*.mp4"))[:count]) for video, count in claims]
    for clip, sample in samples.items():
        for (video, count), verdict in zip(claims, verdicts(model, enrolments, sample), strict=True):
            if video != clip.parent:
                kind = "genuine" if video.parent == clip.parents[1] else "impostor"
                yield f"{kind}, {count or 'all'} clips enrolled", verdict


def strangers(model: Model, data: Path) -> Trials:
    """Enrol each of many people on one clip, and verify all the others. All are on equipment new to the model."""
    samples = []
    for clip in [*sorted(data.glob("paired-voices/*/real.mp4")), *sorted(data.glob("paired-faces/self*/*/real.mp4"))]:
        with suppress(UnusableClip):
            samples.append(model.sample(read_recording(str(clip))))
    enrolments = [model.enrol([sample]) for sample in samples]
    for index, sample in enumerate(samples):
        for verdict in verdicts(model, enrolments[:index] + enrolments[index + 1 :], sample):
            yield "impostor", verdict


def grid(model: Model, data: Path) -> Trials:
    """One man's clips as they are, and each with a stranger's voice in place of his."""
    samples = [model.sample(read_recording(str(clip))) for clip in sorted(data.glob("grid/s1/*.mpg"))]
    enrolment = model.enrol(samples[:ENROLMENT_CLIPS])
    voices = {clip.parents[1]: clip for clip in sorted(data.glob("librispeech/*/*/*/*.flac"))}
    for sample, voice in zip(samples[ENROLMENT_CLIPS:], cycle(voices.values())):
        dubbed = model.with_sound(sample, np.resize(read_sound(str(voice)), len(sample.audio)))
        for kind, probe in {"genuine": sample, "stranger's voice": dubbed}.items():
            yield kind, *verdicts(model, [enrolment], probe)


def rows(models: Sequence[Model], corpora: Sequence[str], data: Path) -> Iterator[list[object]]:
    for corpus, model in product(corpora, models):
        trials = list({"voxceleb": voxceleb, "strangers": strangers, "grid": grid}[corpus](model, data))
        for kind in sorted({kind for kind, _ in trials}):
            own = [verdict for each, verdict in trials if each == kind]
            counts = [sum(verdict.same_person is finding for verdict in own) for finding in (True, None, False)]
            yield [corpus, model.pipeline.name, kind, len(own), *counts, sum(verdict.accept for verdict in own)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("models", nargs="+", type=api.load_model, metavar="MODEL")
    options = parser.parse_args()
    header = ("Corpus", "Model", "Trial", "Trials", "Same person", "Undecided", "Someone else", "Accepted")
    print_table(header, rows(options.models, ["voxceleb", "strangers", "grid"], options.data))
