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
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes_of(COSTLY),
        gpu=gpu_of(COSTLY),
    params:
        command=command_of("train_costly", COSTLY),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (costly, {wildcards.name})"
    shell:
        RUN
