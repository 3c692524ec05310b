"""What a figure shows at each of the sizes that the manual names, and just past it."""

import numpy as np
import pytest
from drawn_cases import balanced
from matplotlib.text import Text
from samples import gaussian
from scipy.spatial.distance import squareform

import widetree as wt
from widetree.plot.strips import strips_for
from widetree.tree.layout import lay_out


def texts(ax):
    return {text.get_text() for text in ax.figure.findobj(Text)}


@pytest.mark.parametrize(("length", "whole"), [(32, True), (33, False)])
def test_a_name_over_32_characters_loses_its_middle(length, whole):
    name = "start" + "x" * (length - 8) + "end"
    shown = texts(wt.plot_dendrogram(balanced(2, [name, "other"])))
    (found,) = [text for text in shown if text.startswith("start") and text.endswith("end")]
    assert (found == name) is whole


@pytest.mark.parametrize(("count", "named"), [(120, True), (200, False)])
def test_samples_are_named_while_the_names_are_legible(count, named):
    tree = balanced(count, [f"s{at}" for at in range(count)])
    assert ("s7" in texts(wt.plot_dendrogram(tree))) is named


@pytest.mark.parametrize(("count", "named"), [(80, True), (120, False)])
def test_features_are_named_while_the_names_are_legible(count, named):
    data = wt.Dataset(gaussian(4, count), feature_names=[f"g{at}" for at in range(count)])
    assert ("g7" in texts(wt.plot_heatmap(data, balanced(4)))) is named


@pytest.mark.parametrize(("samples", "is_image"), [(50, False), (51, True)])
def test_a_heatmap_of_over_2500_cells_is_an_image(samples, is_image):
    ax = wt.plot_heatmap(gaussian(samples, 50), balanced(samples), sample_names=False)
    assert bool(ax.images) is is_image


def test_up_to_5000_features_may_be_asked_for():
    assert wt.plot_heatmap(gaussian(4, 3), balanced(4), max_features=5000).has_data()
    with pytest.raises(wt.InputError, match="max_features"):
        wt.plot_heatmap(gaussian(4, 3), balanced(4), max_features=5001)


def test_200_features_are_shown_by_default():
    (image,) = wt.plot_heatmap(gaussian(20, 300), balanced(20), sample_names=False).images
    assert image.get_array().shape[0] == 200


def test_the_distances_of_600_samples_are_drawn_without_averaging():
    data = wt.Dataset(1 - np.eye(600), distances=True)
    assert wt.plot_heatmap(data, balanced(600)).images[0].get_array().shape[:2] == (600, 600)


@pytest.mark.parametrize(("count", "are_groups"), [(10, True), (11, False)])
def test_ten_whole_numbers_are_groups_and_more_are_a_quantity(count, are_groups):
    batches = {"batch": np.arange(44) % count + 101}
    shown = texts(wt.plot_dendrogram(balanced(44), annotations=batches, sample_names=False))
    assert (shown >= {str(101 + at) for at in range(count)}) is are_groups


def test_eight_annotations_are_all_drawn_even_if_one_is_constant():
    annotations = {f"factor {at}": ["a", "b"] * 5 for at in range(7)} | {"species": ["human"] * 10}
    assert [strip.key.heading for strip in strips_for(annotations, 10)] == list(annotations)


@pytest.mark.parametrize(("clusters", "parted"), [(2, True), (61, True), (62, False)])
def test_gaps_part_up_to_61_clusters_and_leave_most_of_the_width_to_the_data(clusters, parted):
    tree = balanced(300)
    layout = lay_out(tree, tree.cut(clusters), split=True)
    assert (layout.gap > 0) is parted
    assert layout.width < 1.15 * 300 and layout.gap < 0.01 * 300


def test_1000_samples_each_have_a_column_of_an_image_at_150_dpi():
    X = np.arange(3000.0).reshape(1000, 3) % 2
    ax = wt.plot_heatmap(X, balanced(1000))
    assert ax.figure.dpi == 150
    assert ax.images[0].get_array().shape[1] == 1000


def test_the_colours_of_distances_span_those_between_different_samples():
    data = wt.Dataset(squareform(np.linspace(40, 42, 60 * 59 // 2)), distances=True)
    (image,) = wt.plot_heatmap(data, balanced(60), sample_names=False).images
    assert len(np.unique(image.get_array().reshape(60 * 60, -1), axis=0)) > 100
