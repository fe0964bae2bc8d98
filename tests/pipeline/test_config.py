"""Mistakes in the config get one line that names their place."""

import copy
import re

import numpy as np
import pytest
import yaml
from jsonschema import Draft202012Validator
from snakemake.utils import update_config

from cwcf.data import partition, titles
from cwcf.errors import InputError
from harness import DEFAULTS, ROOT, Workflow
from planning.config import in_order_of
from planning.plan import Plan


def preset(**options):
    return {"presets": DEFAULTS["presets"] | {"mine": options}}


def table(**options):
    return {"tables": {"mine": {"path": __file__, "target": "y"} | options}}


def test_the_schema_is_a_json_schema_that_the_shipped_config_meets():
    path = ROOT / "workflow_scripts" / "planning" / "config.schema.yaml"
    Draft202012Validator.check_schema(schema := yaml.safe_load(path.read_text()))
    Draft202012Validator(schema).validate(DEFAULTS)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"seed": 3}, "There is no config key 'seed'. Did you mean 'seeds'"),
        ({"preset": "fast"}, "Valid: smoke, quick, standard, confirm, full"),
        ({"seeds": 0}, "`seeds` cannot be 0: give a whole number, at least 1"),
        ({"seeds": [1, "x"]}, "A seed cannot be 'x'"),
        ({"seeds": 1.5}, "`seeds` cannot be 1.5"),
        ({"lambdas": ["a"]}, "A lambda cannot be 'a'"),
        ({"lambdas": ["nan"]}, "A lambda cannot be 'nan'"),
        ({"lambdas": []}, "give a list of one or more"),
        ({"studies": "costy"}, "There is no study 'costy'. Did you mean 'costly'"),
        ({"max_job_hours": 0}, "give a number above 0"),
        ({"settings": ["dqn"]}, "give a mapping"),
        ({"settings": {"dqn": {"epsiodes": 5}}}, "Did you mean 'episodes'"),
        ({"settings": {"dqn": {"episodes": 0.5}}}, "cannot be 0.5"),
        ({"settings": {"dqn": {"update": "some"}}}, "Valid: all, supervised, single"),
        ({"tables": {"miniboone": {"path": "x", "target": "y"}}}, "built-in"),
        ({"tables": {"../x": {}}}, "cannot be named"),
        ({"tables": {"mine": None}}, "In tables: `mine` cannot be None"),
        ({"tables": {"mine": {"path": "x"}}}, "In tables.mine: There is no `target`"),
        ({"tables": {"mine": {"pth": "x", "target": "y"}}}, "Did you mean 'path'"),
        (table(path="absent.csv"), "no file absent.csv"),
        (table(sizes=[1, 2]), "give [training, validation, test] rows"),
        (table(prices={"age": "cheap"}), "In tables.mine.prices: `age` cannot be 'cheap'"),
        (table(error_cost=-1), "`error_cost` cannot be -1"),
        (table(header="first"), "give the row's number, or none"),
        (table(decimal=";"), "There is no decimal mark ';'"),
        ({"studies": ["missing"], "methods": ["dqn"]}, "nothing to run"),
        (preset(max_row=5), "In presets.mine: There is no config key 'max_row'. Did you mean"),
        (preset(seeds="many"), "In presets.mine: `seeds` cannot be 'many'"),
        (preset(also=["ablation"]), "In presets.mine.also: There is no group of methods"),
        (preset(settings={"dqm*": {}}), "In presets.mine.settings: There is no method 'dqm*'"),
        (preset(settings={"dqn*": {"rat": 1}}), "In presets.mine.settings: dqn has no setting"),
        (preset(seeds_by_method={"dnq": 3}), "In presets.mine.seeds_by_method: There is no method"),
        (preset(seeds_by_study={"holes": {"dnq": 3}}), "seeds_by_study: There is no method"),
        (preset(side_runs={"a": {"seeds": 1}}), "side_runs.a: There is no `methods`"),
        (preset(side_runs={"a": {"seeds": 1, "methods": {}, "like": "ful"}}), "no preset 'ful'"),
        (preset(side_runs={"../a": {"seeds": 1, "methods": {}}}), "name cannot be '../a'"),
        (preset(by_dataset={"beans vine": {}}), "by_dataset: There is no dataset 'vine'"),
        (preset(by_dataset={"wine": {"setings": {}}}), "In presets.mine.by_dataset.wine: There"),
        (preset(methods={"costly": ["dnq"]}), "In presets.mine.methods: There is no method 'dnq'"),
        ({"contents": {"costly": {"datasets": ["vine"]}}}, "In contents.costly.datasets: There"),
    ],
)
def test_mistakes(config, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        Plan(DEFAULTS | config).datasets()
    assert "\n" not in str(caught.value)


def test_text_from_the_command_line_gets_its_type():
    given = table(
        error_cost="1e3", prices={"a": "2"}, header="3", missing=-99, sheet=2020, ignore="id"
    )
    given |= preset(max_rows="400", only_when_named="false", lambdas="1e-3")
    config = Plan(DEFAULTS | given | {"seeds": "2", "methods": "svm"}).config
    assert (config["seeds"], config["methods"]) == ([0, 1], ["svm"])
    assert config["presets"]["mine"] == {
        "max_rows": 400,
        "only_when_named": False,
        "lambdas": [0.001],
    }
    assert config["tables"]["mine"] == {
        "path": __file__,
        "target": "y",
        "error_cost": 1000,
        "prices": {"a": 2},
        "header": 3,
        "missing": ["-99"],
        "sheet": "2020",
        "ignore": ["id"],
    }


def test_a_table_named_thyroid_runs_as_it_would_under_any_other_name():
    def methods_of(name):
        config = {"preset": "standard", "tables": {name: table()["tables"]["mine"]}}
        plan = Plan(DEFAULTS | config)
        return plan.data(name).script, plan.selection.methods(name)

    assert methods_of("thyroid") == methods_of("mine")
    assert Plan(DEFAULTS).data("thyroid").script == "parse"


@pytest.mark.parametrize(("arguments", "config"), [(["wines"], {}), ([], {"datasets": ["wines"]})])
def test_a_mistyped_dataset_gets_one_line(tmp_path, arguments, config):
    said = Workflow(tmp_path).run(*arguments, fails=True, **config)
    assert re.search(r"^Error: .*Did you mean 'wine'\? Valid: .*pendigits.*\n\Z", said, re.M)
    assert "Traceback" not in said


def test_a_users_additions_to_a_preset_win_though_snakemake_puts_them_first():
    mine = {"seeds_by_method": {"dq*": 3}, "settings": {"d*": {"batch": 7}}}
    added = {"presets": {"standard": {"by_dataset": {"beans heart": {"also": []}, "wine": mine}}}}
    merged = copy.deepcopy(added)
    for layer in (copy.deepcopy(DEFAULTS), added, {"preset": "standard"}):  # as Snakemake merges
        update_config(merged, layer)
    selection = Plan(in_order_of(DEFAULTS, merged)).selection
    assert ("costly", "gdfs") not in selection.methods("beans")
    assert selection.seeds("costly", "wine", "dqn") == [0, 1, 2]
    assert selection.settings("costly", "wine", "dqn")["batch"] == 7


def test_a_side_run_changes_only_the_settings_that_it_names():
    plan = Plan(DEFAULTS | {"preset": "standard"})
    usual = plan.selection.settings("costly", "beans", "transformer_dqn")
    sides = {
        side.name: side for side in plan.selection.side_runs("costly", "beans", "transformer_dqn")
    }
    assert sides["losses_80_weighted"].settings == usual | {"discount": 0.8, "q_weight": 10}


def test_the_publishers_split_tests_on_the_publishers_test_file_alone():
    step = Plan(DEFAULTS | {"preset": "standard"}).trainings("pendigits_unpooled")[0]
    sizes = step.inputs["normalised"].inputs["split"].arguments["sizes"]
    train, valid, test = partition.draw(np.arange(10_992) % 10, 0, sizes, 3498, None)
    assert sorted(test) == [*range(7494, 10_992)] and sorted([*train, *valid]) == [*range(7494)]


def test_transfer_is_left_out_with_its_remedy_where_the_optional_library_is_missing(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(titles, "find_spec", lambda name: None)
    reasons = Plan(DEFAULTS | {"results_dir": str(tmp_path)}).out_of_reach()
    assert "pip install '.[titles]'" in reasons["heart_budapest"] and "wine" not in reasons
