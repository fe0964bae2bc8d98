"""Healthrisk. No public copy is known, so only a user's table can fill its row."""

from cwcf.data.source import Source

SOURCES = {
    "healthrisk": Source("Healthrisk", "Used in the thesis; not public.", (702, 15, 3), revision=1)
}
