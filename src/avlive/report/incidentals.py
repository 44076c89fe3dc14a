"""Properties of a recording that say nothing of whether it is live."""

from pathlib import Path

import numpy as np

from avlive.core.arrays import Array, Floats
from avlive.media.container import audio_streams, open_media, video_stream
from avlive.media.read import read_audio, read_frames
from avlive.media.recording import FRAME_RATE, SAMPLE_RATE

UNITS = {
    "length": "s",
    "leading silence": "ms",
    "leading silence before speech": "ms",
    "trailing silence": "ms",
    "bandwidth": "kHz",
    "loudness": "dBFS",
    "sample rate": "kHz",
    "bit rate": "kbit/s",
    "frame size": "kilopixels",
    "frame rate": "fps",
}
BLOCK_MS = 10
SILENCE_DB, PAUSE_DB = -60, -25
"""Below the clip's peak. Silence, as a generator or a codec pads it, is far quieter than the room in a pause."""


def incidentals(video: str, audio: str = "") -> dict[str, float]:
    """By name, in `UNITS`. A clip with no pictures lacks the last two. Raises `UnusableClip`."""
    found = _of_sound(read_audio(video, audio))
    main = Path(video or audio)
    with open_media(Path(audio or video)) as container:
        stream = audio_streams(container)[0]
        found["sample rate"] = stream.codec_context.sample_rate / 1000
        if video:
            size = sum(file.stat().st_size for file in (main.iterdir() if main.is_dir() else [main]))
        else:  # the file may hold frames too, which no system then sees
            size = sum(packet.size for packet in container.demux(stream))
    found["bit rate"] = 8 * size / found["length"] / 1000
    if main.is_dir():
        found |= {"frame size": next(read_frames(video, audio)(False)).size / 1000, "frame rate": FRAME_RATE}
    elif video:
        with open_media(main) as container:
            if (frames := video_stream(container)) and frames.codec_context:
                found["frame size"] = frames.width * frames.height / 1000
                found["frame rate"] = float(frames.guessed_rate or FRAME_RATE)
    return found


def _of_sound(samples: Floats) -> dict[str, float]:
    from scipy.signal import welch

    def within(powers: Floats, decibels: float) -> Array:
        return np.flatnonzero(powers >= powers.max() * 10 ** (decibels / 10))

    block = SAMPLE_RATE * BLOCK_MS // 1000
    levels = samples[: len(samples) // block * block].reshape(-1, block).var(axis=1)
    speech, (hertz, spectrum) = within(levels, PAUSE_DB), welch(samples, SAMPLE_RATE, "blackman", nperseg=512)
    found = {
        "length": len(samples) / SAMPLE_RATE,
        "leading silence": 1000 * within(samples**2, SILENCE_DB)[0] / SAMPLE_RATE,
        "leading silence before speech": BLOCK_MS * speech[0],
        "trailing silence": BLOCK_MS * (len(levels) - 1 - speech[-1]),
        "bandwidth": hertz[int(within(spectrum, SILENCE_DB)[-1])] / 1000,
        "loudness": 20 * np.log10(samples.std()),
    }
    return {name: float(value) for name, value in found.items()}
