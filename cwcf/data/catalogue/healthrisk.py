"""Healthrisk, a dataset of the thesis. We found no copy, so it runs only if a user has one."""

from cwcf.data.source import Source

SOURCES = {
    "healthrisk": Source(
        "Healthrisk", "Used in the thesis; we found no copy.", (702, 15, 3), revision=1
    )
}
