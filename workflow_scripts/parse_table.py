"""Read a user's table into arrays."""

from typing import Any

from cwcf.data.user_dataset import read_dataset


def main(table: dict[str, Any], output: str) -> None:
    read_dataset(**table).save(output)
