# Snakemake reads this by itself, so that the plain command resumes after any kind of stop.
keep-going: true
# The workflow takes a lock of its own, which dies with its process.
nolock: true
# Outputs are renamed into place once whole, so one that exists is finished.
ignore-incomplete: true
# File names hold a hash of revision, data and settings; other triggers would only add false alarms.
rerun-triggers: [mtime]
# The default scheduler needs a solver, and crawls at thousands of jobs.
scheduler: greedy
scheduler-subsample: 50
# Its reasons list every input of the report, which drowns the progress.
quiet: [reason]
