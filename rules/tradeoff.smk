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
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes_of(TRADEOFF),
        gpu=gpu_of(TRADEOFF),
    params:
        command=command_of("train_tradeoff", TRADEOFF),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (tradeoff, {wildcards.name})"
    shell:
        RUN
