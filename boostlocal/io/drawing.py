"""Boxes drawn on pictures."""

from collections.abc import Sequence
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from boostlocal.core.arrays import Array, Bytes

PALETTE = ("lime", "cyan", "yellow", "magenta", "orange", "deepskyblue", "hotpink", "white")


_font = lru_cache(maxsize=8)(ImageFont.load_default)


def draw_boxes(
    pixels: Bytes,
    xyxy: Array,
    captions: Sequence[str] | None = None,
    colours: Sequence[str] | None = None,
) -> Image.Image:
    """A colour copy of grey or RGB pixels, with lines and text in proportion to its size."""
    picture = Image.fromarray(pixels)
    if picture.mode != "RGB":  # Pillow has already copied RGB pixels.
        picture = picture.convert("RGB")
    canvas = ImageDraw.Draw(picture)
    thickness = max(2, round(max(picture.size) / 500))
    font = _font(6 * thickness)
    for row, box in reversed(list(enumerate(xyxy.tolist()))):  # The best ends up on top.
        colour = colours[row] if colours else PALETTE[0]
        canvas.rectangle(box, outline=colour, width=thickness)
        if captions and captions[row]:
            corner = (max(box[0], 0) + 1, max(box[1] - 7 * thickness, 0))
            left, top, right, bottom = canvas.textbbox(corner, captions[row], font)
            canvas.rectangle((left - 1, top - 1, right + 1, bottom + 1), colour)
            canvas.text(corner, captions[row], "black", font)
    return picture
