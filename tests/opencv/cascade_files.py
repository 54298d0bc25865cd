"""The stock cascades, random ones, and a way to compare results with cv2's."""

from pathlib import Path

import cv2
import numpy as np
import pytest

WHEEL = Path(cv2.data.haarcascades)
DEBIAN = Path("/usr/share/opencv4/lbpcascades")
HAAR_FACE = WHEEL / "haarcascade_frontalface_default.xml"
LBP_FACE = DEBIAN / "lbpcascade_frontalface.xml"
OLD_LAYOUT = WHEEL / "haarcascade_license_plate_rus_16stages.xml"
LBP_NAMES = ("frontalcatface", "frontalface", "frontalface_improved", "profileface", "silverware")
STOCK = sorted(WHEEL.glob("*.xml")) + [DEBIAN / f"lbpcascade_{name}.xml" for name in LBP_NAMES]


def installed(path):
    if not path.exists():
        pytest.skip(f"{path} is missing; install Debian's opencv-data")
    return str(path)


def rows(*columns):
    """Parallel results as one sorted list."""
    return sorted(np.column_stack(columns).tolist()) if len(columns[0]) else []


def assert_same_results(ours, theirs, image, **options):
    """Compare boxes, counts, levels and weights; return the number of boxes."""
    counted = rows(*theirs.detectMultiScale2(image, **options))
    assert rows(*ours.detectMultiScale2(image, **options)) == counted
    weighed = rows(*theirs.detectMultiScale3(image, **options, outputRejectLevels=True))
    assert rows(*ours.detectMultiScale3(image, **options, outputRejectLevels=True)) == weighed
    return len(counted)


def texture(rng, width, height):
    """Blotches whose contrast fades to nothing, so that windows of every flatness occur."""
    coarse = rng.integers(0, 256, (height // 3 + 1, width // 3 + 1), np.uint8)
    fade = np.linspace(1.2, -0.2, height).clip(0, 1)[:, None]
    return (cv2.resize(coarse, (width, height)) * fade).astype(np.uint8)


def text(values):
    return " ".join(map(str, values))


def cascade_xml(kind, window, stages, features):
    """A stage is (threshold, trees), a tree (node numbers, leaves), and a feature is XML."""
    body = "".join(
        f"<_><stageThreshold>{threshold}</stageThreshold><weakClassifiers>"
        + "".join(
            f"<_><internalNodes>{text(nodes)}</internalNodes>\n"
            f"<leafValues>{text(leaves)}</leafValues></_>\n"
            for nodes, leaves in trees
        )
        + "</weakClassifiers></_>\n"
        for threshold, trees in stages
    )
    return (
        '<?xml version="1.0"?>\n<opencv_storage><cascade><stageType>BOOST</stageType>\n'
        f"<featureType>{kind}</featureType><width>{window[0]}</width><height>{window[1]}</height>\n"
        f"<featureParams><maxCatCount>{256 * (kind == 'LBP')}</maxCatCount></featureParams>\n"
        f"<stages>{body}</stages><features>{''.join(features)}</features>\n"
        "</cascade></opencv_storage>\n"
    )


def haar_xml(tilted, *rectangles):
    items = "".join(f"<_>{text(rectangle)}</_>" for rectangle in rectangles)
    return f"<_><rects>{items}</rects><tilted>{int(tilted)}</tilted></_>\n"


def lbp_xml(*cell):
    return f"<_><rect>{text(cell)}</rect></_>\n"


def random_cascade(rng, kind, window, most_nodes):
    """Lenient stages of random trees, whose nodes are numbered in any order."""
    features = [_random_feature(rng, kind, np.array(window)) for _ in range(30)]
    stages = [
        (-0.3, [_random_tree(rng, kind, rng.integers(1, most_nodes + 1)) for _ in range(count)])
        for count in (3, 4, 2, 6)
    ]
    return cascade_xml(kind, window, stages, features)


def _random_feature(rng, kind, window):
    if kind == "LBP":
        sides = rng.integers(1, window // 3 + 1)
        return lbp_xml(*rng.integers(0, window - 3 * sides + 1), *sides)
    tilted, rectangles = rng.random() < 0.4, []
    for sign in (1, -1, rng.normal(0, 0.1))[: rng.integers(2, 4)]:
        sides = rng.integers(1, (window.min() // 2 if tilted else window) + 1, 2)
        x, y = rng.integers(0, window - (sides.sum() if tilted else sides) + 1)
        rectangles.append((x + tilted * sides[1], y, *sides, sign * window.prod() / sides.prod()))
    return haar_xml(tilted, *rectangles)


def _random_tree(rng, kind, count):
    links, free = np.zeros((count, 2), int), [(0, 0), (0, 1)]
    for node in 1 + rng.permutation(count - 1):
        links[free.pop(rng.integers(len(free)))] = node
        free += [(node, 0), (node, 1)]
    for leaf, side in zip(rng.permutation(count + 1), free, strict=True):
        links[side] = -leaf
    nodes = []
    for pair in links:
        split = rng.integers(-(2**31), 2**31, 8) if kind == "LBP" else [rng.normal(0, 0.3)]
        nodes += [*pair, rng.integers(30), *split]
    leaves = rng.uniform(0.1, 1, count + 1) * (-1) ** np.arange(count + 1)
    return nodes, leaves
