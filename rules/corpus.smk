rule ingest_corpus:
    """Write the corpus, whatever its layout, as one manifest, and delete what came from clips that it has lost."""
    input:
        stamp=check_stamp("ingest_corpus"),
    output:
        manifest="results/{corpus}/manifest.csv",
    log:
        "results/{corpus}/logs/ingest_corpus.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=300, seconds_per_clip=0.01),
    params:
        settings=get_ingestion_settings,
        code=hash_code("ingest_corpus"),
    script:
        "../workflow/scripts/ingest_corpus.py"


rule generate_demo:
    """Render one synthetic speaker's recordings."""
    input:
        stamp=check_stamp("generate_demo"),
    output:
        recordings=directory("results/{corpus}/media/{speaker}"),
    log:
        "results/{corpus}/logs/generate_demo/{speaker}.log",
    benchmark:
        "results/{corpus}/benchmarks/generate_demo/{speaker}.tsv"
    group:
        batch_as("generate_demo")
    localrule: IN_SUBMISSION
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=500, minutes=10),
    params:
        settings=lambda wildcards: {"demo": STUDY.config.demo},
        code=hash_code("generate_demo"),
    script:
        "../workflow/scripts/generate_demo.py"


checkpoint download_vidtimit:
    """Fetch the official release. Its clips are known only afterwards, hence a checkpoint."""
    input:
        stamp=check_stamp("download_vidtimit"),
    output:
        speakers="results/{corpus}/downloaded.txt",
    log:
        "results/{corpus}/logs/download_vidtimit.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=500, minutes=720),
    params:
        settings=get_download_settings,
        code=hash_code("download_vidtimit"),
    script:
        "../workflow/scripts/download_vidtimit.py"


rule find_copies:
    """Compare all decoded audio, so that no recording is probed against itself."""
    input:
        stamp=check_stamp("find_copies"),
        manifest=rules.ingest_corpus.output.manifest,
        audio=get_audio_with_training_corpora,
    output:
        copies="results/{corpus}/copies.csv",
    log:
        "results/{corpus}/logs/find_copies.log",
    benchmark:
        "results/{corpus}/benchmarks/find_copies.tsv"
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=1000, seconds_per_clip=0.05),
    params:
        settings=get_copy_settings,
        code=hash_code("find_copies"),
    script:
        "../workflow/scripts/find_copies.py"


rule write_trial_list:
    """Write the corpus's own trial list, if it has one, by the rows of its manifest."""
    input:
        stamp=check_stamp("write_trial_list"),
        manifest=rules.ingest_corpus.output.manifest,
    output:
        trials="results/{corpus}/given/trial-list.npz",
    log:
        "results/{corpus}/logs/write_trial_list.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=300, seconds_per_clip=0.01),
    params:
        settings=lambda wildcards: {"trials": hash_param(get_plan(wildcards.corpus).listed)},
        code=hash_code("write_trial_list"),
    script:
        "../workflow/scripts/write_trial_list.py"


rule write_protocol:
    """Fix the splits, and list the clips that each is fitted on, enrols on and is probed with."""
    input:
        stamp=check_stamp("write_protocol"),
        manifests=get_manifests,
        copies=get_copies,
        trials=get_trial_list,
    output:
        design="results/{corpus}/{protocol}/design.json",
        lists="results/{corpus}/{protocol}/lists.csv",
    log:
        "results/{corpus}/{protocol}/logs/write_protocol.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=300, seconds_per_clip=0.01),
    params:
        settings=get_protocol_settings,
        code=hash_code("write_protocol"),
    script:
        "../workflow/scripts/write_protocol.py"
