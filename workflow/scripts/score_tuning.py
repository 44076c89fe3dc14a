from avlive.experiment.fitting import Learner
from avlive.experiment.trial_scores import score_tuning
from avlive.io.linked_arrays import LinkedArrays
from avlive.io.storage import write_columns
from avlive.workflow.job import run_job

with run_job(snakemake) as settings:
    learner = Learner(settings.system.build(), settings.needs, settings.corpus.features())
    protocol = settings.corpus.read_protocol(snakemake.wildcards.protocol, is_tuned=settings.is_tuned)
    model = LinkedArrays(snakemake.input.model)
    scores = score_tuning(learner, protocol, model, snakemake.wildcards.against, settings.conditions)
    write_columns(snakemake.output.scores, scores)
