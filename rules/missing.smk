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
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(MASKS),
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
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(IMPUTER),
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
        training_environment
    resources:
        mem_mb=memory,
        runtime=minutes_of(MISSING),
        gpu=gpus_asked_for,
        attempt=lambda wildcards, attempt: attempt,
    params:
        command=training_command_of(MISSING),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (missing, {wildcards.name})"
    shell:
        RUN
