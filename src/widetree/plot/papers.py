"""The figures of the two papers, and of the simulations that check them."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
import polars
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from widetree._runtime.arrays import Floats
from widetree.engines.updates import METHODS
from widetree.plot import palette
from widetree.plot.dendrogram import plot_dendrogram
from widetree.theory.behaviours import BEHAVIOURS, Behaviour
from widetree.theory.limits.growth import noise_over_margin, region_limits
from widetree.theory.limits.thresholds import limit_threshold
from widetree.theory.papers.published_tables import Tables
from widetree.theory.papers.studies import PHASE_SIZES, Example

_BEHAVIOUR_COLOURS = dict(
    zip(BEHAVIOURS, (*(palette.CLUSTERS[i] for i in (4, 0, 5, 1)), palette.UNKNOWN), strict=True)
)
_METHOD_COLOURS = dict(zip(METHODS, palette.CLUSTERS, strict=False))


def examples_figure(examples: Sequence[Example], title: str) -> Figure:
    """Draw dendrograms side by side: Figures 1 to 3."""
    figure = Figure((min(3.4 * len(examples), 13), 3.6), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots(1, len(examples), squeeze=False)[0]
    for letter, example, ax in zip(ascii_lowercase, examples, axes, strict=False):
        plot_dendrogram(example.tree, example.groups + 1, sample_names=False, legend=False, ax=ax)
        # In many dimensions all merges are at nearly one height, so the stems are cut short.
        low, high = example.tree.heights.min(), example.tree.heights.max()
        ax.set_ylim(max(0, low - 0.15 * (high - low)), high + 0.03 * (high - low))
        share = f"{example.behaviour}, as in {example.probability:.0%} of draws"
        ax.set_title(f"({letter}) {example.title}\n{share}", fontsize=10)
    names = {"1: the quieter group": 1, "2: the other group": 2}
    _legend(figure, [Patch(color=palette.cluster_colour(n), label=key) for key, n in names.items()])
    return figure


def regions_figure() -> Figure:
    """Draw Theorem 2's regions for Ward's linkage below its threshold: Figure 4."""
    figure = Figure((8, 4.6), layout="constrained")
    figure.suptitle("Ward's linkage below its threshold, as Theorem 2 states it")
    alpha, beta = np.meshgrid(np.linspace(0, 1, 301), np.linspace(0, 1, 301))
    chain, branch = _BEHAVIOUR_COLOURS[Behaviour.B], _BEHAVIOUR_COLOURS[Behaviour.AB]
    for ax, equal in zip(figure.subplots(1, 2), (True, False), strict=True):
        to_chain, to_branch = region_limits(alpha, beta, equal)
        ax.contourf(alpha, beta, to_chain, [-9, 1], colors=[chain])
        ax.contourf(alpha, beta, to_branch, [1, 9], colors=[branch])
        doubted = np.minimum(1 - to_chain, noise_over_margin(alpha, beta))
        if doubted.max() > 0:
            ax.contourf(alpha, beta, doubted, [0, 9], colors="none", hatches=["//"])
        ax.set(title="Equal means" if equal else "Unequal means", aspect="equal")
        ax.set(xlabel=r"$\alpha$, where $n = d^\alpha$", ylabel=r"$\beta$, where $m = d^\beta$")
    keys = [Patch(color=chain, label="B"), Patch(color=branch, label="AB")]
    keys.append(Patch(facecolor="white", edgecolor=palette.INK, label="gap"))
    keys.append(Patch(facecolor=chain, hatch="//", label="B, but noise outlasts the margin"))
    _legend(figure, keys)
    return figure


def fit_figure(tables: Tables) -> Figure:
    """Draw the simulated probabilities against the published ones, and the rows' p-values."""
    figure = Figure((8.6, 4.4), layout="constrained")
    figure.suptitle(
        f"Tables B.1 and B.2: χ² = {tables.chi_squared:.1f} on {tables.degrees_of_freedom} "
        f"degrees of freedom, p = {tables.p_value:.2g}"
    )
    left, right = figure.subplots(1, 2)
    for label, colour in (_BEHAVIOUR_COLOURS | {Behaviour.OTHER: palette.OTHER}).items():
        published = [row.published.probabilities[label] for row in tables.rows]
        simulated = [row.simulated.probabilities[label] for row in tables.rows]
        left.scatter(published, simulated, 16, colour, label=label.value)
    left.set(xlabel="Published probability", ylabel="Simulated probability")
    left.legend(frameon=False)
    p_values = np.sort([row.p_value for row in tables.rows if row.degrees_of_freedom])
    right.scatter(
        (np.arange(len(p_values)) + 0.5) / max(len(p_values), 1), p_values, 16, palette.INK
    )
    right.set(xlabel="Uniform quantile", ylabel="p-value of each row that varies")
    for ax in (left, right):
        ax.axline((0, 0), (1, 1), color=palette.UNASSIGNED, linewidth=1, zorder=0)
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def convergence_figure(curves: polars.DataFrame) -> Figure:
    """Draw how fast each linkage reaches its limit behaviour."""
    figure = Figure((9, 6.8), layout="constrained")
    figure.suptitle("How fast each linkage reaches its limit, with 10 + 20 samples")
    settings = curves.group_by("setting", maintain_order=True)
    for ((name,), setting), ax in zip(settings, figure.subplots(2, 2).flat, strict=True):
        for (method,), curve in setting.group_by("method", maintain_order=True):
            ax.semilogx(curve["dimension"], curve["probability"], color=_METHOD_COLOURS[method])
        limits = setting["limit"].mode()[0]
        ax.set(xlabel="Dimension", ylabel="Probability of the limit", ylim=(-0.02, 1.02))
        ax.set_title(f"{name}: {limits}", fontsize=10)
        ax.spines[["top", "right"]].set_visible(False)
    _legend(figure, [Line2D([], [], color=c, label=name) for name, c in _METHOD_COLOURS.items()])
    return figure


