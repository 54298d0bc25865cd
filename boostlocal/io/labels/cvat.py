"""CVAT's own XML, for images and for video."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from boostlocal.io.labels.entries import Box, Entry, flags_in, label_from
from boostlocal.io.labels.geometry import (
    Corners,
    around_ellipse,
    around_points,
    from_corner,
    turned_about_centre,
)
from boostlocal.io.labels.naming import split_named
from boostlocal.io.labels.text import is_yes, number, size_of
from boostlocal.io.labels.xml_tree import where_is
from boostlocal.io.photos import DatasetError

MAX_FRAMES = 1_000_000

_SHAPES = ("box", "polygon", "ellipse", "mask", "cuboid")


def read_cvat(root: Element, path: Path) -> list[Entry]:
    if root.find("track") is not None:
        return _video(root, path)
    entries = []
    for image in root.findall("image"):
        name, subset = image.get("name", ""), image.get("subset", "")
        entry = Entry(
            path,
            [f"images/{subset}/{name}" if subset else name],  # Where a project's export puts it.
            size_of(image.get("width"), image.get("height")),
            split=split_named(subset),
            where=where_is(image),
        )
        for shape in image:
            if shape.tag in _SHAPES:
                with entry.reading(where_is(shape)):
                    entry.boxes.append(_box(shape, shape.get("label")))
        entries.append(entry)
    return entries


def _video(root: Element, path: Path) -> list[Entry]:
    """An entry for each frame, under the name with which CVAT exports the frame."""
    tracks = root.findall("track")
    if len({track.get("task_id") for track in tracks}) > 1:
        raise DatasetError(f"{path} holds the videos of several tasks; export each task by itself")
    shapes = [
        sorted(((_frame(s), s) for s in track if s.tag in _SHAPES), key=lambda pair: pair[0])
        for track in tracks
    ]
    frames = _frames(root, [frame for track in shapes for frame, _ in track], path)
    size = size_of(*(root.findtext(f"meta//original_size/{side}") for side in ("width", "height")))
    split = split_named(tracks[0].get("subset", ""))
    entries = {frame: Entry(path, [f"frame_{frame:06d}"], size, split=split) for frame in frames}
    for track, own in zip(tracks, shapes, strict=True):
        label = track.get("label")
        for (frame, shape), (later, next_shape) in pairwise([*own, *own[-1:]]):
            if is_yes(shape.get("outside")):
                continue
            with entries[frame].reading(where_is(shape)):
                entries[frame].boxes.append(box := _box(shape, label))
                # CVAT exports every frame, but other writers keep only the key frames.
                for between in frames[bisect_right(frames, frame) : bisect_left(frames, later)]:
                    is_leaving = is_yes(next_shape.get("outside"))
                    goal = box if is_leaving else _box(next_shape, label)
                    share = (between - frame) / (later - frame)
                    xyxy = [a + share * (b - a) for a, b in zip(box.xyxy, goal.xyxy, strict=True)]
                    entries[between].boxes.append(box._replace(xyxy=xyxy))
    return list(entries.values())


def _frames(root: Element, used: Sequence[int], path: Path) -> list[int]:
    """The frames of the task. Without its description, those from the first shape to the last."""
    first, last = (
        root.findtext(f"meta//{tag}", "").strip() for tag in ("start_frame", "stop_frame")
    )
    step = re.search(r"step=([1-9]\d*)", root.findtext("meta//frame_filter", ""))
    if first.isdecimal() and last.isdecimal():
        frames = range(int(first), int(last) + 1, int(step[1]) if step else 1)
    else:
        frames = range(min(used, default=0), max(used, default=-1) + 1)
    if frames[MAX_FRAMES:]:
        raise DatasetError(f"{path} is over the limit of {MAX_FRAMES:,} frames")
    return sorted({*frames, *used})


def _frame(shape: Element) -> int:
    frame = shape.get("frame", "").strip()
    if not frame.isdecimal():
        raise DatasetError(f"{where_is(shape)}: a track's shape needs the number of its frame")
    return int(frame)


def _box(shape: Element, label: str | None) -> Box:
    attributes = {attribute.get("name", ""): attribute.text for attribute in shape}
    return Box(label_from(label), _corners(shape), where_is(shape), *flags_in(attributes))


def _corners(shape: Element) -> Corners:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    if shape.tag == "polygon":
        return around_points([number(v) for v in re.split("[,;]", shape.get("points", ""))])
    if shape.tag == "cuboid":
        corners = [f"{c}{face}" for face in "12" for c in ("tl", "bl", "tr", "br")]
        return around_points(numbers(*(axis + corner for corner in corners for axis in "xy")))
    if shape.tag == "mask":
        return from_corner(*numbers("left", "top", "width", "height"))
    degrees = number(shape.get("rotation", 0))
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = numbers("cx", "cy", "rx", "ry")
        return around_ellipse(x, y, radius_x, radius_y, degrees)
    left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
    return turned_about_centre((left, top, right, bottom), degrees)
