TITLES = "data/{dataset}/titles.{key}.npz"
TRANSFER = "runs/transfer/{dataset}/{method}/{name}.json"


localrules:
    embed,


rule embed:
    """Pretrained embeddings of the features' titles."""
    input:
        inputs_of(TITLES),
    output:
        f"{FOLDER}/{TITLES}",
    log:
        f"{FOLDER}/logs/{TITLES}.log",
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(TITLES),
    message:
        "Embedding the titles of {wildcards.dataset}"
    shell:
        RUN


rule train_transfer:
    """A few rows of a new table: one dataset, method and seed."""
    input:
        inputs_of(TRANSFER),
    output:
        f"{FOLDER}/{TRANSFER}",
    log:
        f"{FOLDER}/logs/{TRANSFER}.log",
    conda:
        training_environment
    resources:
        mem_mb=memory,
        runtime=minutes_of(TRANSFER),
        gpu=gpus_asked_for,
        attempt=lambda wildcards, attempt: attempt,
    params:
        command=training_command_of(TRANSFER),
    message:
        "Training {wildcards.method} on {wildcards.dataset} (transfer, {wildcards.name})"
    shell:
        RUN
