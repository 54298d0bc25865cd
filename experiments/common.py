"""What the experiments share: where the data is, and how a table is printed."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path


def data_folder() -> Path:
    if not os.environ.get("BOOSTLOCAL_DATA"):
        sys.exit("Set BOOSTLOCAL_DATA to the folder of data sets; docs/data.md lists them.")
    return Path(os.environ["BOOSTLOCAL_DATA"])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
