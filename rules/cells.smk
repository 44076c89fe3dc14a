rule write_groups:
    """Write each clip's values in the columns of `group_by`. Only the rules that measure read them."""
    input:
        stamp=check_stamp("write_groups"),
        manifest=lambda wildcards: locate(wildcards.corpus).manifest,
    output:
        groups="results/{corpus}/groups.json",
    log:
        "results/{corpus}/logs/write_groups.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=300),
    params:
        settings=lambda wildcards: {"groups": hash_param(get_plan(wildcards.corpus).groups)},
        code=hash_code("write_groups"),
    script:
        "../workflow/scripts/write_groups.py"


rule measure_cell:
    """Measure one system against impostors or one attack, in one condition."""
    input:
        stamp=check_stamp("measure_cell"),
        scores=get_cell_scores,
        groups=get_groups,
    output:
        cell="results/{corpus}/{protocol}/cells/{system}/{against}/{condition}.json",
    log:
        "results/{corpus}/{protocol}/logs/measure_cell/{system}/{against}/{condition}.log",
    group:
        batch_as("measure_cell")
    localrule: IN_SUBMISSION
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=500, seconds_per_clip=0.05),
    params:
        settings=get_cell_settings,
        code=hash_code("measure_cell"),
    script:
        "../workflow/scripts/measure_cell.py"


# A plain system is tuned on clean trials, so it needs no noisy features unless it is a part of a fusion.
use rule score_tuning as score_clean_tuning with:
    input:
        stamp=check_stamp("score_clean_tuning"),
        protocol=get_protocol_files,
        features=lambda wildcards: list_system_features(wildcards, wildcards.against, (CLEAN,)),
        model=rules.calibrate_scores.output.model,
        model_sources=get_model_sources,
    output:
        scores="results/{corpus}/{protocol}/clean-tuning/{system}/{against}.parquet",
    log:
        "results/{corpus}/{protocol}/logs/score_clean_tuning/{system}/{against}.log",
    benchmark:
        "results/{corpus}/{protocol}/benchmarks/score_clean_tuning/{system}/{against}.tsv"
    params:
        settings=lambda wildcards: get_tuning_settings(wildcards) | {"conditions": [CLEAN]},
        code=hash_code("score_tuning"),


rule measure_tuning_eer:
    """For each judged split, measure one point of a grid on that split's tuning trials."""
    input:
        stamp=check_stamp("measure_tuning_eer"),
        tuning=get_point_tuning_scores,
        fusion=get_point_fusion,
    output:
        eers="results/{corpus}/{protocol}/grids/{system}/{against}.json",
    log:
        "results/{corpus}/{protocol}/logs/measure_tuning_eer/{system}/{against}.log",
    group:
        batch_as("measure_tuning_eer")
    localrule: IN_SUBMISSION
    conda:
        get_environment
    resources:
        **estimate_resources(mem_mb=1500, seconds_per_clip=0.02),
    params:
        settings=get_tuning_eer_settings,
        code=hash_code("measure_tuning_eer"),
    script:
        "../workflow/scripts/measure_tuning_eer.py"


rule select_grid_point:
    """Give each judged split the point with the lowest tuning EER, and measure the judged trials as one cell."""
    input:
        stamp=check_stamp("select_grid_point"),
        tuning_eers=get_tuning_eers,
        scores=get_grid_scores,
        groups=get_groups,
    output:
        cell="results/{corpus}/{protocol}/grids/{sweep}.json",
    log:
        "results/{corpus}/{protocol}/logs/select_grid_point/{sweep}.log",
    wildcard_constraints:
        sweep="sweep-[^/]+",
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=1500, seconds_per_clip=0.05),
    params:
        settings=get_selection_settings,
        code=hash_code("select_grid_point"),
    script:
        "../workflow/scripts/select_grid_point.py"


rule collect_cells:
    """Put the declared tables' cells in one file."""
    input:
        stamp=check_stamp("collect_cells"),
        cells=get_declared_cells,
    output:
        table="results/{corpus}/cells.csv",
    log:
        "results/{corpus}/logs/collect_cells.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **estimate_resources(mem_mb=300),
    params:
        settings=get_cell_table_settings,
        code=hash_code("collect_cells"),
    script:
        "../workflow/scripts/collect_cells.py"
