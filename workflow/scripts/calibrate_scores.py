from avlive.experiment.fitting import Learner
from avlive.experiment.training import fit_decision_rules, get_background_prefix
from avlive.io.linked_arrays import Link, save_linked_arrays
from avlive.io.storage import load_arrays, read_columns
from avlive.workflow.job import run_job

with run_job(snakemake, private=True) as settings:
    learner = Learner(settings.system.build(), settings.needs, settings.corpus.features())
    protocol = settings.corpus.read_protocol(snakemake.wildcards.protocol, is_tuned=settings.is_tuned)
    backgrounds, enrolments = load_arrays(snakemake.input.background), load_arrays(snakemake.input.enrolments)
    carried_tuning = list(map(read_columns, snakemake.input.carried_tuning))
    rules, known_scores = fit_decision_rules(learner, protocol, backgrounds, enrolments, carried_tuning)
    links = [
        Link(snakemake.input.background, get_background_prefix(split), f"{name}/model/")
        for name, split in protocol.splits.items()
    ]
    save_linked_arrays(snakemake.output.model, rules | known_scores, [*links, Link(snakemake.input.enrolments)])
