"""The pipeline's datasets: the catalogue, downloads, splits and masks."""
