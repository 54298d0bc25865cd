"""Shares work out to threads, over kernels that release the GIL."""

import operator
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(asked: int | None) -> int:
    """Check a caller's n_threads; None means every core that the process may use."""
    if asked is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if operator.index(asked) < 1:
        raise ValueError(f"n_threads must be at least 1, or None for all cores; got {asked}")
    return int(asked)


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """Map in order. The caller's thread takes part, so Ctrl-C is seen between items."""
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            for index in waiting:
                if failures:
                    return
                results[index] = work(items[index])
        except BaseException as error:
            failures.append(error)

    finished: list[threading.Lock] = []
    try:
        finished.extend(_Helper.free().take(drain) for _ in range(min(threads, len(items)) - 1))
        drain()
        _wait_for(finished)
    except BaseException as error:  # Ctrl-C. Python must not exit while a helper is in a kernel.
        failures.append(error)
        _wait_for(finished)
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]


def even_runs(count: int, threads: int, fewest: int, most: int) -> list[slice]:
    """Equal runs of at most `most` rows. A thread is used only if it gets at least `fewest`."""
    sharing = max(min(threads, count // fewest), 1)
    runs = sharing * -(-count // (most * sharing))
    return [slice(count * run // runs, count * (run + 1) // runs) for run in range(runs)]


class _Helper(threading.Thread):
    """A thread that sleeps between jobs, since starting one takes as long as a small scan."""

    def __init__(self) -> None:
        super().__init__(name="boostlocal", daemon=True)
        self._jobs: SimpleQueue[tuple[Callable[[], None], threading.Lock] | None] = SimpleQueue()
        self.start()

    @classmethod
    def free(cls) -> "_Helper":
        try:
            return _idle.pop()  # This is atomic, so callers need no lock.
        except IndexError:
            return cls()

    def take(self, job: Callable[[], None]) -> "threading.Lock":
        """Start a job that raises nothing. The lock is released when it is done."""
        finished = threading.Lock()
        finished.acquire()
        self._jobs.put((job, finished))
        return finished

    def run(self) -> None:
        for job, finished in iter(self._jobs.get, None):
            job()
            del job  # It may hold an image.
            _idle.append(self)
            finished.release()

    def end(self) -> None:
        self._jobs.put(None)
        self.join()


def _wait_for(locks: Sequence["threading.Lock"]) -> None:
    for lock in locks:
        with lock:
            pass


def _end_idle_helpers() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().end()


_idle: list[_Helper] = []
if hasattr(os, "register_at_fork"):
    # A forked child has none of its parent's threads, and Python warns of a fork while any live.
    os.register_at_fork(before=_end_idle_helpers, after_in_child=_idle.clear)
