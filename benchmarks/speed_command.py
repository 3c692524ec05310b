"""The whole command, start-up included, beside a script on pandas, seaborn and SciPy."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import Case, run

SCRIPT = """
import sys, matplotlib, pandas, seaborn
from scipy.cluster.hierarchy import linkage
matplotlib.use("agg")
table = pandas.read_csv(sys.argv[1], sep="\\t", index_col=0)
seaborn.clustermap(table.loc[table.var(axis=1).nlargest(2000).index]).savefig("map.png")
linkage(table.T, "average")
"""


def python(folder, *arguments, fresh_cache=False):
    environment = {name: value for name, value in os.environ.items() if "BYTECODE" not in name}
    with tempfile.TemporaryDirectory() as cache:
        environment |= {"NUMBA_CACHE_DIR": cache} if fresh_cache else {}
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def write_table(path, samples, genes):
    """Five groups of log expression values, with genes in rows."""
    rng = np.random.default_rng(0)
    shifts = rng.normal(size=(genes, 5)) * (rng.random((genes, 1)) < 0.05)
    values = rng.normal(8, 2, (genes, 1)) + shifts[:, np.arange(samples) % 5]
    values += rng.normal(size=values.shape)
    table = pl.DataFrame(values, [f"s{at}" for at in range(samples)], orient="row")
    table.insert_column(0, pl.Series("gene", [f"g{at}" for at in range(genes)]))
    table.write_csv(path, separator="\t", float_precision=4)


def cases(folder):
    command = partial(python, folder, "-m", "widetree")
    yield Case("--help", partial(command, "--help"))
    yield Case("--example", partial(command, "cluster", "--example"))
    yield Case("--example, first run", partial(command, "cluster", "--example", fresh_cache=True))
    model = "--sizes", "10", "20", "-d", "4000", "--means", "0", "1.5", "--variances", "1", "10"
    yield Case("diagnose --example", partial(command, "diagnose", "--example"))
    for name in ("predict", "simulate", "plan"):
        yield Case(name, partial(command, name, *model))
    yield Case("reproduce", partial(command, "reproduce"))
    for samples, genes in ((50, 20_000), (500, 20_000), (5000, 5000)):
        write_table(Path(folder, "table.tsv"), samples, genes)
        ours = partial(command, "cluster", "table.tsv", "--samples", "columns")
        script = partial(python, folder, "-c", SCRIPT, "table.tsv")
        yield Case(f"cluster, {samples:,} x {genes:,} TSV", ours, {"script": script})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(cases(scratch))
