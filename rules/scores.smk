from avlive.systems.base import Fusion
from avlive.systems.chetty_hossain.late_fusion import LateFusion

# Names joined by + are Chetty and Hossain's late fusion, and need no declaring.
LATE_FUSIONS = match_names(find_systems(LateFusion), r"[^/+]+\+[^/]+")
FUSIONS = match_names(find_systems(Fusion), LATE_FUSIONS)


rule score_tuning:
    """Score the trials that fusions are fitted on, in all conditions."""
    input:
        stamp=check_stamp("score_tuning"),
        protocol=get_protocol_files,
        features=get_tuning_features,
        model=rules.calibrate_scores.output.model,
        model_sources=get_model_sources,
    output:
        scores="results/{corpus}/{protocol}/tuning/{system}/{against}.parquet",
    log:
        "results/{corpus}/{protocol}/logs/score_tuning/{system}/{against}.log",
    benchmark:
        "results/{corpus}/{protocol}/benchmarks/score_tuning/{system}/{against}.tsv"
    group:
        batch_as("score_tuning")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=1500, seconds_per_clip=0.5, plug_ins=True),
    params:
        settings=get_tuning_settings,
        code=hash_code("score_tuning"),
    script:
        "../workflow/scripts/score_tuning.py"


rule score_trials:
    """Score the judged live trials, or one attack's, in one condition."""
    input:
        stamp=check_stamp("score_trials"),
        protocol=get_protocol_files,
        features=get_probe_features,
        model=rules.calibrate_scores.output.model,
        model_sources=get_model_sources,
        tuning=get_scores_from_tuning,
    output:
        scores="results/{corpus}/{protocol}/scores/{system}/{against}/{condition}.parquet",
    log:
        "results/{corpus}/{protocol}/logs/score_trials/{system}/{against}/{condition}.log",
    benchmark:
        "results/{corpus}/{protocol}/benchmarks/score_trials/{system}/{against}/{condition}.tsv"
    wildcard_constraints:
        system=match_others(FUSIONS),
    group:
        batch_as("score_trials")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=2000, seconds_per_clip=0.1, plug_ins=True),
    params:
        settings=get_scoring_settings,
        code=hash_code("score_trials"),
    script:
        "../workflow/scripts/score_trials.py"


rule fit_fusion_sigmoid:
    """For each judged split, fit a late fusion: its normalisation, and the sigmoid from noise level to weight."""
    input:
        stamp=check_stamp("fit_fusion_sigmoid"),
        tuning=get_parts_tuning_scores,
    output:
        fusion="results/{corpus}/{protocol}/fusions/{system}/{negatives}.npz",
    log:
        "results/{corpus}/{protocol}/logs/fit_fusion_sigmoid/{system}/{negatives}.log",
    wildcard_constraints:
        system=LATE_FUSIONS,
    group:
        batch_as("fit_fusion_sigmoid")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=1500, seconds_per_clip=0.2, plug_ins=True),
    params:
        settings=get_fusion_settings,
        code=hash_code("fit_fusion_sigmoid"),
    script:
        "../workflow/scripts/fit_fusion_sigmoid.py"


rule fit_fusion:
    """For each judged split, fit any other fusion, the fusions among its parts, and its decision rule."""
    input:
        stamp=check_stamp("fit_fusion"),
        tuning=get_parts_tuning_scores,
    output:
        fusion="results/{corpus}/{protocol}/fusions/{system}/{negatives}.npz",
    log:
        "results/{corpus}/{protocol}/logs/fit_fusion/{system}/{negatives}.log",
    wildcard_constraints:
        system=match_others(LATE_FUSIONS),
    group:
        batch_as("fit_fusion")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=1500, seconds_per_clip=0.2, plug_ins=True),
    params:
        settings=get_fusion_settings,
        code=hash_code("fit_fusion"),
    script:
        "../workflow/scripts/fit_fusion.py"


rule fuse_scores:
    """Turn the plain systems' scores of some trials into a fusion's."""
    input:
        stamp=check_stamp("fuse_scores"),
        fusion=get_fusion,
        scores=get_parts_scores,
    output:
        scores="results/{corpus}/{protocol}/scores/{system}/{against}/{condition}.parquet",
    log:
        "results/{corpus}/{protocol}/logs/fuse_scores/{system}/{against}/{condition}.log",
    wildcard_constraints:
        system=FUSIONS,
    group:
        batch_as("fuse_scores")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    threads: get_threads
    resources:
        **estimate_resources(mem_mb=500, seconds_per_clip=0.02, plug_ins=True),
    params:
        settings=get_fused_score_settings,
        code=hash_code("fuse_scores"),
    script:
        "../workflow/scripts/fuse_scores.py"
