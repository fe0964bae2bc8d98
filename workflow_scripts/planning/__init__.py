"""From the config to the jobs. The Snakefile imports this, so it stays light."""
