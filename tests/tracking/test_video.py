import sys

import av
import numpy as np
import pytest
from PIL import Image

from boostlocal.io.video import VideoError, is_video_file, read_facts, read_frames, writing_video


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
        stream.width, stream.height = 64, 48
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
    assert read_facts(path).rate == 12.5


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
    frames = list(read_frames(tmp_path))
    assert numbers_of(frames) == [1, 2, 10]
    assert frames[0].shape == (48, 64, 3)
    assert read_facts(tmp_path).length == 3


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
