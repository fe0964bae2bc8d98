PREDICTOR = "data/{dataset}/predictor/{name}.npz"
SHARED = "runs/shared/{dataset}/{method}/{name}.json"


rule fit_predictor:
    """The classifier that all agents of a split share."""
    input:
        inputs_of(PREDICTOR),
    output:
        f"{FOLDER}/{PREDICTOR}",
    log:
        f"{FOLDER}/logs/{PREDICTOR}.log",
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(PREDICTOR),
    message:
        "Fitting the shared predictor on {wildcards.dataset}, {wildcards.name}"
    shell:
        RUN


rule train_shared:
    """One dataset, agent and seed, scored with the shared predictor too."""
    input:
        inputs_of(SHARED),
    output:
        f"{FOLDER}/{SHARED}",
    log:
        f"{FOLDER}/logs/{SHARED}.log",
    conda:
        training_environment
    resources:
        mem_mb=memory,
        runtime=minutes_of(SHARED),
        gpu=gpus_asked_for,
        attempt=lambda wildcards, attempt: attempt,
    params:
        command=training_command_of(SHARED),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (shared, {wildcards.name})"
    shell:
        RUN
