"""Writes that either finish or leave the old file as it was."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

# Ctrl-C, a request to end, and a terminal that closes. Windows lacks the last.
STOP_SIGNALS = [sign for sign in signal.Signals if sign.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def check_writable(path: PathLike) -> None:
    """Fail before long work, not after it, if its result could not be written."""
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder; give the name of a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {target}: there is no folder {target.parent}")
    # A file is replaced through its folder; a pipe or a device is written itself.
    needed = [target] * target.exists() + [target.parent] * (
        target.is_file() or not target.exists()
    )
    if not all(os.access(place, os.W_OK) for place in needed):
        raise PermissionError(f"cannot write {target}: permission denied")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` if the block succeeds."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device.
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and other requests to stop until the block ends."""
    if threading.current_thread() is not threading.main_thread():  # Only that one is interrupted.
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in STOP_SIGNALS
        if signal.getsignal(number) is not None  # None is a handler that Python cannot put back.
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def write_bytes(path: PathLike, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
