"""What the experiments share: where the data is, a measured training, and printing tables."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path


def data_folder() -> Path:
    if not os.environ.get("BOOSTLOCAL_DATA"):
        sys.exit("Set BOOSTLOCAL_DATA to the folder of data sets; docs/data.md lists them.")
    return Path(os.environ["BOOSTLOCAL_DATA"])


def run_training(data: Path, model: Path, options: Sequence[str]) -> tuple[float, float, float]:
    """Run the command `train`, and give its seconds, its seconds of CPU and its peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "boostlocal", "train", data, "-o", model, "-q", *options]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"training on {data} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
