"""Training under a time budget on generated photos of 48 megapixels."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import print_table, run_training
from PIL import Image

from boostlocal.shapes import scene

_ZOOM, _DISTINCT = 25, 12  # Scenes of 320 x 240 become 8,000 x 6,000.


def rows(counts: Sequence[int], budget: float) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, lines = Path(scratch), ["image,label,xmin,ymin,xmax,ymax"]
        for number in range(max(counts)):
            pixels, boxes = scene(number % _DISTINCT)
            path = folder / f"{number}.jpg"
            if number < _DISTINCT:
                Image.fromarray(pixels).resize((320 * _ZOOM, 240 * _ZOOM)).save(path, quality=90)
            else:
                shutil.copy(folder / f"{number % _DISTINCT}.jpg", path)
            lines += [f"{path.name},sign,{','.join(map(str, box * _ZOOM))}" for box in boxes]
            if number + 1 in counts:
                (folder / "labels.csv").write_text("\n".join(lines))
                options = ["--time-budget", str(budget)]
                seconds, _, megabytes = run_training(
                    folder / "labels.csv", folder / "m.blm", options
                )
                yield [number + 1, f"{seconds:.1f}", round(megabytes)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[12, 120])
    parser.add_argument("--time-budget", type=float, default=5)
    arguments = parser.parse_args()
    print_table(["Photos", "Seconds", "Peak MB"], rows(arguments.counts, arguments.time_budget))
