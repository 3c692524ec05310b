"""Hidden sheets, stray cells and failed formulas in workbooks."""

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from widetree import InputError, read

ROWS = [["gene", "a", "b"], ["x", 1.5, 2], ["y", 3, 4], ["z", 5, 6]]
VALUES = [row[1:] for row in ROWS[1:]]


def filled(sheet, rows=ROWS):
    for row in rows:
        sheet.append(row)
    return sheet


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    filled(book.active).title = "Data"
    return book


@pytest.fixture
def load(tmp_path):
    def load(book, **options):
        book.save(tmp_path / "book.xlsx")
        return read(tmp_path / "book.xlsx", "rows", **options)

    return load


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(book, load, state):
    old = filled(book.create_sheet("Old", 0), [ROWS[0], *([f"g{at}", at, 0] for at in range(90))])
    old.sheet_state = state
    book.active = 1
    data = load(book)
    assert_array_equal(data.values, VALUES)
    assert "not 'Old'" in data.notes[0]
    assert len(load(book, sheet="Old").values) == 90


@pytest.mark.parametrize("place", ["Z1048576", "XFD1048576", "XFD5000"])
def test_a_far_stray_cell_is_named(book, load, place):
    book.active[place] = "x"
    with pytest.raises(InputError, match=f"'Data' has only 13 filled cells.*{place}"):
        load(book)


def test_a_stray_cell_where_the_area_is_not_declared(load):
    book = openpyxl.Workbook(write_only=True)
    filled(book.create_sheet(), [*ROWS, *[[]] * 3000, [None] * 9999 + [1]])
    with pytest.raises(InputError, match="NTP3005"):
        load(book)


def test_a_stray_cell_on_another_sheet(book, load):
    book.create_sheet("Notes")["Z1048576"] = "x"
    assert_array_equal(load(book, sheet="Data").values, VALUES)


def test_a_far_cell_with_only_a_format(book, load):
    book.active["Z1048576"].number_format = "0.00"
    assert_array_equal(load(book).values, VALUES)


def test_a_stray_remark_nearby_is_skipped(book, load):
    book.active["Z5000"] = "x"
    assert_array_equal(load(book).values, VALUES)


def test_a_failed_formula_is_missing(book, load):
    book.active["C3"] = "#DIV/0!"
    assert_array_equal(load(book).values, [[1.5, 2], [3, np.nan], [5, 6]])
