"""Changes constants and comparisons one at a time, and lists the changes that no test notices.

Usage: python benchmarks/check_mutants.py data io/tables [--tests tests/data tests/io]

Each module-level number is doubled and, if no test fails, halved. A sampled comparison with a
whole number or a length moves by one (< becomes <=); any other is reversed. The changes are made
in a scratch copy. Each gets only the quickest of the tests that reach it, so a slower test may
still notice a survivor: raise --seconds to find out. Runs on one core, and needs fork.
"""

import argparse
import ast
import gc
import importlib
import multiprocessing
import os
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path

import coverage
import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = Path("src/widetree")
# These size blocks, tiles and tasks, or choose between exact paths. Benchmarks judge them.
SPEED_ONLY = re.compile(
    r"BLOCK|TILE|TASK|BATCH|BUNDLE|THREADS|WORTH|_PER_(CALL|PATH)|ROWS_TOGETHER|IN_CACHE|PAYS_FROM"
    r"|LIST_LENGTH|LATER_SEARCHES|MOST_SWEPT|MOST_WORK|FEW_CLUSTERS|lines.py _STEP"
    r"|(selection|feature_sums|samplers).py _?FEW_"
)
PLAINLY = [
    "--tb=no",
    "--assert=plain",
    "--disable-plugin-autoload",
    "-oaddopts=--import-mode=importlib",
]
ARITHMETIC = re.compile(r"[-+*/\d_.e ()]+")
MOVED = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
REVERSED = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt}
REVERSED |= {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}


@dataclass
class Mutant:
    label: str
    file: Path
    node: ast.expr
    replacements: list[str]
    lines: set[tuple[Path, int]]  # a test must run one of these to notice


def constants(file, trees):
    for statement in trees[file].body:
        if isinstance(statement, ast.Assign):
            names, values = (
                getattr(side, "elts", [side]) for side in (statement.targets[0], statement.value)
            )
            for name, value in zip(names, values, strict=False):
                if len(names) == len(values) and ARITHMETIC.fullmatch(text := ast.unparse(value)):
                    half = "//" if isinstance(eval(text), int) else "/"
                    label = f"{file.relative_to(PACKAGE)} {name.id}"
                    changes = [f"({text}) * 2", f"({text}) {half} 2"]
                    yield Mutant(label, file, value, changes, set(uses(name.id, file, trees)))


def uses(name, home, trees):
    """Yield the lines that read a constant, or the nearest that coverage can see."""
    for file in [home] if name.startswith("_") else trees:
        if file == home or re.search(rf"\b{name}\b", file.read_text()):
            for node in ast.walk(trees[file]):
                if is_compiled(node) and name in ast.unparse(node):
                    yield from ((file, line) for line in range(trees[file].body[-1].end_lineno))
                is_default = isinstance(node, ast.FunctionDef) and name in ast.unparse(node.args)
                if is_default or name in (getattr(node, "id", ""), getattr(node, "attr", "")):
                    yield from ((file, line) for line in range(node.lineno, node.end_lineno + 1))


def is_compiled(node):
    return {"kernel", "inlined"} & set(map(ast.unparse, getattr(node, "decorator_list", [])))


def comparisons(file, trees):
    for definition in trees[file].body:
        if is_compiled(definition):
            continue  # Coverage cannot see into compiled code.
        for node in ast.walk(definition):
            if isinstance(node, ast.Compare) and (operator := type(node.ops[0])) in REVERSED:
                sides = map(ast.unparse, (node.left, node.comparators[0]))
                counts = any(re.fullmatch(r"\d+|len\(.*\)", side) for side in sides)
                other = (MOVED if counts and operator in MOVED else REVERSED)[operator]
                text = ast.unparse(
                    ast.Compare(node.left, [other(), *node.ops[1:]], node.comparators)
                )
                label = f"{file.relative_to(PACKAGE)}:{node.lineno} {ast.unparse(node)} -> {text}"
                yield Mutant(label, file, node, [text], {(file, node.lineno)})


def in_child(function, *arguments, seconds=0):
    """Call a function in a silent fork. Return None if that crashes or runs out of time."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.alarm(round(4 * seconds))
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            sender.send(function(*arguments))
        finally:
            os._exit(0)
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        os.waitpid(child, 0)


def survey(paths):
    """Run tests once: return who reaches each line, the passing tests' times and the imports."""
    tracer = coverage.Coverage(data_file=None, include=f"{PACKAGE}/*")
    seconds, failed, reached = {}, set(), defaultdict(set)

    class Recorder:
        def pytest_runtest_logstart(self, nodeid):
            tracer.switch_context(nodeid)
            seconds[nodeid] = -time.process_time()

        def pytest_runtest_logfinish(self, nodeid):
            seconds[nodeid] += time.process_time()

        def pytest_runtest_logreport(self, report):
            if not report.passed:
                failed.add(report.nodeid)

    with tracer.collect():
        pytest.main([*PLAINLY, *paths], [Recorder()])
    traced = tracer.get_data()
    for file in traced.measured_files():
        for line, tests in traced.contexts_by_lineno(file).items():
            reached[Path(file).relative_to(Path.cwd()), line] = set(tests) - failed - {""}
    return reached, seconds, [name for name in sys.modules if not is_ours(name)]


