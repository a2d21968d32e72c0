"""Run independent tasks: in this process, on the other local cores, or on a Dask cluster."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

import loky
from rich.console import Console
from rich.progress import track

from nuforecast.errors import InputError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_WORTH_A_POOL_S = 1.5  # about twice what a worker takes to start
_QUEUED_PER_WORKER = 3
_IDLE_WORKER_S = 20
# loky would take a large design's tables for a leak, and restart the worker that has just built them.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "8e9"}


@dataclass(frozen=True)
class Workers:
    """Where long work runs. `count` is local processes, by default one for each core.

    `dask` is a `distributed.Client` or a scheduler's address. `progress` draws a bar on a terminal's standard error.
    """

    count: int | None = None
    dask: Any = None
    progress: bool = True

    @classmethod
    def of(cls, workers: "WorkersLike") -> "Workers":
        if isinstance(workers, Workers):
            return workers
        return cls(workers) if workers is None or isinstance(workers, int) else cls(dask=workers)

    def __post_init__(self) -> None:
        if self.count is not None and not 1 <= self.count <= 1024:
            raise InputError(f"workers: got {self.count}; allowed: 1 to 1024")

    def run(self, function: Callable[[Task], Outcome], tasks: Sequence[Task], label: str) -> Iterator[Outcome]:
        """The outcomes, in any order."""
        if self.dask is None:
            outcomes = _locally(function, deque(tasks), self.count or loky.cpu_count())
        else:
            outcomes = _on_dask(function, tasks, self.dask)
        console = Console(stderr=True)
        hidden = not (self.progress and console.is_terminal and len(tasks) > 1)
        return iter(track(outcomes, label, len(tasks), console=console, transient=True, disable=hidden))


WorkersLike = Workers | int | str | Any | None


def _locally(function: Callable[[Task], Outcome], waiting: deque[Task], count: int) -> Iterator[Outcome]:
    """This process is one of the workers, and starts the others only once the job proves long enough."""
    pool = None
    running: set[Future[Outcome]] = set()
    quickest_s, spent_s = float("inf"), 0.0
    try:
        while waiting or running:
            # Near the end, hand out no more than the others can finish alongside this process.
            while (
                pool
                and len(running) < min(_QUEUED_PER_WORKER, -(-len(waiting) // count)) * (count - 1)
                and len(waiting) > 1
            ):
                running.add(pool.submit(function, waiting.popleft()))
            if waiting:
                start = time.perf_counter()
                outcome = function(waiting.popleft())
                took_s = time.perf_counter() - start
                quickest_s, spent_s = min(quickest_s, took_s), spent_s + took_s
                if pool is None and count > 1 and spent_s > 0.2 and quickest_s * len(waiting) > _WORTH_A_POOL_S:
                    pool = loky.get_reusable_executor(count - 1, timeout=_IDLE_WORKER_S, env=_WORKER_ENVIRONMENT)
                yield outcome
            finished, running = wait(running, 0 if waiting else None, FIRST_COMPLETED)
            yield from (future.result() for future in finished)
    finally:
        if pool and running:
            pool.shutdown(wait=False, kill_workers=True)


def _on_dask(function: Callable[[Task], Outcome], tasks: Sequence[Task], cluster: Any) -> Iterator[Outcome]:
    """Tasks are pure, so the scheduler simply repeats those of a worker that it loses."""
    try:
        import distributed
    except ImportError:
        raise InputError('a scheduler needs the dask extra; in the clone, run: pip install ".[dask]"') from None
    with ExitStack() as stack:
        if isinstance(cluster, str):
            try:
                cluster = stack.enter_context(distributed.Client(cluster, timeout=10, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach the Dask scheduler at {cluster}: {error}") from None
        for future in distributed.as_completed(cluster.map(function, tasks, pure=False), loop=cluster.loop):
            yield future.result()
            future.release()
