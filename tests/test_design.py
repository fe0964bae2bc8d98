import graphlib
import re
import subprocess
import sys

import pytest

import source_code as code

# A package imports only from itself and those after it. The product is all that follows `data`.
LAYERS = """
    research data __main__ wiring extend cli serve export evidence fit runtime learners plans files
    core errors version
""".split()  # noqa: SIM905
FILES = [path for path in (code.ROOT / "cwcf").rglob("*.py") if path != code.path_of("cwcf")]


def layer_of(path):
    return path.relative_to(code.ROOT / "cwcf").parts[0].removesuffix(".py")


def test_imports_flow_one_way():
    for path in FILES:
        used = {name.split(".")[1] for name in code.imports(path) if name.startswith("cwcf.")}
        assert used <= set(LAYERS[LAYERS.index(layer_of(path)) :]), path
        assert "snakemake" not in code.imports(path)


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions and for types count too. The error lists the files of a circle."""
    files = {*FILES, code.path_of("cwcf")}
    graph = {path: code.imported_files(path) & files - {path} for path in files}
    assert code.path_of("cwcf.runtime.fitted") in graph[code.path_of("cwcf.runtime.model")]
    graphlib.TopologicalSorter(graph).prepare()


def test_no_module_of_a_higher_layer_is_named_in_a_string():
    """That would be an upward import which the other tests cannot see.

    The one exception is the registry, which finds the papers' methods as it does any plugin's.
    """
    upward = {
        path.name
        for path in FILES
        for layer in re.findall(r"""["']cwcf\.(\w+)\.""", path.read_text("utf-8"))
        if layer in LAYERS[: LAYERS.index(layer_of(path))]
    }
    assert upward == {"plugins.py"}


def test_the_product_imports_nothing_of_the_research():
    product = [path for path in FILES if layer_of(path) not in ("research", "data")]
    reached = {layer_of(each) for path in product for each in code.closure(path)}
    assert "learners" in reached and not reached & {"research", "data"}


def test_the_report_imports_no_model_code():
    folders = {
        each.parent.name
        for path in (code.ROOT / "cwcf/research/report").glob("*.py")
        for each in code.closure(path)
    }
    assert "report" in folders and not folders & {"agents", "classifiers", "training"}


@pytest.mark.parametrize(
    "statement", ["import cwcf.cli", "import planning.plan, planning.machine, cwcf.data.download"]
)
def test_light_imports(statement):
    heavy = "{'torch', 'sklearn', 'xgboost', 'matplotlib', 'pandas'}"
    program = f"import sys; {statement}; print(sorted({heavy} & set(sys.modules)))"
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=code.ROOT / "workflow_scripts",
        capture_output=True,
        text=True,
    )
    assert done.stdout == "[]\n", done.stderr
