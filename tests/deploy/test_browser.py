"""The page of `avlive serve` in Chromium, whose camera and microphone play files in real time."""

import errno
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from fake_devices import FakeDevices, synthesize_response
from flash_and_click import EVENT, click_time, flash_and_click, flash_time
from playwright.sync_api import expect
from workflow_runner import Workflow

from avlive import api
from avlive.corpora.demo.cast import Demo
from avlive.corpora.demo.filming import demo_recording
from avlive.corpora.manifest import read_manifest
from avlive.deploy import challenges
from avlive.deploy.server import corpus_writer, web_app
from avlive.media.read import read_recording
from avlive.media.recording import FRAME_RATE, SAMPLE_RATE, Recording

TIMEOUT_MS = 120_000
MAX_ATTEMPTS = 3
"""A machine that stalls during a take drops frames, and the verdict may then rightly reject the take."""
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture
def url(tmp_path):
    store = shutil.copytree(Path(__file__).with_name("format-2") / "people", tmp_path / "people")
    model = api.load_model(next(store.glob("*.model.npz")))
    server, url = web_app.create_server(port=0, model=model, store=store, corpus=tmp_path / "corpus")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield url
    server.shutdown()


@pytest.fixture
def devices(tmp_path):
    devices = FakeDevices(tmp_path)
    devices.load_recording(flash_and_click())
    return devices


@pytest.fixture
def page(devices, url):
    """It fails on a script error, or on a request to any other server."""
    with devices.launch_browser() as browser:
        page, errors, urls = browser.new_page(), [], []
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert errors == []
    assert [each for each in urls if not each.startswith((url.partition("?")[0], "blob:", "data:"))] == []


def open_mode(page, url, mode, **fields):
    page.goto(url)
    expect(page.locator("#names option").first).to_be_attached()
    page.click(f"nav [value={mode}]")
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)


def record_take(page, *, min_seconds=2, until_seconds=0, button="#record"):
    """Stop after ``min_seconds``, once the camera has run for ``until_seconds``. Returns the prompt that was shown."""
    page.click(button)
    expect(page.locator("#stop")).to_be_visible()
    prompt = page.inner_text("#prompt")
    stop_seconds = max(until_seconds, page.evaluate("() => preview.currentTime") + min_seconds)
    page.wait_for_function("seconds => preview.currentTime > seconds", arg=stop_seconds, polling=100)
    page.click("#stop")
    return prompt


def measure_stamped_offset(path):
    """Seconds from the flash to the click, by FFmpeg's timestamps alone."""
    flash_times, peaks = [], []
    with av.open(path) as container:
        for frame in container.decode(video=0, audio=0):
            if isinstance(frame, av.AudioFrame):
                samples = np.abs(frame.to_ndarray()[0])
                peaks.append((samples.max(), frame.time + samples.argmax() / frame.rate))
            elif frame.to_ndarray(format="gray")[-10].mean() > 128:
                flash_times.append(frame.time)
    return max(peaks)[1] - np.mean(flash_times)


def test_a_refused_camera_is_explained(devices, url):
    with devices.launch_browser(grant_access=False) as browser:
        open_mode(page := browser.new_page(), url, "verify", name="ada")
        page.click("#record")
        expect(page.locator("#message")).to_contain_text("Access to the camera or microphone was refused")
        expect(page.locator("#record")).to_be_enabled()
    assert list(devices.video_path.parent.glob("people/*.challenge.npz")) == []


