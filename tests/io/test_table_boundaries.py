"""Tables that are deep, wide or wordy, but still ordinary."""

import numpy as np
import pandas as pd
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
