"""The server of `avlive serve` without a browser: its guards, the corpus that it writes, and its error messages."""

import errno
import io
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from flash_and_click import flash_and_click

from avlive import api
from avlive.corpora.manifest import read_manifest
from avlive.deploy.server import corpus_writer, web_app
from avlive.media.recording import Recording
from avlive.media.write import write_video

FORMAT_2 = Path(__file__).with_name("format-2")
TOKEN = "0123456789"


@pytest.fixture
def corpus(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def client(corpus):
    return web_app.create_app(TOKEN, model=None, store=None, corpus=corpus).test_client()


@pytest.fixture
def store_client(tmp_path):
    store = shutil.copytree(FORMAT_2 / "people", tmp_path / "people")
    model = api.load_model(next(store.glob("*.model.npz")))
    return web_app.create_app(TOKEN, model=model, store=store, corpus=None).test_client()


def post_form(client, path, *clips, **fields):
    files = [(io.BytesIO((FORMAT_2 / clip).read_bytes()), "../../blob") for clip in clips]
    return client.post(f"{path}?token={TOKEN}", data=fields | {"clip": files})


def post_take(client, clip="own.mp4", **fields):
    return post_form(client, "/takes", clip, **{"speaker": "ada", "session": "1", "words": "tiger window"} | fields)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("path", ["/", "/state", "/static/page.js", "/takes"])
@pytest.mark.parametrize(
    ("token", "headers"),
    [
        ("", {}),
        (TOKEN[:-1], {}),
        ("é", {}),
        (TOKEN, {"Host": "localhost.example"}),
        (TOKEN, {"Origin": "http://other.example"}),
        (TOKEN, {"Origin": "http://localhost:81"}),
        (TOKEN, {"Origin": "null"}),
    ],
)
def test_a_request_needs_the_token_and_a_loopback_host_and_origin(client, path, token, headers):
    method = "POST" if path == "/takes" else "GET"
    assert client.open(path, method=method, query_string={"token": token}, headers=headers).status_code == 403


def test_the_page_loads_only_its_own_files(client):
    response = client.get(f"/?token={TOKEN}", headers={"Host": "127.0.0.1:9000", "Origin": "http://127.0.0.1:9000"})
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
    urls = [url for url in re.findall(r'(?:src|href)="([^"]+)"', response.text) if not url.startswith("data:")]
    assert [client.get(url, buffered=True).status_code for url in urls] == [200] * 3
    assert 'value="enrol"' not in response.text
    assert post_form(client, "/challenge", name="ada").status_code == 404


def test_an_upload_over_the_limit_is_refused(corpus, monkeypatch):
    monkeypatch.setattr(web_app, "MAX_UPLOAD_BYTES", 100_000)
    response = post_take(web_app.create_app(TOKEN, model=None, store=None, corpus=corpus).test_client())
    assert (response.status_code, read_files(corpus)) == (413, {})
    assert "over the limit" in response.json["error"]


@pytest.mark.parametrize("name", ["../../x", "=SUM(A1)", "'=1", '<b>"a", b;', "007", "李 雷", "..", "NA"])
def test_a_name_stays_text(client, corpus, name):
    assert post_take(client, speaker=name, session=name, sex="female").status_code == 200
    (clip,) = read_manifest(corpus)
    assert (clip.speaker, clip.session, clip.sex, clip.words) == (name, name, "female", "tiger window")
    assert Path(clip.video).parent.parent == corpus.resolve()
    assert Path(clip.video).read_bytes() == (FORMAT_2 / "own.mp4").read_bytes()
    assert ",=" not in (corpus / "manifest.csv").read_text()
    assert client.get(f"/state?token={TOKEN}").json["takes"] == [[name, name, "", 1]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_an_existing_manifest_keeps_its_rows_and_columns(client, corpus, encoding):
    shutil.copy(FORMAT_2 / "enrolled.mp4", corpus / "old.mp4")
    lines = ["My corpus", "Speaker ID;Video file;Room;Session;label", 'Zoë;old.mp4;"a;b";1;real']
    (corpus / "manifest.csv").write_text("\n".join(lines), encoding=encoding)
    (corpus / "manifest.csv").chmod(0o640)
    (expected,) = read_manifest(corpus)
    assert post_take(client, speaker="Zoë").status_code == 200
    assert post_take(client, "photo.mp4", speaker="Zoë", attack="Écran HD", words="").status_code == 200
    old, live, fake = read_manifest(corpus)
    assert (old, live.words, live.attack, fake.words, fake.attack) == (expected, "tiger window", "", "", "Ecran-HD")
    actual_lines = (corpus / "manifest.csv").read_text(encoding="utf-8-sig").splitlines()
    assert actual_lines[:3] == [lines[0], f"{lines[1]};words;attack", lines[2]]
    assert (corpus / "manifest.csv").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("clip", "fields", "message"),
    [
        ("other.mp4", {"sex": "male"}, "is both female"),
        ("other.mp4", {"speaker": " "}, "give a speaker and a session"),
        ("other.mp4", {"speaker": "\u200b"}, "give a speaker and a session"),
        ("other.mp4", {"session": "a\0"}, "no control character"),
        ("other.mp4", {"attack": "impostor"}, "a name that the results use"),
        ("own.mp4", {"speaker": "cleo"}, "saved already"),
        ("verdicts.json", {}, "^clip 1: not an audio or video file"),
    ],
)
def test_a_refused_take_changes_nothing(client, corpus, clip, fields, message):
    post_take(client, sex="female")
    expected = read_files(corpus)
    assert re.search(message, post_take(client, clip, **fields).json["error"])
    assert read_files(corpus) == expected


def test_a_silent_take_is_refused(client, tmp_path):
    recording = flash_and_click()
    write_video(tmp_path / "silent.mp4", Recording(np.zeros_like(recording.audio), recording.frames))
    assert "silence" in post_take(client, tmp_path / "silent.mp4").json["error"]


@pytest.mark.parametrize("suffix", [".mp4", ".csv"])
def test_a_full_disk_loses_no_saved_take(client, corpus, monkeypatch, suffix):
    post_take(client)
    expected, write_durably = read_files(corpus), corpus_writer._write_durably

    def write_partially(path, content):
        write_durably(path, content[:9] if path.suffix == suffix else content)
        if path.suffix == suffix:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(corpus_writer, "_write_durably", write_partially)
        assert post_take(client, "other.mp4").json["error"].startswith("the disk is full")
    assert read_files(corpus) == expected
    assert post_take(client, "other.mp4").status_code == 200


def test_an_interrupted_upload_saves_nothing(client, corpus):
    body = b'--b\r\nContent-Disposition: form-data; name="clip"; filename="a"\r\n\r\n' + bytes(1000)
    options = {"content_type": "multipart/form-data; boundary=b", "environ_overrides": {"CONTENT_LENGTH": "9999"}}
    assert client.post(f"/takes?token={TOKEN}", data=body, **options).status_code == 400
    assert read_files(corpus) == {}


def test_the_verdict_is_the_librarys_and_the_probe_is_not_kept(store_client, tmp_path, monkeypatch):
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    expected_files = read_files(tmp_path)
    for clip, outcome in [("own.mp4", "accept"), ("other.mp4", "reject")]:
        actual = post_form(store_client, "/verify", clip, name="ada").json
        expected = json.loads((FORMAT_2 / "verdicts.json").read_text())[clip]
        assert (actual["outcome"], actual["same_person"]) == (outcome, expected["same_person"])
    assert post_form(store_client, "/verify", "verdicts.json", name="ada").status_code == 422
    assert (read_files(tmp_path), list(temporary_directory.iterdir())) == (expected_files, [])


def test_an_enrolment_is_replaced_or_extended_only_on_request(store_client):
    assert "already enrolled" in post_form(store_client, "/enrol", "own.mp4", name="ada").json["error"]
    assert post_form(store_client, "/enrol", "other.mp4", name="ada", action="add").json["error"].startswith("clip 1:")
    assert post_form(store_client, "/enrol", "other.mp4", name="ada", action="overwrite").json == {"warnings": []}


def test_bad_arguments_are_one_clear_error(avlive, corpus):
    assert "both --model and --store" in avlive("serve", "--store", corpus)[2]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        status, _, errors = avlive("serve", "--corpus", corpus, "--port", listener.getsockname()[1])
    assert (status, "give another --port" in errors) == (2, True)
    (corpus / "manifest.csv").write_text("video,speaker\nmissing.mp4,ada\n")
    assert "missing.mp4" in avlive("serve", "--corpus", corpus, "--port", 0)[2]


def test_the_command_prints_its_url_and_stops_on_sigint(corpus):
    command = [sys.executable, "-m", "avlive", "serve", "--corpus", corpus, "--port", "0"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options
    ) as process:
        try:
            url = re.fullmatch(r"Open (http://127\.0\.0\.1:\d+/\?token=\S{32})\n", process.stdout.readline())[1]
            with build_opener(ProxyHandler({})).open(url) as response:
                assert b"Record a corpus" in response.read()
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("", 0)
