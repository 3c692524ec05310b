import re
from dataclasses import replace

import numpy as np
import pytest
from drawn_cases import HOSTILE, balanced, chain, grouped
from playwright.sync_api import expect
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from widetree.diagnosis.diagnose import diagnose
from widetree.io.spreadsheet import csv_text
from widetree.matrices.dataset import Dataset
from widetree.plot import palette
from widetree.report.content import ReportContent
from widetree.tree.tree import Tree


def content_of(dataset, tree, labels=None):
    labels = tree.cut(min(3, tree.n_samples)) if labels is None else labels
    return ReportContent(dataset, tree, labels, "A headline.", ["A step."], "The methods.")


def assert_downloads(page, tree, labels):
    with page.expect_download() as download:
        page.click("#download")
    expected = csv_text({"sample": tree.names, "cluster": labels.tolist()})
    assert download.value.path().read_bytes() == expected.encode("utf-8-sig")


def in_view(page):
    return int(re.search(r"[\d,]+", page.inner_text("#showing"))[0].replace(",", ""))


def colour_at(page, place, y):
    """Return the canvas's colour under a leaf, at the height that a script gives."""
    red, green, blue, _ = page.evaluate(
        f"""async () => {{
            await new Promise(requestAnimationFrame);
            return [...chart.pen.getImageData(chart.xOf({place}), {y}, 1, 1).data];
        }}"""
    )
    return f"#{red:02X}{green:02X}{blue:02X}"


def drag_cut(page, height):
    page.locator("#cut-handle").hover()
    page.mouse.down()
    canvas = page.locator("#chart").bounding_box()
    y = page.evaluate("(height) => chart.yOf(height)", height)
    page.mouse.move(canvas["x"] + 500, canvas["y"] + y, steps=3)
    page.mouse.up()


def test_dragging_the_line_cuts_recolours_and_downloads_as_the_tree_does(open_report):
    dataset, tree = grouped(60, groups=5)
    page = open_report(content_of(dataset, tree))
    assert_downloads(page, tree, tree.cut(3))
    height = tree.heights[-5:-3].mean()
    drag_cut(page, height)
    expect(page.locator("#count")).to_have_value("5")
    expect(page.locator("#clusters tbody tr")).to_have_count(5)
    assert_downloads(page, tree, tree.cut(height=height))
    for place, label in list(enumerate(tree.cut(5)[tree.leaf_order]))[3::12]:
        assert colour_at(page, place + 0.5, "chart.bandTop + 1") == palette.cluster_colour(label)
    page.locator("#cut-line").press("ArrowDown")
    assert_downloads(page, tree, tree.cut(6))
    page.click("#restore")
    assert_downloads(page, tree, tree.cut(3))


@pytest.mark.parametrize("method", ["centroid", "single"])
def test_every_cut_agrees_with_the_tree_despite_inversions_and_ties(open_report, method):
    values = np.random.default_rng(1).integers(0, 4, (16, 6)).astype(float)
    tree = Tree.from_linkage(linkage(values, method))
    assert (np.diff(tree.heights) <= 0).any()
    page = open_report(content_of(Dataset(values), tree))
    labels = "() => Array.from(chart.clustering.labels)"
    for k in range(1, 17):
        page.fill("#count", str(k))
        assert page.evaluate(labels) == tree.cut(k)[tree.leaf_order].tolist()
        assert ("equal height" in page.inner_text("#cut-note")) == tree.cut_is_tied(k)
    for height in set(tree.heights.tolist()):
        page.fill("#height", repr(height))
        assert page.evaluate(labels) == tree.cut(height=height)[tree.leaf_order].tolist()


def test_reported_clusters_that_no_line_gives_are_kept_until_the_reader_cuts(open_report):
    dataset, tree = grouped()
    labels = np.where(tree.cut(3) == 2, 0, np.minimum(tree.cut(3), 2))
    page = open_report(content_of(dataset, tree, labels))
    expect(page.locator("#clusters tbody tr").last).to_contain_text("unassigned")
    assert_downloads(page, tree, labels)
    page.fill("#count", "2")
    assert_downloads(page, tree, tree.cut(2))
    page.click("#restore")
    assert_downloads(page, tree, labels)


