"""Scores the judgement of columns on labelled sets, dressed with names as users' tables are.

Each set is judged as it is, where any finding is a false alarm, and then with a column added that
is not data, which must be set aside or named in an error.

Usage: python benchmarks/check_columns.py FOLDER [FOLDER ...]
"""

import string
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from widetree._runtime.arrays import Array
from widetree.data.columns.judgement import judge

MOST_SAMPLES = 200


def symbols(count: int, r: np.random.Generator) -> list[str]:
    letters = r.choice(list(string.ascii_uppercase), (count, 4))
    digits = r.choice(["", *"123"], count)
    return ["".join(row) + digit for row, digit in zip(letters, digits, strict=True)]


def dressed(X: Array, r: np.random.Generator) -> Iterator[tuple[str, Array, list[str], bool]]:
    """Yield a style of names, the table, its column names, and whether those are samples."""
    samples, features = X.shape
    # The columns that stand out most go to the ends, where annotation would be.
    X = X[:, np.roll(np.argsort(np.nanstd(X, axis=0)), 2)]
    genes = symbols(features, r)
    yield "gene symbols", X, ["AGE", "MAX", *genes[2:-2], "SET", "CAT"], False
    yield "mouse symbols", X, ["mt-Co1", "Max", *map(str.title, genes[2:])], False
    yield "numbered features", X, [f"ENSG{at:011}" for at in range(features)], False
    X = X[np.roll(np.argsort(np.nansum(X, axis=1)), 1)].T
    yield "numbered samples", X, ["pool", *(f"S{at}" for at in range(samples - 2)), "blank"], True
    yield "named samples", X, [name.lower()[:4] for name in symbols(samples, r)], True


def additions(rows: int, are_samples: bool, r: np.random.Generator) -> dict[str, Array]:
    if are_samples:
        return {
            "gene_len": r.integers(300, 90_000, rows),
            "N.Sequences": r.integers(1, 40, rows),
            "anova_p_value": r.random(rows),
            "tss": r.integers(10**5, 10**8, rows),
        }
    return {
        "age": r.integers(20, 90, rows),
        "bmi": r.normal(26, 4, rows).round(1),
        "library_size": r.integers(10**7, 10**8, rows),
        "donor_id": r.permutation(rows) + 1000,
    }


def main(folders: list[Path]) -> None:
    tally: Counter[tuple[str, str]] = Counter()
    for path in sorted(path for folder in folders for path in folder.glob("*.npz")):
        r = np.random.default_rng(0)
        X = np.load(path)["X"]
        X = X[r.permutation(len(X))[:MOST_SAMPLES]].astype(np.float64)
        for style, table, names, are_samples in dressed(X, r):
            verdict = judge(table, names, are_samples)
            alarms = [names[at] for at in (*verdict.aside, *verdict.doubtful)]
            tally[style, "false alarm" if alarms else "left alone"] += 1
            if alarms:
                print(f"{path.stem}, {style}: false alarm for {alarms}")
            wider = np.column_stack([table[:, 0], table])
            for heading, cells in additions(len(table), are_samples, r).items():
                wider[:, 0] = cells
                verdict = judge(wider, [heading, *names], are_samples)
                found = "in doubt" if 0 in verdict.doubtful else "missed"
                tally[f"{style} + {heading}", "set aside" if 0 in verdict.aside else found] += 1
    for case in dict.fromkeys(case for case, _ in tally):
        print(case, {outcome: count for (of, outcome), count in tally.items() if of == case})


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]]) if sys.argv[1:] else sys.exit(__doc__)
