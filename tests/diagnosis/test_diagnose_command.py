import csv

import numpy as np
import pytest

import widetree as wt
from widetree.cli.main import main


@pytest.fixture
def files(tmp_path):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(6, 300)), rng.normal(1, 3, (9, 300))])
    groups = ["=quiet"] * 6 + ["noisy"] * 7 + ["few"] * 2
    lines = [",".join(["sample", *(f"g{j}" for j in range(300))])]
    lines += [",".join([f"s{i}", *map(str, row)]) for i, row in enumerate(X)]
    (tmp_path / "data.csv").write_text("\n".join(lines))
    sheet = "".join(f"s{i},{group}\n" for i, group in enumerate(groups))
    (tmp_path / "sheet.csv").write_text("sample,batch\n" + sheet)
    return X, groups, ["diagnose", str(tmp_path / "data.csv"), "--samples", "rows"]


def test_without_groups_prints_the_verdict(files, capsys):
    X, _, command = files
    assert main(command) == 0
    assert wt.diagnose(X).verdict in capsys.readouterr().out.replace("\n", " ")


def test_with_groups_prints_and_saves_the_pairs(files, tmp_path, capsys):
    X, groups, command = files
    out = tmp_path / "out"
    options = [
        "--annotations",
        str(tmp_path / "sheet.csv"),
        "--replicates",
        "20",
        "--out",
        str(out),
    ]
    assert main(command + options) == 0
    printed, found = capsys.readouterr().out, wt.diagnose(X, groups)
    assert f"{found.pairs[0].mean_gap:.6g} (95% interval" in printed
    assert "need 4 samples" in printed
    rows = list(csv.DictReader((out / "pairs.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 3 * 7 and rows[0]["quieter"] == "'=quiet"
    assert float(rows[0]["trace_gap"]) == pytest.approx(found.pairs[0].trace_gap)
    noise = np.loadtxt(out / "noise.csv", delimiter=",", skiprows=1, usecols=1)
    np.testing.assert_allclose(noise, found.noise)
    assert (out / "boundaries.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_annotation_is_one_line(files, capsys):
    assert main([*files[2], "--groups", "site"]) == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith("widetree: error: groups must name")
