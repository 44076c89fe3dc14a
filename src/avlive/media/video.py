"""A video stream as pictures at `FRAME_RATE`."""

from collections.abc import Container, Iterator
from itertools import dropwhile
from pathlib import Path

import av
from av.container import InputContainer

from avlive.core.arrays import Pixels
from avlive.core.errors import UnusableClip
from avlive.media.bounds import MIN_VIDEO_SECONDS, refuse_short
from avlive.media.container import open_media, packets_of, video_stream
from avlive.media.pictures import Canvas
from avlive.media.recording import FRAME_RATE
from avlive.media.timeline import Timeline

NO_VIDEO = "no video stream"
MAX_UNDECODED_SECONDS = 0.5
"""If the pictures end this long before their packets do, the decoder has given up without a word."""


def video_frames(
    path: Path, timeline: Timeline, *, own_audio: bool, colour: bool, indices: Container[int]
) -> Iterator[Pixels]:
    """For each tick from time zero on that is among ``indices``, the nearest frame. No other frame is converted."""
    with open_media(path) as container:
        stream = video_stream(container)
        if stream is None or not len(timeline.frame_times):
            raise UnusableClip(NO_VIDEO)
        zero = timeline.zero if own_audio else float(timeline.frame_times[0])
        count = round((timeline.video_end - zero) * FRAME_RATE)
        refuse_short(count / FRAME_RATE, of="video", minimum=MIN_VIDEO_SECONDS)
        canvas = Canvas(colour=colour, pixel_aspect=float(stream.sample_aspect_ratio or 1))
        held, held_time, tick = None, 0.0, 0
        for time, frame in _timed_frames(container, stream, timeline):
            # The small term settles ties for the earlier picture, however the stamps were rounded.
            while held is not None and tick < count and zero + tick / FRAME_RATE < (held_time + time) / 2 + 1e-3:
                if tick in indices:
                    yield canvas.draw(held)
                elif not tick:
                    canvas.update_geometry(held)
                tick += 1
            held, held_time = frame, time
        if held is None or held_time < timeline.frame_times[-1] - MAX_UNDECODED_SECONDS:
            raise UnusableClip("truncated or damaged: not all of its pictures can be decoded")
        yield from (canvas.draw(held) for index in range(tick, count) if index in indices)


def _timed_frames(
    container: InputContainer, stream: av.VideoStream, timeline: Timeline
) -> Iterator[tuple[float, av.VideoFrame]]:
    times = timeline.frame_times
    period = 1 / float(stream.guessed_rate or FRAME_RATE)
    time = float(times[0]) - period
    packets = dropwhile(lambda packet: not packet.is_keyframe, packets_of(container, stream))
    for index, frame in enumerate(frame for packet in packets for frame in stream.decode(packet)):
        if not timeline.stamped:
            time = float(times[min(index, len(times) - 1)])
        else:
            time = time + period if frame.time is None else frame.time
        yield time, frame
