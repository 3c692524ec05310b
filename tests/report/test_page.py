import re
import subprocess
import sys
from html import unescape

import numpy as np
import pytest
from drawn_cases import balanced, grouped

from widetree.cluster_tests.significance import significance
from widetree.diagnosis.diagnose import diagnose
from widetree.matrices.dataset import Dataset
from widetree.report.content import ReportContent
from widetree.report.page import render


def rows_of(page, table):
    body = re.search(rf'<table id="{table}">.*?<tbody>(.*?)</tbody>', page, re.S)[1]
    rows = body.split("</tr>")[:-1]
    return [list(map(unescape, re.findall(r"<td[^>]*>(.*?)</td>", row, re.S))) for row in rows]


def test_the_verdict_comes_first_and_the_evidence_follows():
    dataset, _ = grouped(45, features=300)
    dataset.values[7] += 4 * np.random.default_rng(0).normal(size=300)
    test = significance(dataset)
    diagnosis = diagnose(dataset, "Kind", tree=test.tree)
    content = ReportContent(
        dataset, test.tree, test.labels, "Headline.", ["Step."], "Methods.", diagnosis, test
    )
    page = render(content)
    marks = "Headline.", diagnosis.verdict, 'id="boundaries"', 'id="chart"', "Methods."
    places = [unescape(page).index(mark) for mark in marks]
    assert places == sorted(places)
    assert [float(row[2]) for row in rows_of(page, "tests")] == pytest.approx(
        [node.p_value for node in test.nodes], rel=0.05
    )
    assert len(rows_of(page, "pairs")) == page.count("<circle") == 3
    assert rows_of(page, "outliers")[0][:2] == ["s007", str(test.labels[7])]


def test_samples_that_chain_by_noise_lie_below_the_boundary():
    values = np.random.default_rng(0).normal(size=(30, 2000))
    values[10:] *= 3
    tree = balanced(30)
    page = render(ReportContent(Dataset(values), tree, tree.cut(2), "", [], "", diagnose(values)))
    assert '<section id="verdict" class="warning">' in page
    x0, y0, x1, y1 = map(float, re.search(r'd="M(\S+) (\S+)L(\S+) (\S+)"', page).groups())
    circles = re.findall(r'<circle cx="(\S+)" cy="(\S+)".*?<title>(\d+)<', page)
    below = {
        int(name)
        for x, y, name in circles
        if float(x) > (x0 + x1) / 2 and float(y) > np.interp(float(x), [x0, x1], [y0, y1])
    }
    assert below == set(range(10, 30))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [np.zeros((5, 3)), np.eye(2), 1e200 * np.eye(6)])
def test_degenerate_data_give_a_page_without_bad_numbers(values):
    tree = balanced(len(values))
    page = render(ReportContent(Dataset(values), tree, tree.cut(1), "", [], "", diagnose(values)))
    without_script = page[: page.rindex("<script>")]
    assert not re.search(r'[":,\[ ]-?(nan|NaN|inf|Infinity)[",\] ]', without_script)


def test_20000_samples_with_long_names_and_many_annotations_stay_under_10_mb():
    rng = np.random.default_rng(0)
    names = [f"{i:05}-{'ACGT' * 24}" for i in range(20_000)]
    annotations = {f"measure {i}": rng.normal(size=20_000) for i in range(12)}
    dataset = Dataset(rng.random((20_000, 220), np.float32), names, (), annotations)
    tree = balanced(20_000, names)
    page = render(ReportContent(dataset, tree, tree.cut(10), "", [], ""))
    assert len(page.encode()) < 10e6
    assert "Annotations not drawn: measure 8, measure 9, measure 10, measure 11." in page


def test_the_report_does_not_load_matplotlib():
    script = "import sys, widetree.report.page; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
