"""The one media reader.

``video`` is a video file, a folder of frames, or "" for a clip with no pictures. ``audio`` is a file that starts with
the first frame and replaces the video's own sound, or "". What cannot be judged raises `UnusableClip`. A file that
the operating system cannot read raises `InputError`.
"""

import stat
import sys
from collections.abc import Callable, Collection, Container, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from avlive.core.arrays import Floats, Pixels
from avlive.core.errors import UnusableClip
from avlive.media.bounds import MAX_SECONDS, MIN_AUDIO_SECONDS, MIN_VIDEO_SECONDS, refuse_long, refuse_short
from avlive.media.container import translate_errors
from avlive.media.folder import check_frame_rate, folder_frames
from avlive.media.recording import SAMPLE_RATE, Frames, Recording
from avlive.media.sound import audible, decode_sound
from avlive.media.timeline import Timeline, read_timeline
from avlive.media.video import NO_VIDEO, video_frames

TimelineReader = Callable[[Path], Timeline]


def read_recording(video: str, audio: str = "") -> Recording:
    timeline = cache(read_timeline)
    return Recording(read_audio(video, audio, timeline), read_frames(video, audio, timeline))


def read_audio(video: str, audio: str = "", timeline: TimelineReader = read_timeline) -> Floats:
    """A clip's sound from time zero on: mono float32 at `SAMPLE_RATE`. No picture is decoded."""
    if not audio:
        if not video or _is_directory(video):
            raise UnusableClip("no audio stream: a clip with no video file needs an audio file")
        return _read_sound_of(Path(video), timeline(Path(video)), accompanies_video=False)
    try:
        samples = _read_sound_of(Path(audio), timeline(Path(audio)), accompanies_video=bool(video))
    except UnusableClip as error:
        if not video:
            raise
        # Whoever reports the fault names the video, so say that it lies in the other file.
        raise UnusableClip(f"audio file {Path(audio).name}: {error}") from error
    if video and _is_directory(video):
        check_frame_rate(Path(video), audio_seconds=len(samples) / SAMPLE_RATE)
    return samples


def read_frames(video: str, audio: str = "", timeline: TimelineReader | None = None) -> Frames:
    """A clip's pictures from time zero on. Nothing is opened, and so nothing refused, until a pass begins."""
    return _FileFrames(video, audio, timeline or cache(read_timeline))


def select_frames(frames: Frames, indices: Collection[int], *, colour: bool) -> Iterator[Pixels]:
    """The frames at the distinct ``indices``, in rising order. A video file's other frames are not converted."""
    selected = frames(colour, indices) if isinstance(frames, _FileFrames) else _filter_frames(frames(colour), indices)
    return islice(selected, len(indices))


@dataclass(frozen=True)
class _FileFrames:
    video: str
    audio: str
    timeline: TimelineReader

    def __call__(self, colour: bool, indices: Container[int] = range(sys.maxsize)) -> Iterator[Pixels]:
        if not self.video:
            raise UnusableClip(NO_VIDEO)
        path = Path(self.video)
        if _is_directory(self.video):
            yield from _filter_frames(folder_frames(path, colour=colour), indices)
        else:
            yield from video_frames(path, self.timeline(path), own_audio=not self.audio, colour=colour, indices=indices)


def _filter_frames(frames: Iterator[Pixels], indices: Container[int]) -> Iterator[Pixels]:
    return (frame for index, frame in enumerate(frames) if index in indices)


def read_sound(path: str | Path) -> Floats:
    """A noise file as mono float32 at `SAMPLE_RATE`. Of a long one, the first `MAX_SECONDS`."""
    samples = decode_sound(Path(path))[: MAX_SECONDS * SAMPLE_RATE]
    refuse_short(len(samples) / SAMPLE_RATE, of="audio", minimum=MIN_AUDIO_SECONDS)
    return audible(samples)


def _is_directory(video: str) -> bool:
    """Unlike `Path.is_dir`, it raises for a path that cannot be examined."""
    with translate_errors(path := Path(video)):
        return stat.S_ISDIR(path.stat().st_mode)


def _read_sound_of(path: Path, timeline: Timeline, *, accompanies_video: bool) -> Floats:
    samples = decode_sound(path, timeline.audio_track)
    refuse_long(len(samples) / SAMPLE_RATE)
    if timeline.audio_start is not None:
        samples = samples[max(0, round((timeline.zero - timeline.audio_start) * SAMPLE_RATE)) :]
    if len(timeline.frame_times):
        refuse_short(timeline.video_end - timeline.zero, of="video with sound", minimum=MIN_VIDEO_SECONDS)
    has_video = accompanies_video or len(timeline.frame_times) > 0
    refuse_short(len(samples) / SAMPLE_RATE, of="audio", minimum=MIN_VIDEO_SECONDS if has_video else MIN_AUDIO_SECONDS)
    return audible(samples)
