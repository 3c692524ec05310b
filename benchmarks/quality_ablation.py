"""Changes each of the default's constants in turn, on the tuning half of the studies.

Usage: python benchmarks/quality_ablation.py FOLDER...

To save time, each set gets a third of its panel's subsamples.
"""

import sys
from unittest import mock

import numpy as np
from labelled_sets import PANELS, by_study, labelled_sets
from quality_default import equal_noise, unequal_noise
from sklearn.metrics import adjusted_rand_score

import widetree as wt
from widetree.denoise import deflation, diffusion, noise

CHANGES = [
    (diffusion, "STEPS", diffusion.STEPS),
    (noise, "NOISY_GROUP", 1),
    (deflation, "AGREEMENT", 1000),
    (diffusion, "COMPONENTS", 16),
    (diffusion, "NEIGHBOURHOOD", 1),
    (diffusion, "STEPS", 4),
    (diffusion, "PLAIN_SHARE", 0.001),
    (diffusion, "PLAIN_SHARE", 1000),
    (diffusion, "STEADY_SAMPLES", 10**9),
    (diffusion, "FLAT", 0),
]


def score(values, classes, metric="diffused"):
    tree = wt.Tree.from_linkage(wt.linkage(values, "ward", metric))
    return adjusted_rand_score(classes, tree.cut(len(set(classes))))


def main(folders):
    real = []
    for labelled in labelled_sets(*folders):
        if not labelled.held_out:
            values = labelled.values.astype(np.float32)
            draws = labelled.subsamples()[: PANELS[labelled.panel][0] // 3]
            real += [(labelled, values[rows], labelled.classes[rows]) for rows in draws]
    rng = np.random.default_rng(0)
    equal = {name: [draw(rng) for _ in range(20)] for name, draw in equal_noise().items()}
    ward = {name: np.mean([score(*one, "euclidean") for one in equal[name]]) for name in equal}
    unequal = [unequal_noise()["6 groups of 10, mu = 0.4"](rng) for _ in range(20)]
    print("| Change | Classic | Small | Large | Six noise levels, exact | Worst loss to Ward |")
    print("| --- " * 6 + "|")
    for module, name, value in CHANGES:
        label = "None" if getattr(module, name) == value else f"`{name}` = {value:g}"
        with mock.patch.object(module, name, value):
            found = [(labelled, score(*one)) for labelled, *one in real]
            exact = np.mean([score(*one) == 1 for one in unequal])
            loss, case = max(
                (ward[n] - np.mean([score(*one) for one in equal[n]]), n) for n in equal
            )
        panels = (by_study(one for one in found if one[0].panel == panel) for panel in PANELS)
        means = " | ".join(f"{np.mean([*studies.values()]):.3f}" for studies in panels)
        print(f"| {label} | {means} | {exact:.0%} | {loss:.2f} ({case}) |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
