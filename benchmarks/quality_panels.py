"""Scores the default beside its peers on three panels of labelled studies, as Markdown tables.

Usage: python benchmarks/quality_panels.py FOLDER... [--tuning] [--cache DIR]

It reports the held-out half of the studies, or with --tuning the half on which the default was
chosen (see labelled_sets.py). DIR keeps the peers' scores, which are slow to get.
"""

import argparse
import json
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from labelled_sets import PANELS, by_study, labelled_sets
from sklearn.metrics import adjusted_rand_score

import widetree as wt

AT_CLASSES = ("Ward", "Ward, centred correlation", "UMAP, Ward")
OURS, OWN = "**widetree**", "**widetree, own number**"
# A study is listed as lost if the default is this far behind.
LOSS = 0.1


def scores_of(labelled, recipes):
    values, found = labelled.values, defaultdict(list)
    for rows in labelled.subsamples():
        classes = labelled.classes[rows]
        for name, labels in recipes(values[rows], len(set(classes))).items():
            found[name].append(adjusted_rand_score(classes, labels))
    return found


def ours(values, k):
    result = wt.cluster(values, transform="none")
    return {OURS: result.tree.cut(k), OWN: result.labels}


def peers(labelled, cache):
    file = cache and Path(cache, f"{labelled.name}.json")
    if file and file.exists():
        return json.loads(file.read_text())
    from peer_recipes import peer_labels

    found = scores_of(labelled, peer_labels)
    if file:
        file.write_text(json.dumps(found))
    return found


def cell(scores):
    return f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1) / np.sqrt(len(scores)):.3f}"


def main(options):
    warnings.simplefilter("ignore")
    found = defaultdict(list)
    for labelled in labelled_sets(*options.folders):
        if labelled.held_out != options.tuning:
            for name, scores in (
                peers(labelled, options.cache) | scores_of(labelled, ours)
            ).items():
                found[labelled.panel, name].append((labelled, np.mean(scores)))
    studies = {key: by_study(scores) for key, scores in found.items()}
    table, losses = defaultdict(list), []
    for panel in PANELS:
        means = {name: np.array([*of.values()]) for (p, name), of in studies.items() if p == panel}
        best = max(AT_CLASSES, key=lambda name: means[name].mean())
        for name in (*AT_CLASSES, OURS):
            table[name].append(cell(means[name]))
        table["Lead over the best of those"].append(cell(means[OURS] - means[best]))
        for name in ("Leiden", OWN):
            table[name].append(cell(means[name]))
        table["Lead over Leiden"].append(cell(means[OWN] - means["Leiden"]))
        for own, rivals in ((OURS, AT_CLASSES), (OWN, ["Leiden"])):
            for study, score in studies[panel, own].items():
                theirs, rival = max((studies[panel, name][study], name) for name in rivals)
                if theirs > score + LOSS:
                    losses.append(f"| {study} | {panel} | {score:.2f} | {rival} {theirs:.2f} |")
    heads = [f"{panel.title()} ({len(studies[panel, OURS])} studies)" for panel in PANELS]
    print(f"| Mean ARI | {' | '.join(heads)} |\n{'| --- ' * 4}|")
    print(*(f"| {name} | {' | '.join(cells)} |" for name, cells in table.items()), sep="\n")
    print(f"\n| Study lost by over {LOSS} | Panel | widetree | Winner |\n{'| --- ' * 4}|")
    print(*losses, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--cache", metavar="DIR")
    main(parser.parse_args())
