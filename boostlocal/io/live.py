"""Frames from pipes, cameras and network streams, which come at their own pace."""

import io
import re
import ssl
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from time import monotonic
from typing import IO, Any

from boostlocal.io.folders import SIGNATURE_BYTES, starts_as_image
from boostlocal.io.frames import Frame, VideoError, page_frames, pyav
from boostlocal.io.video_decoding import decode_frames

SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "rtp", "srt", "tcp", "udp")

# A playlist on a server may lead to other addresses, but not to this computer's files.
_PROTOCOLS = ",".join((*SCHEMES, "tls", "crypto", "httpproxy"))
# By default FFmpeg studies five seconds of a stream before it gives the first frame.
_PROMPT_START = {"analyzeduration": "1", "fpsprobesize": "0"}
# MPEG program streams and FLV show that they hold video only once some of it has come.
_PATIENT_START = _PROMPT_START | {"analyzeduration": "500000"}  # Microseconds.
# Images that programs send one after another, by their first bytes, and FFmpeg's reader of each.
_IMAGE_PIPES = {
    b"\xff\xd8": "jpeg_pipe",
    b"\x89P": "png_pipe",
    b"BM": "bmp_pipe",
    b"P5": "pgm_pipe",
    b"P6": "ppm_pipe",
}


def stream_frames(address: str, name: str, timeout: float) -> Iterator[Frame]:
    scheme, rest = address.split("://", 1)
    scheme = scheme.lower()
    if scheme not in SCHEMES:
        raise VideoError(f"cannot read {name}: an address starts with one of {', '.join(SCHEMES)}")
    options = {"protocol_whitelist": _PROTOCOLS, "rtsp_flags": "prefer_tcp", "tls_verify": "1"}
    is_slow = scheme.startswith("rtmp") or re.search(r"\.(flv|mpe?g)\b", rest, re.IGNORECASE)
    options |= _PATIENT_START if is_slow else _PROMPT_START
    if certificates := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = certificates
    advice = "check the address, the user name and the password, and that it is sending video"
    if scheme.endswith("s"):
        advice += ", and that its certificate is trusted; SSL_CERT_FILE can name one to trust"
    frames = _frames(f"{scheme}://{rest}", None, options, timeout, name, advice)
    # FFmpeg's own timeout misses a name server that hangs, and a peer that sends only sound.
    yield from _on_own_thread(frames, 2 * timeout)


def camera_frames(device: str, name: str, timeout: float) -> Iterator[Frame]:
    """`device` is the camera's number, or the system's name for it."""
    numbered = re.fullmatch(r"[0-9]+", device)
    options = dict(_PROMPT_START)
    if sys.platform == "darwin":
        driver, device, options["framerate"] = "avfoundation", f"{device}:none", "30"
    elif sys.platform == "win32":
        driver, device = ("vfwcap", device) if numbered else ("dshow", f"video={device}")
    else:
        driver, device = "v4l2", f"/dev/video{device}" if numbered else device
    advice = "check that it is connected, that you may use it, and that no other program does"
    yield from _on_own_thread(_frames(device, driver, options, timeout, name, advice), timeout)
    raise EOFError("the camera stopped")


def pipe_frames(file: IO[bytes], name: str) -> Iterator[Frame]:
    """There is no timeout, since the program that writes to a pipe may pause for long."""
    pipe = _Pipe(file)
    image_pipe = _IMAGE_PIPES.get(pipe.head[:2])
    if not pipe.head:
        return
    if starts_as_image(pipe.head) and not (image_pipe and find_spec("av")):
        yield from page_frames(b"".join(iter(partial(pipe.read, 1 << 20), b"")))
        return
    advice = "a pipe needs a format that can be read in order, such as MPEG-TS, Matroska or JPEGs"
    is_slow = pipe.head.startswith((b"FLV", b"\0\0\1\xba"))
    options = {} if pipe.seekable() else _PATIENT_START if is_slow else _PROMPT_START
    options = options | {"protocol_whitelist": "none"}  # A playlist may lead nowhere.
    yield from _on_own_thread(_frames(pipe, image_pipe, options, None, name, advice), None)


def _frames(
    source: Any,
    demuxer: str | None,
    options: dict[str, str],
    timeout: float | None,
    name: str,
    advice: str,
) -> Generator[Frame, None, None]:
    av, start = pyav(), monotonic()
    try:
        container = av.open(source, "r", demuxer, container_options=options, timeout=timeout)
    except av.FFmpegError as error:
        # Each protocol words a timeout differently.
        timed_out = timeout and monotonic() - start >= timeout
        cause = f"it did not answer within {timeout:g} seconds" if timed_out else error.strerror
        # Not chained, because PyAV's errors quote the address.
        raise VideoError(f"cannot read {name} ({cause}); {advice}") from None
    with container:
        yield from decode_frames(container, name, live=True)
        # These protocols serve cameras and broadcasts, which have no end unless they state one.
        if str(source).startswith(("rtsp", "rtmp")) and not container.duration:
            raise EOFError("the connection was closed")


def _on_own_thread(frames: Generator[Frame, None, None], timeout: float | None) -> Iterator[Frame]:
    """Wait for each frame on another thread, since Ctrl-C does not end a wait inside FFmpeg.

    A frame is read only once it is asked for. The thread closes the source when it is free.
    """
    requests: SimpleQueue[bool] = SimpleQueue()
    answers: SimpleQueue[Frame | Exception | None] = SimpleQueue()

    def serve() -> None:
        with closing(frames):
            while requests.get():
                try:
                    answers.put(next(frames, None))
                except Exception as error:
                    answers.put(error)

    thread = threading.Thread(target=serve, name="boostlocal frames", daemon=True)
    thread.start()
    try:
        while True:
            requests.put(True)
            answer = answers.get(timeout=timeout)
            if answer is None:
                return
            if isinstance(answer, Exception):
                raise answer
            yield answer
    except Empty:
        raise EOFError(f"no frame came for {timeout:g} seconds") from None
    finally:
        requests.put(False)
        thread.join(0.5)  # Time to free a camera, unless the thread is still waiting for it.


class _Pipe:
    """An open file whose first bytes can be looked at, and whose reads give what has arrived."""

    def __init__(self, file: Any) -> None:
        self._file, self._read = file, getattr(file, "read1", file.read)
        self.head = b""
        while len(self.head) < SIGNATURE_BYTES and (part := self._read(SIGNATURE_BYTES)):
            if isinstance(part, str):
                raise VideoError('the file is open as text; open it with the mode "rb"')
            self.head += part
        self._unread = self.head

    def read(self, size: int) -> bytes:
        part, self._unread = self._unread[:size], self._unread[size:]
        return part or self._read(size)

    def seekable(self) -> bool:
        return hasattr(self._file, "seekable") and self._file.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        offset -= len(self._unread) if whence == io.SEEK_CUR else 0
        self._unread = b""
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell() - len(self._unread)
