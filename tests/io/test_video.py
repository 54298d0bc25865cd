import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from boostlocal import read_frames
from boostlocal.io.folders import is_video_file
from boostlocal.io.frames import VideoError
from boostlocal.io.video import timed_frames
from boostlocal.io.video_encoding import writing_video


def numbered(number, shape=(48, 64)):
    """Noise on the right, so that frames take room; the number as the grey level on the left."""
    frame = np.random.default_rng(number).integers(0, 256, (*shape, 3), np.uint8)
    frame[:, :32] = 4 * number
    return frame


def numbers_of(frames):
    return [round(frame[:, :16].mean() / 4) for frame in frames]


def encode(path, count=40, options=None, rotation=0, sound_seconds=0):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("mpeg4" if path.suffix == ".avi" else "libx264", 20)
        stream.cctx.width, stream.cctx.height = 64, 48
        if rotation:
            stream.set_display_rotation(rotation)
        if sound_seconds:
            sound = container.add_stream("aac", 8000, layout="mono")
            silence = np.zeros((1, 8000 * sound_seconds), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux([*sound.encode(samples), *sound.encode()])
        for number in range(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(number), "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".webm", ".MOV"])
def test_written_frames_come_back_in_order_at_their_rate(tmp_path, suffix):
    path = tmp_path / f"a: b{suffix}"
    with writing_video(path, 12.5) as write:
        for number in range(6):
            write(numbered(number, (47, 63)))
    frames = list(read_frames(path))
    assert is_video_file(path)
    assert numbers_of(frames) == list(range(6))
    assert frames[0].shape == (48, 64, 3)
    assert [frame.time for frame in timed_frames(path)] == pytest.approx(np.arange(6) / 12.5)


def test_a_failure_keeps_the_frames_so_far_or_else_the_older_file(tmp_path):
    path = tmp_path / "out.mp4"

    def fail_after(count):
        with writing_video(path, 30) as write:
            for number in range(count):
                write(numbered(number))
            raise KeyboardInterrupt

    for count in (3, 0):
        with pytest.raises(KeyboardInterrupt):
            fail_after(count)
        assert numbers_of(read_frames(path)) == [0, 1, 2]
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_is_read_in_natural_order_as_rgb(tmp_path):
    (tmp_path / "masks").mkdir()
    for name, number in (("f10.png", 10), ("f2.png", 2), ("f1.png", 1), ("masks/f1.png", 9)):
        Image.fromarray(numbered(number)[..., 0]).save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("no frame")
    with pytest.warns(UserWarning, match="skipped .*masks"):
        frames = list(read_frames(tmp_path))
    assert numbers_of(frames) == [1, 2, 10]
    assert frames[0].shape == (48, 64, 3)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_phone_video_is_turned_upright(tmp_path, rotation):
    plain = next(read_frames(encode(tmp_path / "plain.mp4", 2)))
    turned = next(read_frames(encode(tmp_path / "turned.mp4", 2, rotation=rotation)))
    assert np.array_equal(turned, np.rot90(plain, rotation // 90))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
@pytest.mark.parametrize("share", [0.5, 0.63, 0.75])
def test_a_cut_video_gives_its_first_frames_and_names_the_next(tmp_path, suffix, share):
    options = {"movflags": "faststart"} if suffix == ".mp4" else None
    path = encode(tmp_path / f"cut{suffix}", options=options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    frames = []
    with pytest.raises(VideoError, match="breaks off") as caught:
        frames.extend(read_frames(path))
    assert f"frame {len(frames) + 1}:" in str(caught.value)
    assert numbers_of(frames[:3]) == [0, 1, 2]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".flv"])
def test_sound_that_outlasts_the_picture_is_no_break(tmp_path, suffix):
    assert len(list(read_frames(encode(tmp_path / f"a{suffix}", 10, sound_seconds=2)))) == 10


RED, SKIN = (220, 30, 30), (150, 125, 110)


def with_patch():
    frame = np.full((48, 96, 3), 128, np.uint8)
    frame[4:20, 8:32], frame[30:, 60:] = RED, SKIN
    return frame


def encode_patch(path, codec="libx264", rate=25, stamps=range(20), prepare=None, **colours):
    """`prepare` sets up the stream, and `colours` go to the conversion of each frame."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate)
        stream.cctx.width, stream.cctx.height = 96, 48
        if prepare:
            prepare(stream)
        frame = av.VideoFrame.from_ndarray(with_patch(), "rgb24")
        frame = av.video.reformatter.VideoReformatter().reformat(frame, format="yuv420p", **colours)
        for stamp in stamps:
            frame.pts, frame.time_base = stamp, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def redness(frame):
    return frame[..., 0].astype(int) - frame[..., 1] > 95


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
@pytest.mark.parametrize("flip", ["hflip", "vflip"])
def test_a_mirrored_video_stays_mirrored(tmp_path, rotation, flip):
    def mirror(stream):
        stream.set_display_rotation(rotation, **{flip: True})

    frame = next(read_frames(encode_patch(tmp_path / "a.mp4", stamps=[0], prepare=mirror)))
    shown = np.flip(np.rot90(with_patch(), rotation // 90), 1 if flip == "hflip" else 0)
    np.testing.assert_array_equal(redness(frame), redness(shown))


@pytest.mark.parametrize(("aspect", "width"), [(Fraction(2), 192), (Fraction(3, 4), 72)])
def test_pixels_that_are_not_square_are_stretched(tmp_path, aspect, width):
    def stretch(stream):
        stream.cctx.sample_aspect_ratio = aspect

    frame = next(read_frames(encode_patch(tmp_path / "a.mp4", prepare=stretch)))
    assert frame.shape == (48, width, 3)


@pytest.mark.parametrize("full_range", [False, True])
def test_colours_survive_reading_and_writing(tmp_path, full_range):
    def tag(stream):
        stream.cctx.colorspace, stream.codec_context.color_range = 1, 1 + full_range

    colours = {"dst_colorspace": "ITU709", "dst_color_range": 1 + full_range}
    frame = next(read_frames(encode_patch(tmp_path / "a.mp4", prepare=tag, **colours)))
    with writing_video(tmp_path / "b.mp4", 25) as write:
        write(frame)
    for pixels in (frame, next(read_frames(tmp_path / "b.mp4"))):
        np.testing.assert_allclose(pixels[12, 20], RED, atol=6)


def test_a_phones_hdr_video_is_not_washed_out(tmp_path):
    def tag(stream):
        codec = stream.cctx
        codec.colorspace, codec.color_primaries, codec.color_trc = 9, 9, 18  # BT.2020 and HLG.

    path = encode_patch(tmp_path / "a.mp4", stamps=[0], prepare=tag)
    assert np.ptp(next(read_frames(path))[40, 80]) > 1.3 * np.ptp(SKIN)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_uneven_timing_is_kept_in_a_copy(tmp_path, suffix):
    stamps = [0, 1, 2, 3, 4, 5, 20, 21, 32, 60]
    with writing_video(tmp_path / f"b{suffix}", 25) as write:
        for frame in timed_frames(encode_patch(tmp_path / "a.mkv", stamps=stamps)):
            write(frame.pixels, frame.time, frame.duration)
    with read_frames(tmp_path / f"b{suffix}") as frames:
        assert [frames.time for _ in frames] == pytest.approx(np.divide(stamps, 25))
    with av.open(str(tmp_path / f"b{suffix}")) as container:
        assert container.duration == 2_440_000


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wmv", "wmv2", 2),
        ("a.flv", "flv", 1),
        ("a.mpg", "mpeg1video", 25),
        ("a.mpg", "mpeg2video", 25),
        ("a.h264", "libx264", 25),
    ],
)
def test_whole_videos_in_older_formats_give_every_frame(tmp_path, name, codec, rate):
    frames = read_frames(encode_patch(tmp_path / name, codec, rate))
    assert [frames.time for _ in frames] == pytest.approx(np.arange(20) / rate)


def test_a_video_whose_tags_are_not_utf_8_is_read(tmp_path):
    path = tmp_path / "a.avi"
    with writing_video(path, 10, comment="cafe au lait") as write:
        write(numbered(3))
    before, after = path.read_bytes().split(b"cafe au lait")
    path.write_bytes(before + "café au lait".encode("latin-1") + after)
    assert numbers_of(read_frames(path)) == [3]


def test_a_thermal_video_keeps_its_low_bits(tmp_path):
    levels = np.tile(np.arange(256, dtype=np.uint16), (16, 1))
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 9)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 256, 16, "gray16le"
        frame = av.VideoFrame.from_ndarray(levels + 29000, "gray16le")
        container.mux([*stream.encode(frame), *stream.encode()])
    np.testing.assert_array_equal(next(read_frames(tmp_path / "a.mkv"))[..., 0], levels)


def test_an_animations_pages_are_frames_with_their_times(tmp_path):
    first, *others = (Image.fromarray(numbered(n)[..., 0]) for n in range(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=[100, 300, 50])
    frames = read_frames(tmp_path / "a.gif")
    assert [(*numbers_of([f]), frames.time) for f in frames] == [(0, 0), (1, 0.1), (2, 0.4)]


def test_a_damaged_frame_in_a_folder_is_named(tmp_path):
    Image.fromarray(numbered(1)).save(tmp_path / "1.png")
    (tmp_path / "2.png").write_bytes(b"no picture")
    with pytest.raises(VideoError, match=r"frame 2: .*2\.png"):
        list(read_frames(tmp_path))


def test_what_is_no_video_is_refused(tmp_path):
    with pytest.raises(VideoError, match="no images"):
        next(read_frames(tmp_path))
    with pytest.raises(FileNotFoundError):
        next(read_frames(tmp_path / "a.mp4"))
    (tmp_path / "a.mp4").write_text("text")
    with pytest.raises(VideoError, match="no video"):
        next(read_frames(tmp_path / "a.mp4"))
    with pytest.raises(VideoError, match=r"\.mp4"), writing_video(tmp_path / "a.txt", 30):
        pass


def test_without_pyav_folders_work_and_videos_say_what_to_install(tmp_path, monkeypatch):
    path = encode(tmp_path / "a.mp4", 2)
    Image.fromarray(numbered(1)).save(tmp_path / "1.png")
    monkeypatch.setitem(sys.modules, "av", None)
    assert numbers_of(read_frames(tmp_path)) == [1]
    with pytest.raises(ImportError, match="pip install av"):
        next(read_frames(path))


def test_a_program_that_leaves_a_video_unfinished_exits_quietly(tmp_path):
    encode(tmp_path / "a.mp4")
    program = "import boostlocal; frames = boostlocal.read_frames('a.mp4'); next(frames)"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
