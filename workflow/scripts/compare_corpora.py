from avlive.report.cross_corpus import write_side_by_side
from avlive.workflow.job import run_job

with run_job(snakemake) as settings:
    write_side_by_side(settings.results, settings.outlines)
