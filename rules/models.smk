from avlive.systems.chetty_hossain.gmm_ubm import GmmUbm

GMM_UBM_SYSTEMS = match_names(find_systems(GmmUbm))


rule fit_cma_projection:
    """For each split, fit the eigenlips and the cross-modal projection (LSA, CFA or CCA). `theta` applies later."""
    input:
        stamp=check_stamp("fit_cma_projection"),
        protocol=get_protocol_files,
        features=get_training_features,
    output:
        projection="results/{corpus}/{protocol}/projections/{system}.npz",
    log:
        "results/{corpus}/{protocol}/logs/fit_cma_projection/{system}.log",
    benchmark:
        "results/{corpus}/{protocol}/benchmarks/fit_cma_projection/{system}.tsv"
    group:
        batch_as("fit_cma_projection")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=2000, seconds_per_clip=0.2, plug_ins=True),
    params:
        settings=get_stage_settings("projection"),
        code=hash_code("fit_cma_projection"),
    script:
        "../workflow/scripts/fit_cma_projection.py"


rule train_ubm:
    """For each split, train the universal background models of a GMM-UBM system by EM."""
    input:
        stamp=check_stamp("train_ubm"),
        protocol=get_protocol_files,
        features=get_training_features,
        projection=get_projection,
    output:
        background="results/{corpus}/{protocol}/backgrounds/{system}.npz",
    log:
        "results/{corpus}/{protocol}/logs/train_ubm/{system}.log",
    benchmark:
        "results/{corpus}/{protocol}/benchmarks/train_ubm/{system}.tsv"
    wildcard_constraints:
        system=GMM_UBM_SYSTEMS,
    group:
        batch_as("train_ubm")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=2000, seconds_per_clip=0.2, plug_ins=True),
    params:
        settings=get_stage_settings("background"),
        code=hash_code("train_ubm"),
    script:
        "../workflow/scripts/train_ubm.py"


rule train_model:
    """For each split, fit the background model of any other system."""
    input:
        stamp=check_stamp("train_model"),
        protocol=get_protocol_files,
        features=get_training_features,
        projection=get_projection,
    output:
        background="results/{corpus}/{protocol}/backgrounds/{system}.npz",
    log:
        "results/{corpus}/{protocol}/logs/train_model/{system}.log",
    benchmark:
        "results/{corpus}/{protocol}/benchmarks/train_model/{system}.tsv"
    wildcard_constraints:
        system=match_others(GMM_UBM_SYSTEMS),
    group:
        batch_as("train_model")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=2000, seconds_per_clip=0.4, plug_ins=True),
    params:
        settings=get_stage_settings("background"),
        code=hash_code("train_model"),
    script:
        "../workflow/scripts/train_model.py"


rule enroll_speakers:
    """For each split, enrol its speakers: in a GMM-UBM system, by MAP adaptation of the UBM's means."""
    input:
        stamp=check_stamp("enroll_speakers"),
        protocol=get_protocol_files,
        features=get_clean_features,
        background=get_background,
    output:
        enrolments="results/{corpus}/{protocol}/enrolments/{system}.npz",
    log:
        "results/{corpus}/{protocol}/logs/enroll_speakers/{system}.log",
    benchmark:
        "results/{corpus}/{protocol}/benchmarks/enroll_speakers/{system}.tsv"
    group:
        batch_as("enroll_speakers")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=2000, seconds_per_clip=0.2, plug_ins=True),
    params:
        settings=get_stage_settings("enrolment"),
        code=hash_code("enroll_speakers"),
    script:
        "../workflow/scripts/enroll_speakers.py"


rule calibrate_scores:
    """For each judged split, fit the calibration and the threshold on the clean tuning trials."""
    input:
        stamp=check_stamp("calibrate_scores"),
        protocol=get_protocol_files,
        features=get_calibration_features,
        background=get_background,
        enrolments=get_enrolments,
        carried_tuning=get_carried_tuning_scores,
    output:
        model="results/{corpus}/{protocol}/models/{system}.npz",
    log:
        "results/{corpus}/{protocol}/logs/calibrate_scores/{system}.log",
    group:
        batch_as("calibrate_scores")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=2000, seconds_per_clip=0.2, plug_ins=True),
    params:
        settings=get_calibration_settings,
        code=hash_code("calibrate_scores"),
    script:
        "../workflow/scripts/calibrate_scores.py"
