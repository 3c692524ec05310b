import io
from dataclasses import replace

import dask.array
import numpy as np
import pytest
from drawn_cases import balanced, grouped
from scipy import sparse, stats
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform

from widetree._runtime.errors import InputError
from widetree.matrices.dataset import Dataset
from widetree.plot import heatmap_cells as grid_module
from widetree.plot import palette
from widetree.plot.heatmap import plot_heatmap
from widetree.plot.heatmap_cells import heatmap_cells
from widetree.tree.layout import lay_out


def assert_shows(grid, expected):
    low, high = grid.key.limits
    shown = np.where(grid.steps == palette.MISSING, np.nan, low + grid.steps / 254 * (high - low))
    np.testing.assert_allclose(shown, np.clip(expected, low, high), atol=(high - low) / 500)


def test_the_most_variable_features_are_shown_as_z_scores_in_ward_order():
    dataset, tree = grouped(features=80)
    grid = heatmap_cells(dataset, lay_out(tree), 1000, max_features=20)
    chosen = np.sort(np.argsort(dataset.values.var(axis=0))[-20:])
    scores = stats.zscore(dataset.values[:, chosen], ddof=1).T
    order = leaves_list(linkage(scores, "ward"))
    assert grid.row_names == tuple(map(str, chosen[order]))
    assert_shows(grid, scores[order][:, tree.leaf_order])


def test_binned_columns_average_the_known_values(monkeypatch):
    monkeypatch.setattr(grid_module, "_BLOCK_VALUES", 700)
    dataset, tree = grouped(300, features=7)
    values = dataset.values.copy()
    values[::3, 2] = values[:, 4] = np.nan
    grid = heatmap_cells(
        Dataset(values), lay_out(tree, tree.cut(3), split=True), 20, standardise=False
    )
    rows = np.ma.masked_invalid(values[tree.leaf_order][:, list(map(int, grid.row_names))])
    parts = np.split(rows, grid.column_edges[1:-1])
    assert_shows(grid, np.transpose([part.mean(axis=0).filled(np.nan) for part in parts]))


@pytest.mark.parametrize("kind", ["sparse", "memmap", "dask", "integers", "huge", "tiny"])
def test_every_kind_of_matrix_gives_the_same_cells(kind, tmp_path):
    dataset, tree = grouped()
    values = np.maximum(np.round(8 * dataset.values), 0)
    np.save(tmp_path / "values.npy", values)
    other = {
        "sparse": sparse.csr_array(values),
        "memmap": np.load(tmp_path / "values.npy", mmap_mode="r"),
        "dask": dask.array.from_array(values, chunks=(15, 11)),
        "integers": values.astype(np.uint8),
        "huge": values * 2.0**700,
        "tiny": values * 2.0**-700,
    }[kind]
    expected, got = (heatmap_cells(Dataset(v), lay_out(tree), 1000, 10) for v in (values, other))
    assert got.row_names == expected.row_names
    np.testing.assert_array_equal(got.steps, expected.steps)


@pytest.mark.parametrize("bins", [600, 9])
def test_distances_are_ordered_by_the_tree_on_both_axes(bins, monkeypatch):
    monkeypatch.setattr(grid_module, "_MOST_DISTANCE_BINS", bins)
    monkeypatch.setattr(grid_module, "_BLOCK_VALUES", 500)
    dataset, tree = grouped()
    square = squareform(pdist(dataset.values))
    distances = Dataset(square, distances=True)
    grid = heatmap_cells(distances, lay_out(tree, tree.cut(3), split=True), 1000)
    members = np.split(tree.leaf_order, grid.column_edges[1:-1])
    assert_shows(grid, [[square[np.ix_(a, b)].mean() for b in members] for a in members])
    assert len(plot_heatmap(distances, tree, tree.cut(3)).child_axes) == 3


@pytest.mark.parametrize("samples", [12, 1500])
def test_cells_lie_under_their_leaves_with_a_gap_between_clusters(samples):
    tree = balanced(samples)
    labels = tree.cut(2)
    values = np.column_stack([labels == 1, labels == 1])
    ax = plot_heatmap(values, tree, labels, cmap="bwr", sample_names=False)
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    layout = lay_out(tree, labels, split=True)
    seam = layout.block_edges[1]

    def colour_at(x):
        column, row = ax.transData.transform((x, 0.5)).astype(int)
        return pixels[row, column, :3].tolist()

    assert colour_at(seam - layout.gap / 2) == [255, 0, 0]
    assert colour_at(seam + layout.gap / 2) == [255, 255, 255]
    assert colour_at(seam + 1.5 * layout.gap) == [0, 0, 255]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [
        np.zeros((4, 4)),
        np.full((4, 4), 2.5),
        np.array([[1.0], [2.0]]),
        np.array([[1.0, np.nan], [2.0, np.nan], [np.nan, np.nan]]),
    ],
)
@pytest.mark.parametrize("standardise", [None, False])
def test_degenerate_data_draw_without_complaint(values, standardise):
    tree = balanced(len(values))
    ax = plot_heatmap(values, tree, tree.cut(2), standardise=standardise)
    ax.figure.savefig(io.BytesIO())
    assert ax.get_ylim() == (values.shape[1], 0)


def test_the_datas_annotations_and_feature_names_are_drawn_and_nothing_is_modified():
    dataset, tree = grouped(features=5)
    dataset = replace(dataset, feature_names=["$a$", "b", "c", "d", "e"])
    dataset.values.flags.writeable = False
    ax = plot_heatmap(dataset, tree)
    assert sorted(label.get_text() for label in ax.get_yticklabels()) == ["$a$", *"bcde"]
    assert [text.get_text() for text in ax.child_axes[0].texts] == ["Kind", "Age"]


@pytest.mark.parametrize(
    ("options", "message"), [({"max_features": 0}, "max_features"), ({"cmap": "no"}, "cmap")]
)
def test_bad_arguments_are_refused(options, message):
    dataset, tree = grouped()
    with pytest.raises(InputError, match=message):
        plot_heatmap(dataset, tree, **options)


def test_a_transposed_matrix_is_refused():
    dataset, tree = grouped()
    with pytest.raises(InputError, match=r"30 samples.*tree has 40"):
        plot_heatmap(dataset.values.T, tree)
