COSTLY = "runs/costly/{dataset}/{method}/{name}.json"


rule train_costly:
    """Chapters 3 and 5: one dataset, method and seed."""
    input:
        inputs_of(COSTLY),
    output:
        f"{FOLDER}/{COSTLY}",
    log:
        f"{FOLDER}/logs/{COSTLY}.log",
    conda:
        training_environment
    resources:
        mem_mb=memory,
        runtime=minutes_of(COSTLY),
        gpu=gpus_asked_for,
        attempt=lambda wildcards, attempt: attempt,
    params:
        command=training_command_of(COSTLY),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (costly, {wildcards.name})"
    shell:
        RUN
