"""Processor instructions that Numba has no name for, for use within kernels."""

import operator
from collections.abc import Callable
from typing import Any

import numba
from numba.extending import intrinsic


def _popcount(_: Any, word: Any) -> tuple[Any, Any]:
    return word(word), lambda context, builder, signature, words: builder.ctpop(words[0])


def _trailing_zeros(_: Any, word: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        return builder.cttz(words[0], context.get_constant(numba.boolean, False))

    return numba.int64(word), emit


def _lesser(_: Any, a: Any, b: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        flags = "nnan", "nsz"
        return builder.select(builder.fcmp_ordered("<", *pair, flags=flags), *pair, flags=flags)

    return a(a, a), emit


def _added(_: Any, a: Any, b: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        return builder.fadd(*pair, flags=("reassoc",))

    return a(a, a), emit


def _instruction(emitter: Callable[..., Any], in_python: Callable[..., Any]) -> Any:
    return in_python if numba.config.DISABLE_JIT else intrinsic(emitter)


popcount: Callable[[Any], int] = _instruction(_popcount, lambda word: int(word).bit_count())
trailing_zeros: Callable[[Any], int] = _instruction(
    _trailing_zeros, lambda word: (int(word) & -int(word)).bit_length() - 1
)

# Loops that accumulate with these vectorise. `lesser` must never be given NaN, and `added` leaves
# the order of a sum to the compiler.
lesser: Callable[[Any, Any], Any] = _instruction(_lesser, min)
added: Callable[[float, float], float] = _instruction(_added, operator.add)
