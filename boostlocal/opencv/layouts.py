"""OpenCV's current and old XML layouts, read into arrays of numbers."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from boostlocal.core.arrays import Array
from boostlocal.opencv import _number_lists

_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_LARGEST_REAL = 3.4028235e38  # Of float32.

Numbers = list[float]
Item = TypeVar("Item")
Result = TypeVar("Result")


class RawCascade(NamedTuple):
    """A cascade's numbers, with the trees of all its stages end to end.

    Attributes
    ----------
    features
        A row is an LBP cell, or `tilted` and three weighted rectangles.
    thresholds, tree_counts
        Of each stage.
    node_counts
        Of each tree, which has one leaf more.
    nodes
        A row is left, right, feature index, and then a threshold or eight mask words.
    """

    is_lbp: bool
    window: Numbers
    features: Array
    thresholds: Numbers
    tree_counts: list[int]
    node_counts: Array
    nodes: Array
    leaves: Array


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


def tree_name(tree_counts: Sequence[int], tree: int) -> str:
    """Where a tree is in the file, given its number among those of all stages."""
    stage = _owner(tree_counts, tree)
    return f"stage {stage}, tree {tree - sum(tree_counts[:stage])}"


def _owner(counts: Sequence[int], item: int) -> int:
    """Which group an item is in, if groups of these sizes lie end to end."""
    return bisect_right(list(accumulate(counts)), item)


def _each(name: str, read: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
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
    # The guarded parser is several times slower, and a declaration cannot do without a "!".
    read = fromstring if b"!" in bare else ElementTree.fromstring
    try:
        try:  # Line breaks take a third of the parser's time, and only a message needs them.
            return read(bare.strip().replace(b"\n", b" "))
        except ParseError:
            return read(bare.strip())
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
    node_size = 11 if is_lbp else 4
    stages = _child(model, "stages")
    thresholds = _each("stage", partial(_number, tag="stageThreshold"), stages)
    by_stage = _each("stage", partial(_child, tag="weakClassifiers"), stages)
    trees = [tree for part in by_stage for tree in part]
    tree_counts = list(map(len, by_stage))
    name_of = partial(tree_name, tree_counts)
    nodes, sizes = _lists_in(trees, "internalNodes", name_of)
    for tree in np.flatnonzero(sizes % node_size).tolist():
        raise ValueError(
            f"{name_of(tree)}: <internalNodes> has {sizes[tree]} numbers, "
            f"not {node_size} for each node"
        )
    leaves, _ = _lists_in(trees, "leafValues", name_of, sizes // node_size + 1)
    return RawCascade(
        is_lbp,
        [_number(model, "width"), _number(model, "height")],
        (_lbp_features if is_lbp else _haar_features)(list(_child(model, "features"))),
        thresholds,
        tree_counts,
        sizes // node_size,
        nodes.reshape(-1, node_size),
        leaves,
    )


def _old_layout(model: Element) -> RawCascade:
    """Each node holds its own feature. A branching cascade runs as one chain, as in OpenCV."""
    features: list[Element] = []
    nodes: list[Numbers] = []
    leaves: Numbers = []

    def read_tree(tree: Element) -> int:
        own: Numbers = []
        for node in tree:
            links = [_old_link(node, side, own) for side in ("left", "right")]
            nodes.append([*links, len(features), _number(node, "threshold")])
            features.append(_child(node, "feature"))
        if len(own) != len(tree) + 1:
            raise ValueError(
                f"it has {len(own)} leaves for {len(tree)} nodes: a loop, or a bad index"
            )
        leaves.extend(own)
        return len(tree)

    stages = _child(model, "stages")
    by_stage = _each(
        "stage", lambda stage: _each("tree", read_tree, _child(stage, "trees")), stages
    )
    return RawCascade(
        False,
        _numbers(_child(model, "size").text, "size", 2),
        _haar_features(features),
        _each("stage", partial(_number, tag="stage_threshold"), stages),
        list(map(len, by_stage)),
        np.array([count for counts in by_stage for count in counts], np.intp),
        np.array(nodes),
        np.array(leaves),
    )


def _old_link(node: Element, side: str, leaves: Numbers) -> float:
    """Where one side of a node leads. A leaf there is added to the tree's `leaves`."""
    if node.find(f"{side}_val") is not None:
        leaves.append(_number(node, f"{side}_val"))
        return 1 - len(leaves)
    if (link := _number(node, f"{side}_node")) <= 0:
        raise ValueError(f"<{side}_node> is {link:g}: a loop, or a bad index")
    return link


