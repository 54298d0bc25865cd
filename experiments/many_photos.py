"""How training grows with the data: small, wide objects in generated photos of 1280 x 720."""

import argparse
import resource
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from common import print_table
from PIL import Image

import boostlocal
from boostlocal.shapes import scene


def write_photos(folder: Path, seeds: range) -> boostlocal.Dataset:
    """Scenes of signs, squashed to a third of their height."""
    paths, boxes = [folder / f"{seed}.jpg" for seed in seeds], []
    for seed, path in zip(seeds, paths, strict=True):
        pixels, xyxy = scene(seed, signs=2, size=(640, 720))
        canvas = Image.fromarray(pixels).resize((640, 240))
        picture = Image.fromarray(scene(-seed % 2**32, signs=0, size=(640, 360))[0]).resize(
            (1280, 720)
        )
        corner = np.random.default_rng(seed).integers(0, (640, 480)).tolist()
        picture.paste(canvas, tuple(corner))
        picture.save(path, quality=85)
        boxes.append(xyxy * (1, 1 / 3, 1, 1 / 3) + corner * 2)
    return boostlocal.Dataset.from_arrays(paths, boxes)


def rows(counts: Sequence[int]) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as scratch:
        test = write_photos(Path(scratch), range(50))
        photos = write_photos(Path(scratch), range(50, 50 + max(counts)))
        for count in sorted(counts):
            start = time.perf_counter()
            detector = boostlocal.train(photos[:count], progress=False)
            seconds = round(time.perf_counter() - start)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            yield [count, boostlocal.evaluate(detector, test).average_precision, seconds, peak]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[40, 400])
    print_table(
        ["Photos", "Average precision", "Seconds", "Peak MB"], rows(parser.parse_args().counts)
    )
