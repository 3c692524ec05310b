"""The command's input options."""

import argparse
import io
import sys

import pytest

from widetree import InputError
from widetree.cli.input import add_input_options, read_input


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(*arguments):
    parser = argparse.ArgumentParser()
    add_input_options(parser)
    return read_input(parser.parse_args(list(map(str, arguments))))


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "table.csv").write_text("A title\nid,a,b\nx,1,2\ny,3,4\nz,5,6\n")
    return path


def test_the_first_line_says_what_was_read(table, capsys):
    run(table, "--samples", "columns")
    first, note = capsys.readouterr().out.splitlines()
    assert all(part in first for part in ("2 samples", "3 features", "table.csv", "CSV"))
    assert "A title" in note


def test_a_terminal_is_asked_until_it_answers(table, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Terminal("what\n\nCol\n"))
    monkeypatch.setattr(sys, "stderr", shown := Terminal())
    assert run(table).sample_names == ("a", "b")
    assert "'x'" in shown.getvalue() and "'a'" in shown.getvalue()
    with pytest.raises(InputError, match="no answer"):
        run(table)


def test_a_script_is_told_the_option(table, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("rows\n"))
    with pytest.raises(InputError, match=r"'x'.*'a'.*--samples columns"):
        run(table)


def test_one_source_of_data(table):
    assert run("--example").values.shape == (64, 6830)
    for arguments in ([], [table, "--example"]):
        with pytest.raises(InputError, match="either"):
            run(*arguments)


def test_keep_and_drop_may_be_repeated(tmp_path):
    (path := tmp_path / "table.csv").write_text("id,a1,a2,b,c\nx,1,2,3,4\ny,3,4,5,6\n")
    data = run(path, "--samples", "rows", "--keep", "a*", "--keep", "c", "--drop", "a2")
    assert data.feature_names == ("a1", "c")


@pytest.mark.parametrize("option", ["sheet", "layer", "representation", "keep", "drop"])
def test_the_example_ignores_no_option(option):
    with pytest.raises(InputError, match=option):
        run("--example", f"--{option}", "other")
