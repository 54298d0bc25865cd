"""The three presets on INRIA people and UIUC cars, with detection time relative to the default."""

import argparse
import time
from collections.abc import Iterator

import inria
from cars import equal_error_rates, train_cars
from common import print_table

import boostlocal
from boostlocal.io.images import read_pixels
from boostlocal.training.presets import DEFAULT_PRESET, PRESETS

_SAMPLES = 4000  # A third of the default, to keep the experiment short.


def detection_time(detector: boostlocal.Detector, split: inria.Split) -> float:
    photos = [read_pixels(path) for path in split.test_scenes[::4]]
    start = time.process_time()
    for photo in photos:
        detector.detect(photo, n_threads=1)
    return time.process_time() - start


def rows(threads: int | None) -> Iterator[list[object]]:
    split, usual = inria.split(), []
    for_crops = [name for name, preset in PRESETS.items() if preset.one_stage is not None]
    for preset in sorted(for_crops, key=lambda name: name != DEFAULT_PRESET):
        settings = {"preset": preset, "samples": _SAMPLES, "n_threads": threads}
        start = time.process_time()
        people = split.train(progress=False, **inria.GEOMETRY, **settings)
        cars = train_cars(**settings)
        times = [time.process_time() - start, *(detection_time(d, split) for d in (people, cars))]
        usual = usual or times
        ratios = (f"{own / other:.1f}" for own, other in zip(times, usual, strict=True))
        found = split.detection_rates(people, [1e-4])
        yield [f"`{preset}`", *found, *equal_error_rates(cars), *ratios]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int)
    accuracy = ["People at 1e-4", "Cars, one scale", "Cars, many scales"]
    times = ["Training time", "Detection time, people", "Detection time, cars"]
    print_table(["Preset", *accuracy, *times], rows(parser.parse_args().threads))
