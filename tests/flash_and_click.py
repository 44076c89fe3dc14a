"""A small recording in which a flash and a click happen together, and how to find them again."""

import numpy as np

from avlive.media.recording import FRAME_RATE, SAMPLE_RATE, Recording

HEIGHT, WIDTH = 72, 96
SECONDS = 1.6
EVENT = 1.0
"""When the flash, three frames long, and the click are at their middle."""
DARK, LIGHT = 20, 235
CLICK_PEAK = 0.5


def scene(*, flash=False):
    """Dark, with a light top left quarter, a red top right one, and a flash at the bottom."""
    picture = np.full((HEIGHT, WIDTH, 3), DARK, np.uint8)
    picture[: HEIGHT // 2, : WIDTH // 2] = LIGHT
    picture[: HEIGHT // 2, WIDTH // 2 :] = (40, 40, 200)
    if flash:
        picture[HEIGHT // 2 :] = LIGHT
    return picture


def grey(picture):
    return np.round(picture @ [0.114, 0.587, 0.299]).astype(np.uint8)


def flash_and_click(seconds=SECONDS):
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    click = CLICK_PEAK * np.exp(-(((time - EVENT) / 0.004) ** 2)) * np.cos(2 * np.pi * 1000 * (time - EVENT))
    hum = 0.01 * np.sin(2 * np.pi * 220 * time)

    def frames(colour):
        for index in range(round(seconds * FRAME_RATE)):
            picture = scene(flash=abs(index - EVENT * FRAME_RATE) <= 1)
            yield picture if colour else grey(picture)

    return Recording((click + hum).astype(np.float32), frames)


def click_time(audio):
    return np.abs(audio).argmax() / SAMPLE_RATE


def flash_time(pictures):
    return np.flatnonzero([picture[-len(picture) // 4].mean() > 128 for picture in pictures]).mean() / FRAME_RATE
