"""Tables B.1 and B.2 of Borysov, Hannig and Marron, beside a fresh simulation.

The figures in borysov2014_tables.csv are from "Asymptotics of hierarchical clustering for growing
dimension", Journal of Multivariate Analysis 124 (2014), 465-479.
"""

import csv
from collections import defaultdict
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from widetree._runtime.arrays import Floats
from widetree._runtime.workers import Workers
from widetree.theory.behaviours import BEHAVIOURS, Behaviour
from widetree.theory.models.mixture import Mixture
from widetree.theory.simulation.probabilities import Simulation, simulate_each

if TYPE_CHECKING:
    import polars

PUBLISHED_REPLICATES = 1000

# Behaviours expected less often than this in either sample are pooled for the chi-squared test.
_LEAST_EXPECTED = 5


@dataclass(frozen=True)
class TableRow:
    """One published row, and Pearson's test that its counts and ours share one distribution."""

    table: str
    model: Mixture
    published: Simulation
    simulated: Simulation
    chi_squared: float
    degrees_of_freedom: int

    @property
    def p_value(self) -> float:
        return _p_value(self.chi_squared, self.degrees_of_freedom)


@dataclass(frozen=True, repr=False)
class Tables:
    """The published tables beside a fresh simulation. `reproduce_tables` returns it.

    Attributes
    ----------
    rows : tuple
        For each published row: its `table`, its `model`, the `published` and `simulated` counts as
        Simulations, and the `chi_squared`, `degrees_of_freedom` and `p_value` of Pearson's test
        that they agree.

    Examples
    --------
    >>> import widetree as wt
    >>> row = wt.reproduce_tables(replicates=2).rows[0]
    >>> row.table, row.published.replicates, row.simulated.replicates
    ('B.1', 1000, 2)
    """

    rows: tuple[TableRow, ...]

    @property
    def chi_squared(self) -> float:
        """Pearson's statistic, summed over the rows."""
        return sum(row.chi_squared for row in self.rows)

    @property
    def degrees_of_freedom(self) -> int:
        """The degrees of freedom, summed over the rows."""
        return sum(row.degrees_of_freedom for row in self.rows)

    @property
    def p_value(self) -> float:
        """The p-value of the test that all the published and simulated rows agree."""
        return _p_value(self.chi_squared, self.degrees_of_freedom)

    def to_frame(self) -> "polars.DataFrame":
        """Return the comparison as one table.

        Returns
        -------
        polars.DataFrame
            A row for each published row, with its probabilities beside the simulated ones.

        Examples
        --------
        >>> import widetree as wt
        >>> wt.reproduce_tables(replicates=2).to_frame().columns[:2]
        ['table', 'linkage']
        """
        import polars

        return polars.DataFrame([_record(row) for row in self.rows])

    def __repr__(self) -> str:
        return (
            f"Tables({len(self.rows)} rows, chi-squared {self.chi_squared:.1f} on "
            f"{self.degrees_of_freedom} degrees of freedom, p = {self.p_value:.2g})"
        )


def reproduce_tables(
    replicates: int = PUBLISHED_REPLICATES,
    seed: int = 0,
    *,
    threads: int | None = None,
    client: Any = None,
) -> Tables:
    """Simulate every row of the two published tables, and test their agreement.

    Rows that differ only in linkage share their draws.

    Parameters
    ----------
    replicates : int
        How many trees to simulate for each setting.
    seed : int
        The random seed.
    threads : int, optional
        How many threads to use. The default is one for each core.
    client : distributed.Client, optional
        A Dask client on which to simulate.

    Returns
    -------
    Tables
        The published counts beside the simulated ones.

    Raises
    ------
    InputError
        If `replicates` or `seed` is out of range.
    TooLargeError
        Past the limits of `simulate`.

    References
    ----------
    Borysov, Hannig and Marron (2014), "Asymptotics of hierarchical clustering for growing
    dimension", Journal of Multivariate Analysis 124, 465-479, Tables B.1 and B.2.

    Examples
    --------
    >>> import widetree as wt
    >>> len(wt.reproduce_tables(replicates=2).rows)
    97
    """
    text = resources.files(__package__).joinpath("borysov2014_tables.csv").read_text("utf-8")
    records = list(csv.DictReader(text.splitlines()))
    by_setting: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, record in enumerate(records):
        by_setting[tuple(record[name] for name in ("n", "m", "d", "mu", "sigma2"))].append(number)
    jobs = [
        (
            Mixture.isotropic((int(n), int(m)), int(d), (0, float(mu)), (1, float(variance))),
            [records[number]["linkage"] for number in numbers],
        )
        for (n, m, d, mu, variance), numbers in by_setting.items()
    ]
    results = simulate_each(jobs, replicates, seed, 0.95, Workers(threads, client))
    rows = {
        number: _compare(records[number], model, simulation)
        for numbers, (model, _), simulations in zip(by_setting.values(), jobs, results, strict=True)
        for number, simulation in zip(numbers, simulations, strict=True)
    }
    return Tables(tuple(rows[number] for number in sorted(rows)))


def _compare(record: dict[str, str], model: Mixture, simulated: Simulation) -> TableRow:
    counts = {
        label: round(float(record[_column(label)]) * PUBLISHED_REPLICATES) for label in BEHAVIOURS
    }
    both = np.array([list(counts.values()), list(simulated.counts.values())], np.float64)
    published = Simulation(simulated.method, counts)
    return TableRow(record["table"], model, published, simulated, *_homogeneity(both))


def _homogeneity(counts: Floats) -> tuple[float, int]:
    """Return Pearson's statistic for two rows of counts, and its degrees of freedom."""
    shares = counts.sum(axis=1, keepdims=True) / counts.sum()
    while counts.shape[1] > 1 and counts.sum(axis=0).min() * shares.min() < _LEAST_EXPECTED:
        counts = counts[:, np.argsort(counts.sum(axis=0), kind="stable")]
        counts = np.column_stack([counts[:, :2].sum(axis=1), counts[:, 2:]])
    expected = shares * counts.sum(axis=0)
    return float(((counts - expected) ** 2 / expected).sum()), counts.shape[1] - 1


def _p_value(chi_squared: float, degrees_of_freedom: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(degrees_of_freedom, chi_squared)) if degrees_of_freedom else 1.0


def _column(label: Behaviour) -> str:
    return label.replace("*", "_star")


def _record(row: TableRow) -> dict[str, str | float]:
    model = row.model
    sides = {"published": row.published, "simulated": row.simulated}
    return {
        "table": row.table,
        "linkage": row.simulated.method,
        "mu": float(model.means[1, 0]),
        "sigma2": float(model.covariances[1].variances[0]),
        "n": model.sizes[0],
        "m": model.sizes[1],
        "d": model.dimension,
        **{
            f"{_column(label)}_{side}": simulation.probabilities[label]
            for label in BEHAVIOURS
            for side, simulation in sides.items()
        },
        "chi_squared": round(row.chi_squared, 6),
        "degrees_of_freedom": row.degrees_of_freedom,
        "p_value": row.p_value,
    }
