"""Results as CSV that a spreadsheet opens safely."""

import csv
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from boostlocal.io.atomic import PathLike, check_writable

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


@contextmanager
def writing_csv(
    path: PathLike | None, header: Sequence[str]
) -> Iterator[Callable[[Sequence[object]], None]]:
    """Give a function that writes one row, to a file or else to standard output.

    Rows are flushed as they come, so a run that breaks off keeps them. A file is replaced only
    once there is a row or the run ends well. Pass numbers as numbers: strings count as text.
    """
    if path is not None:
        check_writable(path)
    with ExitStack() as stack:
        file = None

        def write(row: Sequence[object] | None) -> None:
            nonlocal file
            rows = [] if row is None else [row]
            if file is None:
                file, rows = sys.stdout, [header, *rows]
                if path is not None:
                    file = stack.enter_context(
                        open(path, "w", encoding="utf-8", errors="surrogateescape", newline="")
                    )
            # The writer quotes a carriage return only if its own line end has one.
            end = "\n" if not any("\r" in str(cell) for one in rows for cell in one) else "\r\n"
            csv.writer(file, lineterminator=end).writerows(map(as_text, one) for one in rows)
            file.flush()

        yield write
        write(None)
