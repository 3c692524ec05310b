"""The noise estimate and the cures, written out from docs/cures.md with no regard for speed.

Each cure returns squared distances.
"""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import gmean, zscore


def squares(rows):
    return squareform(pdist(rows, "sqeuclidean"))


def noise(X):
    """Return the levels, the part of them that is removed, the neighbours and the scatter."""
    n = len(X)
    most = np.square(X - X.mean(axis=0)).sum(axis=1) * n / (n - 2)
    levels = most / 2
    for _ in range(2):
        corrected = squares(X) - levels - 1e-6 * most + np.diag(np.full(n, np.inf))
        near = np.argsort(corrected)[:, :8]
        products = [
            np.mean(sorted((x - X[a]) @ (x - X[b]) for b in others)[1:-1])
            for x, (a, *others) in zip(X, near, strict=True)
        ]
        levels = np.clip(products, 0, most)
    scatter = np.log(n) * np.median(np.ptp(np.sort(corrected)[:, :3], axis=1))
    median, fourth = np.median(levels), np.sort(levels)[-4]
    excess = np.minimum(levels, fourth**3 / median**2) - median
    kept = np.where(abs(excess) > scatter, excess - scatter**2 / excess, 0)
    return levels, median + kept, near, scatter


def grades(X):
    levels, removed, near, scatter = noise(X)
    n, variance = len(X), X.var(axis=0).sum()
    logs = zscore(np.log(np.clip(levels, *np.sort(levels)[[3, -4]]) + variance / 1000))
    marks = np.quantile(logs, (np.arange(min(n, 64)) + 0.5) / min(n, 64), method="inverted_cdf")
    among_all = gmean([abs(a - b) + 0.01 for a, b in combinations(marks, 2)])
    need = min(1, scatter / (variance - removed.mean()))
    among_neighbours = gmean(abs(logs[:, None] - logs[near[:, :3]]) + 0.01, axis=None)
    return logs * np.clip((among_all / among_neighbours / 1.8) ** 2 - 1, 0, 1.8**3) * need**2


def deflated(X, extra=0):
    levels, _, _, scatter = noise(X)
    quiet, loud = np.sort(levels)[[3, -4]]
    excess = np.maximum(np.minimum(levels, loud**3 / np.median(levels) ** 2) - quiet, 0)
    excess *= max(0, 1 - (scatter / (loud - quiet)) ** 2)
    return np.maximum(squares(X) + extra - excess - excess[:, None], 0)


def graded(X):
    signal = X.var(axis=0).sum() - noise(X)[1].mean()
    return deflated(X, signal * squares(grades(X)[:, None]))


def leading(matrix):
    """Return the eigenvalues less the 65th, and the eigenvectors."""
    values, vectors = np.linalg.eigh(matrix)
    return np.maximum(values - (max(values[-65], 0) if len(values) > 64 else 0), 0), vectors


def radius(rows):
    return np.sqrt(rows.var(axis=0).sum())


def diffused(X):
    n = len(X)
    _, removed, _, scatter = noise(X)
    centring, weights = np.eye(n) - 1 / n, (removed + scatter) ** -0.5
    gram = centring @ (X @ X.T - np.diag(removed)) @ centring
    values, vectors = leading(gram * np.outer(weights, weights))
    scores = centring @ (vectors * np.sqrt(values) / weights[:, None])
    scores = np.column_stack([scores, grades(X) * radius(scores)])

    height = np.sqrt(np.median(np.square(scores).sum(axis=1)))
    lifted = np.column_stack([scores, np.full(n, height)])
    lifted /= np.linalg.norm(lifted, axis=1, keepdims=True)
    ranks = np.argsort(np.argsort(squares(lifted))) - 1
    graph = np.exp(-2 * ranks / np.log(n)) * ((ranks >= 0) & (ranks < int(2.5 * np.log(n))))
    graph += graph.T
    degrees = graph.sum(axis=1)
    walk = np.linalg.matrix_power(graph / degrees[:, None], 16) - degrees / degrees.sum()
    slowness, modes = leading(walk * np.sqrt(degrees[:, None] / degrees))
    modes = modes * slowness
    modes /= np.sqrt(np.square(modes).sum(axis=1, keepdims=True) + 1 / n)

    curved = 1 - np.sort(scores.var(axis=0))[-2:].sum() / radius(scores) ** 2
    parts = 0.08 * scores / radius(scores), curved * walk @ lifted, curved * min(1, n / 700) * modes
    return squares(np.hstack(parts)) * (radius(scores) / radius(np.hstack(parts))) ** 2
