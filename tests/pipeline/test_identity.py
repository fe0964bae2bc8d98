"""What a result's key depends on, and what it does not."""

import json
from dataclasses import replace

import pytest

from cwcf.data.source import sources
from cwcf.learners.methods import methods
from cwcf.research.report.fidelity import is_shorter
from harness import DEFAULTS, ROOT
from planning import identity
from planning.plan import Plan
from planning.summary import REPORT_CODE


def keys(**config):
    """By (study, method), for one seed of the smoke preset on Wine."""
    plan = Plan(DEFAULTS | {"preset": "smoke"} | config)
    about = [(step.about, step.key) for step in plan.trainings("wine")]
    return {(each["study"], each["method"]): key for each, key in about}


def changed(before, after):
    return {job for job in before if before[job] != after[job]}


def test_a_key_is_the_same_everywhere():
    """If this key moves, on any Python, so does that of every stored result."""
    about = {"study": "costly", "dataset": "wine", "method": "svm", "revision": 1, "seed": 0}
    assert (
        identity.run_key(about | {"settings": {"hidden": (4, 3), "rate": 5e-6}}, {})
        == "9b234b3e280c"
    )


def test_published_runs_keep_their_keys_and_those_that_are_current_are_planned():
    plan = Plan(DEFAULTS | {"preset": "standard"})
    planned = {step.key for name in plan.datasets() for step in plan.trainings(name)}
    lines = (ROOT / "docs" / "results" / "jobs.jsonl").read_text().splitlines()
    for run in (json.loads(line)["run"] for line in lines):
        method = methods()[run["method"]]
        holes = run["settings"]["holes"] if method.imputes else None
        assert plan.training_of(run, holes).key == run["key"]
        assert run["key"] in planned or run["revision"] != method.revision


def test_side_runs_have_their_own_seeds_settings_and_files():
    config = {"preset": "standard", "studies": "missing", "methods": "transformer_batch"}
    steps = Plan(DEFAULTS | config).trainings("pendigits")
    settings = {
        (step.about.get("side_run"), step.about["seed"]): step.about["settings"] for step in steps
    }
    assert len({step.output.rsplit(".", 2)[0] for step in steps}) == len(steps) == 13
    assert settings["usual_length", 100] == settings[None, 0]
    assert settings["twice_the_length", 100] == settings[None, 0] | {"steps": 10_000}
    assert (settings["thesis_size", 0]["layers"], settings["thesis_size", 0]["width"]) == (6, 128)
    assert len(Plan(DEFAULTS | config | {"seeds": 2}).trainings("pendigits")) == 2


@pytest.mark.parametrize("method", ["dqn", "transformer_dqn_undiscounted"])
@pytest.mark.parametrize("dataset", ["pendigits", "beans", "miniboone"])
def test_the_thesis_agents_get_twice_the_training_where_theirs_is_shorter(dataset, method):
    plan = Plan(DEFAULTS | {"preset": "standard", "studies": "costly", "methods": method})
    runs = [step.about for step in plan.trainings(dataset)]
    is_tried = any(run.get("side_run") == "twice_the_length" for run in runs)
    assert is_tried == is_shorter(runs) == (dataset == "miniboone")


def test_a_setting_added_since_the_revision_changes_a_key_only_off_its_default():
    before = keys()
    assert not changed(before, keys(settings={"retrace": {"level_start": True}}))
    after = keys(settings={"retrace": {"level_start": False}})
    assert changed(before, after) == {("tradeoff", "retrace")}


def test_a_methods_revision_changes_its_own_keys_alone(monkeypatch):
    before, method = keys(), methods()["greedy_subset"]
    monkeypatch.setitem(methods(), method.name, replace(method, revision=method.revision + 1))
    studies = ("costly", "tradeoff", "budget")
    assert changed(before, keys()) == {(study, method.name) for study in studies}


@pytest.mark.parametrize(
    ("step", "follows"),
    [
        ("split", lambda study, method: True),
        ("mask", lambda study, method: study == "missing"),
        ("impute", lambda study, method: method.startswith("mice")),
        ("tradeoff", lambda study, method: study == "tradeoff"),
        ("parse_table", lambda study, method: False),
    ],
)
def test_a_steps_revision_changes_what_follows_it(monkeypatch, step, follows):
    before = keys()
    monkeypatch.setitem(identity.REVISIONS, step, identity.REVISIONS[step] + 1)
    assert changed(before, keys()) == {job for job in before if follows(*job)}


def test_a_readers_revision_changes_every_key_of_its_dataset(monkeypatch):
    before = keys()
    monkeypatch.setitem(sources(), "wine", replace(sources()["wine"], revision=99))
    assert changed(before, keys()) == set(before)


def test_a_setting_counts_by_its_value_and_not_by_its_spelling():
    before = keys()
    assert changed(before, keys(settings={"svm": {"rows": "2e5"}})) == set()
    assert changed(before, keys(settings={"svm": {"rows": 100}})) == {("tradeoff", "svm")}


def test_a_table_counts_by_its_contents_and_not_by_its_place(tmp_path):
    def key(name, text, **options):
        (tmp_path / name).write_text(text)
        return identity.table_key({"path": str(tmp_path / name), "target": "y", **options})

    first = key("a.csv", "x,y\n1,2\n")
    assert first == key("b.csv", "x,y\n1,2\n")
    assert first != key("c.csv", "x,y\n1,3\n")
    assert first != key("d.csv", "x,y\n1,2\n", missing=["1"])
    assert first != key("e.SAV.gz", "x,y\n1,2\n")  # a kind whose reading has a revision of its own


def test_the_code_whose_edits_renew_the_report_is_there():
    assert all(list((ROOT / "cwcf").glob(pattern)) for pattern in REPORT_CODE)
