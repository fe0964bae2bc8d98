FILES = "data/{dataset}/files.{key}.json"
DATASET = "data/{dataset}/dataset.{key}.npz"
TABLE = "data/{dataset}/table.{key}.npz"
SPLIT = "data/{dataset}/split/{name}.npz"
NORMALISED = "data/{dataset}/normalised/{name}.npz"


localrules:
    fetch,
    try_fetch,
    split,
    normalise,


rule fetch:
    """Download and verify. Strict: it fails for a dataset out of reach."""
    output:
        f"{FOLDER}/{FILES}",
    log:
        f"{FOLDER}/logs/{FILES}.log",
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(FILES),
    message:
        "Fetching {wildcards.dataset}"
    shell:
        RUN


checkpoint try_fetch:
    """Download a dataset that nobody named. The output holds the reason if that failed."""
    output:
        f"{FOLDER}/{ATTEMPT}",
    log:
        f"{FOLDER}/logs/data/{{dataset}}/attempt.log",
    conda:
        "../envs/cpu.yaml"
    params:
        command=lambda wildcards, output: command(
            "try_fetch",
            dataset=wildcards.dataset,
            sources=PLAN.source_tables(wildcards.dataset),
            output=output[0],
        ),
    message:
        "Trying to fetch {wildcards.dataset}"
    shell:
        RUN


rule parse:
    """A built-in dataset as arrays."""
    input:
        fetched_files,
    output:
        f"{FOLDER}/{DATASET}",
    log:
        f"{FOLDER}/logs/{DATASET}.log",
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(DATASET),
    message:
        "Reading {wildcards.dataset}"
    shell:
        RUN


rule parse_table:
    """A user's table as arrays."""
    output:
        f"{FOLDER}/{TABLE}",
    log:
        f"{FOLDER}/logs/{TABLE}.log",
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(TABLE),
    message:
        "Reading {wildcards.dataset}"
    shell:
        RUN


rule split:
    """The rows of one seed, shared by all methods."""
    input:
        inputs_of(SPLIT),
    output:
        f"{FOLDER}/{SPLIT}",
    log:
        f"{FOLDER}/logs/{SPLIT}.log",
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(SPLIT),
    message:
        "Splitting {wildcards.dataset}, {wildcards.name}"
    shell:
        RUN


rule normalise:
    """The scaling into [0, 1], from training rows alone."""
    input:
        inputs_of(NORMALISED),
    output:
        f"{FOLDER}/{NORMALISED}",
    log:
        f"{FOLDER}/logs/{NORMALISED}.log",
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of(NORMALISED),
    message:
        "Normalising {wildcards.dataset}, {wildcards.name}"
    shell:
        RUN
