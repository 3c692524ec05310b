"""The keys of result.npz, and the attributes that they stand for.

The keys are fixed by docs/saved-results.md, so when an attribute is renamed, its key stays and its
form gains `.held_in("new_name")`. Only the fitted preparation names its own keys.
"""

from typing import Any

import numpy as np

from widetree._runtime.arrays import Matrix
from widetree.cluster_tests.significance import NodeTest, Significance
from widetree.data.transforms.recipe import Recipe
from widetree.diagnosis.diagnose import Diagnosis
from widetree.diagnosis.pair_model import FittedPair
from widetree.diagnosis.pairs import Pair
from widetree.matrices.checks import is_sparse
from widetree.matrices.dataset import Dataset, Positions
from widetree.pipeline.findings import Findings, Silhouettes
from widetree.pipeline.omitted_values import DatasetWithoutValues, values_are_stored
from widetree.pipeline.run import Run
from widetree.pipeline.settings import FINEST, Settings
from widetree.pipeline.storage.archive import Document
from widetree.pipeline.storage.forms import (
    FLAG,
    INTEGER,
    LABELS,
    NUMBER,
    NUMBERS,
    ROWS,
    TEXT,
    Form,
    array,
    mapping,
    optional,
    per_sample,
    plain,
    record,
    require,
    sequence,
)
from widetree.theory.behaviours import Behaviour
from widetree.tree.tree import Tree

FORMAT_VERSION = 2

SETTINGS = record(
    Settings,
    method=TEXT,
    metric=TEXT,
    k=Form(lambda k: k, lambda k, n: k if k in (None, FINEST) else INTEGER.read(k, n)),
    height=optional(NUMBER),
    min_size=INTEGER,
    alpha=NUMBER,
    groups=optional(TEXT),
    optimal_ordering=FLAG,
    seed=INTEGER,
)

TESTS = sequence(
    record(
        NodeTest,
        node=INTEGER,
        size=INTEGER,
        p_value=NUMBER,
        level=NUMBER,
        significant=FLAG,
        split=INTEGER,
        replicates=INTEGER,
        borderline=FLAG,
        gradient=FLAG,
    )
)

_BEHAVIOURS = mapping(Form(lambda behaviour: behaviour.value, lambda text, _: Behaviour(text)))

_PAIR_MODEL = record(
    FittedPair,
    sizes=sequence(INTEGER, 2),
    products=NUMBERS,
    directions=INTEGER,
    along=NUMBERS,
    traces=NUMBERS,
    dimension=NUMBER,
    scale_variances=NUMBERS,
)

_PAIR = record(
    Pair,
    groups=sequence(TEXT, 2),
    sizes=sequence(INTEGER, 2),
    traces=sequence(NUMBER, 2),
    mean_gap=NUMBER,
    trace_gap=NUMBER,
    mean_gap_interval=optional(sequence(NUMBER, 2)),
    trace_gap_interval=optional(sequence(NUMBER, 2)),
    effective_dimension=optional(NUMBER),
    fluctuation=optional(NUMBER),
    predicted=_BEHAVIOURS,
    observed=_BEHAVIOURS,
    model=optional(_PAIR_MODEL),
    seed=INTEGER,
)

_DIAGNOSIS = record(
    Diagnosis,
    verdict=TEXT,
    chaining=FLAG,
    ordinary_chaining=mapping(FLAG),
    unequal_noise=FLAG,
    effective_dimension=NUMBER,
    noise=per_sample(np.float64),
    outliers=per_sample(np.bool_),
    noise_gaps=per_sample(np.float64),
    mean_gaps=per_sample(np.float64),
    chance_gap=NUMBER,
    quiet_samples=INTEGER,
    pairs=sequence(_PAIR),
    skipped_groups=sequence(TEXT),
)

# The attributes of a run, apart from its data, tree and findings.
_RUN = record(
    dict,
    version=TEXT,
    algorithm_version=INTEGER,
    labels=LABELS,
    settings=SETTINGS,
    preparation=plain(dict),
    fitted_preparation=optional(Form(Recipe.stored, lambda stored, _: Recipe.restored(stored))),
    engine=TEXT,
    built_by=TEXT,
    methods=TEXT,
)


