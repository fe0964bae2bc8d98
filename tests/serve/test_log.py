"""No value of a case reaches the service's log, and no text of a final model reaches its caller."""

import runpy

import numpy as np
import pandas as pd
import pytest

import cwcf
from service import serving

pytestmark = pytest.mark.slow

TALKATIVE = """
import logging, sys, warnings

class Talkative:
    def predict(self, X):
        history = X["history"].iloc[0]
        if history.startswith("Fabry"):
            print(history), print(history, file=sys.stderr), warnings.warn(history)
            logging.getLogger("scoring").error(history)
        if history == "Fabry raises":
            raise ConnectionError(f"db://scorer:{'hunter' + '2'}@records refused {history}")
        if history == "Fabry exits":
            sys.exit(history)
        return X["history"] if history == "Fabry echoes" else (X["sugar"] > 0) * 1

model = Talkative()
"""


def test_values_go_to_the_caller_and_never_to_the_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "talkative.py").write_text(TALKATIVE)
    random = np.random.default_rng(0)
    X = pd.DataFrame({"sugar": random.normal(size=300), "history": ["asthma", "gout"] * 150})
    own = runpy.run_path("talkative.py")["model"]
    cwcf.CostAwareClassifier(final_model=own, min_agreement=0.9, effort=0.1).fit(X).save("m.cwcf")

    with serving("m.cwcf", "--final-model", "talkative:model") as service:
        found = {
            history: service.call("/api/next", {"bought": {"sugar": 1, "history": history}})
            for history in ["Fabry", "Fabry raises", "Fabry exits", "Fabry echoes", "gout"]
        }
        again = service.call("/api/next", {"known": {"history": "Fabry"}})[1]
    assert [status for status, _ in found.values()] == [200, 502, 500, 502, 200]
    [said] = found["Fabry"][1]["warnings"]
    assert "Fabry" in said and again["warnings"] == [said] and not found["gout"][1]["warnings"]
    assert found["Fabry raises"][1] == found["Fabry echoes"][1]
    assert "hunter2" not in str(found) and "ConnectionError" in service.printed
    assert "Fabry" not in service.printed and "hunter2" not in service.printed
