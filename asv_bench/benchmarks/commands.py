"""What surrounds the scan in `boostlocal detect`: starting, converting colours, and drawing."""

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
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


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
        return common.times_as_fast(theirs, ours, [photo])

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

        return common.times_as_fast(self.detect, draw, [self.folder], repeats=3)

    track_time_over_plain.unit = "times"
