"""Made-up values with each feature's training distribution, drawn from a model's histograms."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.files.tables.schema import Schema
from cwcf.runtime.drift.drift_monitor import DriftMonitor


def usual_values(monitor: DriftMonitor, schema: Schema, count: int) -> Array:
    """(count, F): each feature's evenly spaced quantiles; NaN if the model knows nothing of it."""
    values = np.full((count, len(schema.features)), np.nan)
    quantiles = (np.arange(count) + 0.5) / count
    histograms = zip(monitor.histograms.edges, monitor.histograms.counts, strict=True)
    for feature, (edges, counts) in enumerate(histograms):
        if not counts.any():
            continue
        below = np.r_[0, counts.cumsum()] / counts.sum()
        bins = below.searchsorted(quantiles) - 1
        within = (quantiles - below[bins]) / (below[bins + 1] - below[bins])
        if levels := schema.levels[feature]:
            # The last bin holds all but the commonest categories. They count as equally common.
            rest = np.setdiff1d(np.arange(len(levels)), edges)
            others = rest[((len(rest) - 1) * within).round().astype(int)] if len(rest) else 0
            values[:, feature] = np.where(bins < len(edges), np.r_[edges, 0][bins], others)
        else:
            ends = np.r_[edges[0], edges, np.fmax(edges[-1], monitor.ranges.high[feature])]
            own = ends[bins] + within * (ends[bins + 1] - ends[bins])
            values[:, feature] = own if (edges % 1).any() else np.ceil(own)  # counts stay whole
    return values
