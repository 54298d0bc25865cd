"""What labels cost: the boxes of the chess set under one label, and dealt out to thirty."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from common import data_folder, print_table

import boostlocal
from boostlocal.io.images import read_pixels


def rows() -> Iterator[list[object]]:
    folder = data_folder() / "objects" / "chess"
    data, rng = boostlocal.Dataset.read(folder / "train"), np.random.default_rng(0)
    images = [read_pixels(photo.image) for photo in boostlocal.Dataset.read(folder / "test")]
    usual: list[float] = []
    for count in (1, 30):
        photos = [
            replace(p, labels=rng.integers(count, size=len(p.xyxy)).astype(str)) for p in data
        ]
        start = time.process_time()
        detector = boostlocal.train(boostlocal.Dataset(tuple(photos)), progress=False)
        trained = time.process_time()
        for image in images * 5:
            detector.detect(image, n_threads=1)
        times = [trained - start, time.process_time() - trained]
        usual = usual or times
        yield [count, *(f"{own / other:.2f}" for own, other in zip(times, usual, strict=True))]


if __name__ == "__main__":
    print_table(["Labels", "Training time", "Detection time"], rows())
