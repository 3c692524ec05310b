"""The tree file, opened with the programs that people use."""

import os
import shutil
import subprocess

import pytest
from Bio import Phylo
from samples import gaussian
from scipy.cluster import hierarchy

import widetree as wt

BARE = ["RENAL_3", "_a_", "007", "1e5", "NA", "Zürich", "细胞", "a-1.2", "a/b|c#d", "IL2+", "k=5%"]
QUOTED = ["two words", "a,b", "chr1:5", "a(b)", "a[1]", "a;b", 'say "hi"', " pad "]


def written(names, folder):
    tree = wt.Tree.from_linkage(hierarchy.linkage(gaussian(len(names), 3), "average"), names)
    (folder / "tree.nwk").write_text(tree.to_newick() + "\n", "utf-8")
    return str(folder / "tree.nwk"), [names[at] for at in tree.leaf_order]


def rscript(code, *arguments):
    command = ["Rscript", "-e", code, *arguments]
    locale = os.environ | {"LC_ALL": "C.UTF-8"}
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=locale)


@pytest.fixture(scope="module")
def ape():
    if not shutil.which("Rscript") or rscript("library(ape)").returncode:
        pytest.skip("needs R with ape")


def test_biopython_reads_every_name(tmp_path):
    file, names = written([*BARE, *QUOTED, "3'UTR"], tmp_path)
    assert [leaf.name for leaf in Phylo.read(file, "newick").get_terminals()] == names


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("names", "options"), [(BARE, {}), (BARE + QUOTED, {"format": 1, "quoted_node_names": True})]
)
def test_ete3_reads_the_names(tmp_path, names, options):
    ete3 = pytest.importorskip("ete3")
    file, names = written(names, tmp_path)
    assert ete3.Tree(file, **options).get_leaf_names() == names


@pytest.mark.parametrize(
    ("names", "labels"), [(BARE, "tips"), (BARE + QUOTED, """gsub("^'|'$", "", tips)""")]
)
def test_ape_reads_the_names(ape, tmp_path, names, labels):
    file, names = written(names, tmp_path)
    done = rscript(
        f"tips <- ape::read.tree(commandArgs(TRUE))$tip.label; writeLines({labels})", file
    )
    assert done.stdout.splitlines() == names, done.stderr


def test_in_r_the_tree_and_the_table_name_the_same_samples(ape, tmp_path):
    names = [name for name in BARE if name != "NA"]
    wt.cluster(wt.Dataset(gaussian(len(names), 20), names), 2).save(tmp_path)
    done = rscript(
        "setwd(commandArgs(TRUE)); table <- read.csv('clusters.csv');"
        "stopifnot(setequal(table$sample, ape::read.tree('tree.nwk')$tip.label));"
        "writeLines(table$sample)",
        str(tmp_path),
    )
    assert done.stdout.splitlines() == names, done.stderr