def _findings(tree: Tree) -> dict[str, Form]:
    """List the stored findings. A new one needs only a line here: older files then lack it."""

    def significance(**parts: Any) -> Significance:
        nodes = [node for test in parts["nodes"] for node in (test.node, test.split)]
        require(all(tree.n_samples <= node <= tree.root for node in nodes), "nodes of the tree")
        rows = [*parts["lone"], *(row for copies in parts["duplicates"] for row in copies)]
        require(all(0 <= row < tree.n_samples for row in rows), "row numbers")
        return Significance(tree=tree, **parts)

    return {
        "summary": TEXT,
        "levels": sequence(LABELS),
        "coordinates": optional(array(np.float64, lambda rows, n: len(rows) == n, "coordinates")),
        "silhouettes": record(Silhouettes, widths=per_sample(np.float64), medoids=ROWS),
        "diagnosis": _DIAGNOSIS,
        "significance": optional(
            record(
                significance,
                p_value=NUMBER,
                labels=LABELS,
                alpha=NUMBER,
                tests=TESTS.held_in("nodes"),
                method=TEXT,
                metric=TEXT,
                duplicates=sequence(sequence(INTEGER)),
                lone=sequence(INTEGER),
            )
        ),
    }


def document_of(run: Run) -> Document:
    """Return what result.npz holds, computing any finding that has not been asked for yet."""
    return {
        "format_version": FORMAT_VERSION,
        **_RUN.write(run),
        "data": _stored_dataset(run.dataset),
        "tree": {"children": run.tree.children, "heights": run.tree.heights},
        "findings": {
            key: form.write(getattr(run._findings, form.attribute or key))
            for key, form in _findings(run.tree).items()
            if (form.attribute or key) not in run.lacks
        },
    }


def attributes_in(document: Document) -> dict[str, Any]:
    """Check a document of the present format, and return the attributes of its run."""
    data = _dataset(document["data"])
    children, heights = document["tree"]["children"], document["tree"]["heights"]
    linkage = np.column_stack([children, heights, np.zeros(len(heights))])
    tree = Tree.from_linkage(linkage, data.sample_names)
    attributes: dict[str, Any] = _RUN.read(document, tree.n_samples)
    found = {
        form.attribute or key: form.read(document["findings"][key], tree.n_samples)
        for key, form in _findings(tree).items()
        if key in document["findings"]
    }
    found["labels"] = attributes["labels"]
    findings = Findings.restored(data, tree, attributes["settings"], found)
    return attributes | {"dataset": data, "tree": tree, "_findings": findings}


def _stored_dataset(data: Dataset) -> Document:
    def names(given: Any) -> list[str] | None:
        return None if isinstance(given, Positions) else list(given)

    return {
        "shape": [len(data.sample_names), len(data.feature_names)],
        "values": _stored_values(data.values) if values_are_stored(data) else None,
        "sample_names": names(data.sample_names),
        "feature_names": names(data.feature_names),
        "annotations": {heading: list(texts) for heading, texts in data.annotations.items()},
        "distances": data.distances,
        "source": data.file_name,
        "format": data.format,
        "notes": list(data.notes),
    }


def _dataset(stored: Document) -> Dataset:
    samples, features = stored["shape"]
    keys = "sample_names", "feature_names", "annotations", "distances", "source", "format", "notes"
    described = {key: stored[key] for key in keys}
    if stored["values"] is None:
        return DatasetWithoutValues((samples, features), **described)
    return Dataset(_values(stored["values"], (samples, features)), **described)


def _stored_values(values: Matrix) -> Any:
    if is_sparse(values):
        return {"data": values.data, "indices": values.indices, "indptr": values.indptr}
    return np.asarray(values)


def _values(stored: Any, shape: tuple[int, int]) -> Matrix:
    if not isinstance(stored, dict):
        require(stored.shape == shape, f"values of shape {shape}")
        return stored
    from scipy.sparse import csr_array

    values = csr_array((stored["data"], stored["indices"], stored["indptr"]), shape)
    values.check_format(full_check=True)
    return values