def test_zooming_panning_and_finding(open_report):
    dataset, tree = grouped(400, groups=4)
    labels = tree.cut(4)
    page = open_report(content_of(dataset, tree, labels))
    page.click("#zoom-in")
    assert in_view(page) == 200
    canvas = page.locator("#chart")
    canvas.hover(position={"x": 300, "y": 500})
    page.mouse.down()
    canvas.hover(position={"x": 1000, "y": 500})
    page.mouse.up()
    assert page.evaluate("() => [chart.from, chart.to]") == [0, 200]
    canvas.hover(position={"x": 500, "y": 200})
    page.mouse.wheel(0, -300)
    expect(page.locator("#showing")).to_have_text(re.compile(r"^7\d of 400"))
    page.click("#zoom-all")
    canvas.dblclick(position={"x": 200, "y": 304})
    assert in_view(page) == 100

    page.fill("#find", "S123")
    expect(page.locator("#found")).to_have_text(f"s123 is in cluster {labels[123]}")
    x = page.evaluate("(place) => chart.xOf(place + 0.5)", int(tree.starts[123]))
    canvas.hover(position={"x": x, "y": 304})
    expect(page.locator("#tip")).to_contain_text("s123")
    expect(page.locator("#tip")).to_contain_text(f"Age: {float(dataset.annotations['Age'][123]):g}")
    page.fill("#find", "s12")
    page.press("#find", "Enter")
    expect(page.locator("#found")).to_contain_text("match 2 of 10")
    page.fill("#find", "absent")
    expect(page.locator("#found")).to_contain_text("No sample")


def test_heatmap_cells_lie_under_their_samples(open_report):
    tree = balanced(9)
    marked = np.arange(9) % 4 == 0
    page = open_report(content_of(Dataset(marked[:, None]), tree))
    for place, sample in enumerate(tree.leaf_order):
        expected = palette.SEQUENTIAL[-1 if marked[sample] else 0]
        assert colour_at(page, place + 0.5, "chart.heatmapTop + 5") == expected


def test_hostile_text_stays_text_everywhere(open_report):
    dataset, tree = grouped(len(HOSTILE), names=HOSTILE, features=len(HOSTILE))
    groups = [HOSTILE[i % 2] for i in range(len(HOSTILE))]
    dataset = replace(
        dataset, feature_names=HOSTILE, annotations={HOSTILE[1]: groups}, source=HOSTILE[1]
    )
    diagnosis = replace(diagnose(dataset, groups), outliers=np.ones(len(HOSTILE), bool))
    text = " ".join(HOSTILE)
    page = open_report(ReportContent(dataset, tree, tree.cut(3), text, [text], text, diagnosis))
    for name in HOSTILE[:4]:
        page.fill("#find", name)
        assert page.text_content("#found").startswith(f"{name} is in cluster")
    page.locator("#chart").hover(position={"x": 500, "y": 304})
    expect(page.locator("#tip")).to_contain_text(HOSTILE[1])
    assert page.text_content("#methods") == page.text_content(".headline") == text
    assert set(HOSTILE) <= set(page.locator("#outliers td").all_text_contents())
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert page.evaluate("() => window.hacked") is None
    assert_downloads(page, tree, tree.cut(3))
    page.click("#copy")
    assert "=1+1" in page.evaluate("() => getSelection().toString()")


@pytest.mark.parametrize("scale", [0, 1e-200, 1e200])
def test_two_samples_at_extreme_heights(open_report, scale):
    tree = Tree.from_linkage([[0, 1, scale, 2]])
    page = open_report(content_of(Dataset([[0.0], [scale]]), tree, tree.cut(1)))
    assert colour_at(page, 1, f"chart.yOf({scale}) - 0.5") == palette.cluster_colour(1)
    page.fill("#count", "2")
    assert_downloads(page, tree, tree.cut(2))


def test_a_matrix_of_distances(open_report):
    dataset, tree = grouped()
    page = open_report(content_of(Dataset(squareform(pdist(dataset.values)), distances=True), tree))
    page.locator("#chart").hover(position={"x": 500, "y": 600})
    expect(page.locator("#tip")).to_contain_text(re.compile(r"s\d{3}: Distance"))


def test_a_chain_100000_deep_can_be_searched_cut_and_downloaded(open_report):
    tree = chain(100_000)
    values = np.random.default_rng(0).normal(size=(100_000, 3))
    page = open_report(content_of(Dataset(values), tree))
    drag_cut(page, 50_000)
    count = int(page.input_value("#count"))
    assert 49_000 < count < 51_000
    expect(page.locator("#clusters-note")).to_be_visible()
    page.fill("#find", "31415")
    expect(page.locator("#found")).to_have_text("31415 is in cluster 1")
    assert in_view(page) < 60
    assert_downloads(page, tree, tree.cut(count))
