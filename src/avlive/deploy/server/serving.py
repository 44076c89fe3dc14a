"""`avlive serve` as a function."""

from pathlib import Path

from avlive.deploy.model import Model


def serve(
    model: Model | None = None, store: str | Path | None = None, *, corpus: str | Path | None = None, port: int = 8765
) -> None:
    """Print the URL of a page that enrols and verifies with ``model`` and ``store``, or records into ``corpus``.

    It listens on the loopback address until it is interrupted. ``port`` 0 takes a free one.
    """
    from avlive.deploy.server.web_app import create_server  # Flask is slow to import

    store, corpus = (Path(path) if path else None for path in (store, corpus))
    server, url = create_server(port=port, model=model, store=store, corpus=corpus)
    print(f"Open {url}\nPress Ctrl-C to stop.", flush=True)
    server.serve_forever()
