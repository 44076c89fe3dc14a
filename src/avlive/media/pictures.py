"""Decoded frames as upright, full-range arrays of one even size."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from avlive.core.arrays import Pixels
from avlive.core.errors import UnusableClip
from avlive.media.bounds import MAX_SIDE, refuse_large

MAX_SHORTER_SIDE = 480
LUMA_FIRST = {f"yuv{kind}{chroma}p" for kind in ("", "j") for chroma in (410, 411, 420, 422, 440, 444)}
"""Pixel formats whose first plane is the grey picture, one byte a pixel."""
LIMITED_BLACK, LIMITED_WHITE = 16, 235
COLOUR_SCALING = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
"""FFmpeg's quick way to BGR comes out a level too dark."""


def luma(frame: av.VideoFrame) -> Pixels:
    """A view of the first plane, without the padding that ends each line."""
    plane = frame.planes[0]
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


class Canvas:
    """Draws the frames of one pass. The first sets the size; a later one of another shape gets black bars."""

    def __init__(self, *, colour: bool, pixel_aspect: float = 1.0) -> None:
        self.colour = colour
        self.pixel_aspect = pixel_aspect
        self.scaler = VideoReformatter()
        self.geometry: tuple[int, int, int] | None = None
        self.shape: tuple[int, int] | None = None

    def draw(self, frame: av.VideoFrame) -> Pixels:
        """A new array: grey (height, width), or BGR (height, width, 3)."""
        self.update_geometry(frame)
        picture = self._pixels(frame)
        if self.sideways:
            picture = np.asarray(cv2.transpose(picture))
        picture = picture[:: self.row_step, :: self.column_step]
        if any(self.bars):
            margins = [(bars // 2, bars - bars // 2) for bars in self.bars]
            picture = np.pad(picture, [*margins, (0, 0)][: picture.ndim])
        return np.ascontiguousarray(picture)

    def update_geometry(self, frame: av.VideoFrame) -> None:
        """Plan the scaling and rotation for frames like ``frame``, without converting it."""
        if (geometry := (frame.width, frame.height, frame.rotation)) == self.geometry:
            return
        self.geometry = geometry
        refuse_large(frame.width, frame.height)
        self.sideways, self.row_step, self.column_step = _orientation(frame)
        turn = -1 if self.sideways else 1
        height, width = (frame.height, frame.width * self.pixel_aspect)[::turn]
        if self.shape is None:
            scale = min(1, MAX_SHORTER_SIDE / min(height, width), MAX_SIDE / max(height, width))
            self.shape = (_even(height * scale), _even(width * scale))
            if not all(self.shape):
                raise UnusableClip(f"frames too small: {frame.width}x{frame.height}")
        scale = min(self.shape[0] / height, self.shape[1] / width)
        # Rounding to an even size is no reason for bars.
        fitted = [
            room if room - side * scale < 0.01 * room + 2 else max(2, _even(side * scale))
            for room, side in zip(self.shape, (height, width), strict=True)
        ]
        self.bars = (self.shape[0] - fitted[0], self.shape[1] - fitted[1])
        self.height, self.width = fitted[::turn]
        # An odd row or column is cut off, as resampling by one pixel would blur the rest.
        self.scaled = (self.height, self.width) != (_even(frame.height), _even(frame.width))

    def _pixels(self, frame: av.VideoFrame) -> Pixels:
        if not self.colour and not self.scaled and frame.format.name in LUMA_FIRST:
            grey = luma(frame)[: self.height, : self.width]
            if frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj"):
                return grey.copy()
            gain = 255 / (LIMITED_WHITE - LIMITED_BLACK)
            # The quickest saturating gain and offset: several times faster than a look-up table or FFmpeg's scaler.
            return np.asarray(cv2.addWeighted(grey, gain, grey, 0, -LIMITED_BLACK * gain))
        converted = self.scaler.reformat(
            frame,
            width=self.width if self.scaled else None,
            height=self.height if self.scaled else None,
            format="bgr24" if self.colour else "gray",
            interpolation=COLOUR_SCALING if self.colour else Interpolation.AREA,
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        return np.array(converted.to_ndarray()[: self.height, : self.width], np.uint8)


def _even(side: float) -> int:
    return round(side) // 2 * 2


def _orientation(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether to transpose, and then the steps over rows and columns. The angle alone would miss a mirror."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    sideways = abs(x_to_y) > abs(x_to_x)
    down, right = (x_to_y, y_to_x) if sideways else (y_to_y, x_to_x)
    return sideways, -1 if down < 0 else 1, -1 if right < 0 else 1
