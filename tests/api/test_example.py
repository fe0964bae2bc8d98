"""cwcf example"""

import re
import shlex

import pytest

from cwcf.cli import main
from cwcf.cli.arguments import parser
from harness import ROOT


@pytest.mark.parametrize("story", ["clinic", "claims"])
def test_the_printed_commands_name_the_files_that_it_wrote(story, tmp_path, capsys):
    folder = tmp_path / "my folder"
    assert main(["example", story, str(folder)]) == 0
    enter, *commands = map(shlex.split, capsys.readouterr().out.splitlines())
    assert enter == ["cd", str(folder)]
    for command in commands:
        parser().parse_args(command[1:])
    tables = {word for command in commands for word in command if word.endswith(".csv")}
    assert tables == {path.name for path in folder.glob("*.csv")}


def test_it_replaces_no_file_of_the_user(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "errors.csv").write_text("mine")
    assert main(["example", "clinic"]) == 2
    assert "errors.csv exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert main(["example", "clinic", "errors.csv"]) == 2


def test_it_can_be_run_twice(tmp_path):
    assert [main(["example", "claims", str(tmp_path)]) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(("story", "page"), [("clinic", "your-data"), ("claims", "own-model")])
def test_the_manual_shows_the_files_as_they_are(story, page, tmp_path):
    main(["example", story, str(tmp_path)])
    shown = re.findall(r"```text\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.S)
    assert shown and set(shown) <= {path.read_text() for path in tmp_path.iterdir()}
