"""Compiled kernels on disk.

Numba's own cache misses edits to a callee in another file, fails where no folder is writable and
shares an index between processes without a lock. This one keeps a file per compiled signature,
named by a hash of all the source involved and written atomically, so it needs no index or lock.

It rests on Numba's internals, which any release may change. So every failure here is a miss.
"""

import functools
import hashlib
import importlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from widetree._runtime.progress import log

# Every kernel's code depends on these modules too.
_COMPILERS = (__name__, "widetree._runtime.jit", "widetree._runtime.instructions")


class DiskCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, *arguments: Any, **keywords: Any) -> Any:
        with suppress(Exception):
            return self._load(*arguments, **keywords)
        _announce_compiling()
        return None

    def save_overload(self, *arguments: Any, **keywords: Any) -> None:
        with suppress(Exception):
            self._save(*arguments, **keywords)

    def _load(self, signature: Any, context: Any) -> Any:
        # Numba would refresh the context here, at 0.3 s, but only compiling needs that.
        rtsys.initialize(context)
        payload = pickle.loads(self._file(signature, context).read_bytes())
        return compiler.CompileResult._rebuild(context, *payload)

    def _save(self, signature: Any, compiled: Any) -> None:
        file = self._file(signature, compiled.target_context)
        partial = file.with_suffix(f".{uuid.uuid4().hex}")
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(serialize.dumps(compiled._reduce()))
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)

    def _file(self, signature: Any, context: Any) -> Path:
        identity = (
            _source_digest(self._function.__module__),
            *map(_source_digest, _COMPILERS),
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
    module = importlib.import_module(module_name)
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
