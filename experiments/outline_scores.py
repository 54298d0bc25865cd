"""The protocol by which outlines are scored, their baseline, and pictures of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from boostlocal import Detections, Detector, Outline
from boostlocal.core.arrays import Floats
from boostlocal.evaluation.boundaries import boundary_score
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.matching import match
from boostlocal.io.images import ImageLike, read_pixels

FALSE_ALARMS_FOR_EACH_IMAGE = 0.4

_GRID = 200
_TILE = (240, 150)


class Scene(NamedTuple):
    image: ImageLike
    xyxy: Floats
    outlines: list[Floats]


class Hit(NamedTuple):
    """One correct detection, and its object's true outline."""

    image: ImageLike
    found: Detections
    truth: Floats


def correct_detections(
    scenes: Sequence[Scene], found: Sequence[Detections]
) -> tuple[float, list[Hit]]:
    """The average precision, and the hits down to 0.4 false alarms for each image."""
    hits, false = [], []
    for scene, some in zip(scenes, found, strict=True):
        for row, verdict in enumerate(match(some.xyxy, scene.xyxy, np.empty((0, 4)))):
            if verdict >= 0:
                hits.append(Hit(scene.image, some[row], scene.outlines[verdict]))
            else:
                false.append(some.scores[row])
    scores = np.array([hit.found.scores[0] for hit in hits])
    curve = Curve.of(scores, np.array(false), sum(len(s.xyxy) for s in scenes), len(scenes))
    least = curve.thresholds[curve.false_rate <= FALSE_ALARMS_FOR_EACH_IMAGE].min(initial=np.inf)
    return curve.average_precision(), [hit for hit in hits if hit.found.scores[0] >= least]


def mean_score(hits: Sequence[Hit], outline_of: Callable[[Hit], Floats], closed: bool) -> Floats:
    return np.mean([boundary_score(outline_of(h), h.truth, closed=closed) for h in hits], axis=0)


def mean_outline(scenes: Sequence[Scene]) -> Floats:
    """The border of what half of the objects cover, in a box from 0 to 1."""
    from skimage.measure import find_contours

    masks = []
    for scene in scenes:
        for box, outline in zip(scene.xyxy, scene.outlines, strict=True):
            mask = Image.new("L", (_GRID, _GRID))
            corners = (outline - box[:2]) / (box[2:] - box[:2]) * _GRID
            ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), 1)
            masks.append(np.asarray(mask))
    border = max(find_contours(np.pad(np.mean(masks, axis=0), 1), 0.5), key=len)
    return (border[::4, ::-1] - 0.5) / _GRID


def sheet_of(detector: Detector, hits: Sequence[Hit], photos: bool) -> Image.Image:
    """Four outlines above their contour maps: the best, two at the terciles, and the worst."""
    outlines = [detector.outlines(hit.image, hit.found)[0] for hit in hits]
    scores = [boundary_score(o.boundary, h.truth) for o, h in zip(outlines, hits, strict=True)]
    order = np.argsort(-np.mean(scores, axis=1))
    sheet = Image.new("RGB", (4 * _TILE[0], 2 * _TILE[1]))
    for column, row in enumerate(order[np.linspace(0, len(order) - 1, 4).astype(int)]):
        views = _views_of(hits[row], outlines[row], photos)
        for top, part in zip((0, _TILE[1]), views, strict=True):
            sheet.paste(ImageOps.pad(part, _TILE), (column * _TILE[0], top))
        caption = "coverage {:.2f}, precision {:.2f}".format(*scores[row])
        ImageDraw.Draw(sheet).text((column * _TILE[0] + 4, 2 * _TILE[1] - 14), caption, "yellow")
    return sheet


def _views_of(hit: Hit, outline: Outline, photos: bool) -> tuple[Image.Image, Image.Image]:
    """What the map covers, with the true outline in green and ours in red, and the map itself."""
    corner, extent = outline.to_image[:, 2], outline.to_image[:, :2] @ outline.ridges.shape[::-1]
    zoom = (_TILE / extent).min()
    size = tuple(np.rint(zoom * extent).astype(int).tolist())
    picture = Image.new("RGB", size, (40, 40, 40))
    if photos:
        photo = Image.fromarray(read_pixels(hit.image)).convert("RGB")
        picture = photo.crop(np.rint([*corner, *(corner + extent)]).tolist()).resize(size)
    for points, colour in ((hit.truth, "lime"), (outline.boundary, "red")):
        ring = zoom * (np.vstack([points, points[:1]]) - corner) - 0.5
        ImageDraw.Draw(picture).line(ring.ravel().tolist(), colour, 2)
    levels = 255 * np.sqrt(outline.contour_map / max(outline.contour_map.max(), 1e-9))
    return picture, Image.fromarray(levels.astype(np.uint8)).resize(size)
