"""Writes frames to a video file that stays playable however the run ends."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from boostlocal.core.arrays import Bytes
from boostlocal.io.atomic import PathLike, check_writable, replacing, uninterrupted
from boostlocal.io.frames import VideoError, pyav

_H264 = ("libx264", "libopenh264", "mpeg4")  # Builds of FFmpeg differ; the last is in all.
_ENCODERS = {
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv"), _H264),
    ".avi": ("mpeg4",),
    ".webm": ("libvpx-vp9", "libvpx"),
}
_TICK = Fraction(1, 60000)  # Divides the usual frame times, and is within MPEG-4's limit.
_BT709, _BT601, _LIMITED_RANGE = 1, 6, 1  # FFmpeg's numbers.


def encoder_for(path: PathLike) -> str:
    """The encoder that suits the file's ending. Call it early, to fail before the work."""
    available = pyav().codecs_available
    for name in _ENCODERS.get(Path(path).suffix.lower(), ()):
        if name in available:
            return name
    raise VideoError(f"cannot write {path}: name a file that ends in {', '.join(_ENCODERS)}")


class VideoWriter:
    """Adds frames to a video. `writing_video` makes one, and finishes its file."""

    def __init__(self, path: PathLike, rate: Fraction, comment: str) -> None:
        self._path, self._rate, self._comment = path, rate, comment
        self._encoder = encoder_for(path)
        # An AVI file has no timestamps, only a slot for each frame.
        self._tick = 1 / rate if Path(path).suffix.lower() == ".avi" else _TICK
        self._cleanup = ExitStack()
        self._stream: Any = None
        self._reformatter = pyav().video.reformatter.VideoReformatter()
        self._last_stamp, self._next_time = -1, 0.0
        self._durations: dict[int, int] = {}  # Of the frames that the encoder still holds.

    def __call__(
        self, pixels: Bytes, time: float | None = None, duration: float | None = None
    ) -> None:
        """Add an RGB frame. By default it follows the last, and lasts as long as the rate says."""
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:  # Players need even sides.
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        time = self._next_time if time is None else time
        duration = duration or float(1 / self._rate)
        with uninterrupted():
            stream = self._stream = self._stream or self._start(*pixels.shape[:2])
            frame = self._reformatter.reformat(
                pyav().VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24"),
                stream.cctx.width,
                stream.cctx.height,
                "yuv420p",
                dst_colorspace="ITU601",
                dst_color_range="MPEG",
            )
            self._last_stamp = max(round(time / self._tick), self._last_stamp + 1)
            self._next_time = time + duration
            self._durations[self._last_stamp] = max(round(duration / self._tick), 1)
            frame.pts, frame.time_base = self._last_stamp, self._tick
            self._encode(frame)

    def close(self) -> None:
        with uninterrupted():
            self._cleanup.close()

    def _start(self, height: int, width: int) -> Any:
        with ExitStack() as stack:
            draft = stack.enter_context(replacing(self._path))
            container = stack.enter_context(pyav().open(f"file:{draft}", "w"))
            container.metadata["comment"] = self._comment
            stream = container.add_stream(self._encoder, self._rate)
            codec = stream.cctx
            codec.height, codec.width, codec.pix_fmt = height, width, "yuv420p"
            stream.time_base = codec.time_base = self._tick
            codec.max_b_frames = 0  # Reordered frames would upset uneven timing.
            # Without these, a player guesses the colour space from the picture's size.
            codec.colorspace, codec.color_range = _BT601, _LIMITED_RANGE
            codec.color_primaries = codec.color_trc = _BT709
            if self._encoder == "libx264":
                codec.options = {"crf": "20", "preset": "veryfast"}
            else:
                codec.bit_rate = int(height * width * min(float(self._rate), 120) / 4)
            container.start_encoding()
            stack.callback(self._encode, None)
            self._cleanup = stack.pop_all()
        return stream

    def _encode(self, frame: Any) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, packet.duration)
            self._stream.container.mux(packet)


@contextmanager
def writing_video(
    path: PathLike, rate: float | Fraction, comment: str = ""
) -> Iterator[VideoWriter]:
    """Give a function that adds one RGB frame to a video of `rate` frames a second.

    If the block fails, the frames so far still make a playable file. Without any frame, an
    older file stays as it was.
    """
    if not rate > 0:
        raise VideoError(f"a video's rate is a positive number of frames a second, got {rate}")
    writer = VideoWriter(path, Fraction(rate).limit_denominator(1001) or Fraction(1), comment)
    check_writable(path)
    try:
        try:
            yield writer
        finally:
            writer.close()
    except pyav().FFmpegError as error:
        raise VideoError(f"cannot write {path}: {error.strerror}") from error
