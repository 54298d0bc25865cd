"""OpenCV's current and old XML layouts, read into plain numbers."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_LARGEST_REAL = 3.4028235e38  # Of float32.

Numbers = list[float]
Item = TypeVar("Item")
Result = TypeVar("Result")


class RawTree(NamedTuple):
    """A node is left, right, feature index, and then a threshold or eight mask words."""

    nodes: list[Numbers]
    leaves: Numbers


class RawStage(NamedTuple):
    trees: list[RawTree]
    threshold: float


class RawCascade(NamedTuple):
    """A feature is an LBP cell, or `tilted` and three weighted rectangles."""

    is_lbp: bool
    window: Numbers
    features: list[Numbers]
    stages: list[RawStage]


def parse(content: bytes) -> RawCascade:
    """Raises ValueError with the cause."""
    root = _root_of(content)
    if root.tag != "opencv_storage" or not len(root):
        raise ValueError(f"it is XML, but not an OpenCV cascade: its root <{root.tag}> holds none")
    model = root[0]
    if model.find("featureType") is not None:
        return _current_layout(model)
    if model.find("size") is not None and model.find("stages") is not None:
        return _old_layout(model)
    raise ValueError(f"it is an OpenCV file, but <{model.tag}> is not a cascade")


def each(name: str, read: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Read every item. An error says in which one it arose, as in "stage 3: ..."."""
    results: list[Result] = []
    try:
        for item in items:
            results.append(read(item))
    except ValueError as error:
        raise ValueError(f"{name} {len(results)}: {error}") from None
    return results


def _root_of(content: bytes) -> Element:
    if not content:
        raise ValueError("it is empty; copy it again")
    # OpenCV skips comments unread, so many hold what XML forbids: rows of dashes, or Latin-1.
    bare = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), content)
    try:
        # The guarded parser is several times slower, and a declaration cannot do without a "!".
        return (fromstring if b"!" in bare else ElementTree.fromstring)(bare.strip())
    except DefusedXmlException:
        raise ValueError("it declares XML entities, which no cascade needs") from None
    except (ParseError, LookupError) as error:
        if b"<opencv_storage" not in content:
            raise ValueError(
                "it is not an OpenCV cascade in XML; if it was downloaded, fetch the raw file"
            ) from None
        raise ValueError(f"it is cut short or damaged ({error}); copy it again") from None


def _current_layout(model: Element) -> RawCascade:
    kind = _word(model, "featureType")
    if kind not in ("HAAR", "LBP"):
        raise ValueError(f"it is a {kind} cascade; like OpenCV 4, boostlocal runs HAAR and LBP")
    if _word(model, "stageType") != "BOOST":
        raise ValueError(f"its stageType is {_word(model, 'stageType')!r}, not BOOST")
    is_lbp = kind == "LBP"

    def read_stage(stage: Element) -> RawStage:
        trees = [_tree(tree, 11 if is_lbp else 4) for tree in _child(stage, "weakClassifiers")]
        return RawStage(trees, _number(stage, "stageThreshold"))

    stages = each("stage", read_stage, _child(model, "stages"))
    features = each("feature", _lbp if is_lbp else _haar, _child(model, "features"))
    return RawCascade(is_lbp, [_number(model, "width"), _number(model, "height")], features, stages)


def _tree(tree: Element, node_size: int) -> RawTree:
    values = _numbers(_child(tree, "internalNodes"))
    if len(values) % node_size:
        raise ValueError(
            f"<internalNodes> has {len(values)} numbers, not {node_size} for each node"
        )
    nodes = [values[start : start + node_size] for start in range(0, len(values), node_size)]
    return RawTree(nodes, _numbers(_child(tree, "leafValues"), len(nodes) + 1))


def _old_layout(model: Element) -> RawCascade:
    """Each node holds its own feature. A branching cascade runs as one chain, as in OpenCV."""
    features: list[Numbers] = []

    def read_stage(stage: Element) -> RawStage:
        trees = [_old_tree(tree, features) for tree in _child(stage, "trees")]
        return RawStage(trees, _number(stage, "stage_threshold"))

    stages = each("stage", read_stage, _child(model, "stages"))
    return RawCascade(False, _numbers(_child(model, "size"), 2), features, stages)


def _old_tree(element: Element, features: list[Numbers]) -> RawTree:
    tree = RawTree([], [])
    for node in element:
        links: Numbers = []
        for side in ("left", "right"):
            if node.find(f"{side}_val") is not None:
                links.append(-len(tree.leaves))
                tree.leaves.append(_number(node, f"{side}_val"))
            else:
                links.append(_number(node, f"{side}_node"))
                if links[-1] <= 0:
                    raise ValueError(f"<{side}_node> is {links[-1]:g}: a loop, or a bad index")
        tree.nodes.append([*links, len(features), _number(node, "threshold")])
        features.append(_haar(_child(node, "feature")))
    return tree


def _lbp(feature: Element) -> Numbers:
    return _numbers(_child(feature, "rect"), 4)


def _haar(feature: Element) -> Numbers:
    rectangles = _child(feature, "rects")
    if not 1 <= len(rectangles) <= 3:
        raise ValueError(f"a Haar feature has 1 to 3 rectangles, got {len(rectangles)}")
    tilted = feature.find("tilted") is not None and _number(feature, "tilted") != 0
    values: Numbers = [tilted]
    for rectangle in rectangles:
        values += _numbers(rectangle, 5)
    return values + [0.0] * (16 - len(values))


def _child(parent: Element, tag: str) -> Element:
    child = parent.find(tag)
    if child is None:
        raise ValueError(f"<{tag}> is missing")
    return child


def _word(parent: Element, tag: str) -> str:
    return (_child(parent, tag).text or "").strip().strip('"')[:40]


def _number(parent: Element, tag: str) -> float:
    return _numbers(_child(parent, tag), 1)[0]


def _numbers(element: Element, count: int | None = None) -> Numbers:
    try:
        values = list(map(float, (element.text or "").split()))
    except ValueError as error:
        raise ValueError(f"<{element.tag}> should hold numbers ({error!s:.80})") from None
    if count is not None and len(values) != count:
        raise ValueError(f"<{element.tag}> holds {len(values)} numbers, not {count}")
    if not math.hypot(*values) <= _LARGEST_REAL:  # One quick test clears nearly every element.
        for value in values:
            if not abs(value) <= _LARGEST_REAL:
                raise ValueError(f"<{element.tag}> holds {value}, which is no finite 32-bit number")
    return values
