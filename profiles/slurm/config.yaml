# snakemake --profile profiles/slurm --config preset=full
# Rules declare their own memory, run time and GPU. Add your site's account and partition with
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
latency-wait: 60
local-cores: 2
# A job that hits its time limit or is pre-empted resumes from its checkpoint. The workflow adds
# as many retries as its longest training needs under `max_job_hours`.
retries: 2
