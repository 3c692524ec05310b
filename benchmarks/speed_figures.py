"""Figures, drawn and saved as PNG, and the report, beside SciPy and seaborn."""

import io
from collections.abc import Iterator
from functools import partial

import matplotlib
import numpy as np
import seaborn
from harness import Case, run
from matplotlib import pyplot
from scipy.cluster.hierarchy import dendrogram

import widetree as wt
from widetree.plot.heatmap_cells import DEFAULT_FEATURES
from widetree.report.content import ReportContent
from widetree.report.page import render

SHAPES = (64, 2000), (500, 20_000), (5000, 2000), (20_000, 256)
CLUSTERS = 6
# SciPy makes a tick for every name, which takes minutes on large trees.
MOST_NAMES = 500


def save(figure) -> None:
    figure.savefig(io.BytesIO(), format="png", dpi=150)
    pyplot.close(figure)


def our_dendrogram(tree, labels) -> None:
    save(wt.plot_dendrogram(tree, labels).figure)


def scipy_dendrogram(Z, layout=None) -> None:
    figure, ax = pyplot.subplots(figsize=(8.5, 4), layout=layout)
    dendrogram(Z, color_threshold=Z[1 - CLUSTERS, 2], no_labels=len(Z) > MOST_NAMES, ax=ax)
    save(figure)


def our_heatmap(values, tree, labels) -> None:
    save(wt.plot_heatmap(values, tree, labels).figure)


def seaborn_heatmap(values, Z, labels) -> None:
    chosen = np.argsort(values.var(axis=0))[-DEFAULT_FEATURES:]
    colours = [f"C{label}" for label in labels]
    options = {"method": "ward", "z_score": 0, "col_colors": colours, "figsize": (9, 7)}
    save(seaborn.clustermap(values[:, chosen].T, col_linkage=Z, **options).figure)


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for samples, features in SHAPES:
        centres = rng.normal(size=(CLUSTERS, features))
        values = rng.normal(size=(samples, features)) + centres[np.arange(samples) % CLUSTERS]
        Z = wt.linkage(values[:, :20], "ward")
        tree = wt.Tree.from_linkage(Z)
        labels = tree.cut(CLUSTERS)
        shape = f"{samples:,} x {features:,}"
        yield Case(
            f"plot_dendrogram, {samples:,} leaves",
            partial(our_dendrogram, tree, labels),
            {
                "SciPy": partial(scipy_dendrogram, Z),
                "SciPy, fitted to its names": partial(scipy_dendrogram, Z, "tight"),
            },
        )
        yield Case(
            f"plot_heatmap, {shape}",
            partial(our_heatmap, values, tree, labels),
            {"seaborn": partial(seaborn_heatmap, values, Z, labels)},
        )
        content = ReportContent(wt.Dataset(values), tree, labels, "", [], "")
        yield Case(f"report, {shape}", partial(render, content))


if __name__ == "__main__":
    matplotlib.use("agg")
    run(cases())
