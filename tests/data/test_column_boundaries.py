"""Tables at the edge of what can be told about their columns."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import widetree as wt


def genes(rows=40, count=60):
    values = np.random.default_rng(0).normal(size=(rows, count))
    return pd.DataFrame(values, columns=[f"GENE{at}" for at in range(count)])


def prepared(frame):
    return wt.prepare(frame, transform="none").dataset


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_wide_block_of_identifiers_beside_the_genes_is_set_aside(side):
    frame, rng = genes(), np.random.default_rng(1)
    keys = pd.DataFrame({f"{name}_id": rng.integers(0, 3, 40) for name in "abcdefghijklmno"})
    data = prepared(pd.concat([keys, frame] if side == "before" else [frame, keys], axis=1))
    assert list(data.feature_names) == list(frame)


def test_four_samples_are_enough_to_tell_a_column_of_read_totals():
    frame = genes(4)
    data = prepared(frame.assign(total_reads=[1_200_311, 5_400_020, 2_100_907, 3_300_458]))
    assert list(data.feature_names) == list(frame)


def test_a_long_clinical_table_that_is_dropped_remains_as_annotation(tmp_path):
    frame = genes(10)
    answers = pd.DataFrame({f"question {at}": np.arange(10) % 3 for at in range(150)})
    frame.join(answers).rename(index="s{}".format).to_csv(tmp_path / "table.csv")
    data = wt.read(tmp_path / "table.csv", samples="rows", drop="question*")
    assert_allclose(data.values, frame)
    assert list(data.annotations) == list(answers)


def test_a_far_deeper_library_that_follows_the_others_is_a_sample(tmp_path):
    rng = np.random.default_rng(2)
    means = rng.lognormal(4, 1.5, (300, 1)) * [1, 1, 1, 1, 1, 200]
    names = ["ctrl_1", "ctrl_2", "ctrl_3", "drug_1", "drug_2", "pooled"]
    frame = pd.DataFrame(rng.poisson(means), [f"g{at}" for at in range(300)], names)
    frame.to_csv(tmp_path / "counts.csv")
    assert list(wt.read(tmp_path / "counts.csv", samples="columns").sample_names) == names


def test_a_code_of_a_few_zeros_and_ones_is_no_fingerprint():
    frame = genes(4)
    data = prepared(frame.assign(plate=["001011", "001100", "101011", "001011"]))
    assert_allclose(data.values, frame)


def test_a_column_of_uuids_is_a_label_and_longer_bytes_may_be_vectors():
    frame, rng = genes(4), np.random.default_rng(3)
    assert_allclose(prepared(frame.assign(key=[rng.bytes(16) for _ in range(4)])).values, frame)
    with pytest.raises(wt.InputError, match="unpack_bits"):
        prepared(frame.assign(maccs=[rng.bytes(21) for _ in range(4)]))


def test_identifiers_name_the_samples_even_beside_one_feature():
    data = prepared(pd.DataFrame({"id": [7, 3, 9], "weight": [1.5, 2.5, 0.5]}))
    assert (list(data.sample_names), list(data.feature_names)) == (["7", "3", "9"], ["weight"])


def test_decimals_from_a_database_are_numbers():
    table = pa.table(
        {name: [Decimal("1.25"), None, Decimal("-3.5")] for name in "ab"} | {"c": [1, 2, 3]}
    )
    assert_allclose(prepared(table).values, [[1.25, 1.25, 1], [np.nan, np.nan, 2], [-3.5, -3.5, 3]])


def test_a_signed_score_stands_out_among_twenty_samples_whose_values_reach_zero():
    frame = genes(20).clip(lower=0)
    data = prepared(frame.assign(risk_score=np.random.default_rng(4).normal(0, 0.6, 20)))
    assert list(data.feature_names) == list(frame)


def test_a_flag_of_zeros_and_ones_is_not_taken_for_a_rare_gene():
    frame = (genes() + 8).abs()
    with pytest.raises(wt.InputError, match="'relapsed' is unlike"):
        prepared(frame.assign(relapsed=np.arange(40) % 2))


def test_missing_values_are_counted_when_the_first_sample_has_none():
    frame = genes(4)
    frame.iloc[2, :3] = np.nan
    assert wt.prepare(frame).record["missing_values"] == 3


def test_whole_decimals_may_be_identifiers():
    table = pa.table({"id": [Decimal(7), Decimal(3)], "a": [1.5, 2.5], "b": [0.5, 4.5]})
    assert list(prepared(table).sample_names) == ["7", "3"]
