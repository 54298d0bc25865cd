"""Tracking on one thread and without decoding: one object beside OpenCV's CSRT, and many."""

import time
from importlib.resources import files

import numpy as np
from PIL import Image

import boostlocal
from boostlocal import Tracker
from boostlocal.io.video import read_frames

from .common import INSTRUCTION_SETS, best_times, data_folder, opencv, optional, use

SEQUENCES = ["Biker", "Bolt", "David", "FaceOcc2", "Skiing", "Tiger1", "Tiger2", "Twinings"]
FRAMES = 80


def read_clip(name):
    """The first frames, and the first box."""
    optional("av")
    folder = data_folder() / "tracking" / name
    frames = read_frames(folder / "img" if (folder / "img").is_dir() else folder / "video.mp4")
    box = np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",")[0]
    return [frame for _, frame in zip(range(FRAMES + 1), frames, strict=False)], box


def seconds_for(tracker, frames):
    start = time.thread_time()
    for frame in frames:
        tracker.update(frame)
    return time.thread_time() - start


class Update:
    params = [INSTRUCTION_SETS]
    param_names = ["instruction_set"]
    timeout = 300

    def setup(self, instruction_set):
        use(instruction_set)
        self.clips = [read_clip(name) for name in SEQUENCES]

    def track_frames_per_second(self, instruction_set):
        return len(self.clips) * FRAMES / sum(self.our_seconds(*clip) for clip in self.clips)

    track_frames_per_second.unit = "frames/s"

    def track_times_as_fast_as_csrt(self, instruction_set):
        csrt = opencv("TrackerCSRT")
        ours = theirs = 0.0
        for frames, box in self.clips:
            ours += self.our_seconds(frames, box)
            peer, bgr = csrt.create(), [frame[..., ::-1].copy() for frame in frames]
            peer.init(bgr[0], np.rint(box).astype(int).tolist())
            theirs += seconds_for(peer, bgr[1:])
        return theirs / ours

    track_times_as_fast_as_csrt.unit = "ratio"

    @staticmethod
    def our_seconds(frames, box):
        return seconds_for(Tracker(frames[0], box), frames[1:])


class Start:
    def setup(self):
        self.frames, self.box = read_clip("David")

    def time_first_frame(self):
        Tracker(self.frames[0], self.box)

    def track_start_over_a_frame(self):
        starts, updates = [], []
        for _ in range(5):
            before = time.thread_time()
            tracker = Tracker(self.frames[0], self.box)
            starts.append(time.thread_time() - before)
            updates.append(seconds_for(tracker, self.frames[1:]) / FRAMES)
        return min(starts) / min(updates)

    track_start_over_a_frame.unit = "times"


class ManyObjects:
    """Following 100 faces that drift across a 640x480 frame."""

    def setup(self):
        self.detector = boostlocal.load("face")
        portrait = Image.open(files("boostlocal.cli") / "astronaut.jpg").convert("L")
        x, y, width, height = self.detector.detect(portrait).xywh[0]
        around = (x - width / 4, y - height / 4, x + 1.25 * width, y + 1.25 * height)
        crowd = np.tile(portrait.resize((48, 48), box=around), (10, 10))
        self.frames = [np.pad(crowd, ((0, 0), (left, 160 - left))) for left in range(0, 160, 4)]

    def follow(self, frames):
        for found in self.detector.track(frames, n_threads=1):  # noqa: B007
            pass
        assert len(found) == 100

    def detect(self, frames):
        for frame in frames:
            self.detector.detect(frame, n_threads=1)

    def track_share_added_to_detection(self):
        following, detecting = best_times([self.follow, self.detect], [self.frames])
        return float(following / detecting - 1)

    track_share_added_to_detection.unit = "ratio"
