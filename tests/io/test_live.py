"""Pipes, and streams from servers that these tests run on loopback."""

import io
import os
import re
import socket
import struct
import threading
import traceback
from contextlib import contextmanager, suppress

import av
import numpy as np
import pytest
from cli.commands import rows_of, run
from PIL import Image

from boostlocal import read_frames


@pytest.fixture(scope="module")
def pixels(portrait):
    return portrait[:208, 120:328].copy()


@pytest.fixture(scope="module")
def jpeg(pixels):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG")
    return content.getvalue()


def header(kind, length):
    types = {"jpegs": b"multipart/x-mixed-replace; boundary=frame", "mpegts": b"video/mp2t"}
    stated = b"Content-Length: %d\r\n" % length if length else b""
    return b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n%b\r\n" % (types[kind], stated)


def part(jpeg):
    return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (
        len(jpeg),
        jpeg,
    )


def encoded(pixels, container_format, codec="libx264", count=12):
    """The bytes that a live encoder sends for each frame, and then those that end the stream."""
    sent = []

    class Sink:
        write = sent.append

    options = {"flush_packets": "1"}
    with av.open(Sink(), "w", container_format, container_options=options) as container:
        stream = container.add_stream(codec, 10, {"tune": "zerolatency"} if "264" in codec else {})
        stream.cctx.height, stream.cctx.width = pixels.shape[:2]
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(np.roll(pixels, number, 1), "rgb24")
            container.mux(stream.encode(frame))
            yield b"".join(sent)
            sent.clear()
    yield b"".join(sent)


@contextmanager
def serving(content, ending="close", scheme="http"):
    """Give the address of a server that sends `content` once."""
    over = threading.Event()

    def serve():
        with suppress(OSError), server.accept()[0] as connection:
            if scheme != "tcp":
                connection.recv(4096)
            connection.sendall(content)
            if ending != "close":
                over.wait(30 if ending == "stall" else 0.5)
            if ending == "reset":
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"{scheme}://ann:s3cr@t@127.0.0.1:{server.getsockname()[1]}/v?token=t0ken"
        over.set()


@pytest.mark.parametrize(
    ("container_format", "codec", "held_back"),
    [("yuv4mpegpipe", "rawvideo", 0), ("nut", "rawvideo", 0), ("mpegts", "libx264", 3)],
)
def test_a_pipe_gives_frames_as_they_come(face, pixels, container_format, codec, held_back):
    """Some formats show where a frame ends only when the next ones begin."""
    reading, writing = os.pipe()
    turns, stuck = threading.Semaphore(held_back + 1), []

    def send():
        with open(writing, "wb") as pipe:
            for content in encoded(pixels, container_format, codec):
                if not stuck and not turns.acquire(timeout=10):
                    stuck.append(True)
                pipe.write(content)
                pipe.flush()

    threading.Thread(target=send, daemon=True).start()
    times = []
    with open(reading, "rb") as pipe, read_frames(pipe) as frames:
        for found in face.detect_many(frames):
            assert len(found) == 1
            times.append(frames.time)
            turns.release()
    assert not stuck
    assert times == pytest.approx(np.arange(12) / 10)


