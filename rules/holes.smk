HOLES = "runs/holes/{dataset}/{method}/{name}.json"


rule train_holes:
    """Training rows with holes: one dataset, method and seed, at every share of holes."""
    input:
        inputs_of(HOLES),
    output:
        f"{FOLDER}/{HOLES}",
    log:
        f"{FOLDER}/logs/{HOLES}.log",
    conda:
        training_environment
    resources:
        mem_mb=memory,
        runtime=minutes_of(HOLES),
        gpu=gpus_asked_for,
        attempt=lambda wildcards, attempt: attempt,
    params:
        command=training_command_of(HOLES),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (holes, {wildcards.name})"
    shell:
        RUN
