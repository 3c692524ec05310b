"""Saves results with widetree 0.2.0 (commit cf103f9), each beside what that release reported.

Run it in this folder, with that commit's `src` on PYTHONPATH. The archives are compressed
afterwards, which leaves their members as the release wrote them.
"""

import json
import tempfile
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import scipy.sparse
from scipy.spatial.distance import pdist, squareform

import widetree as wt
from widetree.pipeline import storage

rng = np.random.default_rng(0)


def three_groups(samples, features):
    centres = 2 * rng.normal(size=(3, features))
    return rng.normal(size=(samples, features)) + centres[np.arange(samples) % 3]


def counts_file(folder):
    counts = rng.poisson(np.exp(4 + three_groups(18, 60) / 2 + rng.normal(size=60)))
    lines = [",".join(["gene", *(f"s{at}" for at in range(18))])]
    lines += [",".join([f"g{at}", *map(str, row)]) for at, row in enumerate(counts.T)]
    (folder / "counts.csv").write_text("\n".join(lines))
    return folder / "counts.csv"


def results(folder):
    X = three_groups(24, 40)
    notes = {"tissue": ["liver", "gut", "côlon"] * 7 + ["rare", "rare", ""], "array": ["a"] * 24}
    named = wt.Dataset(
        X, [f"mouse {at}" for at in range(24)], [f"g{at}" for at in range(40)], notes
    )
    yield "small", wt.cluster(X)
    yield "large", wt.cluster(np.rint(4 * three_groups(1010, 8)).astype(np.int8))
    yield "missing", wt.cluster(np.where(rng.random(X.shape) < 0.05, np.nan, X))
    yield "annotations", wt.cluster(named)
    yield "bits", wt.cluster(X > 0, metric="jaccard")
    yield "distances", wt.cluster(squareform(pdist(X)), metric="precomputed")
    yield "sparse", wt.cluster(scipy.sparse.csr_array(X * (X > 1)))
    yield "counts", wt.cluster(counts_file(folder), samples="columns")
    yield "cut", wt.cluster(X, 6, "ward", "cosine", min_size=2, optimal_ordering=True)
    yield (
        "height",
        wt.cluster(X, metric="madd", height=0.3, min_size=2, top_features=20, standardise=True),
    )
    yield "tied", wt.cluster(np.eye(6), 3, "single")
    yield "no-clusters", wt.cluster(rng.normal(size=(12, 40)), metric="deflated", seed=7)
    yield "three-samples", wt.cluster(X[:3])
    storage.MOST_DATA_BYTES = 1000
    yield "over-limit", wt.cluster(named)


def reported(result, record):
    values = result.dataset.values
    values = values.toarray() if scipy.sparse.issparse(values) else values
    return {
        "summary": result.summary,
        "methods": result.methods,
        "verdict": result.diagnosis.verdict,
        "table": result.table(),
        "linkage": result.tree.to_linkage().tolist(),
        "tests": record["tests"] and [asdict(test) for test in result.significance.nodes],
        "pairs": [repr(pair) for pair in result.diagnosis.pairs],
        "probabilities": [pair.probabilities for pair in result.diagnosis.pairs],
        "feature_sums": np.nansum(values, axis=0, dtype=float).tolist(),
        "run": record,
    }


def save_all(scratch):
    for name, result in results(Path(scratch)):
        out = Path(scratch, name)
        result.save(out)
        with (
            zipfile.ZipFile(out / "result.npz") as saved,
            zipfile.ZipFile(f"{name}.npz", "w") as small,
        ):
            for member in saved.infolist():
                small.writestr(member, saved.read(member.filename), zipfile.ZIP_DEFLATED)
        expected = reported(result, json.loads((out / "run.json").read_text()))
        Path(f"{name}.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    assert (wt.__version__, storage.FORMAT_VERSION) == ("0.2.0", 1)
    with tempfile.TemporaryDirectory(prefix="sender-") as scratch:
        save_all(scratch)
