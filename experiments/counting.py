"""Counts objects with `Detector.track`: on generated belts, panned photos of pills, and faces."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import cycle, islice, tee

from common import data_folder, print_table
from counting_scenes import Motion, Video, belt, panned, passing_face, side_by_side

import boostlocal
from boostlocal.core.arrays import Floats
from boostlocal.core.boxes import iou
from boostlocal.shapes import scene

MOTIONS = {
    "steady": Motion(),
    "passing each other": Motion(passing=True),
    "hidden for ten frames": Motion(hidden=True),
    "half their size a frame": Motion(speed=0.5),
    "stopping and starting": Motion(speed=0.3, stopping=True),
    "fast, passing and hidden": Motion(speed=0.5, passing=True, hidden=True),
}
HEADER = ["Video", "Objects", "Ids", "Objects with no id", "Extra ids", "Ids of no object"]
BELT_SEEDS = (200, 201, 202)  # None of these guided the tracker's constants.
_ON_THE_OBJECT = 0.3


def tally(results: Iterable[tuple[boostlocal.Detections, Floats]]) -> list[int]:
    """The columns of HEADER. An id belongs to the object that it was on most, or to none."""
    places: dict[int, Counter[int]] = defaultdict(Counter)
    objects = 0
    for found, truth in results:
        objects = len(truth)
        assert found.ids is not None
        for number, overlaps in zip(found.ids.tolist(), iou(found.xyxy, truth), strict=True):
            places[number][int(overlaps.argmax()) if overlaps.max() >= _ON_THE_OBJECT else -1] += 1
    owners = [counts.most_common(1)[0][0] for counts in places.values()]
    counted, false = len(set(owners) - {-1}), owners.count(-1)
    return [objects, len(owners), objects - counted, len(owners) - false - counted, false]


def count(detector: boostlocal.Detector, video: Video) -> list[int]:
    frames, truths = tee(video)
    tracked = detector.track(frame for frame, _ in frames)
    return tally(zip(tracked, (truth for _, truth in truths), strict=True))


def sign_detector() -> boostlocal.Detector:
    images, boxes = zip(*map(scene, range(40)), strict=True)
    signs = boostlocal.Dataset.from_arrays(images, boxes, "sign")
    return boostlocal.train(signs, preset="fast", progress=False)


def belts(model: str | None) -> Iterator[list[object]]:
    detector = boostlocal.load(model) if model else sign_detector()
    for name, motion in MOTIONS.items():
        counts = [count(detector, belt(motion, seed)) for seed in BELT_SEEDS]
        yield [f"Belts, {name}", *map(sum, zip(*counts, strict=True))]


def pills(model: str | None) -> Iterator[list[object]]:
    folder = data_folder() / "objects" / "pills"
    detector = boostlocal.load(model) if model else boostlocal.train(folder / "train")
    photos = boostlocal.Dataset.read(folder / "test")
    still = boostlocal.evaluate(detector, photos)
    hits, false = still.curve.counts_at(still.threshold)
    yield ["Pills, still photos", still.objects, hits + false, still.objects - hits, "", false]
    for name, motion in MOTIONS.items():
        if not motion.passing:
            yield [f"Pills, {name}", *count(detector, panned(photos, motion))]


def faces(model: str | None) -> Iterator[list[object]]:
    detector = boostlocal.load(model or "face")
    for names in (("David", "FaceOcc2"), ("FaceOcc2", "David"), ("David",), ("FaceOcc2",)):
        clips = [data_folder() / "tracking" / name for name in names]
        yield [" beside ".join(names), *count(detector, side_by_side(clips))]


def memory(model: str | None) -> Iterator[list[object]]:
    """One face after another crosses a small frame. The peak is in MB on Linux."""
    import resource  # Windows lacks it.

    detector = boostlocal.load(model or "face")
    frames = cycle(passing_face(detector))
    last_id = 0
    for number, found in enumerate(detector.track(islice(frames, 100_000), n_threads=1), 1):
        assert found.ids is not None
        last_id = found.ids.max(initial=last_id)
        if number in (1_000, 10_000, 100_000):
            yield [number, last_id, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]


if __name__ == "__main__":
    parts = {"belts": belts, "pills": pills, "faces": faces, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--model", help="a model file; by default, one is trained or built in")
    arguments = parser.parse_args()
    header = ["Frames", "Ids", "Peak memory"] if arguments.part == "memory" else HEADER
    print_table(header, parts[arguments.part](arguments.model))
