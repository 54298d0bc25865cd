"""Progress bars, and messages that do not garble them. Both go to standard error."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from boostlocal.io.addresses import without_passwords

if TYPE_CHECKING:
    from boostlocal.io.frames import Frame

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], total: int | None, unit: str) -> Iterator[Item]:
    """Show a bar on a terminal. Elsewhere, and for one item, tqdm is not even imported."""
    if total == 1 or not sys.stderr.isatty():
        yield from items
        return
    from tqdm import tqdm

    with tqdm(items, total=total, unit=unit) as bar:
        yield from bar


def with_frame_progress(frames: Iterator["Frame"]) -> Iterator["Frame"]:
    """Only the first frame tells how many there are. A source without any raises an error."""
    first = next(frames)
    yield from with_progress(chain([first], frames), first.total, "frame")


def say(message: str) -> None:
    from tqdm import tqdm

    tqdm.write(without_passwords(message), sys.stderr)
