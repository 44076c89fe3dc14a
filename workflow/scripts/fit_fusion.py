from avlive.components import build
from avlive.io.storage import save_arrays
from avlive.study.fusions import fit_folds, read_parts
from avlive.study.job import job
from avlive.study.manifest import load_protocol

with job(snakemake.log[0]):
    settings = snakemake.params.settings
    fusion = build(settings["fusion"])
    protocol = load_protocol(snakemake.input.manifest, settings["protocol"], settings["design"])
    fitted = fit_folds(
        fusion,
        read_parts(fusion, snakemake.input.tuning),
        negatives=snakemake.wildcards.negatives.split("+"),
        tuned_on=protocol.tuned_on,
    )
    save_arrays(snakemake.output.fusion, fitted)
