import numpy as np
import pytest
from PIL import Image

from boostlocal.io.folders import images_under
from boostlocal.io.images import read_channels, read_pixels, read_size

RGB = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
GREY = read_channels(RGB, False)[0]
WIDE = GREY.astype(np.uint16)

FORMS = {
    "RGB": RGB,
    "RGBA": np.dstack([RGB, np.full((30, 40), 255, np.uint8)]),
    "one channel": GREY[..., None],
    "grey as RGB": np.dstack([GREY] * 3),
    "16 bits": WIDE * 257,
    "16 bits, big-endian": (WIDE << 8).astype(">u2"),
    "12 bits": np.rint(GREY * (4095 / 255)).astype(np.uint16),
    "10 bits": WIDE << 2,
    "int64": GREY.astype(np.int64),
    "float32": np.float32(RGB / 255),
    "float16": np.float16(GREY / 255),
    "strided": np.repeat(RGB, 2, axis=1)[::-1, ::2][::-1],
    "Fortran": np.asfortranarray(RGB),
    "Pillow": Image.fromarray(RGB),
    "Pillow palette": Image.fromarray(GREY).convert("P"),
    "Pillow CMYK": Image.fromarray(RGB).convert("CMYK"),
    "Pillow grey and alpha": Image.fromarray(GREY).convert("LA"),
    "Pillow 16 bits": Image.fromarray(WIDE * 16),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_pixels(form):
    np.testing.assert_array_equal(read_channels(FORMS[form], False)[0], GREY)


@pytest.mark.parametrize("name", ["a b.png", "größe 細胞.tif"])
def test_files_with_any_name_are_read(tmp_path, name):
    Image.fromarray(WIDE * 257).save(tmp_path / name)
    np.testing.assert_array_equal(read_pixels(str(tmp_path / name)), GREY)


def test_exif_rotation_is_honoured(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "turned.jpg", exif=exif, quality=100)
    assert read_size(tmp_path / "turned.jpg") == (40, 30)
    with Image.open(tmp_path / "turned.jpg") as opened:
        for source in (tmp_path / "turned.jpg", opened):
            np.testing.assert_allclose(read_pixels(source), GREY.astype(int), atol=2)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (None, "cv2.imread"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.moveaxis(RGB, 2, 0), "channels first"),
        (GREY / 1.0, "unclear range"),
        (GREY / 128 - 1, "unclear range"),
        (RGB[None], "shape"),
        (np.broadcast_to(np.uint8(0), (40_000, 40_000)), "limits"),
    ],
    ids=range(7),
)
def test_unclear_images_get_an_explanation(image, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_pixels(image)


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png", "cut.pgm"])
def test_a_truncated_file_is_named(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(GREY).save(path)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ValueError, match=name):
        read_pixels(path)


def test_folders_are_listed_in_natural_order_without_hidden_files(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("10.JPG", "9.png", "._9.png", "notes.txt", "sub/1.png"):
        (tmp_path / name).touch()
    assert [path.name for path in images_under(tmp_path)] == ["9.png", "10.JPG", "1.png"]