def is_ours(module):
    file = getattr(sys.modules[module], "__file__", None)
    return not isinstance(file, str) or Path(file).is_relative_to(Path.cwd())


def run_tests(tests):
    class Selector:
        def pytest_collection_modifyitems(self, items):
            by_name = {item.nodeid: item for item in items}
            items[:] = [by_name[test] for test in tests if test in by_name]

    files = sorted({test.partition("::")[0] for test in tests})
    return pytest.main([*PLAINLY, "-x", *files], [Selector()])


def quickest(tests, seconds, allowance):
    chosen = []
    for test in sorted(tests, key=seconds.get):
        allowance -= seconds[test]
        if allowance < 0 and chosen:
            break
        chosen.append(test)
    return chosen


def fate(mutant, tests, time_limit):
    if not tests:
        return "unreached"
    original, node = mutant.file.read_bytes(), mutant.node
    lines = original.splitlines(keepends=True)
    before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    Path(importlib.util.cache_from_source(mutant.file)).unlink(missing_ok=True)
    for replacement in mutant.replacements:
        mutant.file.write_bytes(before + f"({replacement})".encode() + after)
        status = in_child(run_tests, tests, seconds=time_limit)
        mutant.file.write_bytes(original)
        Path(importlib.util.cache_from_source(mutant.file)).unlink(missing_ok=True)
        if status != pytest.ExitCode.OK:
            return "killed" if status == pytest.ExitCode.TESTS_FAILED else "stopped"
    return "survived"


def check(options):
    trees = {file: ast.parse(file.read_bytes()) for file in sorted(PACKAGE.rglob("*.py"))}
    files = [
        file
        for file in trees
        if any(file.is_relative_to(PACKAGE / folder) for folder in options.folders)
        and not any(file.is_relative_to(PACKAGE / part) for part in options.leave_out)
    ]
    numbers = [mutant for file in files for mutant in constants(file, trees)]
    found = [mutant for file in files for mutant in comparisons(file, trees)]
    sample = random.Random(options.seed).sample(found, min(options.comparisons, len(found)))
    speed_only = [mutant for mutant in numbers if SPEED_ONLY.search(mutant.label)]
    mutants = [mutant for mutant in numbers if mutant not in speed_only] + sample
    for mutant in speed_only:
        print(f"{'speed':10}{mutant.label}")
    if options.again:
        earlier = re.findall(r"^(?:survived|unreached) +(.*)", options.again.read_text(), re.M)
        mutants = [mutant for mutant in mutants if mutant.label in earlier]

    paths = options.tests or sorted({f"tests/{Path(each).parts[0]}" for each in options.folders})
    reached, seconds, libraries = in_child(survey, paths)
    for library in libraries:  # Forks then start with everything loaded but widetree itself.
        with suppress(Exception):
            importlib.import_module(library)
    gc.freeze()
    fates = Counter()
    for mutant in mutants:
        tests = set().union(*(reached[line] for line in mutant.lines))
        outcome = fate(mutant, quickest(tests, seconds, options.seconds), 20 + 4 * options.seconds)
        fates[outcome] += 1
        print(f"{outcome:10}{mutant.label}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in fates.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", help="folders or files inside src/widetree")
    parser.add_argument("--leave-out", nargs="+", default=[], help="parts of those to pass over")
    parser.add_argument("--tests", nargs="+", help="default: the test folders of the same names")
    parser.add_argument("--comparisons", type=int, default=60, help="how many to sample")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=1.0, help="of tests for each change")
    parser.add_argument(
        "--again",
        type=lambda path: Path(path).resolve(),
        help="an earlier output: try its survivors",
    )
    options = parser.parse_args()
    os.nice(10)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for folder in ("src", "tests"):
            shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", ".")
        source = str(Path("src").resolve())
        sys.path.insert(0, source)
        sys.dont_write_bytecode = False
        os.environ.update(PYTHONPATH=source, OMP_NUM_THREADS="1", MPLBACKEND="agg")
        check(options)


if __name__ == "__main__":
    main()
