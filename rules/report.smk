rule summarise:
    """Every selected run in one file."""
    input:
        lambda wildcards: selected_runs(None),
    output:
        f"{FOLDER}/summary/{{key}}.json",
    log:
        f"{FOLDER}/logs/summary/{{key}}.log",
    localrule: True
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        command=lambda wildcards: summary_command(None),
    message:
        "Gathering the runs"
    shell:
        RUN


rule report:
    """Intervals, verdicts, tables, figures and the page."""
    input:
        lambda wildcards: summary_of(None),
    output:
        report(f"{FOLDER}/report.html", category="Report"),
        report(f"{FOLDER}/runs.csv", category="Runs"),
        report(f"{FOLDER}/timings.csv", category="Runs"),
        report(directory(f"{FOLDER}/tables"), patterns=["{table}.csv"], category="Tables"),
        report(directory(f"{FOLDER}/figures"), patterns=["{figure}.svg"], category="Figures"),
    log:
        f"{FOLDER}/logs/report.log",
    localrule: True
    conda:
        "../envs/cpu.yaml"
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        command=lambda wildcards: report_command(None),
    message:
        "Writing {output[0]}"
    shell:
        RUN


use rule summarise as summarise_dataset with:
    input:
        lambda wildcards: selected_runs(wildcards.dataset),
    output:
        f"{FOLDER}/{{dataset}}/summary/{{key}}.json",
    log:
        f"{FOLDER}/logs/{{dataset}}/summary/{{key}}.log",
    params:
        command=lambda wildcards: summary_command(wildcards.dataset),


use rule report as report_dataset with:
    input:
        lambda wildcards: summary_of(wildcards.dataset),
    output:
        report(f"{FOLDER}/{{dataset}}/report.html", category="Report"),
        report(f"{FOLDER}/{{dataset}}/runs.csv", category="Runs"),
    log:
        f"{FOLDER}/logs/{{dataset}}/report.log",
    params:
        command=lambda wildcards: report_command(wildcards.dataset),


for target in DATASETS:

    rule:
        name:
            target
        input:
            all_of(target),
        localrule: True
        message:
            "The report is {input[0]}"


rule report_only:
    """The report from the runs that exist. Never trains."""
    log:
        f"{FOLDER}/logs/report_only.log",
    localrule: True
    conda:
        "../envs/cpu.yaml"
    params:
        command=lambda wildcards: command("report_only", config=config_file()),
    message:
        "Writing the report from the runs that exist"
    shell:
        "{params.command:q} 2> {log:q}"


use rule report_only as estimate with:
    log:
        f"{FOLDER}/logs/estimate.log",
    params:
        command=lambda wildcards: command("estimate", config=config_file(), cores=workflow.cores),
    message:
        "Counting the jobs that are left"


rule unknown:
    """Gives a mistyped target an error that names the valid ones."""
    input:
        unknown_target,
    output:
        touch(r"{target,[\w-]+}"),
    log:
        f"{FOLDER}/logs/{{target}}.log",
