"""The same performance reads the same in every form."""

import wave
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from flash_and_click import (
    CLICK_PEAK,
    EVENT,
    HEIGHT,
    SECONDS,
    WIDTH,
    click_time,
    flash_and_click,
    flash_time,
    grey,
    scene,
)
from recording_variants import VARIANTS, Variant, resave

from avlive.core.errors import UnusableClip
from avlive.media.pictures import Canvas
from avlive.media.read import read_audio, read_frames, read_recording, read_sound, select_frames
from avlive.media.recording import FRAME_RATE, SAMPLE_RATE
from avlive.media.sound import PEAK_RANGE

SHAPES = {"1080p": (480, 852), "portrait": (128, WIDTH)}
AUDIO_ONLY = Variant("wav", video_codec=None, audio_codec="pcm_s16le")


def quarters(picture):
    height, width = picture.shape[:2]
    return picture[np.ix_([height // 4, 3 * height // 4], [width // 4, 3 * width // 4])].astype(int)


def lag_seconds(audio, *, within):
    """Where ``audio`` starts in ``within``."""
    size = 1 << (len(audio) + len(within)).bit_length()
    lag = np.fft.irfft(np.fft.rfft(within, size) * np.fft.rfft(audio, size).conj()).argmax()
    return ((lag + size // 2) % size - size // 2) / SAMPLE_RATE


@pytest.mark.parametrize("name", VARIANTS)
def test_every_form_gives_the_same_recording(name, tmp_path):
    variant = VARIANTS[name]
    clip = resave(flash_and_click(), name, tmp_path)
    audio, frames = read_audio(*clip), read_frames(*clip)
    pictures = list(frames(False))

    # AVI keeps time in whole frames, and other rates put the flash between two ticks.
    exact = variant.frame_rates == (FRAME_RATE,) and variant.suffix != "avi"
    assert click_time(audio) == pytest.approx(flash_time(pictures), abs=0.003 if exact else 0.021)
    assert click_time(audio) == pytest.approx(EVENT - variant.lost_seconds, abs=0.065 if variant.audio_from else 0.021)
    assert len(pictures) / FRAME_RATE == pytest.approx(SECONDS - variant.lost_seconds, abs=0.065)
    assert len(audio) / SAMPLE_RATE == pytest.approx(SECONDS - variant.lost_seconds - variant.audio_cut, abs=0.11)

    assert (audio.dtype, audio.ndim) == (np.float32, 1)
    assert np.abs(audio).max() == pytest.approx(max(CLICK_PEAK * max(variant.gains), PEAK_RANGE[0]), rel=0.15)

    shape = SHAPES.get(name, (HEIGHT, WIDTH))
    assert {(p.shape, p.dtype.name, p.flags.c_contiguous, p.flags.writeable) for p in pictures} == {
        (shape, "uint8", True, True)
    }
    for picture in pictures[0], pictures[-1]:
        np.testing.assert_allclose(quarters(picture), quarters(grey(scene())), atol=3)
    coloured = next(frames(True))
    assert coloured.shape == (*shape, 3)
    np.testing.assert_allclose(quarters(coloured), quarters(scene()), atol=6)


@pytest.mark.parametrize("rates", [(15,), (30,), (60,), (30, 15, 60)])
def test_each_tick_gets_the_nearest_picture(rates, tmp_path):
    ramp = replace(flash_and_click(), frames=lambda _: (np.full((16, 16, 3), 6 * n, np.uint8) for n in range(40)))
    video, _ = resave(ramp, Variant(frame_rates=rates, video_options={"crf": "0"}), tmp_path)
    with av.open(video) as container:
        times, levels = np.array([(f.time, f.to_ndarray(format="gray").mean()) for f in container.decode(video=0)]).T
    nearest = np.abs(times - np.arange(40)[:, None] / FRAME_RATE).round(4).argmin(axis=1)
    np.testing.assert_allclose([picture.mean() for picture in read_frames(video)(False)], levels[nearest], atol=1)


def test_late_audio_is_not_padded_with_silence(tmp_path):
    source = flash_and_click()
    audio = read_audio(*resave(source, "audio-late-mkv", tmp_path))
    # 0.32 s is the first picture that has sound.
    np.testing.assert_allclose(audio, source.audio[round(0.32 * SAMPLE_RATE) :], atol=1e-4)


def test_a_separate_audio_file_starts_with_the_first_frame(tmp_path):
    video, _ = resave(flash_and_click(), "audio-late", tmp_path)
    wav, _ = resave(flash_and_click(), AUDIO_ONLY, tmp_path)
    recording = read_recording(video, wav)
    assert click_time(recording.audio) == flash_time(recording.frames(False)) == EVENT


@pytest.mark.parametrize(
    ("stamp", "delay"),
    [
        pytest.param(lambda n, pts: pts + 30 * (n % 7 == 3), 0, id="jitter"),
        pytest.param(lambda n, pts: pts + 200 * (n >= 10), 0.2, id="gap"),
        pytest.param(lambda n, pts: pts - 30 * (n >= 10), -0.03, id="overlap"),
    ],
)
def test_samples_follow_lasting_steps_in_the_timestamps(stamp, delay, tmp_path):
    source, _ = resave(flash_and_click(), replace(AUDIO_ONLY, suffix="mka"), tmp_path)
    with av.open(source) as old, av.open(tmp_path / "restamped.mka", "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for index, packet in enumerate(packet for packet in old.demux() if packet.size):
            packet.pts = packet.dts = stamp(index, packet.pts)
            packet.stream = stream
            new.mux(packet)
    audio = read_audio("", str(tmp_path / "restamped.mka"))
    assert click_time(audio) == pytest.approx(EVENT + delay, abs=0.001)
    assert len(audio) / SAMPLE_RATE == pytest.approx(SECONDS + delay, abs=0.001)


def test_sound_may_change_rate_and_channels_midway(tmp_path):
    first = Variant("ts", video_codec=None, audio_codec="mp2", sample_rate=48_000, clock_start=1)
    second = replace(first, sample_rate=32_000, gains=(1, 1), clock_start=1 + SECONDS)
    parts = [Path(resave(flash_and_click(), form, tmp_path)[0]).read_bytes() for form in (first, second)]
    (tmp_path / "both.ts").write_bytes(b"".join(parts))
    audio = read_audio(str(tmp_path / "both.ts"))
    assert click_time(audio[round(SECONDS * SAMPLE_RATE) :]) == pytest.approx(EVENT, abs=0.04)


def test_a_stream_that_starts_between_key_frames_stays_in_sync(tmp_path):
    video, _ = resave(flash_and_click(2.4), Variant("ts", video_options={"g": "15"}), tmp_path)
    with av.open(video) as container:
        cut = [packet.pos for packet in container.demux(video=0)][5]
    Path(video).write_bytes(Path(video).read_bytes()[cut:])
    recording = read_recording(video)
    assert click_time(recording.audio) == pytest.approx(flash_time(recording.frames(False)), abs=0.003)
    assert click_time(recording.audio) <= EVENT - 15 / FRAME_RATE + 0.003


@pytest.mark.parametrize("name", ["15-fps", "60-fps", "size-change"])
def test_selected_frames_are_those_of_a_whole_pass_and_no_other_is_converted(name, tmp_path, monkeypatch):
    frames = read_frames(*resave(flash_and_click(), name, tmp_path))
    whole = list(frames(True))
    indices = [len(whole) // 2, len(whole) - 2, len(whole) - 1]
    expected = [whole[index] for index in indices]
    np.testing.assert_array_equal(list(select_frames(lambda _: iter(whole), indices, colour=True)), expected)
    converted, draw = [], Canvas.draw
    monkeypatch.setattr(Canvas, "draw", lambda canvas, frame: converted.append(frame) or draw(canvas, frame))
    np.testing.assert_array_equal(list(select_frames(frames, indices, colour=True)), expected)
    assert len(converted) == len(indices)


def test_a_picture_of_another_shape_is_fitted_and_not_stretched():
    canvas = Canvas(colour=False)
    canvas.draw(av.VideoFrame.from_ndarray(np.zeros((40, 80), np.uint8), format="gray"))
    picture = canvas.draw(av.VideoFrame.from_ndarray(np.full((80, 40), 200, np.uint8), format="gray"))
    expected = np.zeros((40, 80))
    expected[:, 30:50] = 200
    np.testing.assert_array_equal(picture, expected)


@pytest.mark.parametrize("pattern", ["{}", "{}.jpg", "take.2_frame{}.PNG", "f{}.bmp"])
def test_frames_in_a_folder_come_in_numeric_order(pattern, tmp_path):
    for number in range(25):
        picture = cv2.imencode(Path(pattern).suffix.lower() or ".jpg", np.full((17, 21, 3), 10 * number, np.uint8))[1]
        (tmp_path / pattern.format(number)).write_bytes(picture)
    for stray in "Thumbs.db", "._3", "._3.jpg", "take1.wav", "take1.mp4":
        (tmp_path / stray).write_text("not a frame")
    pictures = np.array(list(read_frames(str(tmp_path))(False)))
    assert pictures.shape == (25, 16, 20)
    np.testing.assert_allclose(pictures.mean(axis=(1, 2)), 10 * np.arange(25), atol=1)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("wav", "pcm_s16le"), ("wav", "pcm_s24le"), ("flac", "flac"), ("mp3", "libmp3lame"), ("ogg", "libopus")],
)
def test_an_audio_file_is_read_under_either_name(suffix, codec, tmp_path):
    # PyAV 19 writes a wrong delay into an MP3 at 16 kHz.
    form = replace(AUDIO_ONLY, suffix=suffix, audio_codec=codec, sample_rate=48_000)
    path, _ = resave(flash_and_click(), form, tmp_path)
    for audio in read_audio("", path), read_audio(path), read_sound(path):
        assert click_time(audio) == pytest.approx(EVENT, abs=0.001)
        assert len(audio) / SAMPLE_RATE == pytest.approx(SECONDS, abs=0.001)
    for frames in read_frames(path), read_frames("", path):
        with pytest.raises(UnusableClip, match="no video stream"):
            next(frames(False))


def test_cover_art_is_not_video(tmp_path):
    path, _ = resave(flash_and_click(0.3), Variant(video_codec=None, cover_art=True), tmp_path)
    with av.open(path) as container:
        assert len(container.streams.video) == 1
    recording = read_recording(path)
    assert len(recording.audio) == 0.3 * SAMPLE_RATE
    with pytest.raises(UnusableClip, match="no video stream"):
        next(recording.frames(False))


def test_16_bit_samples_are_read_exactly_even_if_the_header_gives_no_length(tmp_path):
    samples = np.random.default_rng(0).integers(-9000, 9000, 2240, np.int16)
    path = tmp_path / "piped.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    path.write_bytes(data)
    np.testing.assert_array_equal(read_audio("", str(path)), samples / 32768)


@pytest.mark.parametrize("name", ["take:1.mp4", "concat:a|b.mp4", "100%d.mp4", "Zoë K?.mp4", "no-extension"])
def test_a_name_is_only_a_name(name, tmp_path, monkeypatch):
    Path(resave(flash_and_click(), "mp4", tmp_path)[0]).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    recording = read_recording(name)
    assert click_time(recording.audio) == flash_time(recording.frames(False)) == EVENT


def test_real_clips_have_as_much_sound_as_pictures(real_data):
    shapes = {".mov": (384, 512), ".mpg": (288, 360), ".flv": (360, 480)}
    paths = [path for path in (real_data / "clips").iterdir() if path.suffix in shapes]
    assert paths
    for path in paths:
        recording = read_recording(str(path))
        found = [picture.shape for picture in recording.frames(False)]
        assert set(found) == {shapes[path.suffix]}
        assert len(found) / FRAME_RATE == pytest.approx(len(recording.audio) / SAMPLE_RATE, abs=0.05)


def test_a_real_avi_loses_its_priming_and_keeps_every_picture_in_order(real_data):
    video = real_data / "deepfaketimit/higher_quality/fadg0/sa1-video-fram1.avi"
    wav = str(video.with_name("sa1.wav"))
    assert lag_seconds(read_audio(str(video)), within=read_audio(str(video), wav)) == 0
    with av.open(video) as container:
        expected = [frame.to_ndarray(format="gray")[::8, ::8] for frame in container.decode(video=0)]
    found = [picture[::8, ::8] for picture in read_frames(str(video), wav)(False)]
    np.testing.assert_allclose(np.array(found, int), expected, atol=1)


def test_the_shortest_real_digit_is_usable(real_data):
    shortest = min((real_data / "digits").glob("*.wav"), key=lambda path: path.stat().st_size)
    assert 0.1 < len(read_audio("", str(shortest))) / SAMPLE_RATE < 0.2


@pytest.mark.parametrize("name", ["avi-aac-b-frames", "29.97-fps", "rotated-270", "audio-late", "inverted-channel"])
def test_a_real_clip_stays_in_sync_when_saved_again(name, real_data, tmp_path):
    source = read_recording(str(real_data / "clips/bbaf2n.mpg"))
    copy = read_recording(*resave(source, name, tmp_path))
    before, after = (np.array([p[::4, ::4] for p in each.frames(False)], float) for each in (source, copy))
    errors = [np.abs(before[shift : shift + 50] - after[:50]).mean() for shift in range(12)]
    assert min(errors) < 3
    assert lag_seconds(copy.audio, within=source.audio) == pytest.approx(np.argmin(errors) / FRAME_RATE, abs=0.02)