def test_a_full_disk_a_closed_tab_and_a_silent_microphone_lose_no_saved_take(page, url, devices, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    name, message = "=<img src=x>", page.locator("#message")
    open_mode(page, url, "corpus", speaker=name)
    prompt = record_take(page)
    settings = page.evaluate("() => preview.srcObject.getAudioTracks()[0].getSettings()")
    assert [settings[key] for key in ("echoCancellation", "noiseSuppression", "autoGainControl")] == [False] * 3
    with monkeypatch.context() as patch:
        patch.setattr(corpus_writer, "_write_durably", raise_disk_full)
        page.click("#keep")
        expect(message).to_contain_text("The disk is full")
    page.click("#keep")
    expect(page.locator("#takes td").first).to_have_text(name)

    page.click("#record")
    expect(page.locator("#stop")).to_be_visible()
    recording = flash_and_click()
    page.goto("about:blank")
    devices.load_recording(replace(recording, audio=recording.audio / 10_000))
    page.goto(url)
    expect(message).to_contain_text("The tab was closed with an unsaved take")
    page.fill("[name=speaker]", name)
    record_take(page, min_seconds=0.5)
    expect(message).to_contain_text("The microphone is silent")
    assert [(clip.speaker, clip.words) for clip in read_manifest(tmp_path / "corpus")] == [(name, prompt)]


def test_an_undecided_part_is_not_shown_as_a_failure(page, url, monkeypatch):
    findings = {"accept": False, "same_person": None, "live": True, "said_prompt": True}
    llrs = {"score": 0.2, "identity_llr": 0.24, "voice_llr": -0.5, "face_llr": None, "liveness_llr": 3}
    details = {"offset_ms": None, "faces_seen": 1, "synthetic_model": False, "model_id": "0", "trained_against": ""}
    verdict = api.Verdict(**findings, **llrs, **details, reason="<b>add a clip</b>")
    monkeypatch.setattr(web_app, "verify", lambda *_: verdict)
    open_mode(page, url, "verify", name="ada")
    record_take(page, min_seconds=1.6)
    expect(page.locator("#outcome")).to_have_text("undecided")
    assert page.text_content("#reason") == "<b>add a clip</b>."
    rows = [" ".join(text.split()) for text in page.locator("#parts tr").all_inner_texts()]
    assert rows == ["Identity undecided +0.2", "Voice -0.5", "Liveness live +3.0", "Overall +0.2"]


@pytest.mark.slow
def test_a_study_reads_a_recorded_corpus(page, url, devices, tmp_path):
    demo, expected = Demo(speakers=3, clips_per_session=(1, 1, 1), seconds=8), []
    clips = demo.clips(tmp_path, ["f01", "f02"])
    for clip in [*clips, clips[-1]._replace(clip="replay", attack="loudspeaker")]:
        devices.load_recording(demo_recording(demo, clip))
        open_mode(page, url, "corpus", speaker=clip.speaker, session=clip.session, attack=clip.attack)
        prompt = record_take(page, min_seconds=3)
        if clip == clips[0]:
            assert record_take(page, min_seconds=3, button="#retake") == prompt
        page.click("#keep")
        expect(page.locator("#message")).to_have_text("The take is saved.")
        expected.append((clip.speaker, clip.session, clip.attack, "" if clip.attack else prompt))
    assert [(c.speaker, c.session, c.attack, c.words) for c in read_manifest(tmp_path / "corpus")] == expected

    table = {"name": "small", "protocol": "paper", "systems": ["robust-face", "mfcc"], "against": ["impostor"]}
    corpora = [{"name": "mine", "layout": "manifest", "path": str(tmp_path / "corpus")}]
    config = {"corpora": corpora, "noise": {"snr_db": []}, "tables": [], "own_tables": [table]}
    workflow = Workflow(tmp_path / "study", config)
    workflow.run("results/mine/cells.csv", "results/mine/failures.csv", cores=1)
    assert workflow.table("mine/failures.csv") == []
    assert float(workflow.cells("mine")["paper", "robust-face", "impostor", "clean"]["eer_pct"]) == 0


@pytest.mark.slow
def test_a_person_enrols_and_passes_a_challenge_that_an_old_clip_fails(page, url, devices, monkeypatch):
    def play_take(mode, recording):
        devices.load_recording(recording)
        open_mode(page, url, mode, name="Eve")
        return record_take(page, until_seconds=len(recording.audio) / SAMPLE_RATE - 1.5)

    def verify_take(recording, prompt):
        # The camera's file must exist before the challenge does, so the test draws the words.
        monkeypatch.setattr(challenges, "draw_prompt", lambda: prompt)
        assert play_take("verify", recording) == prompt
        expect(page.locator("#record")).to_be_visible()
        return page.text_content("#outcome")

    for seed, (words, message) in enumerate(
        [
            ("tiger window pepper ocean candle music", "Enrolled Eve."),
            ("garden monkey silver basket engine yellow", "The enrolment of Eve is extended."),
        ]
    ):
        play_take("enrol", synthesize_response(words, seed=seed))
        page.click("#keep")
        page.click("#enrol")
        expect(page.locator("#message")).to_be_visible()
        assert page.text_content("#message") == message

    response = synthesize_response(prompt := "rabbit island lemon doctor sugar piano", seed=3)
    is_accepted = any(verify_take(response, prompt) == "accept" for _ in range(MAX_ATTEMPTS))
    assert is_accepted, page.inner_text("main")
    for finding in ("same person", "live", "words said"):
        assert page.locator("#parts").get_by_text(finding, exact=True).count() == 1

    assert verify_take(response, "castle finger hotel market pencil thunder") == "reject"
    assert page.text_content("#reason").startswith("the clip does not say the prompt")


@pytest.mark.slow
def test_each_output_of_media_recorder_is_read_in_sync(page, url, devices, tmp_path):
    """One stream is recorded three times at once: as WebM, as streamed WebM with no duration, and as fragmented MP4."""
    source = flash_and_click(seconds=3)
    lead_in = np.resize(source.audio[-SAMPLE_RATE:], 2 * SAMPLE_RATE)
    frames = list(source.frames(True))
    frames = [frames[0]] * 2 * FRAME_RATE + frames
    devices.load_recording(Recording(np.concatenate([lead_in, source.audio]), lambda _: iter(frames)))
    script = """async (stopSeconds) => {
        await camera.open();
        const takes = [["video/webm"], ["video/webm", 200], ["video/mp4", 200]].map(([mimeType, timeslice]) => {
            const recorder = new MediaRecorder(camera.stream, { mimeType, videoKeyFrameIntervalDuration: 500 });
            const chunks = [];
            recorder.ondataavailable = (event) => chunks.push(event.data);
            recorder.start(timeslice);
            setTimeout(() => recorder.stop(), 1000 * stopSeconds);
            return new Promise((resolve) => (recorder.onstop = () => resolve(new Blob(chunks).arrayBuffer())));
        });
        return (await Promise.all(takes)).map((buffer) => [...new Uint8Array(buffer)]);
    }"""

    def is_read_in_sync(content):
        (path := tmp_path / "take").write_bytes(content)
        recording = read_recording(str(path))
        actual = click_time(recording.audio) - flash_time(recording.frames(False))
        # The fake microphone starts up to 100 ms after the camera, so the file's own timestamps are the reference.
        return abs(actual - measure_stamped_offset(path)) < 1 / FRAME_RATE and abs(actual) < 0.2

    def record_contents():
        page.goto(url)
        contents = [bytes(each) for each in page.evaluate(script, 2 + EVENT + 1.5)]
        assert b"moof" in contents[2]
        return contents

    assert any(all(map(is_read_in_sync, record_contents())) for _ in range(MAX_ATTEMPTS))
