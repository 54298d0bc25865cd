"""Scores a model file on the public benchmarks: `detect --csv`, then the independent referee."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import data_folder

_BENCHMARKS = {
    "cmu": ["cmu-mit/images"],
    "fddb": ["fddb/originalPics"],
    "uiuc-single": ["uiuc-cars/TestImages", "--min-size", "36", "--max-size", "44"],
    "uiuc-multi": ["uiuc-cars/TestImages_Scale", "--min-size", "32", "--max-size", "90"],
}


def scores(model: Path | str, benchmark: str, *options: str) -> dict[str, float]:
    """The referee's figures, and how many boxes it got. It lies beside the data folder."""
    folder, *sizes = _BENCHMARKS[benchmark]
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "found.csv")
        detect = ["-m", "boostlocal", "detect", model, data_folder() / folder, "--csv", table]
        subprocess.run([sys.executable, *detect, *sizes, *options], check=True)
        referee = data_folder().resolve().parent / "referee.py"
        figures = json.loads(subprocess.check_output([sys.executable, referee, benchmark, table]))
        return figures | {"boxes": len(table.read_text().splitlines()) - 1}
