from avlive.io.storage import read_csv_columns, save_arrays
from avlive.workflow.job import run_job

with run_job(snakemake) as settings:
    [clip_ids] = read_csv_columns(snakemake.input.manifest, ["clip"])
    save_arrays(snakemake.output.trials, settings.trials.index_rows(clip_ids)._asdict() if settings.trials else {})
