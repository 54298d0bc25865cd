"""Shares work out through joblib: to threads, or to a Dask cluster."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from typing import Any, Self, TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 5


class Workers:
    """A context in which `map` runs on threads, or on the cluster at the address `scheduler`."""

    def __init__(self, threads: int, scheduler: str | None = None) -> None:
        self.count, self._scheduler = threads, scheduler
        self._client: Any = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            self._client = self._cleanup.enter_context(_connect(self._scheduler))
            self.count = max(sum(self._client.nthreads().values()), 1)
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Results in the order of the items. Dask repeats the work of a worker that dies."""
        tasks = [joblib.delayed(work)(item) for item in items]
        if self._client is None:
            return joblib.Parallel(min(self.count, max(len(tasks), 1)), prefer="threads")(tasks)
        with joblib.parallel_config("dask", client=self._client, wait_for_workers_timeout=10):
            return joblib.Parallel(n_jobs=max(self.count, 2), batch_size=1)(tasks)


def _connect(address: str) -> Any:
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise ImportError(
            "a scheduler needs Dask; install it with: pip install 'dask[distributed]'"
        ) from error

    async def greet() -> None:
        channel = await asyncio.wait_for(distributed.connect(address), CONNECT_SECONDS)
        await channel.close()

    try:
        # Dask's own timeout does not cover a peer that accepts and then stays silent. The thread
        # is for callers, such as notebooks, whose own event loop is running.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, greet()).result()
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"no Dask scheduler answered at {address} within {CONNECT_SECONDS} seconds; "
            "check the address, and that `dask scheduler` runs there"
        ) from error
