"""Tables that are deep, wide or wordy, but still ordinary."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import widetree as wt


def frame_of(rows, columns):
    values = np.random.default_rng(0).normal(size=(rows, columns)).round(3)
    return pd.DataFrame(values, [f"s{i}" for i in range(rows)], [f"G{i}" for i in range(columns)])


def test_a_cell_may_hold_a_note_of_fifteen_lines(tmp_path):
    frame = frame_of(6, 8)
    notes = ["\n".join(f"visit {day}, no change" for day in range(15))] + ["none"] * 5
    frame.assign(notes=notes).to_csv(tmp_path / "table.csv")
    data = wt.read(tmp_path / "table.csv", samples="rows")
    assert_allclose(data.values, frame)
    assert list(data.sample_names) == list(frame.index)


def test_a_header_may_have_five_levels(tmp_path):
    levels = [["wt", "ko"], ["male", "female"], ["ctrl", "drug"], ["liver", "lung"], [1, 2]]
    names = ["line", "sex", "arm", "organ", "rep"]
    frame = frame_of(32, 30).T.set_axis(pd.MultiIndex.from_product(levels, names=names), axis=1)
    frame.rename_axis("gene").to_csv(tmp_path / "table.csv")
    data = wt.read(tmp_path / "table.csv", samples="columns")
    assert_allclose(data.values, frame.T)
    assert list(data.annotations["line"]) == ["wt"] * 16 + ["ko"] * 16


def test_the_numbers_may_follow_150_columns_of_text(tmp_path):
    frame = frame_of(6, 20)
    answers = pd.DataFrame({f"answer {at}": ["red", "blue"] * 3 for at in range(150)}, frame.index)
    answers.join(frame).to_csv(tmp_path / "table.csv")
    data = wt.read(tmp_path / "table.csv", samples="rows")
    assert_allclose(data.values, frame)
    assert list(data.annotations) == list(answers)


def read_text(folder, text):
    (folder / "table.csv").write_text(text)
    return wt.read(folder / "table.csv", samples="rows")


def test_a_remark_of_two_cells_under_the_table_is_skipped(tmp_path):
    frame = frame_of(5, 4)
    data = read_text(tmp_path, frame.to_csv() + "Exported by the core facility,see the lab book\n")
    assert_allclose(data.values, frame)


def test_one_word_in_a_row_of_gaps_is_reported_rather_than_taken_for_labels(tmp_path):
    with pytest.raises(wt.InputError, match="failed"):
        read_text(tmp_path, frame_of(8, 4).to_csv() + "s8,NA,failed,NA,NA\n")


def test_numbered_columns_head_a_wide_table_of_whole_numbers(tmp_path):
    counts = np.random.default_rng(1).integers(40, 99, (6, 30))
    assert_allclose(read_text(tmp_path, pd.DataFrame(counts).to_csv(index=False)).values, counts)


def test_a_table_that_only_counts_upwards_has_no_header(tmp_path):
    counts = np.arange(180).reshape(6, 30)
    text = pd.DataFrame(counts).to_csv(index=False, header=False)
    assert_allclose(read_text(tmp_path, text).values, counts)


def test_a_file_that_lost_its_line_ends_is_refused_as_such(tmp_path):
    with pytest.raises(wt.InputError, match="a line for each row"):
        read_text(tmp_path, "1.25," * 300_000)
