"""The one decorator that compiles kernels, and its disk cache.

Numba's own cache misses edits to a callee in another file, fails where no folder is writable and
shares an index between processes without a lock. This one keeps a file per compiled signature,
named by a hash of all the source involved and written atomically, so it needs no index or lock.
"""

import functools
import hashlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, compiler, compiler_lock, serialize
from numba.core.runtime import rtsys

from widetree._runtime import instructions
from widetree._runtime.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# A child forked while another thread compiles would inherit the lock for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=compiler_lock.global_compiler_lock.acquire,
        after_in_parent=compiler_lock.global_compiler_lock.release,
        after_in_child=compiler_lock.global_compiler_lock.__init__,
    )


def kernel(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL and rounds exactly as written.

    Kernels cannot allocate or assign to slices: the caller passes every array. Without reference
    counts they compile faster and views cost nothing.
    """
    return _compile(function)


def inlined(function: Function) -> Function:
    """Compile a small function that only other kernels call."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(
        nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options
    )(function)
    dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


class _DiskCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would refresh the context here, at 0.3 s, but only compiling needs that.
        rtsys.initialize(context)
        try:
            payload = pickle.loads(self._file(signature, context).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        return compiler.CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        file = self._file(signature, compiled.target_context)
        partial = file.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):  # without a writable folder, the next process compiles again
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(serialize.dumps(compiled._reduce()))
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)

    def _file(self, signature: Any, context: Any) -> Path:
        identity = (
            _source_digest(self._function.__module__),
            _source_digest(__name__),
            _source_digest(instructions.__name__),
            str(signature),
            context.codegen().magic_tuple(),
            numba.__version__,
            sys.version,
            sys.prefix,
        )
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        return Path(root, "widetree", f"{self._function.__name__}-{digest}.kernel")


@functools.cache
def _source_digest(module_name: str) -> str:
    """Hash a module, the numbers that it imports, and the modules whose kernels it imports."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    for name, value in sorted(vars(module).items()):
        if isinstance(value, numba.core.dispatcher.Dispatcher) and value.__module__ != module_name:
            digest.update(_source_digest(value.__module__).encode())
        elif name.isupper() and isinstance(value, int | float):
            digest.update(repr(value).encode())
    return digest.hexdigest()


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling for this processor; later runs skip this step.")
