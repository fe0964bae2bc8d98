import csv
import errno
import io
import stat
import subprocess
import sys
import tempfile

import pytest

from cwcf.errors import InputError
from cwcf.files.atomic import atomic, check_writable, write_text
from cwcf.files.spreadsheet import csv_line


def test_saving_keeps_the_mode_and_writes_through_a_link(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_text(link, "new")
    assert link.is_symlink() and target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyError), atomic(path) as file:
        file.write(b"half")
        raise KeyError
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_folder_that_takes_no_file_is_found_beforehand(tmp_path, monkeypatch):
    check_writable(tmp_path / "model")
    assert not list(tmp_path.iterdir())

    def refuse(dir):  # permissions would not stop a test that runs as root
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    with pytest.raises(InputError, match="model cannot be written: Permission denied"):
        check_writable(tmp_path / "model")


@pytest.mark.parametrize("text", ["a;=SUM(A1)", "a\t@SUM(A1)", "=1+1", "a; -cmd|x!y;"])
@pytest.mark.parametrize("separator", ";\t,")
def test_no_cell_is_a_formula_whatever_separator_opens_the_file(text, separator):
    cells = next(csv.reader(io.StringIO(csv_line([text, "x"])), delimiter=separator))
    cells += next(csv.reader(io.StringIO(csv_line(["x", text])), delimiter=separator))
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_ordinary_text_is_written_as_it_is():
    texts = ["a;=SUM(A1)", "a;b", 'say "x",\ny', "-1.5", "", "a;-b"]
    assert list(csv.reader(io.StringIO(csv_line(texts)))) == [texts]


WRITE = """
import os, resource, signal, sys
from cwcf.cli.output import write_table
from cwcf.files.atomic import atomic
if sys.argv[1] == "stopped":
    with atomic("stopped") as file:
        os.kill(os.getpid(), signal.SIGTERM)
        signal.pause()
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # as a disk that fills up
try:
    write_table(sys.argv[1], [("row", list(range(5000)))])
except OSError as error:
    sys.exit(str(error))
"""


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "stopped"])
def test_a_full_disk_or_sigterm_leaves_the_old_file_and_no_other(tmp_path, name):
    (tmp_path / name).write_text("old")
    command = [sys.executable, "-B", "-c", WRITE, name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}
    if name == "stopped":
        assert (done.returncode, done.stderr) == (143, "")
    else:
        assert f"{name} cannot be written: " in done.stderr and done.stderr.count("\n") == 1
