"""The command line. It loads nothing heavy until a command needs it."""

import argparse
import os
import select
import sys
from contextlib import suppress
from typing import NoReturn

from avlive.core.errors import InputError
from avlive.core.registry import ATTACKS
from avlive.media.opencv import check_opencv

COULD_NOT = 2
"""The exit status of every error, as 1 means that `verify` rejected."""
OUTPUT_CLOSED = 141
"""The exit status when the reader of the output has closed its pipe, as a shell reports it for SIGPIPE."""
NOT_JUDGED = {
    "verify": {"accept": False}
    | dict.fromkeys(["identity_llr", "voice_llr", "face_llr", "liveness_llr", "offset_ms", "said_prompt", "model_id"]),
    "sync": {"live": False, "liveness_llr": None, "offset_ms": None, "model_id": None},
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
    except (Exception, SystemExit) as error:
        if isinstance(error, BrokenPipeError) and _discard_closed_outputs():
            return OUTPUT_CLOSED
        with suppress(BrokenPipeError):
            _report(error, argv)
        _discard_closed_outputs()
        return COULD_NOT
    except KeyboardInterrupt:
        return 130
    return status


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["run"] and argv[1:] not in (["-h"], ["--help"]):
        from avlive.deploy.workflow import snakemake_command

        os.execv(sys.executable, snakemake_command(argv[1:]))
    try:
        arguments = _parser().parse_args(argv or ["--help"])
    except SystemExit:
        # A name or clip that reads "-h" must not pass for an accepted one.
        if argv[:1] == ["verify"] and len(argv) > 2:
            raise InputError("help was asked for, so nothing was judged") from None
        return 0
    # One thread, as in the workflow's jobs: the matrices are too small to gain from more.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    if arguments.command in ("metrics", "compare"):
        from avlive.cli import score_commands

        return getattr(score_commands, arguments.command)(arguments)
    if arguments.command not in ("init", "challenge"):
        check_opencv()
    from avlive.cli import commands

    return getattr(commands, arguments.command)(arguments)


def _discard_closed_outputs() -> bool:
    """Redirect stdout and stderr to the null device if their reader has gone, and return whether either has.

    The interpreter flushes both at exit, and would report the broken pipe then.
    """
    poll = select.poll()
    for descriptor in (1, 2):
        poll.register(descriptor, select.POLLERR | select.POLLHUP)
    closed = poll.poll(0)
    for descriptor, _ in closed:
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return bool(closed)


def _report(error: BaseException, argv: list[str]) -> None:
    import json
    import traceback

    reason = str(error)
    if not isinstance(error, InputError | OSError):
        traceback.print_exception(error)
        reason = f"internal error: {error!r}"
    print(f"avlive: {reason}", file=sys.stderr)
    if "--json" in argv:
        print(json.dumps(NOT_JUDGED.get(argv[0], {}) | {"reason": reason, "error": True}))


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"avlive {version('avlive')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("avlive", description="Measure face-and-voice authentication, and try it on your own clips.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, more: str = "") -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}. {more}"
        return commands.add_parser(name, help=summary, description=description, allow_abbrev=False)

    init = command("init", "write a commented config.yaml")
    init.add_argument("folder", nargs="?", default=".", metavar="FOLDER", help="where to (default: here)")
    init.add_argument("--overwrite", action="store_true", help="replace a config.yaml that is there")

    run = command("run", "run the study in this folder", "It uses ./config.yaml, or else the demo, and all cores.")
    run.add_argument("rest", nargs="*", metavar="ARGUMENT", help="passed to Snakemake: targets, -n, --profile slurm")
    run.add_argument("--details", action="store_true", help="show Snakemake's account of each job, not a progress bar")

    enrol = command("enrol", "learn a person from some clips")
    _add_model(enrol, with_person=True)
    _add_clips(enrol, "+")
    enrol.add_argument("--overwrite", action="store_true", help="replace an enrolment of that name")
    enrol.add_argument("--add", action="store_true", help="extend that enrolment, as with clips from another camera")

    challenge = command("challenge", "draw the words that a person must say next", "`verify` accepts them once.")
    _add_person(challenge)
    challenge.add_argument("--expires", type=float, metavar="SECONDS", help="how long they are good for (default: 120)")

    statuses = "Exits 0 to accept, 1 to reject, and 2 if it could not judge."
    verify = command("verify", "decide whether a clip shows an enrolled person, live", statuses)
    _add_model(verify, with_person=True)
    _add_clips(verify, 1)
    verify.add_argument("--prompt", metavar="TEXT", help="what it must say (default: the open challenge, if any)")

    serve = command("serve", "record a corpus, enrol and verify in a browser", "It listens on this computer only.")
    _add_model(serve, with_person=False, required=False, purpose=", to enrol and verify with")
    serve.add_argument("--store", metavar="DIR", help="the directory of enrolments, with --model")
    serve.add_argument("--corpus", metavar="DIR", help="the directory to record clips and their manifest.csv into")
    serve.add_argument("--port", type=int, default=8765, metavar="N", help="0 takes a free one (default: 8765)")

    statuses = "Exits 0 whether the clip is live or not, and 2 if the evidence does not decide."
    sync = command("sync", "measure a clip's liveness and audio offset", statuses)
    _add_model(sync, with_person=False)
    _add_clips(sync, 1)
    sync.add_argument("--plot", metavar="FILE", help="draw the match of sound and lips, as PNG, PDF or SVG")

    score = command("score", "judge every clip of a manifest", "A clip that cannot be judged is a row with its error.")
    _add_model(score, with_person=False)
    score.add_argument("manifest", metavar="MANIFEST", help="a table with a column video, audio or both")
    score.add_argument("-o", "--output", required=True, metavar="FILE", help="the CSV file to write")
    score.add_argument("--store", metavar="DIR", help="verify each clip as its speaker (default: judge as sync does)")
    score.add_argument("--workers", type=int, metavar="N", help="how many processes (default: one a core)")

    attack = command("attack", "make a fake of a clip", "Further clips are other footage of the same person.")
    attack.add_argument("kind", metavar="KIND", help=f"{', '.join(ATTACKS)}, or FILE.py:Class")
    _add_clips(attack, "+")
    attack.add_argument("-o", "--output", required=True, metavar="FILE", help="the MP4 to write")
    _add_settings(attack, "a setting of the attack, such as fixed_ms=120")
    attack.add_argument(
        "--words", action="append", default=[], metavar="TEXT", help="for wordsplice: what each CLIP says, in order"
    )
    attack.add_argument("--seed", type=int, default=0, help="another seed gives another fake")

    inspect = command("inspect", "draw what was decoded and tracked in a clip")
    _add_clips(inspect, 1)
    inspect.add_argument("-o", "--output", required=True, metavar="FILE", help="the PNG or JPEG to write")

    metrics = command("metrics", "evaluate a Bob, Kaldi, VoxCeleb, NIST SRE, ASVspoof or SASV score file")
    metrics.add_argument("scores", metavar="SCORES")
    metrics.add_argument("--threshold", type=float, metavar="T", help="accept at or above T, not at the EER threshold")
    metrics.add_argument("--asv", metavar="ASV_SCORES", help="an identity system's scores: adds min t-DCF and t-EER")
    metrics.add_argument("--asv-key", metavar="KEY", help="their labels, if they have none (default: --key)")
    _add_settings(metrics, "a cost or prior, such as dcf_p_target=0.05")

    compare = command("compare", "test whether two systems' EERs differ on the same trials")
    compare.add_argument("first", metavar="A", help="a score file, or with --results a system's name")
    compare.add_argument("second", metavar="B", help="another")
    compare.add_argument("--results", metavar="DIR", help="a study's results/<corpus>")
    compare.add_argument("--protocol", choices=["strict", "paper"], help="with --results (default: strict)")
    compare.add_argument("--condition", help="with --results (default: clean)")
    compare.add_argument("--against", default="impostor", help="impostor (default), or an attack")

    for tracking in (attack, inspect):
        _add_model(tracking, with_person=False, required=False, purpose=", to track the face as it does")
    for writing in (sync, score, attack, inspect):
        writing.add_argument("--overwrite", action="store_true", help="replace an existing file, unless it is an input")
    for scored in (metrics, compare):
        scored.add_argument("--key", help="the file of labels, for scores that have none")
        scored.add_argument("--subset", help="of an ASVspoof 2021 key: eval (default), progress, hidden or all")
    for reporting in (challenge, verify, sync, metrics, compare):
        reporting.add_argument("--json", action="store_true", help="print one JSON object, even after an error")
    return parser


def _add_model(parser: argparse.ArgumentParser, *, with_person: bool, required: bool = True, purpose: str = "") -> None:
    parser.add_argument("--model", required=required, metavar="M", help=f"a study's model.npz{purpose}")
    parser.add_argument(
        "--plugin", action="append", default=[], metavar="FILE.py:Class", help="a class of yours that the model uses"
    )
    if with_person:
        _add_person(parser)


def _add_person(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--store", required=True, metavar="DIR", help="the folder of enrolments")
    parser.add_argument("name", metavar="NAME", help="the person")


def _add_clips(parser: argparse.ArgumentParser, count: int | str) -> None:
    parser.add_argument("clips", nargs=count, metavar="CLIP", help="a video, or a folder of frames with --audio")
    parser.add_argument(
        "--audio", action="append", default=[], metavar="FILE", help="the sound, once for each CLIP in their order"
    )


def _add_settings(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=meaning)
