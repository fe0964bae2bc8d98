"""Train and test one classifier of the transfer study."""

from functools import partial
from typing import Any

from cwcf.data.rows import Dataset
from cwcf.data.source import SOURCE_TABLES
from cwcf.data.split import load_arrays
from cwcf.learners.training.missing_task import SourceTable
from cwcf.research.studies.transfer import run_job
from training import train


def main(titles: str, **job: Any) -> None:
    vectors, tables = (
        load_arrays(titles),
        {name: Dataset.load(job.pop(name)) for name in SOURCE_TABLES},
    )
    sources = tuple(
        SourceTable(table.rows, len(table.classes), vectors[name]) for name, table in tables.items()
    )
    train(partial(run_job, title_vectors=vectors["own"], sources=sources), **job)
