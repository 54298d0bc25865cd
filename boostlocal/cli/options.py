"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from boostlocal.io.addresses import USUAL_TIMEOUT

PATH = click.Path(path_type=Path)

label = click.option(
    "--label",
    "labels",
    metavar="NAME",
    multiple=True,
    help="A label to use; may be repeated. Default: all.",
)
images = click.option(
    "--images", type=PATH, metavar="FOLDER", help="Where the images are, if not near the labels."
)
min_size = click.option(
    "--min-size", type=float, metavar="PX", help="The smallest object's shorter side."
)
max_size = click.option(
    "--max-size", type=float, metavar="PX", help="The largest object's shorter side."
)
threads = click.option(
    "--threads", type=click.IntRange(1), metavar="N", help="Default: every core."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Share the work out on this Dask cluster."
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Also replace files that are not earlier outputs."
)
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=USUAL_TIMEOUT,
    metavar="SECONDS",
    help=f"How long to wait for a camera or a stream. Default: {USUAL_TIMEOUT:g}.",
)
step = click.option("--step", type=int, metavar="PX", help="Pixels between windows.")
scale_factor = click.option(
    "--scale-factor", type=float, help="The ratio between the sizes that are scanned."
)


def _parsed(convert: Callable[[str], Any], example: str) -> Callable[[Any, Any, str | None], Any]:
    def parse(_context: Any, _option: Any, text: str | None) -> Any:
        try:
            return None if text is None else convert(text)
        except ValueError:
            raise click.BadParameter(f"{text!r} is not like {example}") from None

    return parse


def _size(text: str) -> tuple[int, int]:
    width, height = map(int, re.split(r"\s*[x×,\s]\s*", text.strip().lower()))
    return width, height


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, re.split(r"[,;\s]+", text.strip())))


parse_size = _parsed(_size, "48x24")
parse_numbers = _parsed(_numbers, "-20,0,20")
angles = click.option(
    "--angles", metavar="A,B", callback=parse_numbers, help="Rotations to search, in degrees."
)
