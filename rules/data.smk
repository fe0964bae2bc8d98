FILES = "data/{dataset}/files.{key}.json"
DATASET = "data/{dataset}/dataset.{key}.npz"
TABLE = "data/{dataset}/table.{key}.npz"
SPLIT = "data/{dataset}/split/{name}.npz"
NORMALISED = "data/{dataset}/normalised/{name}.npz"


localrules:
    fetch,
    split,
    normalise,


rule fetch:
    """Download and verify. Strict: it fails for a dataset out of reach."""
    output:
        f"{FOLDER}/{FILES}",
    log:
        f"{FOLDER}/logs/{FILES}.log",
    conda:
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of("fetch", FILES),
    message:
        "Fetching {wildcards.dataset}"
    shell:
        RUN


rule parse:
    """A built-in dataset as arrays."""
    input:
        ancient(f"{FOLDER}/{FILES}"),
    output:
        f"{FOLDER}/{DATASET}",
    log:
        f"{FOLDER}/logs/{DATASET}.log",
    conda:
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of("parse", DATASET),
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
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of("parse_table", TABLE),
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
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of("split", SPLIT),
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
        f"../envs/{ENVIRONMENT}.yaml"
    resources:
        mem_mb=memory,
        runtime=30,
    params:
        command=command_of("normalise", NORMALISED),
    message:
        "Normalising {wildcards.dataset}, {wildcards.name}"
    shell:
        RUN
