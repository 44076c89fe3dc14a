"""What each command does with its parsed arguments. Each gives its exit status, and imports only what it needs."""

import sys
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from avlive.cli.options import parse_settings, print_result
from avlive.core.errors import InputError

if TYPE_CHECKING:
    from avlive.deploy.clips import ClipFiles
    from avlive.deploy.model import Model


def init(arguments: Namespace) -> int:
    from avlive.deploy import workflow

    path = workflow.init(arguments.folder, overwrite=arguments.overwrite)
    print(f"Wrote {path}. Edit it, then start the study with `avlive run` in that folder.")
    return 0


def enrol(arguments: Namespace) -> int:
    from avlive.deploy import authenticate

    options = {"overwrite": arguments.overwrite, "add": arguments.add}
    path = authenticate.enrol(_model(arguments), arguments.store, arguments.name, _clips(arguments), **options)
    print(f"Added the clips to {path}" if arguments.add else f"Enrolled {arguments.name} as {path}")
    return 0


def challenge(arguments: Namespace) -> int:
    from avlive.deploy import challenges

    expires_s = challenges.LIFETIME_S if arguments.expires is None else arguments.expires
    prompt = challenges.challenge(arguments.store, arguments.name, expires_s=expires_s)
    print_result(arguments, {"prompt": prompt, "expires_s": expires_s}, prompt)
    return 0


def verify(arguments: Namespace) -> int:
    from avlive.core.components import load_class
    from avlive.deploy import authenticate

    (clip,), plugins = _clips(arguments), map(load_class, arguments.plugin)
    verdict = authenticate.verify(
        arguments.model, arguments.store, arguments.name, clip, prompt=arguments.prompt, plugins=plugins
    )
    _warn_if(synthetic=verdict.synthetic_model)
    print_result(arguments, asdict(verdict), f"{verdict.outcome}: {verdict.reason}\n{_measures(asdict(verdict))}")
    return {"accept": 0, "reject": 1, "undecided": 2}[verdict.outcome]


def serve(arguments: Namespace) -> int:
    from avlive.deploy.server import serving

    serving.serve(arguments.model and _model(arguments), arguments.store, corpus=arguments.corpus, port=arguments.port)
    return 0


def sync(arguments: Namespace) -> int:
    from avlive.deploy import authenticate

    verdict = authenticate.sync(
        _model(arguments), *_clips(arguments), plot=arguments.plot, overwrite=arguments.overwrite
    )
    print_result(arguments, asdict(verdict), f"{verdict.outcome}: {verdict.reason}\n{_measures(asdict(verdict))}")
    return 2 if verdict.live is None else 0


def score(arguments: Namespace) -> int:
    from avlive.core.components import load_class
    from avlive.deploy import batch

    options = {"store": arguments.store, "overwrite": arguments.overwrite, "workers": arguments.workers}
    plugins = map(load_class, arguments.plugin)
    rows = batch.write_verdicts(arguments.model, arguments.manifest, arguments.output, plugins=plugins, **options)
    _warn_if(synthetic=any(row["synthetic_model"] for row in rows))
    print(f"Wrote {arguments.output}: {sum(not row['error'] for row in rows)} of {len(rows)} clips could be judged")
    return 0


def attack(arguments: Namespace) -> int:
    from avlive.deploy import forge

    options = {
        "settings": parse_settings(arguments),
        "seed": arguments.seed,
        "words": arguments.words,
        "overwrite": arguments.overwrite,
    }
    forge.attack(
        arguments.kind, _clips(arguments), arguments.output, model=arguments.model and _model(arguments), **options
    )
    print(f"Wrote {arguments.output}")
    return 0


def inspect(arguments: Namespace) -> int:
    from avlive.deploy import inspection

    model = arguments.model and _model(arguments)
    inspection.inspect(_clips(arguments)[0], arguments.output, model=model, overwrite=arguments.overwrite)
    print(f"Wrote {arguments.output}")
    return 0


def _model(arguments: Namespace) -> Model:
    from avlive.core.components import load_class
    from avlive.deploy.model import load_model

    model = load_model(arguments.model, plugins=map(load_class, arguments.plugin))
    _warn_if(synthetic=model.synthetic)
    return model


def _warn_if(*, synthetic: bool) -> None:
    if synthetic:
        print("avlive: this model was trained on the synthetic demo; it cannot judge real people", file=sys.stderr)


def _clips(arguments: Namespace) -> list[ClipFiles]:
    clips, sounds = arguments.clips, arguments.audio
    if sounds and len(sounds) != len(clips):
        raise InputError(f"give --audio once for each clip: there are {len(clips)} clips and {len(sounds)} sounds")
    return list(zip(clips, sounds, strict=True)) if sounds else clips


def _measures(verdict: dict[str, Any]) -> str:
    given = {key: value for key, value in verdict.items() if value is not None}
    llrs = [f"{key.removesuffix('_llr')} LLR {value:+.2f}" for key, value in given.items() if key.endswith("_llr")]
    offset = [f"audio offset {given['offset_ms']:+.0f} ms"] if "offset_ms" in given else []
    return ", ".join([*llrs, *offset, f"model {given['model_id']}"])
