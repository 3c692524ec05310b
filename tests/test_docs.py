"""Runs the examples of each page and each docstring, in order in an empty folder."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

import widetree as wt
from widetree.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES_WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts)
    for file in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in file.read_text()
]


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("widetree "):
                    assert main(shlex.split(line, comments=True)[1:]) == 0, line
    pyplot.close("all")


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_docstring_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(importlib.import_module(module), verbose=False)
    pyplot.close("all")
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_lists_every_public_name():
    overview = (ROOT / "docs" / "api.md").read_text()
    pages = "".join(page.read_text() for page in (ROOT / "docs" / "reference").glob("*.md"))
    for name in dir(wt):
        assert getattr(wt, name) is not None
        if not name.startswith("_"):
            assert re.search(rf"`(wt\.)?{name}\b", overview), name
            assert f"::: widetree.{name}\n" in pages, name
