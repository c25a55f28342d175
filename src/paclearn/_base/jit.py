"""The one way that hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import intrinsic

from paclearn._base import progress

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call, release the GIL, and cache on disk wherever a folder can be written.

    Keep a kernel and the kernels it calls in one file: the cache does not notice edits to other files.
    A kernel that allocates an array takes longer to compile and to load, so those of `fit` are given theirs.
    """
    try:
        compiled = numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    except RuntimeError:  # No cache folder is writable.
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))
    # Numba lets a full disk fail the very call that it has just compiled, and has no setting against that.
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "save_overload"):
        cache.save_overload = partial(_if_there_is_room, cache.save_overload)
    with suppress(ImportError, AttributeError):  # These are private too. Without them, loading is only slower.
        from numba.core.runtime import rtsys

        cache.load_overload = partial(_without_the_compiler, rtsys.initialize, cache._load_overload)
    return cast(F, compiled)


def _if_there_is_room(save: Callable[..., None], *arguments: Any) -> None:
    with suppress(OSError):
        save(*arguments)


def _without_the_compiler(
    start_runtime: Callable[..., None], load: Callable[..., Any], signature: Any, context: Any
) -> Any:
    """Numba would first import all that it can compile, and SciPy. Code in the cache needs only the runtime."""
    start_runtime(context)
    with suppress(OSError):
        return load(signature, context)


@intrinsic
def _popcount(_context: Any, _word: Any) -> Any:
    def emit(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


popcount = cast(Callable[[Any], int], _popcount)
"""The number of set bits of a uint64, inside a kernel."""


def _announce_compiling() -> None:
    from numba.core import event

    class Notice(event.Listener):
        def on_start(self, _event: Any) -> None:
            progress.listener.compiling()

        def on_end(self, _event: Any) -> None:
            pass

    event.register("numba:compile", Notice())


# Numba's events are not a stable interface. Without them, only the notice that compiling has begun is lost.
with suppress(ImportError, AttributeError, TypeError, ValueError):
    _announce_compiling()
