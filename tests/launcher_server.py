"""Forks the launcher and its workers from a process that has imported their libraries and parsed avlive's sources.

Those two steps take most of a small study's time. Each fork still loads the Snakefile or runs its scripts anew.
"""

import atexit
import gc
import os
import runpy
import select
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import SimpleNamespace

REPOSITORY = Path(__file__).parents[1]
PRELOADED_MODULES = ("snakemake.cli", "scipy.signal", "seaborn", "sklearn.linear_model", "avlive.workflow.loading")


class ForkedProcess:
    """As `subprocess.Popen` of ``python [-P] -m MODULE ...``. ``server`` is the socket of `serve_requests`."""

    def __init__(self, server, command, *, env, cwd=".", streams=(1, 2), pass_fds=()):
        self._connection, remote_end = Pipe()
        with remote_end:
            socket.send_fds(server, [b"1"], [remote_end.fileno()])
        os.umask(umask := os.umask(0))
        self._connection.send((command, env, str(Path(cwd).absolute()), umask, pass_fds))
        for descriptor in (*streams, *pass_fds):
            send_handle(self._connection, descriptor, None)

    def wait(self):
        with self._connection:
            return self._connection.recv()


def run_forked(command, *, cwd=".", env=None, merge_streams=False):
    """As `subprocess.run` with text captured. With ``merge_streams``, ``stdout`` has the errors too."""
    with NamedTemporaryFile("ab") as output, NamedTemporaryFile("ab") as errors:
        streams = output.fileno(), (output if merge_streams else errors).fileno()
        status = ForkedProcess(start_server(), command, env=env or dict(os.environ), cwd=cwd, streams=streams).wait()
        return subprocess.CompletedProcess(
            command, status, *(Path(f.name).read_text("utf-8") for f in (output, errors))
        )


@cache
def start_server():
    client_end, server_end = socket.socketpair()
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY / "src")}
    environment["JE_ARROW_MALLOC_CONF"] = "background_thread:false"  # a process with threads cannot fork safely
    with server_end:
        descriptors = [server_end.fileno(), client_end.fileno()]
        command = [sys.executable, "-P", __file__, *map(str, descriptors)]
        server = subprocess.Popen(command, pass_fds=descriptors, env=environment, stdin=subprocess.PIPE)
    atexit.register(server.communicate)
    return client_end


def preload_modules():
    import numpy as np

    from avlive.core.fingerprint import fingerprint
    from avlive.features.audio.mfcc import Mfcc
    from avlive.study.plan import Study

    for name in PRELOADED_MODULES:
        import_module(name)
    Study({})
    Mfcc().extract(np.random.default_rng(0).standard_normal(16000, np.float32))  # librosa loads lazily
    for script in REPOSITORY.glob("workflow/scripts/*.py"):
        fingerprint(script)
    gc.freeze()


def serve_requests(server_end):
    """Return a requester's connection in each fork. The server itself exits when its standard input closes."""
    while server_end in select.select([server_end, sys.stdin], [], [])[0]:
        connection = Connection(socket.recv_fds(server_end, 1, 1)[1][0])
        if not os.fork():
            if pid := os.fork():
                connection.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
                os._exit(0)
            return connection
        connection.close()
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:  # so that `time` counts the forks
            pass
    sys.exit()


def run_module(connection, client_end):
    from avlive.workflow import worker

    with connection:
        command, env, cwd, umask, passed = connection.recv()
        output, errors, *descriptors = (recv_handle(connection) for _ in range(2 + len(passed)))
    os.chdir(cwd)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(env)
    os.dup2(output, sys.stdout.fileno())
    os.dup2(errors, sys.stderr.fileno())
    renumbered = dict(zip(map(str, passed), map(str, descriptors), strict=True))
    module, *arguments = command[command.index("-m") + 1 :]
    sys.argv[1:] = [renumbered.get(argument, argument) for argument in arguments]
    sys.path[:0] = [] if command[1] == "-P" else [cwd]
    worker.subprocess = SimpleNamespace(vars(subprocess) | {"Popen": partial(ForkedProcess, client_end)})
    spec = find_spec(module)
    runpy.run_path(
        (find_spec(f"{module}.__main__") if spec.submodule_search_locations else spec).origin, None, "__main__"
    )


if __name__ == "__main__":
    sockets = [socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:]]
    preload_modules()
    run_module(serve_requests(sockets[0]), sockets[1])
