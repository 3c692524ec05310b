import os
import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = """
import numba.core.caching, numba.core.ccallback, numba.core.compiler
{}
from widetree._runtime.jit import kernel

@kernel
def twice(x):
    return 2 * x

print(twice(2))
"""


def run(script, **environment):
    command = [sys.executable, "-W", "error::RuntimeWarning", script]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_everything_runs_with_compilation_off():
    assert run(Path(__file__).with_name("without_jit.py"), NUMBA_DISABLE_JIT="1") == "done"


@pytest.mark.parametrize(
    "change",
    [
        "del numba.core.caching.NullCache",
        "del numba.core.compiler.CompileResult._reduce",
        "numba.core.compiler.CompileResult._rebuild = lambda: None",
    ],
)
def test_kernels_run_when_the_cache_internals_differ(tmp_path, change):
    script = tmp_path / "script.py"
    script.write_text(KERNEL.format(change))
    assert [run(script, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)] == ["4", "4"]
