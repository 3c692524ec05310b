import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from samples import gaussian
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from widetree import Dataset
from widetree.cli.main import main
from widetree.pipeline import outputs


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(gaussian(300, 12), [f"g{at}" for at in range(300)], list("abcdefghijkl"))
    frame.to_csv("table.tsv", sep="\t")
    return frame


def run(*options):
    return main(["cluster", "table.tsv", "--samples", "columns", "--out", "out", *options])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_gives_scipys_clusters(table, tmp_path, capsys):
    assert run("-k", "3", "--method", "average", "--metric", "euclidean", "--memory", "1GB") == 0
    assert capsys.readouterr().out.startswith("Read 12 samples")
    clusters = pd.read_csv("out/clusters.csv")
    expected = hierarchy.fcluster(hierarchy.linkage(table.T, "average"), 3, "maxclust")
    assert list(clusters["sample"]) == list(table.columns)
    assert adjusted_rand_score(clusters["cluster"], expected) == 1
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert (record["parameters"]["method"], record["seed"]) == ("average", 0)


def test_the_example_picks_its_clusters_and_draws_its_figures(tmp_path):
    assert (
        main(["cluster", "--example", "--out", str(tmp_path), "--figures", "svg", "--treeview"])
        == 0
    )
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["clusters"] > 1
    assert "p = " in (tmp_path / "dendrogram.svg").read_text()
    assert {"heatmap.svg", "boundaries.svg", "treeview.cdt"} <= set(contents(tmp_path))


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (OSError(errno.ENOSPC, "No space left on device"), 1, "cannot write to out: No space"),
        (MemoryError(), 1, "out of memory"),
    ],
)
def test_a_failed_run_leaves_earlier_output_intact(
    table, tmp_path, monkeypatch, capsys, failure, status, message
):
    assert run("-k", "2") == 0
    before = contents(tmp_path / "out")

    def fail(*_):
        raise failure

    monkeypatch.setattr(outputs, "write_archive", fail)
    assert run("-k", "5") == status
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv: No such file"),
        (["table.tsv"], "--samples rows or --samples columns"),
        (["table.tsv", "--samples", "rows", "--out", "table.tsv/out"], "is not a folder"),
        (["table.tsv", "--samples", "columns", "-k", "13"], "from 1 to 12"),
        (["table.tsv", "--samples", "rows", "--method", "median", "--memory", "100kB"], "needs 7"),
        (["table.tsv", "--scheduler", "bad://address"], "takes an address"),
    ],
)
def test_errors_take_one_line_and_write_nothing(table, tmp_path, capsys, arguments, message):
    assert main(["cluster", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(contents(tmp_path)) == ["table.tsv"]


@pytest.mark.parametrize(
    ("command", "name", "cause"),
    [
        ("cluster clusters.csv", "clusters.csv", "is an input"),
        ("cluster treeview.cdt --treeview", "treeview.cdt", "is an input"),
        ("diagnose table.tsv --annotations pairs.csv", "pairs.csv", "is an input"),
        ("cluster table.tsv", "report.html", "widetree did not write"),
        ("cluster table.tsv --figures pdf", "heatmap.pdf", "widetree did not write"),
        ("diagnose table.tsv", "boundaries.png", "widetree did not write"),
        ("reproduce", "figure_1.png", "widetree did not write"),
    ],
)
def test_a_file_in_the_way_is_refused_before_the_work(
    table, tmp_path, capsys, command, name, cause
):
    Path(name).write_text("the user's own")
    before = contents(tmp_path)
    assert main([*command.split(), "--out", "."]) == 1
    printed = capsys.readouterr()
    assert f"would replace {name}, which {cause}" in printed.err
    assert not printed.out
    assert contents(tmp_path) == before


def test_an_earlier_output_is_safe_as_an_input(table, tmp_path, capsys):
    assert run("-k", "2", "--treeview") == 0
    before = contents(tmp_path / "out")
    assert run("-k", "3", "--annotations", "out/clusters.csv") == 1
    assert main(["cluster", "out/treeview.cdt", "--treeview", "--out", "out"]) == 1
    assert contents(tmp_path / "out") == before
    assert main(["cluster", "out/treeview.cdt", "--out", "out"]) == 0
    assert (tmp_path / "out/treeview.cdt").read_bytes() == before["treeview.cdt"]
    assert "Not from this run: treeview.cdt." in capsys.readouterr().out


def test_the_page_and_tables_hold_no_folder_of_the_sender(table, tmp_path):
    folder = tmp_path / "private_study"
    folder.mkdir()
    table.to_csv(folder / "genes.csv")
    (folder / "sheet.csv").write_text("sample,kind\n" + "".join(f"{n},{n < 'g'}\n" for n in table))
    data = [str(folder / "genes.csv"), "--samples", "columns", "--out", str(folder / "out")]
    data += ["--annotations", str(folder / "sheet.csv")]
    assert main(["cluster", *data, "--treeview", "--figures", "svg"]) == 0
    assert main(["diagnose", *data, "--replicates", "10"]) == 0
    written = contents(folder / "out")
    assert b"genes.csv" in written["report.html"]
    assert [name for name, content in written.items() if b"private_study" in content] == []
    assert all(written[name].startswith(b"\xef\xbb\xbf") for name in ("noise.csv", "pairs.csv"))


@pytest.mark.parametrize("source", ["/home/me/a.csv", r"C:\Users\me\a.csv", "../me/a.csv/"])
def test_a_dataset_shows_only_its_files_name(source):
    assert str(Dataset([[1.0], [2.0]], source=source, format="CSV")).endswith(" from a.csv (CSV)")


def test_help_and_import_stay_light():
    run = python(
        "import sys, widetree\n"
        "from widetree.cli.main import main\n"
        "try: main(['cluster', '--help'])\n"
        "finally: print(sorted({'numba', 'numpy'} & set(sys.modules)))"
    )
    assert run.stdout.endswith("[]\n")


def test_a_name_that_the_terminal_cannot_show(table):
    table.rename(columns={"a": "细胞"}).to_csv("table.tsv", sep="\t")
    code = "from widetree.cli.main import main; main('cluster table.tsv --samples columns'.split())"
    assert "Wrote" in python(code, PYTHONIOENCODING="ascii").stdout


def test_a_missing_extra_names_its_install_command():
    run = python(
        "import sys; sys.modules['sklearn'] = None\n"
        "from widetree import *\n"
        "import widetree; widetree.AgglomerativeClustering"
    )
    assert 'pip install ".[sklearn]"' in run.stderr.splitlines()[-1]


def under_address_limit(limit, command):
    code = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({limit:.0f}, {limit:.0f}))
from widetree.cli.main import main
sys.exit(main({command.split()}))
"""
    return python(code, OPENBLAS_NUM_THREADS="1")


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's address limit")


@on_linux
@pytest.mark.parametrize(
    ("limit", "command"),
    [
        (0.55e9, "cluster --example"),
        (1e9, "cluster table.parquet --samples columns"),
        (1e9, "simulate --sizes 10 20 -d 100"),
        (1.4e9, "reproduce"),
    ],
)
def test_an_address_limit_too_low_for_the_libraries_is_refused(table, limit, command):
    table.to_parquet("table.parquet")
    done = under_address_limit(limit, command)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "ulimit -v" in line


@on_linux
def test_a_large_table_is_read_under_an_address_limit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (",".join(f"{(row * at) % 7}" for at in range(100)) + "\n" for row in range(7))
    (tmp_path / "large.csv").write_text("".join(rows) * 6100)
    done = under_address_limit(1e9, "diagnose large.csv --samples columns --threads 1")
    assert done.returncode == 0, done.stderr
    assert "42,700 features" in done.stdout
