"""Runs tasks on a Dask cluster, in place of this machine's threads."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from paclearn._base.errors import InputError
from paclearn._base.workers import Mapper, core_count, thread_map

_PATIENCE_SECONDS = 10


@contextmanager
def workers(scheduler: str | None) -> Iterator[Mapper]:
    """A mapper on the cluster at this address, on a new one for "local", or on threads for None."""
    if scheduler is None:
        yield thread_map
        return
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError as error:
        raise InputError("--scheduler needs Dask; install paclearn with its extra [dask]") from error
    with ExitStack() as stack:
        address: Any = scheduler
        if scheduler == "local":
            quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL, "host": "127.0.0.1"}
            address = stack.enter_context(LocalCluster(n_workers=core_count(), threads_per_worker=1, **quiet))
        try:
            client = stack.enter_context(Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False))
            client.wait_for_workers(1, timeout=6 * _PATIENCE_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler with a worker answers at {scheduler}; check the address") from error
        try:
            yield partial(_cluster_map, client)
        except KilledWorker as error:
            raise InputError("one task killed every worker that ran it; give the workers more memory") from error


def _cluster_map(client: Any, work: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    """Each task's result exactly once and in order, however often Dask must run it after losing a worker."""
    ahead = 2 * max(1, sum(client.nthreads().values()))
    pending: deque[Any] = deque()
    for task in tasks:
        # As one callable, so that Dask does not look inside the task for keys of its own.
        pending.append(client.submit(partial(work, task), pure=False))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
