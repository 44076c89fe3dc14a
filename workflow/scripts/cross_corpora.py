from avlive.report.cross_corpus import write_cross_corpus
from avlive.workflow.job import run_job

with run_job(snakemake) as settings:
    write_cross_corpus(settings.results, settings.outlines)
