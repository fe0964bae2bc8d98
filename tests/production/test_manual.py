"""The examples of docs/production.md, run as they stand on the tests' own Spark."""

import re
import shlex
from pathlib import Path

import pytest

from cwcf.cli import main

pytestmark = [
    pytest.mark.brief("teacher", "trees"),
    pytest.mark.slow,
    pytest.mark.xdist_group("engines"),
]
PAGE = (Path(__file__).parents[2] / "docs" / "production.md").read_text("utf-8")


def test_the_examples(spark, duckdb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.S))
    # Spark resolves a path against the folder in which it was started.
    exec(program.replace('"answers.parquet"', repr(str(tmp_path / "answers"))), names := {})
    assert names["out"].reasons[names["refused"]] and names["estimator"].model_.plan
    names["model"].save("model.cwcf")
    for command in re.findall(r"^cwcf (export .*)", PAGE, re.M):
        assert main(shlex.split(command)) == 0
    for name in ("answers.sql", "next.sql"):
        assert names["engine"].sql(Path(name).read_text()).df()["label"].notna().all()
