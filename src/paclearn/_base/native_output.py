"""Hides what native code prints of a fault that it also raises, as Polars does with a Rust backtrace."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2
_lock = threading.Lock()
_real_stderr: int | None = None
_hiders = 0


def allow_hiding() -> None:
    """Give Python a standard error of its own. Only the owner of the process may call this."""
    global _real_stderr
    _real_stderr = os.dup(sys.stderr.fileno())
    sys.stderr = open(_real_stderr, "w", buffering=1, encoding=sys.stderr.encoding, errors="backslashreplace")  # noqa: SIM115


@contextmanager
def hidden() -> Iterator[None]:
    """Where that is allowed, native code prints nothing for as long as any thread is in this block."""
    global _hiders
    if _real_stderr is None:
        yield
        return
    with _lock, open(os.devnull, "w") as nowhere:
        _hiders += 1
        os.dup2(nowhere.fileno(), _STDERR)
    try:
        yield
    finally:
        with _lock:
            _hiders -= 1
            if not _hiders:
                os.dup2(_real_stderr, _STDERR)
