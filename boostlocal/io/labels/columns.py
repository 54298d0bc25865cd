"""What the header of a table says: the role of each column, and the unit of its boxes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Unit = Literal["pixels", "percent", "shares"]

# Each role's names, best first, without case, punctuation, units and words such as "box".
_NAMES = {
    "image": "filename imagepath filepath imagename imagefile imagefilename imgpath imgname "
    "image file path img imageid frame",
    "label": "label labelname classname class categoryname category celltype type object name "
    "classid labelid categoryid",
    "left": "xmin x1 left xtl minx xleft leftx xtopleft topleftx bx",
    "top": "ymin y1 top ytl miny ytop topy ytopleft toplefty by",
    "right": "xmax x2 right xbr maxx xright rightx xbottomright bottomrightx",
    "bottom": "ymax y2 bottom ybr maxy ybottom bottomy ybottomright bottomrighty",
    "x": "x",
    "y": "y",
    "centre_x": "xcenter xcentre centerx centrex cx xc xmid midx xmiddle xcentroid centroidx",
    "centre_y": "ycenter ycentre centery centrey cy yc ymid midy ymiddle ycentroid centroidy",
    "width": "w width",
    "height": "h height",
    "image_width": "imagewidth imgwidth imagew imgw widthimage widthimg originalwidth",
    "image_height": "imageheight imgheight imageh imgh heightimage heightimg originalheight",
    "ignored": "difficult ignore ignored",
    "crowd": "iscrowd isgroupof crowd",
    "split": "split subset set mluse partition",
    "rotation": "rotation angle theta",
    "score": "score",
    "frame": "frame framenumber frameindex frameid page",
} | {f"{axis}{corner}": f"{axis}{corner}" for axis in "xy" for corner in range(5)}
_QUADRILATERALS = tuple(
    tuple(f"{axis}{corner}" for corner in corners for axis in "xy")
    for corners in (range(1, 5), range(4))
)
_LAYOUTS = (
    *_QUADRILATERALS,
    ("x0", "y0", "x1", "y1"),
    ("left", "top", "right", "bottom"),
    ("x", "y", "right", "bottom"),
    ("centre_x", "centre_y", "width", "height"),
    ("left", "top", "width", "height"),
    ("x", "y", "width", "height"),
    ("x0", "y0", "width", "height"),
)
_UNITS: dict[str, Unit] = {
    **dict.fromkeys(("px", "pixel", "pixels", "abs", "absolute"), "pixels"),
    **dict.fromkeys(("%", "pct", "percent", "percentage"), "percent"),
    **dict.fromkeys(("norm", "normalized", "normalised", "rel", "relative", "fraction"), "shares"),
}
_FILLERS = frozenset({"box", "bbox", "bounding", "bb", "in", "of", "the"})
_ROLES_OF_NAME: dict[str, list[tuple[str, int]]] = {}
for _role, _names in _NAMES.items():
    for _rank, _name in enumerate(_names.split()):
        _ROLES_OF_NAME.setdefault(_name, []).append((_role, _rank))


@dataclass(frozen=True)
class Header:
    """A table's columns.

    Attributes
    ----------
    columns
        For each role, the positions of the columns that are named for it, best first.
    layout
        The roles that give the box, in order.
    unit
        None if the header does not say.
    """

    cells: Sequence[str]
    columns: dict[str, list[int]]
    layout: tuple[str, ...]
    unit: Unit | None

    @property
    def unused(self) -> list[str]:
        used = {position for positions in self.columns.values() for position in positions}
        return [cell for position, cell in enumerate(self.cells) if cell and position not in used]


def parse_header(cells: Sequence[str]) -> Header | None:
    """None unless the cells name an image and a box. Raises ValueError if they are unclear."""
    ranked: dict[str, list[tuple[int, int]]] = {}
    units: dict[int, Unit | None] = {}
    unclear = set()
    for position, cell in enumerate(cells):
        name, units[position] = _name_and_unit(cell)
        if name not in _ROLES_OF_NAME:  # Try it without a remark in brackets.
            name = _name_and_unit(re.split(r"[(\[]", cell)[0])[0]
            unclear.add(position)
        for role, rank in _ROLES_OF_NAME.get(name, ()):
            ranked.setdefault(role, []).append((rank, position))
    columns = {role: [position for _, position in sorted(own)] for role, own in ranked.items()}
    if "image" not in columns:
        named = [i for i in columns.get("label", []) if _name_and_unit(cells[i])[0] == "name"]
        columns |= {
            "image": named,
            "label": [i for i in columns.get("label", []) if i not in named],
        }
        columns = {role: positions for role, positions in columns.items() if positions}
    layout = next((roles for roles in _LAYOUTS if {"image", *roles} <= columns.keys()), None)
    if layout is None:
        return None
    for role in layout:
        first, *others = columns[role]
        if first in unclear:
            raise ValueError(
                f"the column {cells[first]!r} is unclear; give boxes in pixels or percent, "
                "under a header such as xmin, x (centre) or x (%)"
            )
        if role not in ("width", "height") and cells[first] in (cells[i] for i in others):
            raise ValueError(f"two columns are called {cells[first]!r}; rename one")
    sides = [role for role in layout if len(columns[role]) == 1 or role not in ("width", "height")]
    declared = {units[columns[role][0]] for role in sides}
    if len(declared - {None}) > 1 or (None in declared and declared - {None, "pixels"}):
        names = ", ".join(repr(cells[columns[role][0]]) for role in layout)
        raise ValueError(f"the columns {names} differ in their unit; give all the same")
    return Header(cells, columns, layout, next(filter(None, declared), None))


def _name_and_unit(cell: str) -> tuple[str, Unit | None]:
    """The cell "BBox X (centre, %)" is xcentre, in percent."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell[:100]).casefold()
    words = re.findall(r"%|[^\W_]+", re.sub(r"\b0 ?(-|\.\.|to) ?1\b", "norm", spaced))
    unit = next((_UNITS[word] for word in words if word in _UNITS), None)
    name = "".join(word for word in words if word not in _UNITS and word not in _FILLERS)
    return re.sub(r"^b?box(?=.)|(?<=.)px$", "", name), unit
