import csv
import errno
import io
import stat
import tempfile

import pytest

from cwcf.errors import InputError
from cwcf.files import atomic, check_writable, write_text
from cwcf.spreadsheet import csv_line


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
