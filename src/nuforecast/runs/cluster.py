"""Run tasks on a Dask cluster, and say in one line when it cannot."""

import logging
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import partial
from typing import Any

import cloudpickle

from nuforecast.errors import InputError

RESUME = "What --out has stored is kept, and the same command resumes"

_CONNECT_S = 10
_QUIET_S = 2  # without a result, before we ask whether the cluster is there
_NO_WORKERS_S = 60


def _finished(client: Any, futures: list[Any], patience_s: float) -> Iterator[Any]:
    """Each future as it ends. Dask's own `as_completed` would wait for ever on a cluster without workers."""
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    left, alone_since = len(futures), None
    while left:
        try:
            yield ended.get(timeout=_QUIET_S)
            left -= 1
        except queue.Empty:
            if _has_workers(client):
                alone_since = None
            elif alone_since is None:
                alone_since = time.monotonic()
                logging.getLogger(__name__).warning("The Dask scheduler has no workers; waiting for one.")
            elif time.monotonic() - alone_since > patience_s:
                raise ChildProcessError(f"no worker joined the Dask scheduler in {patience_s} s. {RESUME}") from None


def _has_workers(client: Any) -> bool:
    if (scheduler := client.scheduler) is None or client.status != "running":
        raise CancelledError
    try:
        return bool(client.sync(scheduler.ncores, callback_timeout=6 * _CONNECT_S))
    except (OSError, RuntimeError):
        raise CancelledError from None


def _call(function: bytes, task: Any) -> Any:
    """Unpickled here, a missing module is the task's error. Unpickled by Dask, it would end the worker."""
    return cloudpickle.loads(function)(task)


def on_dask(function: Callable[[Any], Any], tasks: Sequence[Any], cluster: Any) -> Iterator[Any]:
    """Tasks are pure, so the scheduler simply repeats those of a worker that it loses."""
    try:
        import distributed
    except ImportError:
        raise InputError('a scheduler needs the dask extra; in the clone, run: pip install ".[dask]"') from None
    if not tasks:
        return
    with ExitStack() as stack:
        client, patience_s = cluster, float("inf")  # the user's own client may be waiting in a batch queue
        if isinstance(cluster, str):
            for name in ("distributed", "distributed.client"):  # they log a traceback for what we report below
                log = logging.getLogger(name)
                stack.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL + 1)
            try:
                client = stack.enter_context(distributed.Client(cluster, timeout=_CONNECT_S, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach the Dask scheduler at {cluster}: {error}") from None
            patience_s = _NO_WORKERS_S
        try:
            _has_workers(client)
            for future in _finished(
                client, client.map(partial(_call, cloudpickle.dumps(function)), tasks, pure=False), patience_s
            ):
                yield future.result()
                future.release()
        except distributed.KilledWorker:
            raise ChildProcessError(f"Dask workers keep dying, perhaps for lack of memory. {RESUME}") from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise ConnectionError(f"lost the Dask scheduler. {RESUME}") from None
