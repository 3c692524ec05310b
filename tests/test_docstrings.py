"""Every public name says what it takes and returns, and shows an example."""

import enum
import inspect
import re

import pytest

import widetree as wt
from widetree.io.spreadsheet import csv_text

PUBLIC = {name: getattr(wt, name) for name in dir(wt) if not name.startswith("_")}
PUBLIC["csv_text"] = csv_text
MEMBERS = {
    f"{name}.{member}": getattr(owner, member)
    for name, owner in PUBLIC.items()
    if inspect.isclass(owner)
    for member, value in vars(owner).items()
    if not member.startswith("_")
    and hasattr(value, "__get__")
    and type(value).__module__.partition(".")[0] != "sklearn"
}
CALLABLES = {name: each for name, each in (PUBLIC | MEMBERS).items() if callable(each)}


def sections(documented):
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented) or "", flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def entries(section):
    headings = re.findall(r"^[\w*][\w*, ]*", section, re.M)
    return {name for heading in headings for name in re.findall(r"\w+", heading)}


def parameters(function):
    if inspect.isclass(function) and issubclass(function, Exception | enum.Enum):
        return set()
    names = inspect.signature(function).parameters
    return {name for name in names if name != "self" and not name.startswith("_")}


@pytest.mark.parametrize("name", MEMBERS)
def test_members_have_docstrings(name):
    assert inspect.getdoc(MEMBERS[name])


@pytest.mark.parametrize("name", CALLABLES)
def test_callables_document_their_parameters_and_results_and_show_an_example(name):
    function = CALLABLES[name]
    found = sections(function)
    described = entries(found.get("Parameters", ""))
    if inspect.isclass(function):
        described |= entries(found.get("Attributes", ""))
        assert parameters(function) <= described
    else:
        assert parameters(function) == described
        assert "Returns" in found or inspect.signature(function).return_annotation is None
    assert ">>> " in found.get("Examples", "")
