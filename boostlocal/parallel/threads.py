"""Short-lived threads over kernels that release the GIL. No pool stays, so forking is safe."""

import operator
import os
import threading
from collections.abc import Callable, Sequence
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

    helpers = [threading.Thread(target=drain) for _ in range(min(threads, len(items)) - 1)]
    for helper in helpers:
        helper.start()
    drain()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]
