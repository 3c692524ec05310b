"""The one decorator that compiles kernels."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# A child forked while another thread compiles would inherit the lock for ever. Windows has no
# forks, and another Numba may keep the lock elsewhere.
with suppress(ImportError, AttributeError):
    from numba.core.compiler_lock import global_compiler_lock

    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.__init__,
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
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # compiled code overflows without a warning
    dispatcher = numba.njit(
        nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options
    )(function)
    with suppress(ImportError, AttributeError):  # if Numba's internals differ, go without a cache
        from widetree._runtime.kernel_cache import DiskCache

        dispatcher._cache = DiskCache(function)
    return cast(Function, dispatcher)
