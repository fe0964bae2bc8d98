TRADEOFF = "runs/tradeoff/{dataset}/{method}/{name}.json"


rule train_tradeoff:
    """The poster: one dataset, method, seed and lambda."""
    input:
        inputs_of(TRADEOFF),
    output:
        f"{FOLDER}/{TRADEOFF}",
    log:
        f"{FOLDER}/logs/{TRADEOFF}.log",
    conda:
        training_environment
    resources:
        mem_mb=memory,
        runtime=minutes_of(TRADEOFF),
        gpu=gpus_asked_for,
        attempt=lambda wildcards, attempt: attempt,
    params:
        command=training_command_of(TRADEOFF),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (tradeoff, {wildcards.name})"
    shell:
        RUN
