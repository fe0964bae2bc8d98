"""Downloads are jobs. Every dataset here is embedded or published on 127.0.0.1."""

import hashlib

import pandas as pd
import pytest

from harness import Workflow
from publisher import publishing

pytestmark = pytest.mark.slow

ROWS = "".join(f"{row % 2 + row / 100},{row % 7},{row % 2}\n" for row in range(60)).encode()
READER = """
import numpy as np
from cwcf.data.rows import Dataset
from cwcf.data.source import File, Source

SOURCES = {{"toy": Source("Toy", "", (60, 2, 2), "toy", (File("toy.csv", "{url}", "{sha256}"),))}}

def read(name, files):
    table = np.loadtxt(files[0], delimiter=",")
    return Dataset(table[:, :2], table[:, 2].astype(int), ["a", "b"], ["no", "yes"])
"""


def test_a_failed_download_is_listed_and_tried_again_by_the_next_run(tmp_path):
    contents = {study: {"datasets": []} for study in ("missing", "tradeoff")}
    contents["costly"] = {"datasets": ["wine", "toy"]}
    config = {"preset": "quick", "studies": "costly", "methods": "svm", "seeds": 1}
    workflow = Workflow(tmp_path, own_copy=True, contents=contents, **config)
    del workflow.environment["CWCF_OFFLINE"]
    workflow.environment |= {"CWCF_CACHE": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}

    # Wine's file is then written, and its job not yet over, as Snakemake plans again after toy's.
    for script, seconds in [("try_fetch", 1), ("fetch", 4)]:
        with (tmp_path / "workflow_scripts" / f"{script}.py").open("a") as file:
            file.write(f"import atexit, time\natexit.register(time.sleep, {seconds})\n")

    def reported():
        return set(pd.read_csv(workflow.results / "runs.csv")["dataset"])

    with publishing(ROWS) as server:
        reader = READER.format(url=server.url, sha256=hashlib.sha256(ROWS).hexdigest())
        (tmp_path / "cwcf" / "data" / "catalogue" / "toy.py").write_text(reader)
        assert workflow.planned() == {("svm", "wine", "0"), ("svm", "toy", "0")}
        assert not server.starts

        server.script = [404]
        assert "Left out: toy is out of reach: 127.0.0.1" in workflow.run()
        assert "answered 404" in (workflow.results / "report.html").read_text("utf-8")
        assert reported() == {"wine"}
        workflow.run("--report", "own.html")
        assert workflow.planned() == {("svm", "toy", "0")} and len(server.starts) == 1

        assert "Left out" not in workflow.run()
        assert reported() == {"wine", "toy"} and len(server.starts) == 2
        assert "Nothing to be done" in workflow.run()
