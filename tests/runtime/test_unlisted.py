"""Outputs with no manifest. The archive holds what version 0.2.0 wrote for its d.csv."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from Bio import Cluster
from matplotlib.figure import Figure

import widetree as wt
from widetree.cli.main import main
from widetree.io.writers.staging import check_output


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("outputs-0.2.0.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def run(command, *options):
    return main([command, "d.csv", "--samples", "rows", "--out", command, *options])


def names_in(folder):
    return [file.name for file in Path(folder).glob("[!.]*")]


@pytest.mark.parametrize("folder", ["cluster", "diagnose", "reproduce"])
def test_every_released_output_may_be_replaced(folder):
    assert len(names_in(folder)) >= 3
    check_output(folder, names_in(folder))


def test_commands_run_again_in_released_folders(capsys):
    assert run("diagnose", "--groups", "none") == 0
    assert "pairs.csv" not in names_in("diagnose")
    assert run("cluster", "-k", "3") == 0
    assert "Not from this run: dendrogram.png" in capsys.readouterr().out
    assert wt.load("cluster").n_clusters == 3
    check_output("cluster", names_in("cluster"))


@pytest.mark.parametrize("manifest", [None, "", "[1]"])
def test_todays_outputs_are_known_without_their_manifest(manifest):
    shutil.rmtree("cluster")
    assert run("cluster", "-k", "2", "--treeview") == 0
    Path("cluster/.widetree.json").unlink()
    if manifest is not None:
        Path("cluster/.widetree.json").write_text(manifest)
    assert run("cluster", "-k", "3", "--treeview") == 0


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("cluster/clusters.csv", b"\n", b",remark\n"),
        ("cluster/clusters.csv", b"s_3,1,", b"s_3,2,"),
        ("cluster/clusters.csv", b"s_3,", b"patient,"),
        ("cluster/tree.nwk", b"s_3", b"patient"),
        ("cluster/report.html", b"</html>", b"</html>My remarks"),
        ("cluster/run.json", b"cluster_sizes", b"sizes"),
        ("diagnose/noise.csv", b"\n", b",remark\n"),
        ("reproduce/table_b1.csv", b"\n", b",remark\n"),
    ],
)
def test_an_edited_output_is_the_users(file, old, new):
    path = Path(file)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(wt.InputError, match=path.name):
        check_output(path.parent, names_in(path.parent))


def test_other_programs_files_of_the_same_names_are_the_users():
    np.savez("cluster/result.npz", description=[1])
    Figure().savefig("cluster/heatmap.png")
    record = Cluster.Record()
    record.data, record.uniqid = np.eye(2), "UNIQID"
    record.geneid, record.expid = ["a", "b"], ["c", "d"]
    record.save("cluster/treeview", expclusters=Cluster.Tree([Cluster.Node(0, 1, 1.0)]))
    for name in ("result.npz", "heatmap.png", "treeview.cdt", "treeview.atr"):
        with pytest.raises(wt.InputError, match=name):
            check_output("cluster", [name])


def test_a_killed_runs_scratch_folder_is_removed_and_the_users_is_not():
    for folder, name in ((".partial-k3j_x9aa", "clusters.csv"), (".partial-download", "a.bam")):
        Path("cluster", folder).mkdir()
        Path("cluster", folder, name).touch()
    check_output("cluster", [])
    assert [file.name for file in Path("cluster").glob(".*")] == [".partial-download"]
