"""Run by test_other_numbas.py, with compilation off."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import widetree as wt
from widetree.engines.updates import METHODS

rng = np.random.default_rng(0)
groups = np.arange(12) % 2
X = rng.normal(size=(12, 20)) + 4 * rng.normal(size=(2, 20))[groups]

for method in METHODS:
    for data in (X, X.astype(np.float32), pdist(X)):
        for weights in (None, np.ones(12)):  # with weights, small inputs take the long way
            Z = wt.linkage(data, method, weights=weights)
            np.testing.assert_allclose(Z, hierarchy.linkage(data, method), rtol=1e-9)

counts = rng.poisson(3, (12, 300))
bits = counts > 2
references = {
    metric: (X, pdist(X, metric))
    for metric in ("sqeuclidean", "cosine", "correlation", "cityblock", "chebyshev", "canberra")
} | {
    "spearman": (X, pdist(X.argsort().argsort(), "correlation")),
    "jaccard": (bits, pdist(bits, "jaccard")),
    "hamming": (counts, pdist(counts, "hamming")),
    "tanimoto": (counts, pdist(counts, lambda a, b: abs(a - b).sum() / np.maximum(a, b).sum())),
}
for metric, (data, distances) in references.items():
    for weights in (None, np.ones(12)):
        heights = wt.linkage(data, "single", metric, weights=weights)[:, 2]
        np.testing.assert_allclose(heights, hierarchy.linkage(distances)[:, 2], rtol=1e-9)

for metric in ("diffused", "graded", "deflated", "madd", "centred-correlation"):
    labels = wt.Tree.from_linkage(wt.linkage(X, "average", metric)).cut(2)
    assert len(set(zip(labels, groups, strict=True))) == 2, metric

many = rng.normal(size=(160, 14))
for method, metric in (("ward", "euclidean"), ("complete", "cosine"), ("median", "euclidean")):
    Z = wt.linkage(many, method, metric, memory=200_000)
    np.testing.assert_allclose(Z, hierarchy.linkage(many, method, metric), rtol=1e-9)

Z = wt.linkage(X, "average", optimal_ordering=True)
np.testing.assert_allclose(
    wt.Tree.from_linkage(Z).cophenetic(), hierarchy.cophenet(hierarchy.linkage(X, "average"))
)

result = wt.cluster(X)
assert len(set(zip(result.labels, groups, strict=True))) == 2 and result.silhouettes.min() > 0.5
assert result.diagnosis.verdict
assert wt.significance(X, method="ward").labels.max() == 2
assert wt.bootstrap_support(X, replicates=3).labels().max() == 2
assert wt.simulate(wt.Mixture.isotropic((3, 4), 100, (0, 3), 1), "ward", 20).separation == 1
print("done")