def test_a_pipe_that_ends_within_a_frame_is_an_error(pixels, jpeg):
    first, *others = encoded(pixels, "mpegts")
    for content in (jpeg * 4 + jpeg[:3000], first + b"".join(others) + first[: len(first) // 2]):
        result = run("detect", "face", "-", stdin=content)
        assert (result.exit_code, rows_of(result.stdout)[3]["frame"]) == (1, "4")


@pytest.mark.parametrize("kind", ["jpegs", "mpegts", "tcp"])
def test_a_stream_is_read_and_its_password_appears_nowhere(pixels, jpeg, kind, tmp_path):
    content = part(jpeg) * 12 if kind == "jpegs" else b"".join(encoded(pixels, "mpegts"))
    if kind != "tcp":
        content = header(kind, len(content)) + content
    with serving(content, scheme="tcp" if kind == "tcp" else "http") as address:
        result = run("detect", "face", address, "--draw", tmp_path, "--json", tmp_path / "a.json")
    assert result.exit_code == 0
    assert [int(row["frame"]) for row in rows_of(result.stdout)] == list(range(1, 13))
    assert len(list(read_frames(tmp_path / "stream.mp4"))) == 12
    written = result.output + (tmp_path / "a.json").read_text()
    assert "127.0.0.1" in written
    assert "s3cr" not in written
    assert "t0ken" not in written


@pytest.mark.parametrize("ending", ["stall", "reset", "short", "mid-frame"])
@pytest.mark.parametrize("kind", ["jpegs", "mpegts"])
def test_a_stream_that_breaks_off_keeps_its_rows_and_fails(pixels, jpeg, kind, ending, tmp_path):
    parts = [part(jpeg)] * 12 if kind == "jpegs" else list(encoded(pixels, "mpegts"))[:12]
    body = b"".join(parts) + (parts[0][: len(parts[0]) // 2] if ending == "mid-frame" else b"")
    content = header(kind, 9999999 if ending == "short" else None) + body
    with serving(content, ending if ending in ("stall", "reset") else "close") as address:
        result = run("detect", "face", address, "--timeout", 1, "--csv", tmp_path / "a.csv")
    assert result.exit_code == 1
    assert "breaks off" in result.stderr
    assert "s3cr" not in result.output
    assert len(rows_of((tmp_path / "a.csv").read_text())) >= 10


@pytest.mark.parametrize(
    ("scheme", "answer", "message"),
    [
        ("http", b"", "did not answer within 0.5 seconds"),
        ("rtsp", b"", "did not answer within 0.5 seconds"),
        ("http", b"HTTP/1.1 404 Not Found\r\n\r\n", "404"),
    ],
)
def test_a_stream_that_gives_no_video_is_named_without_its_password(scheme, answer, message):
    with (
        serving(answer, "stall", scheme) as address,
        pytest.raises(ValueError, match=message) as caught,
    ):
        next(read_frames(address, timeout=0.5))
    report = "".join(traceback.format_exception(caught.value))
    assert "s3cr" not in report


def serve_rtsp(server, frames):
    """Answer one client, send it H.264 within the same connection, and hang up."""
    with server.accept()[0] as connection, connection.makefile("rb") as requests:
        method = None
        while method != b"PLAY":
            first, *lines = iter(requests.readline, b"\r\n")
            method = first.split()[0]
            echoed = b"".join(line for line in lines if line.startswith((b"CSeq", b"Transport")))
            body = b"v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n" * (
                method == b"DESCRIBE"
            )
            answer = b"RTSP/1.0 200 OK\r\n%bSession: 1\r\nContent-Length: %d\r\n\r\n%b"
            connection.sendall(answer % (echoed, len(body), body))
        sent = 0
        for number, frame in enumerate(frames, 1):
            for unit in filter(None, re.split(b"\0?\0\0\1", frame)):
                sent += 1
                packet = struct.pack(">BBHII", 128, 96, sent, 9000 * number, 1) + unit
                connection.sendall(b"$\0" + struct.pack(">H", len(packet)) + packet)


def test_an_rtsp_camera_that_hangs_up_has_broken_off(pixels):
    with socket.create_server(("127.0.0.1", 0)) as server:
        sending = (server, list(encoded(pixels, "h264")))
        threading.Thread(target=serve_rtsp, args=sending, daemon=True).start()
        result = run("detect", "face", f"rtsp://127.0.0.1:{server.getsockname()[1]}/v")
    times = [float(row["time"]) for row in rows_of(result.stdout)]
    assert times[:11] == pytest.approx(np.arange(11) / 10)
    assert (result.exit_code, "the connection was closed" in result.stderr) == (1, True)


@pytest.mark.parametrize("command", ["detect {} a.jpg", "inspect face {}", "evaluate face {}"])
def test_a_misplaced_address_loses_its_password(command):
    result = run(*command.format("rtsp://ann:s3cr/t@127.0.0.1/v").split())
    assert result.exit_code != 0
    assert "s3cr" not in result.output


@pytest.mark.parametrize("piped", [False, True])
def test_a_playlist_opens_no_connection(tmp_path, piped):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = tmp_path / "a.m3u8"
        playlist.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        with playlist.open("rb") as file, pytest.raises(ValueError, match="cannot read"):
            next(read_frames(file if piped else playlist))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_camera_is_opened_only_by_its_name(monkeypatch, tmp_path):
    """No real camera is used: FFmpeg's test pattern stands in for its driver."""
    opened, real_open = [], av.open

    def open_pattern(device, mode, driver, **_):
        opened.append((device, driver))
        return real_open("testsrc=size=64x48:rate=10:duration=0.3", format="lavfi")

    monkeypatch.setattr(av, "open", open_pattern)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError, match="camera:2"):
        next(read_frames("2"))
    assert not opened
    for source in (2, "camera:2", "/dev/video2"):
        frames = []
        with pytest.raises(ValueError, match="frame 4: the camera stopped"):
            frames.extend(read_frames(source))
        assert frames[0].shape == (48, 64, 3)
    assert opened == [("/dev/video2", "v4l2")] * 3
