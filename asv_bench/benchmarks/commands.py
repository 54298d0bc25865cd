"""What surrounds the scan in `boostlocal detect`: starting, converting colours, and drawing."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

import boostlocal
from boostlocal.cli import main

from . import common

OPENCV_SCRIPT = """
import sys, cv2
cascade = cv2.CascadeClassifier(sys.argv[1])
print(cascade.detectMultiScale(cv2.imread(sys.argv[2], cv2.IMREAD_GRAYSCALE), 1.1))
"""


def run_python(*arguments):
    """As a user would: with bytecode cached, and no limit on BLAS's threads."""
    unset = ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_NUM_THREADS")
    usual = {name: value for name, value in os.environ.items() if name not in unset}
    subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True, env=usual
    )


def cpu_time_of_children():
    resource = common.optional("resource")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class WholeProcess:
    params = ["haarcascade_frontalface_default", "lbpcascade_frontalface"]
    param_names = ["cascade"]

    def setup(self, cascade):
        common.opencv("CascadeClassifier")
        self.cascade = common.cascade_path(cascade)

    def track_time_over_an_opencv_script(self, _):
        photo = Path(boostlocal.__file__).parent / "cli" / "astronaut.jpg"
        ours = partial(run_python, "-m", "boostlocal", "detect", "face")
        theirs = partial(run_python, "-c", OPENCV_SCRIPT, self.cascade)
        times = common.best_times([ours, theirs], [photo], 10, cpu_time_of_children)
        return float(times[0] / times[1])

    track_time_over_an_opencv_script.unit = "times"


class ReversedChannels:
    def setup(self):
        self.photos = common.photos((1920, 1080), count=4, mode="RGB")

    def track_time_over_a_contiguous_array(self):
        detect = partial(boostlocal.load("face").detect, min_size=200, n_threads=1)
        pairs = [(rgb, rgb[..., ::-1].copy()[..., ::-1]) for rgb in self.photos]
        return common.times_as_fast(
            lambda pair: detect(pair[0]), lambda pair: detect(pair[1]), pairs
        )

    track_time_over_a_contiguous_array.unit = "times"


class Drawing:
    params = [".jpg", ".png"]
    param_names = ["ending"]
    timeout = 300

    def setup(self, ending):
        photos = common.photos(count=100, mode="RGB")
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        (self.folder / "in").mkdir()
        for number, photo in enumerate(photos):
            Image.fromarray(photo).save(self.folder / "in" / f"{number}{ending}")

    def teardown(self, _):
        self.scratch.cleanup()

    def detect(self, folder, *options):
        arguments = ["detect", "face", folder / "in", "--threads", 1, "--csv", folder / "a.csv"]
        main([*map(str, [*arguments, *options])], standalone_mode=False)

    def track_time_over_plain(self, _):
        def draw(folder):
            self.detect(folder, "--draw", folder / "drawn")

        return common.cpu_time_over(draw, self.detect, [self.folder], repeats=3)

    track_time_over_plain.unit = "times"
