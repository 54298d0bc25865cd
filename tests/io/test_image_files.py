"""Files as cameras, phones and drawing programs save them."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

import boostlocal
from boostlocal.io.folders import images_under
from boostlocal.io.images import count_pages, read_layout, read_pages, read_pixels, read_size

RGB = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
GREY = RGB[..., 0].copy()


def write_png16(path, pixels):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width, count = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[count], 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def write_ppm16(path, pixels):
    path.write_bytes(b"P6 48 32 65535\n" + pixels.astype(">u2").tobytes())


def tiff16(**options):
    def write(path, pixels):
        planes = np.moveaxis(pixels, 2, 0) if "planarconfig" in options else pixels
        pytest.importorskip("tifffile").imwrite(path, planes, photometric="rgb", **options)

    return write


WIDE_WRITERS = {
    "png": write_png16,
    "png with alpha": lambda path, rgb: write_png16(
        path, np.dstack([rgb, 0 * rgb[..., 0] + 65535])
    ),
    "ppm": write_ppm16,
    "tiff": tiff16(),
    "tiff, big-endian": tiff16(byteorder=">"),
    "tiff, compressed": tiff16(compression="zlib", predictor=True),
    "tiff, tiled": tiff16(tile=(16, 16)),
    "tiff, planar": tiff16(planarconfig="separate"),
}


@pytest.mark.parametrize("form", WIDE_WRITERS)
@pytest.mark.parametrize("bits", [12, 16])
def test_a_wide_colour_file_equals_its_array(tmp_path, form, bits):
    WIDE_WRITERS[form](tmp_path / "a", RGB.astype(np.uint16) << (bits - 8))
    np.testing.assert_array_equal(read_pixels(tmp_path / "a"), RGB)
    with Image.open(tmp_path / "a") as opened:
        np.testing.assert_array_equal(read_pixels(opened), RGB)


def test_compressed_planes_are_read_unless_their_low_bits_matter(tmp_path):
    write = tiff16(planarconfig="separate", compression="zlib")
    write(tmp_path / "a.tif", RGB.astype(np.uint16) << 8)
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif"), RGB)
    write(tmp_path / "a.tif", RGB.astype(np.uint16) << 4)
    with pytest.raises(ValueError, match="interleaved"):
        read_pixels(tmp_path / "a.tif")


def test_wide_grey_with_alpha_keeps_its_low_bits(tmp_path):
    wide = GREY.astype(np.uint16) << 4
    write_png16(tmp_path / "a.png", np.dstack([wide, np.full_like(wide, 65535)]))
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.png"), GREY)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("pixels", [GREY, RGB, GREY.astype(np.uint16) << 8], ids=range(3))
def test_a_turned_tiff_is_turned_once(tmp_path, orientation, compression, pixels):
    shown = Image.fromarray(RGB if pixels is RGB else GREY)
    shown.getexif()[274] = orientation
    shown = ImageOps.exif_transpose(shown)
    path = tmp_path / "a.tif"
    Image.fromarray(pixels).save(path, tiffinfo={274: orientation}, compression=compression)
    assert read_size(path) == shown.size
    assert read_layout(path) == ((48, 32), orientation)
    with Image.open(path) as opened:
        for source in (path, opened):
            np.testing.assert_array_equal(read_pixels(source), shown)


def test_labels_on_a_turned_tiff_are_on_the_upright_image(tmp_path):
    Image.new("RGB", (200, 100)).save(tmp_path / "a.tif", tiffinfo={274: 6})
    (tmp_path / "a.txt").write_text("0 0.75 0.2 0.3 0.2\n")
    (photo,) = boostlocal.Dataset.read(tmp_path)
    np.testing.assert_allclose(photo.xyxy, [[60, 20, 90, 60]])


def test_a_phones_heic_photo_is_read_upright(tmp_path, portrait):
    import pillow_heif

    exif = Image.Exif()
    exif[274] = 6
    upright = portrait[:96, 160:288]
    stored = pillow_heif.from_bytes("RGB", (96, 128), np.rot90(upright).tobytes())
    stored.save(tmp_path / "IMG_1.HEIC", exif=exif.tobytes(), quality=90)
    (path,) = images_under(tmp_path)
    assert read_size(path) == (128, 96)
    assert np.abs(read_pixels(path) - upright.astype(int)).mean() < 4


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".png", ".webp"])
def test_every_page_is_read_and_using_only_the_first_is_announced(tmp_path, suffix):
    first, *others = (Image.new("L", (20, 10), level) for level in (0, 100, 200))
    path = tmp_path / f"a{suffix}"
    first.save(path, save_all=True, append_images=others, lossless=True)
    assert [page.mean() for page, _ in read_pages(path)] == [0, 100, 200]
    with pytest.warns(UserWarning, match="3 pages"):
        assert read_pixels(path).max() == 0


def test_previews_and_depth_maps_are_no_pages(tmp_path):
    photo, small = Image.fromarray(RGB), Image.fromarray(RGB[::4, ::4])
    photo.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[small])
    with pytest.importorskip("tifffile").TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB[::4, ::4], subfiletype=1)
        tiff.write(RGB)
    assert count_pages(tmp_path / "a.jpg") == count_pages(tmp_path / "a.tif") == 1
    assert read_size(tmp_path / "a.tif") == (48, 32)
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif"), RGB)


def test_bytes_and_open_files_are_images(tmp_path):
    just_written = io.BytesIO()
    Image.fromarray(RGB).save(just_written, "PNG")
    content = just_written.getvalue()
    (tmp_path / "a").write_bytes(content)
    with open(tmp_path / "a", "rb") as file:
        for image in (content, bytearray(content), memoryview(content), just_written, file):
            np.testing.assert_array_equal(read_pixels(image), RGB)
        assert not file.closed
    with pytest.raises(ValueError, match="the data is not an image"):
        read_pixels(b"text")
    with open(tmp_path / "a") as text, pytest.raises(ValueError, match='"rb"'):
        read_pixels(text)


def test_no_picture_in_a_folder_is_passed_over_silently(tmp_path):
    for name in ("download", "b.jpg_large", ".hidden.png", "._b.png", "c.tga"):
        Image.fromarray(RGB).save(tmp_path / name, "TGA" if name == "c.tga" else "PNG")
    for name in ("README", "raw.CR2", "clip.mov"):
        (tmp_path / name).write_text("something else")
    with pytest.warns(UserWarning, match="skipped") as caught:
        found = images_under(tmp_path)
    assert [path.name for path in found] == ["b.jpg_large", "c.tga", "download"]
    for warning, name in zip(caught, (".hidden.png", "raw.CR2", "clip.mov"), strict=True):
        assert f"{name}:" in str(warning.message)
