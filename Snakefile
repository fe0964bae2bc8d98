# The cwcf pipeline. docs/pipeline.md lists its targets and config keys.
from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config.yaml"


include: "rules/common.smk"
include: "rules/targets.smk"
include: "rules/machine.smk"


rule all:
    input:
        all_of(None),
    localrule: True
    message:
        "The report is {input[0]}"


include: "rules/data.smk"
include: "rules/costly.smk"
include: "rules/missing.smk"
include: "rules/tradeoff.smk"
include: "rules/budget.smk"
include: "rules/holes.smk"
include: "rules/shared.smk"
include: "rules/transfer.smk"
include: "rules/compare.smk"
include: "rules/report.smk"
