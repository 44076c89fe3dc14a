"""Judging clips with a model: one, many, and a very long one."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from measuring import AVLIVE, Row, relative, run, timed

from avlive import api
from avlive.core.arrays import Pixels
from avlive.corpora.clip import Clip, by_speaker
from avlive.deploy.clips import ClipFiles, files_of
from avlive.io.tabular import read_table, write_table
from avlive.media.read import read_audio, read_recording
from avlive.media.recording import FRAME_RATE, SAMPLE_RATE, SAMPLES_PER_FRAME, Recording
from avlive.media.write import write_video

MANY_CLIPS = 200
LONG_SECONDS = 288
ENROLMENT_CLIPS = 2
PROBE_COUNT = 8
OTHER_CORPORA = {"grid": "s1/*.mpg", "voxceleb": "*/*/*.mp4", "wild": "*.mp4", "paired-voices": "*/real.mp4"}
"""Directories in AVLIVE_DATA, with a pattern for their real clips."""


def enrol_everyone(model: Path, store: Path, clips: Sequence[Clip]) -> Path:
    loaded = api.load_model(model)
    for speaker, own in by_speaker(clips[:MANY_CLIPS]).items():
        api.enrol(loaded, store, speaker, list(map(_files, own[:ENROLMENT_CLIPS])))
    return store


def warm_verify(model: Path, store: Path, clips: Sequence[Clip]) -> Iterator[Row]:
    """The study's corpus, then each of `OTHER_CORPORA` that exists. There, the first clip is the enrolment."""
    loaded = api.load_model(model)
    verify = partial(api.verify, loaded, store)
    verify(clips[0].speaker, _files(clips[0]))
    speakers = list(by_speaker(clips[:MANY_CLIPS]).values())[:PROBE_COUNT]
    yield _time_verify("Warm `verify`", verify, [(clip.speaker, _files(clip)) for *_, clip in speakers])
    for corpus, pattern in OTHER_CORPORA.items() if (data := os.environ.get("AVLIVE_DATA")) else ():
        if len(files := sorted(Path(data, corpus).glob(pattern))) > PROBE_COUNT:
            api.enrol(loaded, store, corpus, files[:1], overwrite=True)
            probes = files[1 :: (len(files) - 1) // PROBE_COUNT][:PROBE_COUNT]
            yield _time_verify(f"The same on {corpus}", verify, [(corpus, file) for file in probes])


def _time_verify(work: str, verify: Callable[[str, ClipFiles], object], probes: Sequence[tuple[str, ClipFiles]]) -> Row:
    """Elapsed time, as `verify` uses two threads. Each clip once, as a second call could reuse the first one's work."""
    times_s, durations_s = np.empty((2, len(probes))), np.empty(len(probes))
    for index, (name, clip) in enumerate(probes):
        start_s = time.perf_counter()
        cpu_s, _ = timed(partial(verify, name, clip), repeats=1)
        times_s[:, index] = time.perf_counter() - start_s, cpu_s
        durations_s[index] = len(read_audio(*files_of(clip))) / SAMPLE_RATE
    elapsed, cpu = times_s / durations_s
    work, worst = f"{work}, elapsed, the worst of {len(probes)} clips", elapsed.argmax()
    row = relative(work, times_s[0, worst], "the clip lasts", durations_s[worst])
    return row._replace(check=f"median {np.median(elapsed):.2f}x; in CPU time {np.median(cpu):.2f}x")


def many_clips(model: Path, store: Path, clips: Sequence[Clip], scratch: Path) -> Iterator[Row]:
    """The command's time includes its start and its workers. With a store, enrolment clips fail as copies."""
    clips, manifest, output = clips[:MANY_CLIPS], scratch / "clips.csv", scratch / "verdicts.csv"
    write_table(manifest, ("video", "audio", "speaker"), [(clip.video, clip.audio, clip.speaker) for clip in clips])
    for work, options, verdict in [
        (f"`avlive score` over {len(clips)} clips", [], "live"),
        ("The same with `--store`", ["--store", store], "accept"),
    ]:
        used = run(*AVLIVE, "score", "--model", model, manifest, "-o", output, "--overwrite", *options)
        decoding_s, _ = timed(lambda: list(map(_decode, clips)), repeats=1)  # each time, as a machine's speed drifts
        table = read_table(output, required=[verdict, "error"])
        passed, errors = table.column(verdict).count("True"), sum(map(bool, table.column("error")))
        yield relative(work, used.cpu_s, "decoding sound and pictures", decoding_s)._replace(
            check=f"`{verdict}` for {passed}, {errors} errors", agrees=not errors
        )


def long_clip(model: Path, store: Path, clips: Sequence[Clip], scratch: Path) -> Iterator[Row]:
    """One speaker's clip, over and over."""
    clip, video, count = clips[ENROLMENT_CLIPS], scratch / "long.mp4", LONG_SECONDS * FRAME_RATE
    short = read_recording(clip.video, clip.audio)
    length = min(sum(1 for _ in short.frames(False)), len(short.audio) // SAMPLES_PER_FRAME)

    def frames(colour: bool) -> Iterator[Pixels]:
        return islice(cycle(islice(short.frames(colour), length)), count)

    write_video(
        video, Recording(np.resize(short.audio[: length * SAMPLES_PER_FRAME], count * SAMPLES_PER_FRAME), frames)
    )
    verify = run(*AVLIVE, "verify", "--json", "--model", model, "--store", store, clip.speaker, video, statuses=(0, 1))
    sync = run(*AVLIVE, "sync", "--json", "--model", model, video, "--plot", scratch / "sync.png")
    llrs = [json.loads(used.printed.splitlines()[-1])["liveness_llr"] for used in (sync, verify)]
    yield relative(f"`sync --plot` on a {LONG_SECONDS} s clip", sync.cpu_s, "`verify`", verify.cpu_s)._replace(
        check=f"same liveness LLR; {sync.peak_mb:,.0f} MB", agrees=llrs[0] == llrs[1]
    )


def _files(clip: Clip) -> ClipFiles:
    return (clip.video, clip.audio) if clip.audio else clip.video


def _decode(clip: Clip) -> None:
    """With plain PyAV, which converts nothing: the pictures, and the one sound that avlive takes."""
    files = files_of(_files(clip))
    for file in files:
        with av.open(file) as container:
            streams = [*container.streams.video[:1], *container.streams.audio[: file == files[-1]]]
            for stream in streams:
                stream.codec_context.thread_count = 1
            for _ in container.decode(*streams):
                pass
