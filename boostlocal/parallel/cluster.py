"""A Dask cluster as a joblib backend.

joblib's own waits for ever for a task that Dask has given up on.
"""

import asyncio
import io
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import joblib

try:
    import cloudpickle
    import distributed
except ImportError as error:
    raise ImportError(
        "a scheduler needs Dask; install it with: pip install 'dask[distributed]'"
    ) from error

CONNECT_SECONDS = 5
WORKER_SECONDS = 10


class _TaskPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Makes every path absolute, since workers run in other folders."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            return Path, (str(value.absolute()),)
        return super().reducer_override(value)


class Cluster(joblib.ParallelBackendBase):  # type: ignore[misc]
    supports_retrieve_callback = True

    def __init__(self, client: Any, address: str) -> None:
        super().__init__(nesting_level=0)
        self._client, self._address = client, address
        self.threads = max(sum(client.nthreads().values()), 1)
        self._pending: set[Any] = set()
        self._deserted = False

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        # A worker that fails to unpickle a task dies. Inside the task, that is a plain error.
        packed = io.BytesIO()
        _TaskPickler(packed).dump(func)
        future = self._client.submit(
            lambda content: pickle.loads(content)(), packed.getvalue(), pure=False
        )
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        try:
            return future.result()
        except ImportError as error:
            raise ImportError(
                f"a worker of {self._address} lacks a package ({error}); "
                "install boostlocal and the model's plugins on every worker"
            ) from error
        except distributed.KilledWorker as error:
            raise ConnectionError(
                f"one task killed several workers of {self._address}; "
                "see their logs, and whether they have enough memory"
            ) from error
        except CancelledError as error:
            if self._deserted:
                raise ConnectionError(
                    f"the last worker of {self._address} is gone, and none came within "
                    f"{WORKER_SECONDS} seconds; see their logs, and start them again"
                ) from error
            raise ConnectionError(f"the scheduler at {self._address} stopped answering") from error

    def watch_workers(self, finished: threading.Event) -> None:
        """Cancel the tasks once no worker is left for them. Dask would keep them for ever."""
        last_served = time.monotonic()
        while not finished.wait(WORKER_SECONDS / 10):
            with suppress(OSError, RuntimeError):  # A lost scheduler cancels the tasks itself.
                if not self._pending or self._client.nthreads():
                    last_served = time.monotonic()
                elif time.monotonic() - last_served > WORKER_SECONDS:
                    self._deserted = True
                    self._client.cancel(list(self._pending))


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    with _client_of(address) as client:
        try:
            if not client.nthreads():  # A task wakes a cluster that scales on demand.
                client.submit(int, pure=False).result(WORKER_SECONDS)
        except TimeoutError as error:
            raise ConnectionError(
                f"no worker of the scheduler at {address} took a task within {WORKER_SECONDS} "
                f"seconds; start one with `dask worker {address}`"
            ) from error
        cluster, finished = Cluster(client, address), threading.Event()
        threading.Thread(target=cluster.watch_workers, args=[finished], daemon=True).start()
        try:
            yield cluster
        finally:
            finished.set()


def _client_of(address: str) -> Any:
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
