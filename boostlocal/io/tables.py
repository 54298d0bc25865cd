"""Results as CSV that a spreadsheet opens safely."""

import csv
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO

from boostlocal.io.atomic import PathLike, check_writable

Row = Sequence[object]

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


@contextmanager
def writing_csv(
    path: PathLike | None, header: Sequence[str]
) -> Iterator[Callable[[Sequence[Row]], None]]:
    """Give a function that writes some rows, to a file or else to standard output.

    Each call is flushed, so a run that breaks off keeps its rows. A file is replaced only once
    there is a row or the run ends well. Pass numbers as numbers: strings count as text.
    """
    if path is not None:
        check_writable(path)
    with ExitStack() as stack:
        file: IO[str] | None = None

        def opened() -> IO[str]:
            nonlocal file
            if file is None:
                file = sys.stdout
                if path is not None:
                    file = stack.enter_context(
                        open(path, "w", encoding="utf-8", errors="surrogateescape", newline="")
                    )
                write([header])
            return file

        def write(rows: Sequence[Row]) -> None:
            if rows:
                text = _as_csv(rows, "\n")
                # The writer quotes a carriage return only if its own line end has one.
                opened().write(_as_csv(rows, "\r\n") if "\r" in text else text)
                opened().flush()

        yield write
        opened()


def _as_csv(rows: Sequence[Row], line_end: str) -> str:
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator=line_end).writerows(map(as_text, row) for row in rows)
    return text.getvalue()
