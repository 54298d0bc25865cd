"""The face model: the whole call from a grey array to merged boxes, faces from 30 pixels."""

import tracemalloc
from dataclasses import replace
from functools import partial
from importlib.resources import files

import numpy as np
from PIL import Image

import boostlocal
from boostlocal.parallel.threads import map_threads

from . import common


def detector(threads=1):
    return partial(boostlocal.load("face").detect, min_size=30, n_threads=threads)


class Faces:
    params = common.INSTRUCTION_SETS
    param_names = ["instruction_set"]
    timeout = 300

    def setup(self, instruction_set):
        common.use(instruction_set)
        self.detect, self.photos = detector(), common.photos()

    def time_24_photos(self, _):
        for photo in self.photos:
            self.detect(photo)

    def track_times_as_fast_as_opencv_lbp(self, _):
        peer = common.opencv("CascadeClassifier")(common.cascade_path("lbpcascade_frontalface"))
        theirs = partial(peer.detectMultiScale, scaleFactor=1.1, minSize=(30, 30))
        return common.times_as_fast(self.detect, theirs, self.photos)

    track_times_as_fast_as_opencv_lbp.unit = "times"

    def track_times_as_fast_as_yunet(self, _):
        """Ours from RGB pixels to boxes, against the network's forward pass alone."""
        peer, tensor = common.network("yunet_s_dynamic.onnx"), np.zeros((1, 3, 480, 640), "f4")
        return common.times_as_fast(self.detect, lambda _: peer(tensor), common.photos(mode="RGB"))

    track_times_as_fast_as_yunet.unit = "times"


class Threads:
    params = ["L", "RGB"]
    param_names = ["mode"]

    def setup(self, mode):
        self.photos = common.photos((1920, 1080), count=8, mode=mode)

    def track_two_threads_over_one(self, _):
        return common.times_as_fast(detector(2), detector(1), self.photos, repeats=10)

    track_two_threads_over_one.unit = "times"

    def track_two_calls_at_once_over_in_turn(self, _):
        """What the machine's second core is worth, which bounds the ratio above."""
        detect = detector(1)

        def twice(threads, photo):
            map_threads(detect, [photo, photo], threads)

        return common.times_as_fast(partial(twice, 2), partial(twice, 1), self.photos)

    track_two_calls_at_once_over_in_turn.unit = "times"


class Calls:
    """The other calls of a detector, each as a multiple of a plain scan."""

    timeout = 300

    def setup(self, *_):
        self.face = boostlocal.load("face")
        self.detect = partial(self.face.detect, n_threads=1)

    def track_load_over_a_detection(self, model):
        def load(_):
            return boostlocal.load(model).model.colour  # The first detection would work this out.

        detect = partial(boostlocal.load(model).detect, n_threads=1)
        return common.cpu_time_over(load, detect, common.photos(count=6), repeats=3)

    track_load_over_a_detection.params = ["face", "person"]
    track_load_over_a_detection.param_names = ["model"]
    track_load_over_a_detection.unit = "times"

    def track_three_angles_over_one(self, min_size):
        upright = partial(self.detect, min_size=min_size)
        photos = common.photos((1920, 1080), count=4)
        return common.cpu_time_over(partial(upright, angles=(-30, 0, 30)), upright, photos, 3)

    track_three_angles_over_one.params = [None, 200]
    track_three_angles_over_one.param_names = ["min_size"]
    track_three_angles_over_one.unit = "times"

    def track_scoring_a_crop_over_scanning_it(self):
        portrait = Image.open(files("boostlocal.cli") / "astronaut.jpg").convert("L")
        crop = np.array(portrait.resize((96, 96), box=tuple(self.detect(portrait).xyxy[0])))
        return common.cpu_time_over(lambda c: self.face.score_crops([c]), self.detect, [crop], 20)

    track_scoring_a_crop_over_scanning_it.unit = "times"

    def track_cycling_through_five_scans_over_repeating_each(self):
        scans = [(2, 1.2), (2, 1.3), (3, 1.2), (3, 1.3), (4, 1.2)]

        def run(order, photo):
            for step, scale_factor in order:
                self.detect(photo, step=step, scale_factor=scale_factor)

        cycling, repeating = partial(run, 8 * scans), partial(run, sorted(8 * scans))
        return common.cpu_time_over(cycling, repeating, common.photos(count=1), repeats=3)

    track_cycling_through_five_scans_over_repeating_each.unit = "times"


class LargeImage:
    """A mosaic of the 640 x 480 photos, 64.5 megapixels, so that the content is alike."""

    timeout = 300

    def setup(self):
        self.detect, self.photos = detector(), common.photos()
        self.mosaic = np.block(
            [[self.photos[(14 * y + x) % 24] for x in range(14)] for y in range(15)]
        )

    def peakmem_detect(self):
        self.detect(self.mosaic)

    def track_megabytes_beyond_the_image(self):
        """For RGB, which needs a grey copy. All our buffers are NumPy's, which tracemalloc sees."""
        rgb = np.repeat(self.mosaic[..., None], 3, axis=2)
        tracemalloc.start()
        self.detect(rgb)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 1e6

    track_megabytes_beyond_the_image.unit = "MB"

    def track_time_per_pixel_over_small_images(self):
        (small,) = common.best_times([self.detect], self.photos)
        (large,) = common.best_times([self.detect], [self.mosaic], repeats=3)
        return float(large / self.mosaic.size / (small / self.photos[0].size))

    track_time_per_pixel_over_small_images.unit = "times"


class Scans:
    """How the scan's settings, and the first steps of the cascade, share in the time."""

    def setup(self, *_):
        self.detect, self.photos = detector(), common.photos()

    def track_time_over_default(self, scan):
        other = partial(self.detect, step=scan[0], scale_factor=scan[1])
        return common.times_as_fast(self.detect, other, self.photos)

    track_time_over_default.params = [[(2, 1.2)]]
    track_time_over_default.param_names = ["step_and_scale_factor"]
    track_time_over_default.unit = "times"

    def track_share_of_time_up_to_step(self, step):
        model = boostlocal.load("face").model
        stages = list(model.cascades[0].stages)
        stages[step - 1] = replace(stages[step - 1], threshold=1e6)
        cascade = replace(model.cascades[0], stages=tuple(stages))
        stopping = boostlocal.Detector(replace(model, cascades=(cascade,)))
        short = partial(stopping.detect, min_size=30, n_threads=1)
        return common.times_as_fast(self.detect, short, self.photos)

    track_share_of_time_up_to_step.params = [[1, 32, 256]]
    track_share_of_time_up_to_step.param_names = ["step"]
    track_share_of_time_up_to_step.unit = "share"
