"""Times widetree beside its peers in one run, and prints a Markdown table."""

import argparse
import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    """One job. `peers` maps another tool's name to a call that does the same job."""

    name: str
    ours: Callable[[], object]
    peers: Mapping[str, Callable[[], object]] = field(default_factory=dict)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="?", default="", help="a regular expression to choose them")
    parser.add_argument("--real", metavar="FOLDER", help="also time these (see labelled_sets.py)")
    return parser.parse_args()


def seconds(call: Callable[[], object]) -> float:
    """Return the best of 20 runs: fewer past a second, and more until a fifth of one has passed.

    That outlasts the BLAS threads of the call before, which spin for a while on both cores.
    """
    best, runs, begun = float("inf"), 0, time.perf_counter()
    while (start := time.perf_counter()) - begun < (1.0 if runs < 20 else 0.2):
        call()
        best, runs = min(best, time.perf_counter() - start), runs + 1
    return best


def run(cases: Iterable[Case]) -> None:
    """Time the chosen cases, then rank those in which a peer was quicker."""
    wanted, gaps = re.compile(options().cases), []
    print("| Job | widetree (s) | Peers (s, and as a multiple of widetree's time) |")
    print("| --- | --- | --- |")
    for case in cases:
        if wanted.search(case.name):
            case.ours()  # compiles, and warms the caches
            ours = seconds(case.ours)
            theirs = {name: seconds(call) for name, call in case.peers.items()}
            peers = "; ".join(f"{name} {t:.3g} ({t / ours:.1f}x)" for name, t in theirs.items())
            print(f"| {case.name} | {ours:.3g} | {peers} |", flush=True)
            gaps += [(ours - t, case.name, name) for name, t in theirs.items() if t < 0.95 * ours]
    for gap, job, peer in sorted(gaps, reverse=True):
        print(f"Behind {peer} by {1000 * gap:.2g} ms: {job}")
