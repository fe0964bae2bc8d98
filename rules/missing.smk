MASKS = "data/{dataset}/masks/{name}.npz"
IMPUTER = "data/{dataset}/imputer/{name}.npz"
MISSING = "runs/missing/{dataset}/{method}/{name}.json"


localrules:
    mask,


rule mask:
    """The missing-value splits: masks, not copies of the data."""
    input:
        inputs_of(MASKS),
    output:
        f"{FOLDER}/{MASKS}",
    log:
        f"{FOLDER}/logs/{MASKS}.log",
    conda:
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of("mask", MASKS),
    message:
        "Drawing holes in {wildcards.dataset}, {wildcards.name}"
    shell:
        RUN


rule impute:
    """MICE, fitted once for all the methods that use it."""
    input:
        inputs_of(IMPUTER),
    output:
        f"{FOLDER}/{IMPUTER}",
    log:
        f"{FOLDER}/logs/{IMPUTER}.log",
    conda:
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of("impute", IMPUTER),
    message:
        "Fitting MICE on {wildcards.dataset}, {wildcards.name}"
    shell:
        RUN


rule train_missing:
    """Chapter 4: one dataset, method and seed."""
    input:
        inputs_of(MISSING),
    output:
        f"{FOLDER}/{MISSING}",
    log:
        f"{FOLDER}/logs/{MISSING}.log",
    conda:
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes_of(MISSING),
        gpu=gpu_of(MISSING),
    params:
        command=command_of("train_missing", MISSING),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (missing, {wildcards.name})"
    shell:
        RUN
