"""Runs a detector over the inputs of `detect`."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boostlocal.cli.inputs import Input
from boostlocal.cli.progress import with_frame_progress, with_progress
from boostlocal.cli.results import Result
from boostlocal.core.arrays import Bytes
from boostlocal.detection.detections import Detections
from boostlocal.detection.detector import Detector
from boostlocal.detection.many import detect_each
from boostlocal.io.bit_depth import SteadyRange, to_bytes
from boostlocal.io.folders import natural_key
from boostlocal.io.frames import Frame
from boostlocal.io.images import read_full_depth, read_pixels
from boostlocal.io.video import timed_frames
from boostlocal.parallel.threads import thread_count

if TYPE_CHECKING:
    from boostlocal.cli.pictures import Drawings

_INPUT_ERRORS = (ValueError, FileNotFoundError, PermissionError, ImportError)


@dataclass
class Search:
    """An input that cannot be read goes to `report`, and the others are still searched."""

    detector: Detector
    options: dict[str, Any]
    threads: int | None
    timeout: float
    drawings: "Drawings | None"
    report: Callable[[Exception], None]
    _highest_id: int = 0

    def detect(
        self, inputs: Sequence[Input], scheduler: str | None
    ) -> Generator[Result, None, None]:
        yield from self._in_stills([one for one in inputs if one.is_still], scheduler)
        for one in inputs:
            if not one.is_still:
                yield from self._in_sequence([one], tracked=False)

    def track(self, inputs: Sequence[Input]) -> Generator[Result, None, None]:
        """The still images of a folder are one sequence. No id is used in two sequences."""
        grouped: dict[Path | str, list[Input]] = defaultdict(list)
        for one in inputs:
            grouped[Path(one.source).parent if one.is_still else one.source].append(one)
        for sequence in grouped.values():
            sequence.sort(key=lambda one: natural_key(one.name))
            yield from self._in_sequence(sequence, tracked=True)

    def _in_stills(self, stills: Sequence[Input], scheduler: str | None) -> Iterator[Result]:
        if not stills:
            return
        # Threads draw what they have just decoded. A cluster's workers only detect.
        work = self._detect_and_draw if self.drawings and not scheduler else self.detector.detect
        paths = [one.source for one in stills]
        outcomes = detect_each(work, paths, thread_count(self.threads), scheduler, self.options)
        for one, found in zip(stills, with_progress(outcomes, len(stills), "image"), strict=True):
            if isinstance(found, Exception):
                self.report(found)
                continue
            if self.drawings and scheduler:
                self.drawings.save(one.source, self.drawings.draw(read_pixels(one.source), found))
            yield Result(one, found)

    def _detect_and_draw(self, path: Path, **options: Any) -> Detections:
        pixels = read_pixels(path)
        found = self.detector.detect(pixels, **options)
        if self.drawings:
            self.drawings.save(path, self.drawings.draw(pixels, found))
        return found

    def _in_sequence(self, sequence: Sequence[Input], tracked: bool) -> Iterator[Result]:
        """`sequence` is one video, live source or file of pages, or else several stills."""
        first, ids_before = sequence[0], self._highest_id
        convert = SteadyRange().to_bytes if tracked else to_bytes
        latest: tuple[Input, int, Frame]

        def pixels_of_frames() -> Iterator[Bytes]:
            """The detector reads no frame ahead, so each result belongs to `latest`."""
            nonlocal latest
            for one, number, frame in self._frames(sequence):
                latest = one, number, frame._replace(pixels=convert(frame.pixels))
                yield latest[2].pixels

        options: dict[str, Any] = self.options | {"n_threads": self.threads}
        with ExitStack() as stack:
            try:
                add = None
                if self.drawings and first.pages is None:
                    add = stack.enter_context(self.drawings.video(first.source))
                if tracked:
                    results = self.detector.track(pixels_of_frames(), **options)
                else:
                    results = (self.detector.detect(p, **options) for p in pixels_of_frames())
                for found in results:
                    one, number, frame = latest
                    if found.ids is not None:
                        ids = found.ids + ids_before
                        found = replace(found, ids=ids)
                        self._highest_id = int(ids.max(initial=self._highest_id))
                    if self.drawings:
                        picture = self.drawings.draw(frame.pixels, found)
                        if add:
                            add(picture, frame)
                        else:
                            self.drawings.save(
                                one.source, picture, 0 if one.is_still else number - 1
                            )
                    yield Result(one, found, number, frame.time)
            except _INPUT_ERRORS as error:
                self.report(error)

    def _frames(self, sequence: Sequence[Input]) -> Iterator[tuple[Input, int, Frame]]:
        """Each frame with its input and its number. A still that cannot be read leaves a gap."""
        if not sequence[0].is_still:
            frames = with_frame_progress(timed_frames(sequence[0].source, self.timeout))
            yield from ((sequence[0], number, frame) for number, frame in enumerate(frames, 1))
            return
        for number, one in enumerate(with_progress(sequence, len(sequence), "frame"), 1):
            try:
                pixels = read_full_depth(one.source)
            except _INPUT_ERRORS as error:
                self.report(error)
            else:
                yield one, number, Frame(pixels)