def _lbp_features(features: list[Element]) -> Array:
    return _lists_in(features, "rect", "feature {}".format, 4)[0].reshape(-1, 4)


def _haar_features(features: list[Element]) -> Array:
    groups = _each("feature", lambda feature: _child(feature, "rects"), features)
    counts = np.array(list(map(len, groups)), np.intp)
    for feature in np.flatnonzero((counts < 1) | (counts > 3)):
        raise ValueError(
            f"feature {feature}: a Haar feature has 1 to 3 rectangles, got {counts[feature]}"
        )
    texts = [rectangle.text or "" for group in groups for rectangle in group[:]]
    values, _ = _lists(texts, "_", lambda i: f"feature {_owner(counts.tolist(), i)}", 5)
    tilted = [feature.findtext("tilted", "0") for feature in features]
    rows = np.zeros((len(features), 16))
    rows[:, 0] = _lists(tilted, "tilted", "feature {}".format, 1)[0] != 0
    rows[:, 1:][np.arange(15) < 5 * counts[:, None]] = values
    return rows


def _child(parent: Element, tag: str) -> Element:
    child = parent.find(tag)
    if child is None:
        raise ValueError(f"<{tag}> is missing")
    return child


def _word(parent: Element, tag: str) -> str:
    return (_child(parent, tag).text or "").strip().strip('"')[:40]


def _number(parent: Element, tag: str) -> float:
    return _numbers(_child(parent, tag).text, tag, 1)[0]


def _lists_in(
    parents: list[Element], tag: str, name_of: Callable[[int], str], size: Array | int | None = None
) -> tuple[Array, Array]:
    """`_lists` of each parent's child with this tag."""
    texts: list[Any] = [parent.findtext(tag) for parent in parents]
    if None in texts:
        raise ValueError(f"{name_of(texts.index(None))}: <{tag}> is missing")
    return _lists(texts, tag, name_of, size)


def _lists(
    texts: list[str], tag: str, name_of: Callable[[int], str], size: Array | int | None = None
) -> tuple[Array, Array]:
    """`_numbers` of many texts at once: their numbers end to end, and how many each holds."""
    values = np.empty((sum(map(len, texts)) + len(texts)) // 2)
    sizes = np.empty(len(texts), np.int64)
    with suppress(ValueError):
        _number_lists.read_lists(texts, values, sizes)
        values = values[: sizes.sum()]
        if (np.abs(values) <= _LARGEST_REAL).all() and (size is None or (sizes == size).all()):
            return values, sizes
    # Something is wrong, so find the first text at fault.
    for item, count in enumerate(np.broadcast_to(np.array(size), len(texts)).tolist()):
        try:
            _numbers(texts[item], tag, count)
        except ValueError as error:
            raise ValueError(f"{name_of(item)}: {error}") from None
    raise ValueError(f"<{tag}> should hold numbers")


def _numbers(text: str | None, tag: str, count: int | None = None) -> Numbers:
    try:
        values = list(map(float, (text or "").split()))
    except ValueError as error:
        raise ValueError(f"<{tag}> should hold numbers ({error!s:.80})") from None
    if count is not None and len(values) != count:
        raise ValueError(f"<{tag}> holds {len(values)} numbers, not {count}")
    for value in values:
        if not abs(value) <= _LARGEST_REAL:
            raise ValueError(f"<{tag}> holds {value}, which is no finite 32-bit number")
    return values
