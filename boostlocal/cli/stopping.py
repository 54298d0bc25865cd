"""Lets a command finish its files when it is told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from boostlocal.io.atomic import STOP_SIGNALS


@contextmanager
def finishing_files() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind the stack, as Ctrl-C does, instead of ending the process."""

    def stop(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    on_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [s for s in STOP_SIGNALS if on_main_thread and signal.getsignal(s) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
