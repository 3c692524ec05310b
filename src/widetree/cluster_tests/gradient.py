"""Whether samples that are not one Gaussian are a continuum, with no gap to make them clusters.

They are if a few components hold their structure, and on those they are no more clumped than
samples spread evenly over a box, which is the null of the gap statistic (Tibshirani, Walther and
Hastie, 2001). Anything else, and anything in doubt, is left to be clusters.
"""

from collections.abc import Iterator

import numpy as np

from widetree._runtime.arrays import Bools, Floats
from widetree.cluster_tests.node_samples import NodeSample
from widetree.cluster_tests.rotation import Spectrum
from widetree.distances.gram import gram_from_squared, lengths_about, squared_from_gram
from widetree.engines.batches import link_stack

# With fewer samples, even clear gaps could be chance.
_FEWEST_SAMPLES = 24
_MOST_COMPONENTS = 4
# Components with less than this share of the first's variance are only its thickness.
_THIN = 0.1
_NEIGHBOURS = 10
_GROUPS = (2, 3, 4, 5, 6, 8, 12, 16, 24)
# Replicates, and how many of their standard deviations are unusual. The first round only spares
# clear groups the second, which about one even spread in fifty fails.
_ROUNDS = (10, 10.0), (100, 3.3)


def is_gradient(sample: NodeSample, in_first: Bools, rng: np.random.Generator) -> bool:
    """Say whether a split, with `in_first` on one side, only cuts through a continuum."""
    if len(in_first) < _FEWEST_SAMPLES or in_first.all() or not in_first.any():
        return False
    contrast = in_first - in_first.mean()
    contrast /= np.linalg.norm(contrast)
    for scores, noise in _readings(sample.squared):
        # A split that these components do not hold is due to something else.
        held = np.sum((contrast @ scores) ** 2 / np.sum(scores**2, axis=0))
        if held < 0.25 or _is_two_points(scores[:, 0], noise[0]):
            continue
        if all(_is_even(scores, noise, *round_, rng) for round_ in _ROUNDS):
            return True
    return False


def _is_two_points(scores: Floats, noise: float) -> bool:
    """Say whether noise alone explains the spread on each side of a component's best cut."""
    count, left = len(scores), np.arange(1, len(scores))
    between = np.max(np.cumsum(np.sort(scores))[:-1] ** 2 * count / (left * (count - left)))
    return bool(1 - between / np.sum(scores**2) < noise * (1 + 2.5 * np.sqrt(2 / count)))


def _readings(squared: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yield coordinates in which the samples may be even, with each one's share of noise."""
    values, scores = _components(squared)
    rank = int(np.count_nonzero(values > 1e-9 * values[0]))
    if 4 * rank <= len(squared):  # few enough features to be even in all, with no noise
        yield from _flat_and_unrolled(scores[:, :rank], np.zeros(rank))
    for count in range(min(rank - 1, 2 * _MOST_COMPONENTS), 0, -1):
        # The mean and variance of the other eigenvalues give the edge of Marchenko and Pastur.
        mean, variance = values[count:].mean(), values[count:].var()
        excess = values[:count] - mean - variance / mean
        if excess[-1] > 2.3 * np.sqrt(variance) + 0.1 * variance / mean:
            if count <= _MOST_COMPONENTS:
                signal = (excess + np.sqrt(excess**2 - 4 * variance)) / 2
                clean = (signal**2 - variance) / (signal * (signal + variance / mean))
                yield from _flat_and_unrolled(scores[:, :count], 1 - clean)
            return


def _components(squared: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues, descending, and the principal coordinates."""
    spectrum = Spectrum.of(gram_from_squared(squared, lengths_about(squared)))
    values = np.maximum(spectrum.values[::-1], 0)
    return values, spectrum.vectors[:, ::-1] * np.sqrt(values)


def _flat_and_unrolled(scores: Floats, noise: Floats) -> Iterator[tuple[Floats, Floats]]:
    """An arc is even along its length, which paths between neighbours measure (Isomap)."""
    yield scores, noise
    if not 1 < scores.shape[1] <= _MOST_COMPONENTS:
        return
    lengths = np.sqrt(squared_from_gram(scores @ scores.T))
    near = lengths <= np.partition(lengths, _NEIGHBOURS)[:, [_NEIGHBOURS]]
    paths = np.where(near | near.T, lengths, np.inf)
    # SciPy's shortest paths would take longer to import than this takes to run.
    for via in range(len(paths)):
        np.minimum(paths, paths[via] + paths[via, :, None], out=paths)
    if np.isinf(paths).any():
        return
    values, unrolled = _components(paths**2)
    count = np.count_nonzero(values > _THIN * values[0])
    if count < scores.shape[1]:
        yield (
            unrolled[:, :count],
            noise[:count] * np.sum(scores[:, :count] ** 2, 0) / values[:count],
        )


def _is_even(
    scores: Floats, noise: Floats, replicates: int, unusual: float, rng: np.random.Generator
) -> bool:
    """Compare the samples with boxes of the same variances, blurred by the same noise."""
    shape = (replicates, *scores.shape)
    noise = np.clip(noise, 0, 1)
    boxes = rng.uniform(-1, 1, shape) * np.sqrt(3 - 3 * noise)
    boxes += rng.normal(size=shape) * np.sqrt(noise)
    stack = np.concatenate([scores[None], boxes])
    frames = np.linalg.qr(stack - stack.mean(axis=1, keepdims=True))[0]
    # Groups have tails, where a box has edges. Mardia's kurtosis sees that, and stray groups too.
    tails = np.log(np.sum(np.vecdot(frames, frames) ** 2, axis=1, keepdims=True))
    if _stands_out(tails, unusual):
        return False
    clumping = -np.log(_scatters(frames * np.linalg.norm(scores, axis=0)) + 1e-300)
    # A box that splits well by chance has short tails, so allowing for them sharpens the test.
    slopes = np.polyfit(tails[1:, 0], clumping[1:], 1)[0]
    return not _stands_out(np.hstack([clumping, clumping - tails * slopes]), unusual)


def _stands_out(statistics: Floats, unusual: float) -> bool:
    own, null = statistics[0], statistics[1:]
    return bool((own > null.mean(axis=0) + unusual * null.std(axis=0)).any())


def _scatters(stack: Floats) -> Floats:
    """Return each set's sums of squares within a few groups: Ward's, improved by k-means."""
    sets, count, _ = stack.shape
    merges = link_stack(squared_from_gram(stack @ stack.mT), "ward", squared=True)
    children, every = merges[..., :2].astype(np.int64), np.arange(sets)[:, None]
    sums = np.zeros((sets, 2 * count - 1, stack.shape[2] + 1))
    sums[:, :count, :-1], sums[:, :count, -1] = stack, 1
    for merge in range(count - 1):
        sums[:, count + merge] = sums[every, children[:, merge]].sum(axis=1)
    scatters = []
    for groups in (groups for groups in _GROUPS if 4 * groups <= count):
        totals = sums[every, np.sort(children[:, 1 - groups :].reshape(sets, -1))[:, :groups]]
        for _ in range(4):
            centres = totals[..., :-1] / np.maximum(totals[..., -1:], 1)
            costs = np.vecdot(centres, centres)[:, None] - 2 * stack @ centres.mT
            members = costs.argmin(axis=2)[:, None] == np.arange(groups)[:, None]
            totals = members.astype(np.float64) @ sums[:, :count]
        scatters.append(np.sum(costs.min(axis=2) + np.vecdot(stack, stack), axis=1))
    return np.column_stack(scatters).clip(0)
