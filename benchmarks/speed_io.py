"""Reading, preparing and exporting, beside pandas."""

import csv
import gzip
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl
from harness import Case, run
from scipy.io import mmread, mmwrite
from scipy.sparse import coo_array

import widetree as wt
from widetree.data.preparation import prepare
from widetree.io.sample_sheets.annotate import annotate
from widetree.io.spreadsheet import csv_text
from widetree.io.writers.treeview import write_treeview

SHAPES = ((20, 1_000), (72, 7_129), (500, 20_000))


@cache
def dataset(samples: int, features: int, kind: str = "decimals") -> wt.Dataset:
    rng = np.random.default_rng(0)
    logs = rng.normal(5, 2, features) + rng.normal(0, 0.5, (samples, features))
    values = rng.poisson(2**logs) if kind == "counts" else logs.round(4)
    names = [f"s{at}" for at in range(samples)], [f"g{at}" for at in range(features)]
    return wt.Dataset(values, *names, source="simulated", format="TSV")


@cache
def saved(folder: Path, shape: tuple[int, int], axis: str, kind: str, suffix: str) -> Path:
    """Write a file on first use, which the harness does not time."""
    data = dataset(*shape, kind)
    values, names, headings = data.values, data.sample_names, data.feature_names
    if axis == "columns":
        values, names, headings = values.T, headings, names
    frame = pl.DataFrame(values, list(headings), orient="row")
    frame.insert_column(0, pl.Series("id", names))
    path = folder / f"{shape[0]}-{axis}-{kind}.{suffix}"
    if suffix == "parquet":
        frame.write_parquet(path)
    elif suffix == "xlsx":
        frame.to_pandas().to_excel(path, index=False)
    else:
        frame.write_csv(path, separator="\t")
    return path


def reading(folder: Path, shape: tuple[int, int], axis: str, kind: str, suffix: str) -> Case:
    path = partial(saved, folder, shape, axis, kind, suffix)
    peer = {
        "tsv": partial(pd.read_csv, sep="\t", index_col=0),
        "parquet": pd.read_parquet,
        "xlsx": partial(pd.read_excel, index_col=0, engine="calamine"),
    }[suffix]
    return Case(
        f"read {suffix}, {shape[0]:,} x {shape[1]:,} {kind}, samples in {axis}",
        lambda: wt.read(path(), axis),
        {"pandas": lambda: peer(path()).to_numpy()},
    )


def other_formats(folder: Path, shape: tuple[int, int]) -> Iterator[Case]:
    size, data = "{:,} x {:,}".format(*shape), dataset(*shape)
    header, *rows = saved(folder, shape, "columns", "decimals", "tsv").read_text().splitlines(True)
    by_pandas = partial(pd.read_csv, sep="\t", index_col=0)
    gct, packed, by_r, h5ad = (folder / f"t.{end}" for end in ("gct", "tsv.gz", "csv", "h5ad"))
    described = [row.replace("\t", "\tna\t", 1) for row in (header, *rows)]
    gct.write_text("".join([f"#1.2\n{shape[1]}\t{shape[0]}\n", *described]))
    packed.write_bytes(gzip.compress("".join([header, *rows]).encode(), 1))
    frame = pd.DataFrame(data.values.T, data.feature_names, data.sample_names)
    frame.mask(frame < 1).to_csv(by_r, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC)
    by_r.write_text(by_r.read_text().replace('"NA"', "NA"))
    anndata.AnnData(data.values).write_h5ad(h5ad)
    tenx = folder / "10x"
    tenx.mkdir(exist_ok=True)
    mmwrite(tenx / "matrix.mtx", coo_array((data.values.T > 8).astype(int)))
    (tenx / "genes.tsv").write_text("".join(f"{name}\t{name}\n" for name in data.feature_names))
    (tenx / "barcodes.tsv").write_text("\n".join(data.sample_names))

    def by_scipy() -> object:
        names = [by_pandas(tenx / name, header=None) for name in ("genes.tsv", "barcodes.tsv")]
        return mmread(tenx / "matrix.mtx").T.tocsr(), names

    for name, path, peer, call in (
        ("GCT", gct, "pandas", partial(by_pandas, gct, skiprows=2)),
        ("gzip", packed, "pandas", partial(by_pandas, packed)),
        ("R's CSV with gaps", by_r, "pandas", partial(by_pandas, by_r, sep=",")),
        ("h5ad", h5ad, "anndata", partial(anndata.read_h5ad, h5ad)),
        ("10x", tenx, "SciPy and pandas", by_scipy),
    ):
        axis = "rows" if name == "h5ad" else "columns"
        yield Case(f"read {name}, {size}", partial(wt.read, path, axis), {peer: call})


@cache
def fingerprints(folder: Path, count: int) -> Path:
    rng = np.random.default_rng(0)
    path = folder / f"{count}.fps"
    path.write_text("".join(f"{rng.bytes(256).hex()}\tm{at}\n" for at in range(count)))
    return path


def preparing(shape: tuple[int, int]) -> Case:
    counts = partial(dataset, *shape, "counts")

    def by_hand() -> object:
        X = counts().values
        totals = X.sum(axis=1, keepdims=True)
        X = np.log2(1 + X * (np.median(totals) / totals))
        X = X[:, np.argsort(X.var(axis=0))[-500:]]
        return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)

    return Case(
        f"prepare {shape[0]:,} x {shape[1]:,} counts, top 500, standardised",
        lambda: prepare(counts(), top_features=500, standardise=True),
        {"NumPy, unchecked": by_hand},
    )


def exporting(folder: Path, shape: tuple[int, int]) -> Case:
    data = dataset(*shape)
    tree = wt.Tree.from_linkage(wt.linkage(data.values[:, :10]))
    return Case(
        f"write_treeview, {shape[0]:,} x {shape[1]:,}",
        lambda: write_treeview(folder / "tree", data, tree),
        {"pandas, table only": lambda: pd.DataFrame(data.values.T).to_csv(folder / "t", sep="\t")},
    )


def per_sample(count: int) -> Iterator[Case]:
    data = dataset(count, 2)
    columns = {"sample": data.sample_names[::-1], "kind": ["a", "b"] * (count // 2)}
    sheet = pd.DataFrame(columns)
    yield Case(
        f"annotate {count:,} samples",
        lambda: annotate(data, sheet),
        {"pandas": lambda: sheet.set_index("sample").reindex(data.sample_names)},
    )
    yield Case(f"csv_text, {count:,} rows", lambda: csv_text(columns), {"pandas": sheet.to_csv})


def cases(folder: Path) -> Iterator[Case]:
    for shape in SHAPES:
        yield reading(folder, shape, "columns", "decimals", "tsv")
        yield reading(folder, shape, "rows", "decimals", "tsv")
        yield reading(folder, shape, "columns", "counts", "tsv")
        yield reading(folder, shape, "rows", "counts", "tsv")
        yield from other_formats(folder, shape)
        yield preparing(shape)
    yield reading(folder, SHAPES[2], "columns", "decimals", "parquet")
    yield from (reading(folder, shape, "columns", "decimals", "xlsx") for shape in SHAPES[:2])
    for count in (1_000, 100_000):
        yield Case(
            f"read {count:,} x 2,048 FPS", lambda count=count: wt.read(fingerprints(folder, count))
        )
        yield from per_sample(count)
    for shape in SHAPES[:2]:
        yield exporting(folder, shape)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(cases(Path(scratch)))
