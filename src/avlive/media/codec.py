"""Pictures as an MPEG-4 stream in memory: how a fake is kept, and the lossy codec that every fake has passed."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import av
import cv2
import numpy as np

from avlive.core.arrays import Arrays, Pixels
from avlive.core.errors import UnusableClip
from avlive.media.pictures import LIMITED_BLACK, LIMITED_WHITE, Canvas
from avlive.media.recording import FRAME_RATE, Frames, with_repeats

PACKET_FIELDS = ("packets", "packet_sizes")
NO_COLOUR = 128
# The finest quantiser, and one key frame only: later ones would show as pulses in the frame differences.
MPEG4_OPTIONS = {
    "threads": "1",
    "qmin": "1",
    "qmax": "1",
    "subq": "0",  # a short motion search loses nothing at this quantiser
    "me_range": "4",
    "g": "1000000",
    "sc_threshold": "1000000000",
    "strict": "experimental",
}


def encode_frames(
    frames: Frames, codec: str = "mpeg4", options: Mapping[str, str] = MPEG4_OPTIONS, *, colour: bool = True
) -> Arrays:
    """One pass over the pictures, as the `PACKET_FIELDS`: the stream's bytes, and each picture's share.

    In MPEG-4 a picture that repeats the last has no bytes and is shown again. Coded afresh, it would flicker.
    """
    encoder: Any = av.CodecContext.create(codec, "w")
    encoder.options, encoder.pix_fmt, encoder.time_base = dict(options), "yuv420p", Fraction(1, FRAME_RATE)
    packets: list[bytes] = []
    for index, (picture, repeats) in enumerate(with_repeats(frames(colour))):
        if repeats and codec == "mpeg4":
            packets.append(b"")
            continue
        frame = av.VideoFrame.from_numpy_buffer(_as_yuv420(picture), format="yuv420p")
        if not index:
            encoder.width, encoder.height = frame.width, frame.height
        frame.pts = index
        packets += map(bytes, encoder.encode(frame))
    if not encoder.is_open:
        raise UnusableClip("the recording has no pictures")
    packets += map(bytes, encoder.encode(None))
    return {"packets": np.frombuffer(b"".join(packets), np.uint8), "packet_sizes": np.array(list(map(len, packets)))}


def decode_frames(encoded: Arrays, codec: str = "mpeg4") -> Frames:
    """The pictures of `encode_frames`, drawn as those of a video file are."""

    def frames(colour: bool) -> Iterator[Pixels]:
        decoder: Any = av.CodecContext.create(codec, "r")
        decoder.thread_count, canvas = 1, Canvas(colour=colour)
        for data in np.split(encoded["packets"], encoded["packet_sizes"].cumsum()[:-1]):
            if len(data):
                packet = av.Packet(len(data))  # its own buffer has the padding that the decoder reads into
                packet.update(data.tobytes())
                pictures = list(map(canvas.draw, decoder.decode(packet)))
            yield from (picture.copy() for picture in pictures)
        yield from map(canvas.draw, decoder.decode(None))

    return frames


def _as_yuv420(picture: Pixels) -> Pixels:
    """A grey or BGR picture as limited-range luma, with the two chroma planes below it."""
    if picture.ndim == 3:
        return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
    planes = np.full((len(picture) * 3 // 2, picture.shape[1]), NO_COLOUR, np.uint8)
    cv2.convertScaleAbs(picture, planes[: len(picture)], (LIMITED_WHITE - LIMITED_BLACK) / 255, LIMITED_BLACK)
    return planes
