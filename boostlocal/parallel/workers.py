"""Shares work out through joblib: to threads, or to a Dask cluster."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """A context in which `map` runs on threads, or on the cluster at the address `scheduler`."""

    def __init__(self, threads: int, scheduler: str | None = None) -> None:
        self.count, self._scheduler = threads, scheduler
        self._cluster: Any = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            from boostlocal.parallel.cluster import connected

            self._cluster = self._cleanup.enter_context(connected(self._scheduler))
            self.count = self._cluster.threads
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Results in the order of the items. Dask repeats the work of a worker that dies."""
        if self._cluster is None and min(self.count, len(items)) <= 1:
            return [work(item) for item in items]
        import joblib  # It takes longer to import than one photo takes to search.

        tasks = [joblib.delayed(work)(item) for item in items]
        if self._cluster is None:
            return joblib.Parallel(min(self.count, len(tasks)), prefer="threads")(tasks)
        # With one job, joblib would run the tasks here.
        return joblib.Parallel(max(self.count, 2), self._cluster, batch_size=1)(tasks)
