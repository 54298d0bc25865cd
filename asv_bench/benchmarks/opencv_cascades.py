"""OpenCV's own cascade files at 640x480 on one thread, beside OpenCV itself."""

from pathlib import Path

from boostlocal.opencv import CascadeClassifier, classifier, reader

from .common import (
    INSTRUCTION_SETS,
    cascade_path,
    cpu_time_over,
    opencv,
    photos,
    times_as_fast,
    use,
)

CASCADES = ["haarcascade_frontalface_default", "lbpcascade_frontalface"]


class DetectMultiScale:
    """With cv2's defaults: scaleFactor 1.1, minNeighbors 3, and every size."""

    params = [CASCADES, INSTRUCTION_SETS]
    param_names = ["cascade", "instruction_set"]
    timeout = 300

    def setup(self, cascade, instruction_set):
        use(instruction_set)
        self.classifier = CascadeClassifier(cascade_path(cascade), n_threads=1)
        self.photos = photos(count=12)

    def time_twelve_photos(self, cascade, instruction_set):
        for photo in self.photos:
            self.classifier.detectMultiScale(photo)

    def track_times_as_fast_as_opencv(self, cascade, instruction_set):
        peer = opencv("CascadeClassifier")(cascade_path(cascade))
        return times_as_fast(
            self.classifier.detectMultiScale, peer.detectMultiScale, self.photos, repeats=3
        )

    track_times_as_fast_as_opencv.unit = "times"


class Reading:
    params = CASCADES
    param_names = ["cascade"]

    def setup(self, cascade):
        self.content = Path(cascade_path(cascade)).read_bytes()

    def time_read(self, cascade):
        reader.read_model(self.content)

    def track_first_classifier_over_opencv(self, cascade):
        def first(path):
            classifier._scanner_of.cache_clear()
            CascadeClassifier(path)

        return cpu_time_over(first, opencv("CascadeClassifier"), [cascade_path(cascade)])

    track_first_classifier_over_opencv.unit = "times"
