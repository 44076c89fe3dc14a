"""The server of `avlive serve`. It passes uploads to the functions of `avlive.api`, and decides nothing itself."""

import errno
import logging
import re
import secrets
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, Response, abort, render_template, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from avlive.core.errors import InputError
from avlive.deploy.authenticate import enrol, require, verify
from avlive.deploy.challenges import challenge, draw_prompt
from avlive.deploy.model import Model
from avlive.deploy.server.corpus_writer import count_takes, prepare_corpus, save_take
from avlive.deploy.store import list_enrolled_names
from avlive.io.files import remove_on_exit

LOOPBACK_ADDRESS = "127.0.0.1"
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
"""Any port is allowed, as an SSH tunnel may change it."""
MAX_UPLOAD_BYTES, MAX_CLIPS = 100_000_000, 10
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "media-src blob:; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
Json = dict[str, Any]
_library_lock = threading.Lock()
"""The library's caches are not thread-safe."""


def create_server(
    *, port: int, model: Model | None, store: Path | None, corpus: Path | None
) -> tuple[BaseWSGIServer, str]:
    """A server that listens on the loopback address, and its URL with a new token. ``port`` 0 takes a free one."""
    token = secrets.token_urlsafe(24)
    app = create_app(token, model=model, store=store, corpus=corpus)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # its access log would repeat the token
    try:
        listener = socket.create_server((LOOPBACK_ADDRESS, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port} ({error}): give another --port, or 0 for a free one") from None
    with listener:
        server = make_server(LOOPBACK_ADDRESS, port, app, threaded=True, fd=listener.fileno())
        return server, f"http://{LOOPBACK_ADDRESS}:{listener.getsockname()[1]}/?token={token}"


def create_app(token: str, *, model: Model | None, store: Path | None, corpus: Path | None) -> Flask:
    if bool(model) != bool(store) or not (model or corpus):
        raise InputError("give --corpus to record a corpus, or both --model and --store to enrol and verify")
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES
    app.register_error_handler(Exception, _describe_error)

    @app.before_request
    def check_request() -> None:
        host = request.headers.get("Host", "")
        if not LOOPBACK_HOST.fullmatch(host) or request.origin not in (None, f"http://{host}"):
            abort(403, "the Host and Origin of a request must be this server's loopback address")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "the token is missing or out of date: open the URL that `avlive serve` printed")

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(SECURITY_HEADERS)
        return response

    @app.get("/")
    def render_page() -> str:
        return render_template("page.html", token=token, model=model, store=store, corpus=corpus)

    @app.get("/state")
    def get_state() -> Json:
        takes, names = count_takes(corpus) if corpus else [], list_enrolled_names(store) if store else []
        return {"takes": takes, "names": names, "prompt": draw_prompt()}

    if corpus:
        _add_corpus_routes(app, corpus)
    if model and store:
        _add_store_routes(app, model, store)
    return app


def _add_corpus_routes(app: Flask, corpus: Path) -> None:
    prepare_corpus(corpus)

    @app.post("/takes")
    def add_take() -> Json:
        with _receive_clips(max_count=1) as (clip,):
            save_take(corpus, clip, request.form.to_dict())
        return {}


def _add_store_routes(app: Flask, model: Model, store: Path) -> None:
    require(model, identity=True)

    @app.post("/enrol")
    def enrol_person() -> Json:
        action = request.form.get("action")
        with _receive_clips(max_count=MAX_CLIPS) as clips, _collect_warnings() as records:
            enrol(model, store, request.form["name"], clips, add=action == "add", overwrite=action == "overwrite")
            return {"warnings": [record.getMessage().replace(f"{clips[0].parent}/", "") for record in records]}

    @app.post("/challenge")
    def draw_challenge() -> Json:
        return {"prompt": challenge(store, request.form["name"])}

    @app.post("/verify")
    def verify_person() -> Json:
        with _receive_clips(max_count=1) as (clip,):
            verdict = verify(model, store, request.form["name"], clip)
        return asdict(verdict) | {"outcome": verdict.outcome}


@contextmanager
def _receive_clips(*, max_count: int) -> Iterator[list[Path]]:
    """The request's clips as private files, which are deleted even if the process is killed. Holds `_library_lock`."""
    uploads = request.files.getlist("clip")
    if not 1 <= len(uploads) <= max_count:
        raise InputError(f"the request has {len(uploads)} clips, and must have 1 to {max_count}")
    with _library_lock, TemporaryDirectory(prefix="avlive-") as directory, ExitStack() as stack:
        paths = [Path(directory, f"clip {index + 1}") for index in range(len(uploads))]
        for upload, path in zip(uploads, paths, strict=True):
            stack.enter_context(remove_on_exit(path))
            upload.save(path)
        try:
            yield paths
        except InputError as error:
            raise InputError(str(error).replace(f"{directory}/", "")) from None


@contextmanager
def _collect_warnings() -> Iterator[list[logging.LogRecord]]:
    logging.getLogger("avlive").addHandler(handler := BufferingHandler(sys.maxsize))
    try:
        yield handler.buffer
    finally:
        logging.getLogger("avlive").removeHandler(handler)


def _describe_error(error: Exception) -> tuple[Json, int]:
    match error:
        case HTTPException(code=413):
            return {"error": f"the upload is over the limit of {MAX_UPLOAD_BYTES // 10**6} MB"}, 413
        case HTTPException():
            return {"error": error.description}, error.code or 400
        case InputError():
            return {"error": str(error)}, 422
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return {"error": "the disk is full. What was saved before is intact: free some space, and try again"}, 507
        case OSError():
            return {"error": str(error)}, 500
    logging.getLogger("avlive").error("%s failed", request.path, exc_info=error)
    return {"error": f"internal error: {error!r}"}, 500
