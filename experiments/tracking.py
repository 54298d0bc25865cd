"""Tables of docs/results.md: python experiments/tracking.py TABLE... [--seeds N]"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from common import data_folder, print_table

from boostlocal import Tracker, plugin
from boostlocal.builtin.criteria import Margin
from boostlocal.evaluation.tracking import TrackEvaluation, evaluate_track
from boostlocal.io.video import read_frames
from boostlocal.plugin import Array

HIDDEN_FRAMES = 20
CORRECTION_INTERVAL = 30
ALPHAS = (0.0, 0.5, 2.0)
_SUCCESSES: dict[tuple[object, ...], float] = {}  # Tables 3.2 and 3.3 share a column.


@dataclass(frozen=True)
class Clip:
    name: str
    frames: list[Array]
    truth: Array

    def evaluate(self, seeds: int, **settings: Any) -> list[TrackEvaluation]:
        results = []
        for seed in range(seeds):
            tracker = Tracker(self.frames[0], self.truth[0], seed=seed, **settings)
            boxes = [tracker.update(frame).xywh for frame in self.frames[1:]]
            results.append(evaluate_track([self.truth[0], *boxes], self.truth))
        return results


def clips() -> Iterator[Clip]:
    for folder in sorted((data_folder() / "tracking").iterdir()):
        source = folder / "img" if (folder / "img").is_dir() else folder / "video.mp4"
        truth = np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",")
        yield Clip(folder.name, list(read_frames(source)), truth)


def print_by_clip(columns: Sequence[str], measure: Callable[[Clip], Sequence[float]]) -> None:
    def rows() -> Iterator[list[object]]:
        values = []
        for clip in clips():
            values.append(measure(clip))
            yield [clip.name, *values[-1]]
        yield ["Mean", *np.mean(values, axis=0)]

    print_table(["Sequence", *columns], rows())


def measures(results: Sequence[TrackEvaluation]) -> Array:
    return np.mean([(r.success(), r.area_under_curve, r.precision()) for r in results], axis=0)


def default(seeds: int) -> None:
    print_by_clip(("Success", "Area", "Precision"), lambda clip: measures(clip.evaluate(seeds)))


def csrt(seeds: int) -> None:
    import cv2

    def measure(clip: Clip) -> Array:
        frames = (cv2.cvtColor(frame, cv2.COLOR_RGB2BGR) for frame in clip.frames)
        tracker = cv2.TrackerCSRT.create()
        tracker.init(next(frames), np.rint(clip.truth[0]).astype(int).tolist())
        boxes = [tracker.update(frame)[1] for frame in frames]
        return measures([evaluate_track([clip.truth[0], *boxes], clip.truth)])

    cv2.setNumThreads(1)
    print_by_clip(("Success", "Area", "Precision"), measure)


def hidden(seeds: int) -> None:
    """Cover the object from frame 31 on, then shift the frames by a third of their size."""

    def measure(clip: Clip, seed: int) -> tuple[float, float]:
        labelled = np.flatnonzero(clip.truth[:, 2] > 0)
        times = np.arange(len(clip.truth))
        truth = np.transpose([np.interp(times, labelled, v) for v in clip.truth[labelled].T])
        tracker = Tracker(clip.frames[0], truth[0], seed=seed)
        for frame in clip.frames[1:30]:
            tracker.update(frame)
        lost = 0
        for time in range(30, 30 + HIDDEN_FRAMES):
            frame, corner, sides = clip.frames[time].copy(), truth[time, :2], truth[time, 2:]
            (left, top), (right, bottom) = np.int_([corner - sides / 5, corner + 1.2 * sides])
            frame[max(top, 0) : bottom, max(left, 0) : right] = 128
            lost += tracker.update(frame).lost
        size, back = np.array(clip.frames[0].shape[1::-1]), 30 + HIDDEN_FRAMES
        shift = np.where(truth[back, :2] + truth[back, 2:] / 2 < size / 2, 1, -1) * (size // 3)
        for time in range(back, back + 30):
            seen = tracker.update(np.roll(clip.frames[time], shift, (1, 0)))
            there = truth[time] + (*shift, 0, 0)
            if not seen.lost and evaluate_track([seen.xywh], [there]).success():
                return lost / HIDDEN_FRAMES, 1.0
        return lost / HIDDEN_FRAMES, 0.0

    columns = ("Hidden frames reported lost", "Runs that find it within 30 frames")
    print_by_clip(columns, lambda clip: np.mean([measure(clip, s) for s in range(seeds)], axis=0))


class OnGradientsToo(plugin.FeatureType):
    """A feature type of intensity, applied to a gradient image half of the time as BBP is."""

    def __init__(self, name: str) -> None:
        self.plain = plugin.find(plugin.FeatureType, name)
        self.name, self.response = f"{name}+gradients", self.plain.response
        self.halo, self.smallest_window = self.plain.halo + 1, self.plain.smallest_window

    def propose(self, context: plugin.Context, count: int) -> Array:
        rows = self.plain.propose(context, count)
        return np.column_stack([rows, context.rng.choice([0, 0, 1, 2], len(rows))]).astype(
            rows.dtype
        )

    def validate(self, parameters: Array, window: plugin.Size) -> None:
        self.plain.validate(parameters[:, :-1], window)

    def diversity(self, parameters: Array) -> Array:
        return self.plain.diversity(parameters[:, :-1])

    def respond(self, parameters: Array, windows: plugin.Windows) -> Array:
        responses = np.empty((len(parameters), len(windows)), self.response.dtype)
        for channel in np.unique(parameters[:, -1]):
            images = plugin.Images(windows.plane(plugin.BlockMeans(int(channel)))[:, None])
            there = plugin.Windows(images, windows.index, windows.x, windows.y, windows.size)
            rows = parameters[:, -1] == channel
            responses[rows] = there.responses(self.plain, parameters[rows, :-1])
        return responses


def compare(columns: dict[str, dict[str, str]], seeds: int) -> None:
    def success(clip: Clip, **settings: str) -> float:
        key = (clip.name, seeds, *settings.items())
        if key not in _SUCCESSES:
            _SUCCESSES[key] = measures(clip.evaluate(seeds, preset="thesis", **settings))[0]
        return _SUCCESSES[key]

    print_by_clip(list(columns), lambda clip: [success(clip, **one) for one in columns.values()])


def patterns(seeds: int) -> None:
    """Table 3.2."""
    names = {"BBP-4": "bbp-4", "BBP-6": "bbp-6", "BBP-8": "bbp-8", "BBP-ALL": "bbp"}
    compare({title: {"features": name} for title, name in names.items()}, seeds)


def features(seeds: int) -> None:
    """Table 3.3."""
    groups = {"Haar": ["haar"], "LBP": ["lbp", "lbp-16-1", "lbp-16-2"], "LAB": ["lab"]}
    columns = {}
    for title, names in groups.items():
        kinds = [OnGradientsToo(name) for name in names]
        plugin.register(*kinds)
        columns[title] = {"features": ",".join(kind.name for kind in kinds)}
    compare(columns | {"BBP": {"features": "bbp"}}, seeds)


def alpha(seeds: int) -> None:
    columns = {}
    for value in ALPHAS:
        criterion = Margin()
        criterion.name, criterion.alpha = f"margin-{value:g}", value
        plugin.register(criterion)
        columns[f"α = {value:g}"] = {"criterion": criterion.name}
    compare(columns, seeds)


def corrected(seeds: int) -> None:
    """The area under the success curve, with the true box given in every 30th frame."""

    def area(clip: Clip, seed: int, anew: bool) -> float:
        tracker, boxes, truth = Tracker(clip.frames[0], clip.truth[0], seed=seed), [], []
        for number, (frame, box) in enumerate(zip(clip.frames, clip.truth, strict=True)):
            if number % CORRECTION_INTERVAL or not box[2]:
                boxes.append(tracker.update(frame).xywh)
                truth.append(box)
            elif anew:
                tracker = Tracker(frame, box, seed=seed)
            elif number:
                tracker.correct(frame, box)
        return evaluate_track(boxes, truth).area_under_curve

    def measure(clip: Clip) -> Array:
        return np.mean([[area(clip, s, anew) for anew in (True, False)] for s in range(seeds)], 0)

    print_by_clip(("A new tracker", "`correct`"), measure)


TABLES = {
    table.__name__: table for table in (default, csrt, hidden, corrected, patterns, features, alpha)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.seeds < 1 or set(arguments.tables) - set(TABLES):
        parser.error(f"give at least one seed, and tables among {', '.join(TABLES)}")
    for name in arguments.tables or TABLES:
        print(f"\n{name}\n")
        TABLES[name](arguments.seeds)
