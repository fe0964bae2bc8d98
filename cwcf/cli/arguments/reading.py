"""The flags that say how a table is read."""

import argparse

TABLE = "a CSV or other text table, a workbook, or a Parquet, JSON, ARFF, Stata, SPSS or SAS file"


def add_reading(command: argparse.ArgumentParser, has_table: bool) -> None:
    add = command.add_argument_group(
        "reading (a model remembers the decimal mark, codes and boxes)"
    ).add_argument
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if it is in doubt")
    add("--encoding", metavar="NAME", help="of text that is not Unicode or Windows-1252: cp1251")
    if has_table:
        add("--sheet", metavar="NAME", help="the workbook's sheet that holds the cases")
        add(
            "--header",
            metavar="ROW|none",
            help="the header's row; with none, columns are 1, 2, ...",
        )
        add(
            "--missing",
            action="append",
            default=[],
            metavar="CODE[,CODE]",
            help="more codes that mean missing, as in --missing=-999,UNK",
        )
        add("--date-order", choices=["dmy", "mdy"], help="of day and month, if it is in doubt")
        add_columns(command, "--blank-is-no", "in which an empty cell is an unticked box")


def add_columns(command: argparse.ArgumentParser, flag: str, purpose: str) -> None:
    command.add_argument(
        flag,
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMNS",
        help=f"columns {purpose}, with commas between",
    )
