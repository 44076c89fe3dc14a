"""The Python API: the operations of the command line. Faults in the input raise `InputError`."""

from avlive.core.errors import InputError, UnusableClip
from avlive.deploy.authenticate import enrol, sync, verify
from avlive.deploy.batch import score
from avlive.deploy.challenges import challenge
from avlive.deploy.comparison import compare_files, metrics
from avlive.deploy.forge import attack
from avlive.deploy.inspection import inspect
from avlive.deploy.model import Model, load_model
from avlive.deploy.server.serving import serve
from avlive.deploy.verdicts import SyncVerdict, Verdict
from avlive.deploy.workflow import init, run, snakefile
from avlive.evaluation.costs import Costs
from avlive.study.in_memory import evaluate
from avlive.workflow.fresh_scores import compare_systems

__all__ = [
    "Costs",
    "InputError",
    "Model",
    "SyncVerdict",
    "UnusableClip",
    "Verdict",
    "attack",
    "challenge",
    "compare_files",
    "compare_systems",
    "enrol",
    "evaluate",
    "init",
    "inspect",
    "load_model",
    "metrics",
    "run",
    "score",
    "serve",
    "snakefile",
    "sync",
    "verify",
]
