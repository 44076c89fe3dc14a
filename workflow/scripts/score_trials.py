from avlive.experiment.fitting import Learner
from avlive.experiment.trial_scores import score_trials
from avlive.io.linked_arrays import LinkedArrays
from avlive.io.storage import read_columns, write_columns
from avlive.workflow.job import record_origin, run_job

with run_job(snakemake) as settings:
    learner = Learner(settings.system.build(), settings.needs, settings.corpus.features())
    protocol = settings.corpus.read_protocol(snakemake.wildcards.protocol, is_tuned=settings.is_tuned)
    against, condition = snakemake.wildcards.against, snakemake.wildcards.condition
    tuning = read_columns(snakemake.input.tuning) if snakemake.input.tuning else None
    model = LinkedArrays(snakemake.input.model)
    write_columns(snakemake.output.scores, score_trials(learner, protocol, model, against, condition, tuning))
    record_origin(settings.origin)
