"""Chromium with a camera and a microphone that play files, and synthetic people for them to show."""

import math
import shutil
import wave
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from browser import CHROMIUM_ARGUMENTS
from made_up_speech import spoken
from scipy.ndimage import gaussian_filter1d

from avlive.core.seeds import rng_for
from avlive.corpora.demo.drawn_face import HEIGHT, WIDTH, film
from avlive.corpora.demo.synthetic_voice import HOP, Articulation
from avlive.media.recording import FRAME_RATE, SAMPLE_RATE, SAMPLES_PER_FRAME, Recording

LEAD_IN_SECONDS, LEAD_OUT_SECONDS = 5, 3
"""The files start with the camera, so the words must wait for the page's countdown."""
MAX_OPENING, NOISE_SIGMA, BROW_ROW = 0.45, 5, 58
"""A drawn face with a wider mouth, less pixel noise or motionless brows lies close to `verify`'s gates."""


class FakeDevices:
    def __init__(self, directory):
        self.video_path, self.audio_path = directory / "camera.y4m", directory / "microphone.wav"

    def load_recording(self, recording):
        """A page that opens the devices from now on gets ``recording``, from its start and in a loop."""
        frames = list(recording.frames(True))
        height, width, _ = frames[0].shape
        for path in (self.video_path, self.audio_path):
            path.unlink(missing_ok=True)  # Chromium may still have the old file mapped
        with self.video_path.open("wb") as file:
            file.write(f"YUV4MPEG2 W{width} H{height} F{FRAME_RATE}:1 Ip A1:1 C420jpeg\n".encode())
            for frame in frames:
                file.write(b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes())
        with wave.open(str(self.audio_path), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((recording.audio * 32767).astype("<i2").tobytes())

    @contextmanager
    def launch_browser(self, *, grant_access=True):
        """Skips the test if Chromium is not on PATH."""
        if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
            pytest.skip("chromium is not on PATH")
        from playwright.sync_api import sync_playwright

        arguments = [
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-video-capture={self.video_path}",
            f"--use-file-for-fake-audio-capture={self.audio_path}",
            "--use-fake-ui-for-media-stream" if grant_access else "--deny-permission-prompts",
        ]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=executable, args=[*CHROMIUM_ARGUMENTS, *arguments])
            yield browser
            browser.close()


def synthesize_response(words, *, seed):
    """One drawn person who says ``words`` between two pauses, with lips that follow the audio's envelope."""
    rng, speech = np.random.default_rng(seed), spoken(words, seed)[0]
    audio = 1e-3 * rng.standard_normal((LEAD_IN_SECONDS + LEAD_OUT_SECONDS) * SAMPLE_RATE + len(speech))
    audio[LEAD_IN_SECONDS * SAMPLE_RATE :][: len(speech)] = speech
    audio = audio[: len(audio) - len(audio) % SAMPLES_PER_FRAME].astype(np.float32)
    envelope = gaussian_filter1d(audio.reshape(-1, HOP).std(axis=1), 2)
    opening = MAX_OPENING * (envelope / envelope.max()) ** 0.7
    articulation = Articulation(opening, np.full_like(opening, 0.5), opening, np.zeros_like(opening))

    def draw_trait(name, count):
        return rng_for("fake devices", name).standard_normal(count)

    rows, columns = np.indices((HEIGHT, WIDTH), np.float32)
    brow_mask, frames = np.exp(-(((rows - BROW_ROW) / 10) ** 2)), []
    for index, frame in enumerate(film(articulation, sex="female", traits=draw_trait, rng=rng)(True)):
        frame = cv2.remap(frame, columns, rows + math.sin(index / 2) * brow_mask, cv2.INTER_CUBIC)
        frames.append((frame + rng.normal(0, NOISE_SIGMA, (HEIGHT, WIDTH, 1))).clip(0, 255).astype(np.uint8))
    return Recording(audio, lambda _: iter(frames))
