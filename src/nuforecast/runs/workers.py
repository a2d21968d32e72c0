"""Run independent tasks: in this process, on the other local cores, or on a Dask cluster."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import Any, TypeVar

import loky
from rich.console import Console
from rich.progress import track

from nuforecast.errors import InputError
from nuforecast.runs.cluster import RESUME, on_dask

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_WORTH_A_POOL_S = 1.5  # about twice what a worker takes to start
_QUEUED_PER_WORKER = 3
_IDLE_WORKER_S = 20
_DIED = f"a worker died, perhaps for lack of memory; try fewer --workers. {RESUME}"
# loky would take a large design's tables for a leak, and restart the worker that has just built them.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "8e9"}


@dataclass
class _Use:
    """When the other local processes last worked for one study."""

    at_s: float = -inf

    def note(self) -> None:
        self.at_s = time.monotonic()

    @property
    def is_recent(self) -> bool:
        """Then they are still there, and can help from the start."""
        return time.monotonic() - self.at_s < _IDLE_WORKER_S / 2


@dataclass(frozen=True)
class Workers:
    """Where long work runs. `count` is local processes, by default one for each core.

    `dask` is a `distributed.Client` or a scheduler's address. `progress` draws a bar on a terminal's standard error.
    """

    count: int | None = None
    dask: Any = None
    progress: bool = True
    _use: _Use = field(default_factory=_Use, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, workers: "WorkersLike") -> "Workers":
        if isinstance(workers, Workers):
            return workers
        return cls(workers) if workers is None or isinstance(workers, int) else cls(dask=workers)

    def __post_init__(self) -> None:
        if self.count is not None and not 1 <= self.count <= 1024:
            raise InputError(f"workers: got {self.count}; allowed: 1 to 1024")

    @property
    def local(self) -> "Workers":
        """For work that must stay on this machine."""
        return self if self.dask is None else Workers(1, progress=self.progress)

    @property
    def _processes(self) -> int:
        return self.count or loky.cpu_count()

    @contextmanager
    def aside(self, function: Callable[[], Outcome]) -> Iterator[Callable[[], Outcome]]:
        """For work that cannot be divided: another local core starts on it, if there is one. Call for its outcome."""
        if (others := self.local._processes - 1) == 0:
            yield function
            return
        pool = _pool(others)
        future = pool.submit(function)
        self._use.note()
        try:
            yield future.result
        except BrokenExecutor:
            raise ChildProcessError(_DIED) from None
        finally:
            if not future.done():
                pool.shutdown(wait=False, kill_workers=True)

    def run(self, function: Callable[[Task], Outcome], tasks: Sequence[Task], label: str) -> Iterator[Outcome]:
        """The outcomes, in any order."""
        if self.dask is None:
            outcomes = _locally(function, deque(tasks), self._processes, self._use)
        else:
            outcomes = on_dask(function, tasks, self.dask)
        console = Console(stderr=True)
        if not (self.progress and console.is_terminal and len(tasks) > 1):
            return outcomes
        return iter(track(outcomes, label, len(tasks), console=console, transient=True))


WorkersLike = Workers | int | str | Any | None


def _die_with(parent: int) -> None:
    """Runs in each worker. A parent that is killed outright cannot stop its workers, so they watch it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's number, and ends only once it is idle
        threading.Thread(target=watch, daemon=True).start()


def _pool(count: int) -> Any:
    return loky.get_reusable_executor(
        count, timeout=_IDLE_WORKER_S, env=_WORKER_ENVIRONMENT, initializer=_die_with, initargs=(os.getpid(),)
    )


def _locally(function: Callable[[Task], Outcome], waiting: deque[Task], count: int, use: _Use) -> Iterator[Outcome]:
    """This process is one of the workers, and starts the others only once the job proves long enough.

    They take their tasks from the far end, since neighbouring tasks share what a process has set up.
    """
    pool = _pool(count - 1) if use.is_recent else None
    running: set[Future[Outcome]] = set()
    quickest_s, spent_s = inf, 0.0
    try:
        while waiting or running:
            # Near the end, hand out no more than the others can finish alongside this process.
            while (
                pool
                and len(running) < min(_QUEUED_PER_WORKER, -(-len(waiting) // count)) * (count - 1)
                and len(waiting) > 1
            ):
                running.add(pool.submit(function, waiting.pop()))
            if waiting:
                start = time.perf_counter()
                outcome = function(waiting.popleft())
                took_s = time.perf_counter() - start
                quickest_s, spent_s = min(quickest_s, took_s), spent_s + took_s
                if pool is None and count > 1 and spent_s > 0.2 and quickest_s * len(waiting) > _WORTH_A_POOL_S:
                    pool = _pool(count - 1)
                yield outcome
            finished, running = wait(running, 0 if waiting else None, FIRST_COMPLETED)
            if finished:
                use.note()
            yield from (future.result() for future in finished)
    except BrokenExecutor:
        raise ChildProcessError(_DIED) from None
    finally:
        if pool and running:
            pool.shutdown(wait=False, kill_workers=True)
