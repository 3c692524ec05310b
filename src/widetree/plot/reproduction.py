"""Writing the papers' tables and figures."""

import os
from typing import Any

from widetree._runtime.workers import Workers
from widetree.io.writers.staging import check_output, staged
from widetree.plot import papers
from widetree.theory.papers import studies
from widetree.theory.papers.published_tables import PUBLISHED_REPLICATES, Tables, reproduce_tables

_DENDROGRAMS = {
    "figure_1": ("Average linkage: equal means, variances 1 and 1.45", studies.paper_panels(1)),
    "figure_2": ("Single linkage: variances 1 and 10, d = 4,000", studies.paper_panels(2)),
    "figure_3": ("Ward's linkage: variances 1 and 10, μ = 0.7", studies.paper_panels(3)),
    "behaviours": ("The five behaviours", studies.behaviour_panels()),
}
_TABLES = ("table_b1", "table_b2", "convergence", "convergence_rates", "phase_diagram")
_FIGURES = ("goodness_of_fit", "figure_4", "convergence", "phase_diagram", *_DENDROGRAMS)


def reproduce(
    folder: str | os.PathLike[str],
    replicates: int = PUBLISHED_REPLICATES,
    seed: int = 0,
    *,
    threads: int | None = None,
    client: Any = None,
) -> Tables:
    """Write the tables, figures, convergence rates and phase diagram, and return the tables.

    Parameters
    ----------
    folder : str or path
        Where to write. The files replace those of an earlier reproduction there.
    replicates : int
        The trees simulated for each setting. A cell of the phase diagram gets a twentieth.
    seed : int
        The random seed.
    threads : int, optional
        How many threads to use. The default is one for each core.
    client : distributed.Client, optional
        A Dask client on which to simulate.

    Returns
    -------
    Tables
        The published tables beside the simulated ones, with a test of their agreement.

    Raises
    ------
    InputError
        If a file that widetree did not write is in the way. Nothing is simulated then.

    References
    ----------
    Borysov, Hannig and Marron (2014), Asymptotics of hierarchical clustering for growing
    dimension, Journal of Multivariate Analysis 124.

    Examples
    --------
    >>> import widetree as wt
    >>> len(wt.reproduce("reproduction", replicates=2).rows)
    97
    """
    check_output(
        folder, [*(f"{name}.csv" for name in _TABLES), *(f"{name}.png" for name in _FIGURES)]
    )
    tables = reproduce_tables(replicates, seed, threads=threads, client=client)
    workers = Workers(threads, client)
    curves = studies.convergence(replicates, seed, workers)
    phases = studies.phases(-(-replicates // 20), seed, workers)
    rows = tables.to_frame()
    frames = {
        "table_b1": rows.filter(table="B.1"),
        "table_b2": rows.filter(table="B.2"),
        "convergence": curves,
        "convergence_rates": studies.convergence_rates(curves),
        "phase_diagram": phases,
    }
    figures = {
        "goodness_of_fit": papers.fit_figure(tables),
        "figure_4": papers.regions_figure(),
        "convergence": papers.convergence_figure(curves),
        "phase_diagram": papers.phase_figure(phases),
    }
    for name, (title, panels) in _DENDROGRAMS.items():
        examples = [studies.example(panel, replicates, seed, workers) for panel in panels]
        figures[name] = papers.examples_figure(examples, title)
    with staged(folder) as scratch:
        for name in _TABLES:
            frames[name].write_csv(scratch / f"{name}.csv", include_bom=True)
        for name in _FIGURES:
            figures[name].savefig(scratch / f"{name}.png", dpi=130)
    return tables
