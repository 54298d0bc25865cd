"""The result of a detection."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.io.images import ImageLike, read_pixels

if TYPE_CHECKING:
    from PIL import Image

_ROWS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """Parallel arrays with a row for each object, best first. Index it as you would an array.

    Attributes
    ----------
    xyxy : shape (N, 4)
        Left, top, right and bottom, in pixels from the image's top left corner.
    scores : shape (N,)
        Higher is surer.
    labels : shape (N,)
        The label of each object, as a string.
    angles : shape (N,)
        How far each object is turned clockwise, in degrees; 0 unless rotations were searched.
    views : shape (N,)
        Which of the model's cascades found each object.
    ids : shape (N,), or None
        From `Detector.track`, the number that each object keeps from frame to frame.
    class_names
        All of the detector's labels, in its order.
    operating_point
        The model's own threshold, or None if the scores are those of unmerged windows.
    """

    xyxy: Floats
    scores: Floats
    labels: Array
    angles: Floats
    views: Array
    _: KW_ONLY
    ids: Array | None = None
    class_names: tuple[str, ...] = ()
    operating_point: float | None = 1.0

    def __post_init__(self) -> None:
        count = len(self.scores)
        lengths = {len(self.labels), len(self.angles), len(self.views)}
        if self.ids is not None:
            lengths.add(len(self.ids))
        if self.xyxy.shape != (count, 4) or lengths != {count}:
            raise ValueError(f"each array needs a row for each of the {count} scores")

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        """The rows of several results, end to end. Their scores must be on one scale."""
        if len(parts) == 1:
            return parts[0]
        if len({part.operating_point for part in parts}) != 1:
            raise ValueError("need one or more results, all from models with the same threshold")
        ids = [part.ids for part in parts if part.ids is not None]
        return cls(
            *map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)),
            ids=np.concatenate(ids) if len(ids) == len(parts) else None,
            class_names=tuple(dict.fromkeys(name for part in parts for name in part.class_names)),
            operating_point=parts[0].operating_point,
        )

    @property
    def xywh(self) -> Floats:
        """Left, top, width and height."""
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    @property
    def confidence(self) -> Floats:
        """The scores on a scale from 0 to 1, in the same order, with 0.5 at the model's threshold.

        The scores of unmerged windows may be negative and have no threshold; 0 becomes 0.5.
        """
        scores, half = self.scores, self.operating_point
        if half is None:
            return 0.5 + 0.5 * scores / (1 + np.abs(scores))
        scores = np.maximum(scores, 0)
        return scores / (scores + (half if 0 < half < np.inf else 1))

    @property
    def class_ids(self) -> Array:
        """The place of each label in `class_names`, which is its place in `detector.labels`."""
        if len(self.class_names) == 1 and (self.labels == self.class_names[0]).all():
            return np.zeros(len(self), np.int64)  # Spares tracking a loop in every frame.
        labels = self.labels.tolist()
        names = dict.fromkeys([*self.class_names, *sorted(set(labels))])
        places = {name: place for place, name in enumerate(names)}
        return np.array([places[label] for label in labels], np.int64)

    def to_dict(self) -> dict[str, list[Any]]:
        """Columns of plain Python values, for `pandas.DataFrame` or `json.dumps`."""
        columns = dict(zip(("x", "y", "width", "height"), self.xywh.T, strict=True))
        columns |= {"score": self.scores, "confidence": self.confidence, "label": self.labels}
        columns |= {"class_id": self.class_ids, "angle": self.angles}
        if self.ids is not None:
            columns["id"] = self.ids
        return {name: column.tolist() for name, column in columns.items()}

    def draw(self, image: ImageLike) -> "Image.Image":
        """An RGB copy of the image, with each box and its caption.

        Each label has a colour of its own. Tracked objects each have one, and show their ids.
        """
        from boostlocal.io.drawing import PALETTE, draw_boxes  # Fonts are slow to import.

        labels = self.labels.tolist()
        if self.ids is None:
            captions = [f"{n} {c:.2f}" for n, c in zip(labels, self.confidence, strict=True)]
        else:
            captions = [f"{n} #{number}" for n, number in zip(labels, self.ids, strict=True)]
        keys = self.class_ids if self.ids is None else self.ids
        colours = [PALETTE[key % len(PALETTE)] for key in keys]
        return draw_boxes(read_pixels(image), self.xyxy, captions, colours)

    def crops(self, image: ImageLike) -> list[Bytes]:
        """A copy of the pixels that each box touches, as a grey or RGB array."""
        pixels = read_pixels(image)
        starts = np.floor(self.xyxy[:, :2]).clip(0).astype(int).tolist()
        stops = np.ceil(self.xyxy[:, 2:]).clip(0).astype(int).tolist()
        return [
            pixels[top:bottom, left:right].copy()
            for (left, top), (right, bottom) in zip(starts, stops, strict=True)
        ]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Detections":
        chosen: Any = [rows] if isinstance(rows, int | np.integer) else rows
        return Detections(
            *[column[chosen] for column in self._columns()],
            ids=None if self.ids is None else self.ids[chosen],
            class_names=self.class_names,
            operating_point=self.operating_point,
        )

    def __iter__(self) -> Iterator["Detections"]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """Rows of left, top, right, bottom, confidence and class id, as YOLO's tools take them."""
        if copy is False:
            raise ValueError("Detections cannot become one array without a copy")
        return np.asarray(np.column_stack([self.xyxy, self.confidence, self.class_ids]), dtype)

    def __repr__(self) -> str:
        if not len(self):
            return f"<{self._title()}>"
        rows = self._table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join([f"<{self._title()}>", *lines])

    def _repr_html_(self) -> str:
        """A table, for notebooks."""
        from html import escape  # Its table of entities is slow to import.

        header, *rows = ([escape(cell) for cell in row] for row in self._table())
        head = "".join(f"<th>{cell}</th>" for cell in header)
        body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
        # The classes keep MathJax from reading dollar signs in a label as a formula.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{self._title()}</caption>'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )

    def _title(self) -> str:
        title = f"{len(self)} detection{'s' * (len(self) != 1)}"
        return f"{title}, the first {_ROWS_SHOWN} shown" if len(self) > _ROWS_SHOWN else title

    def _table(self) -> list[list[str]]:
        """The column names and the first rows, as text."""
        columns = self[:_ROWS_SHOWN].to_dict()
        del columns["class_id"]
        if not self.angles.any():
            del columns["angle"]
        rows = zip(*columns.values(), strict=True)
        texts = [[f"{v:.2f}" if isinstance(v, float) else str(v) for v in row] for row in rows]
        return [list(columns), *texts]

    def _columns(self) -> tuple[Array, ...]:
        return self.xyxy, self.scores, self.labels, self.angles, self.views
