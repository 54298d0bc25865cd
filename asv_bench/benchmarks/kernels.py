"""The kernels one by one, on a 640 x 480 image."""

from functools import partial

import numpy as np

import boostlocal
from boostlocal.boosting import Samples
from boostlocal.core import pixels
from boostlocal.core.boxes import non_maximum_suppression
from boostlocal.core.maps import GRID
from boostlocal.plugin import Booster, Context, FeatureType, Problem, find

from . import common


class Pixels:
    params = common.INSTRUCTION_SETS
    param_names = ["instruction_set"]

    def setup(self, instruction_set):
        common.use(instruction_set)
        self.rgb = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
        self.grey = pixels.to_channels(self.rgb, False)

    def time_to_grey(self, _):
        pixels.to_channels(self.rgb, False)

    def time_halve(self, _):
        pixels.halve(self.grey)

    def time_resample(self, _):
        pixels.resample(self.grey, (1.25, 1.25), np.zeros((1, 2)), (512, 384))

    def track_warp_over_opencv(self, _):
        matrix = np.array([[0.866, -0.5, 160], [0.5, 0.866, -130]])
        warp, cv2 = common.opencv("warpAffine"), common.optional("cv2")
        options = {
            "flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            "borderMode": cv2.BORDER_REPLICATE,
        }
        return common.cpu_time_over(
            lambda grey: pixels.warp(grey, matrix[None], (640, 480)),
            lambda grey: warp(grey[0], matrix, (640, 480), **options),
            [self.grey],
            repeats=20,
        )

    track_warp_over_opencv.unit = "times"


class Maps:
    def setup(self, *_):
        self.grey = np.random.default_rng(0).integers(0, 256, (480, 640), np.uint8)

    def time_integral_image(self):
        boostlocal.integral_image(self.grey)

    def time_lab_codes(self):
        boostlocal.lab_codes(self.grey, (3, 2))

    def track_integral_image_over_opencv(self):
        theirs = partial(common.opencv("integral"), sdepth=common.optional("cv2").CV_64F)
        return common.cpu_time_over(boostlocal.integral_image, theirs, [self.grey], repeats=50)

    track_integral_image_over_opencv.unit = "times"

    def track_codes_over_a_box_filter(self, kind):
        ours = {
            "lab": partial(boostlocal.lab_codes, block=(3, 2)),
            "blb": partial(boostlocal.blb_codes, block=(3, 2), corners=(GRID + 1) * (5, 4)),
        }
        box_filter, depth = common.opencv("boxFilter"), common.optional("cv2").CV_32S
        theirs = partial(box_filter, ddepth=depth, ksize=(3, 2), normalize=False)
        return common.cpu_time_over(ours[kind], theirs, [self.grey], repeats=50)

    track_codes_over_a_box_filter.params = ["lab", "blb"]
    track_codes_over_a_box_filter.param_names = ["kind"]
    track_codes_over_a_box_filter.unit = "times"


class Candidates:
    """64 BLB features on 20,000 training samples."""

    params = common.INSTRUCTION_SETS
    param_names = ["instruction_set"]

    def setup(self, instruction_set):
        common.use(instruction_set)
        rng, booster = np.random.default_rng(0), find(Booster, "real")
        self.samples = Samples(rng.integers(0, 256, (20_000, 26, 26), np.uint8), 1)
        self.kind = find(FeatureType, "blb")
        self.rows = self.kind.propose(Context((24, 24), (0, 0, 24, 24), rng), 64)
        self.codes = self.samples.responses(self.kind, self.rows)
        labels = rng.choice([-1, 1], len(self.samples))
        self.problem = Problem(labels, booster.weigh(np.zeros(len(labels)), labels), booster, 0)

    def time_codes(self, _):
        self.samples.responses(self.kind, self.rows)

    def time_histograms(self, _):
        self.problem.masses(self.codes)


class Merging:
    """Every window fires. The time should grow with the count, not with its square."""

    params = [10_000, 100_000, 1_000_000]
    param_names = ["windows"]

    def setup(self, count):
        corners = np.random.default_rng(0).uniform(0, count**0.5, (count, 2))
        self.boxes = np.hstack([corners, corners + 24])

    def time_grouping(self, _):
        non_maximum_suppression(self.boxes, 0.4)
