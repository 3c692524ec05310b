"""Scores the transform of counts beside DESeq2's vst and scanpy's recipe, on labelled counts.

Usage: python benchmarks/quality_counts.py FOLDER [CACHE]

It needs scanpy, and Rscript with DESeq2. CACHE is a folder that keeps DESeq2's slow answers. Each
transform is followed by Ward's method and by widetree's default, cut at the number of classes.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from labelled_sets import by_study, labelled_sets
from sklearn.metrics import adjusted_rand_score

import widetree as wt

VST = """
suppressMessages(library(DESeq2))
for (file in commandArgs(TRUE)) {
  numbers <- readBin(paste0(file, ".counts"), "integer", 1e8)
  counts <- matrix(numbers[-1], numbers[1])
  set <- DESeqDataSetFromMatrix(counts, data.frame(sample = seq_len(ncol(counts))), ~1)
  complete <- mean(rowMins(counts) > 0) > 0.1
  set <- estimateSizeFactors(set, type = if (complete) "ratio" else "poscounts")
  expressed <- sum(rowMeans(counts(set, normalized = TRUE)) > 5)
  writeBin(as.vector(assay(vst(set, nsub = min(1000, expressed)))), file)
}
"""


def draws(folder, cache):
    """Yield each subsample's set, counts and classes, and the file of DESeq2's answer."""
    for labelled in labelled_sets(folder):
        if labelled.scale == "counts" and labelled.kind != "text":
            raw = labelled.raw
            for draw, rows in enumerate(labelled.subsamples(3, 300)):
                counts = raw[rows][:, raw[rows].any(axis=0)]
                yield labelled, counts, labelled.classes[rows], cache / f"{labelled.name}-{draw}"


def run_deseq2(folder, cache):
    files = []
    for _, counts, _, file in draws(folder, cache):
        if not file.exists():
            np.append(counts.shape[1], counts).astype(np.int32).tofile(f"{file}.counts")
            files.append(file)
    (cache / "vst.R").write_text(VST)
    subprocess.run(["Rscript", cache / "vst.R", *files], check=True, capture_output=True)


def scanpy(counts, whole_recipe):
    import scanpy as sc

    data = sc.AnnData(counts.astype(np.float64))
    sc.pp.normalize_total(data)
    sc.pp.log1p(data)
    if whole_recipe:
        sc.pp.highly_variable_genes(data, n_top_genes=2000, subset=True)
        return sc.pp.pca(data.X, min(50, min(data.shape) - 1))
    return data.X


def main(folder, cache):
    warnings.simplefilter("ignore")
    run_deseq2(folder, Path(cache))
    scores = {}
    for labelled, counts, classes, file in draws(folder, Path(cache)):
        versions = {
            "widetree": wt.prepare(counts, transform="counts").dataset.values,
            "DESeq2 vst": np.fromfile(file).reshape(counts.shape),
            "scanpy, log1p": scanpy(counts, False),
            "scanpy, variable genes and PCA": scanpy(counts, True),
        }
        for name, values in versions.items():
            for metric in ("euclidean", "diffused"):
                tree = wt.Tree.from_linkage(wt.linkage(values, "ward", metric))
                score = adjusted_rand_score(classes, tree.cut(len(set(classes))))
                scores.setdefault((metric, name), []).append((labelled, score))
    print("| Tree | Transform | Held-out studies | Other studies |\n| --- | --- | --- | --- |")
    for (metric, name), found in sorted(scores.items(), key=lambda item: item[0][0]):
        halves = [by_study(one for one in found if one[0].held_out == out) for out in (True, False)]
        means = " | ".join(f"{np.mean([*half.values()]):.3f} ({len(half)})" for half in halves)
        print(f"| {metric} | {name} | {means} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*[*sys.argv[1:], scratch][:2]) if len(sys.argv) > 1 else sys.exit(__doc__)
