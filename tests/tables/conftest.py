import warnings

import openpyxl
import pytest

from cwcf.data.user_dataset import read_dataset


@pytest.fixture
def read(tmp_path):
    """Gives the dataset, and its notes as one text."""

    def read(content, target="outcome", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "table.txt"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True, action="always") as notes:
            dataset = read_dataset(str(path), target, **options)
        said = [str(note.message) for note in notes]
        return dataset, "\n".join(note for note in said if "under 5 rows" not in note)

    return read


@pytest.fixture
def column(read):
    """Reads one feature from its cells."""

    def column(cells, **options):
        rows = (f'"{cell}",{"ab"[place % 2]}\n' for place, cell in enumerate(cells))
        dataset, notes = read("x,outcome\n" + "".join(rows), **options)
        return dataset.x[:, 0].tolist(), dataset.levels.get("x"), notes

    return column


@pytest.fixture
def workbook(tmp_path):
    def workbook(merge=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook
