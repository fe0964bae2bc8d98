"""Embed the titles of a table's features, and of the tables that `transfer` pretrains on."""

from cwcf.data.rows import Dataset
from cwcf.data.split import save_arrays
from cwcf.data.titles import embedded


def main(data: str, model: str, titles: dict[str, list[str]], output: str) -> None:
    """`titles` are by table, with "own" for that of `data`. If it has none, its headers serve."""
    titles["own"] = titles["own"] or Dataset.load(data).features
    save_arrays(output, {table: embedded(words, model) for table, words in titles.items()})
