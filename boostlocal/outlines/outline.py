"""The outline of each detection, from a model whose features match contours."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.io.images import ImageLike, read_channels
from boostlocal.model import Cascade, Model
from boostlocal.outlines.contour_maps import ZOOM, ContourMapper
from boostlocal.outlines.orientations import gradient_map, unit_vectors
from boostlocal.outlines.thinning import centres_of, ridges_of
from boostlocal.outlines.tracing import Tracer
from boostlocal.plugin import Outlining, Windows

USUAL_SNAP = 0.5

_SCALES = np.array([0.92, 1.0, 1.08])


@dataclass(frozen=True, eq=False)
class Outline:
    """The contours of one detection. Points are (x, y) in the image.

    Attributes
    ----------
    boundary : shape (N, 2)
        The corners of a polygon around the object; none if no edge was matched.
    contour_map : shape (height, width)
        For each pixel, the summed confidence of the features that matched an edge there.
    ridges : shape (height, width)
        Which of those pixels lie on the crest of a line.
    to_image : shape (2, 3)
        Takes the map's (x, y, 1) to the image, both measured from the top left corner.
    """

    boundary: Floats
    contour_map: Array
    ridges: Array
    to_image: Floats

    def points(self, threshold: float = 0.1) -> Floats:
        """The thinned map, inner edges too: ridges of at least this share of the strongest."""
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold is a share from 0 to 1, got {threshold}")
        strong = self.contour_map >= threshold * self.contour_map.max()
        return _placed(centres_of(self.ridges & strong), self.to_image)


def has_outlines(model: Model) -> bool:
    types = {id(f.type): f.type for cascade in model.cascades for f in cascade.features()}
    return any(isinstance(one, Outlining) for one in types.values())


def outlines(
    model: Model, image: ImageLike, xyxy: Floats, angles: Floats, views: Array, snap: float
) -> list[Outline]:
    """An outline for each of the detections that this model made in this image.

    `snap` is the share, from 0 to 1, that the image's own colour gradients have in placing the
    boundary of an object with inner edges. The contour map has the rest.
    """
    _check(model, xyxy, angles, views, snap)
    channels = read_channels(image, colour=True)
    if not len(xyxy):
        return []
    if not channels.size:
        raise ValueError("the image is empty; pass the one in which these objects were found")
    octaves = pixels.octaves_of(channels, min(channels.shape[1:]).bit_length() - 1)
    makers = {view: _Outliner(model.cascades[view]) for view in set(views.tolist())}
    return [
        makers[view].outline(octaves, box, angle, snap)
        for box, angle, view in zip(xyxy, angles, views.tolist(), strict=True)
    ]


def draw_outlines(picture: Image.Image, outlines: Iterable[Outline], colour: str = "red") -> None:
    """Draw each boundary on the picture."""
    from PIL import ImageDraw  # It loads the fonts' library, which detection does not need.

    canvas, thickness = ImageDraw.Draw(picture), max(2, round(max(picture.size) / 500))
    for outline in outlines:
        if len(outline.boundary):
            ring = np.vstack([outline.boundary, outline.boundary[:1]]) - 0.5
            canvas.line(ring.ravel().tolist(), colour, thickness, joint="curve")


class _Outliner:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade, self._mapper = cascade, ContourMapper(cascade)
        box = np.array(cascade.box)
        self._centre, self._sides = box[:2] + box[2:] / 2, box[2:]
        self._tracer = Tracer(ZOOM * box)

    def outline(self, octaves: Sequence[Bytes], xyxy: Floats, angle: float, snap: float) -> Outline:
        halo, (width, height) = self._cascade.halo, self._cascade.window
        axes, middle = self._axes(xyxy, angle), (xyxy[:2] + xyxy[2:]) / 2
        views = [_matrix(scale * axes, self._centre + halo, middle) for scale in _SCALES]
        crops = [_cut(octaves, view, (width + 2 * halo, height + 2 * halo)) for view in views]
        oriented = self._mapper.map_of(
            Windows.of_crops(np.array(crops), halo), _SCALES, self._centre
        )
        to_image = _matrix(axes / ZOOM, ZOOM * self._centre, middle)
        boundary = np.empty((0, 2))
        if oriented.any():
            gradients = gradient_map(_cut(octaves, to_image, self._mapper.size))
            curve = self._tracer.trace(oriented, gradients, snap)
            boundary = _placed(curve, to_image).clip(0, octaves[0].shape[:0:-1])
        return Outline(boundary, oriented.sum(axis=0), ridges_of(oriented), to_image)

    def _axes(self, xyxy: Floats, angle: float) -> Floats:
        """The window's x and y steps in the image, as columns."""
        extent = xyxy[2:] - xyxy[:2]
        if not angle:
            return np.diag(extent / self._sides)
        # A turned detection's box holds the ellipse of the cascade's own.
        ((cos, sin),) = unit_vectors(np.array([math.radians(angle)]))
        rotation = np.array([[cos, -sin], [sin, cos]])
        reach = np.sqrt(((rotation * self._sides) ** 2).sum(axis=1))
        return rotation * (extent / reach).max()


def _matrix(axes: Floats, point: Floats, target: Floats) -> Floats:
    """The affine map with these axes that takes `point` to `target`."""
    return np.column_stack([axes, target - (axes * point).sum(axis=1)])


def _placed(points: Floats, matrix: Floats) -> Floats:
    return (points[:, None] * matrix[:, :2]).sum(axis=2) + matrix[:, 2]


def _cut(octaves: Sequence[Bytes], matrix: Floats, size: Size) -> Bytes:
    ratio = np.sqrt((matrix[:, :2] ** 2).sum(axis=0)).min()
    depth = min(max(int(ratio).bit_length() - 1, 0), len(octaves) - 1)
    return pixels.warp(octaves[depth], matrix[None] / 2**depth, size)[0]


def _check(model: Model, xyxy: Floats, angles: Floats, views: Array, snap: float) -> None:
    if not has_outlines(model):
        raise ValueError(
            "this model has no edge features, so it gives no outlines; train one with "
            'features="blb,des" (--features blb,des)'
        )
    if not ((views >= 0) & (views < len(model.cascades))).all():
        raise ValueError("these detections come from another model; pass this model's own")
    if not (np.abs(xyxy) < 1e7).all() or not np.isfinite(angles).all():
        raise ValueError("a detection's box or angle is not finite, or is far outside the image")
    if not 0 <= snap <= 1:
        raise ValueError(f"snap is a share from 0 to 1, got {snap}")
