"""Healthrisk. We found no copy, so only a user's table can fill its row."""

from cwcf.data.source import Source

SOURCES = {
    "healthrisk": Source(
        "Healthrisk", "Used in the thesis; we found no copy.", (702, 15, 3), revision=1
    )
}