def phase_figure(phases: polars.DataFrame) -> Figure:
    """Draw the simulated behaviours, mixed by probability, under each predicted boundary."""
    dimensions = phases["dimension"].unique().sort().to_list()
    figure = Figure((14, 2.2 * len(dimensions) + 1.2), layout="constrained")
    axes = figure.subplots(len(dimensions), len(METHODS), sharex=True, sharey=True, squeeze=False)
    across, up = (phases[name].unique().sort().to_numpy() for name in ("variance_gap", "mean_gap"))
    colours = palette.channels(list(_BEHAVIOUR_COLOURS.values())) / 255
    fine = np.geomspace(across[0] / 2, across[-1] * 2, 100)
    for (dimension, method), part in phases.sort("mean_gap", "variance_gap").group_by(
        "dimension", "method"
    ):
        ax = axes[dimensions.index(dimension), METHODS.index(method)]
        mixed = part.select(label.value for label in BEHAVIOURS).to_numpy() @ colours
        edges = _log_edges(across), _log_edges(up)
        ax.pcolormesh(*edges, mixed.clip(0, 1).reshape(len(up), len(across), 3))
        boundary = [limit_threshold(method, 1, 1 + gap, PHASE_SIZES[0]) for gap in fine]
        ax.loglog(fine, boundary, color="black", linewidth=1.2)
        ax.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
        ax.set_title(f"{method}, d = $10^{{{np.log10(dimension):g}}}$", fontsize=10)
    figure.suptitle(
        f"Behaviours of {PHASE_SIZES[0]} samples of variance 1 and {PHASE_SIZES[1]} noisier ones"
    )
    axes[-1, len(METHODS) // 2].set_xlabel("Difference of the variances")
    figure.supylabel("Mean gap per feature", fontsize=10)
    keys = [Patch(color=colour, label=label.value) for label, colour in _BEHAVIOUR_COLOURS.items()]
    _legend(figure, [*keys, Line2D([], [], color="black", label="predicted boundary")])
    return figure


def _log_edges(centres: Floats) -> Floats:
    half_step = np.sqrt(centres[1] / centres[0])
    return np.geomspace(centres[0] / half_step, centres[-1] * half_step, len(centres) + 1)


def _legend(figure: Figure, keys: Sequence[Patch | Line2D]) -> None:
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
