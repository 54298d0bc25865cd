"""Tests the thesis's claims about its stronger features and learners, on INRIA people."""

import argparse
from collections.abc import Iterator

import inria
import numpy as np
from common import print_table
from contests import STEPS, Arena, Result

_FUSED = "lbp-histogram,hog,covariance,cohog"
_NEAR = 2.0  # Points of detection rate.
_FRACTION = 0.5
Row = tuple[str, str, str, str]


def compared(ours: Result, theirs: Result) -> str:
    lead, error = ours.lead_over(theirs)
    return f"{ours.found.mean():.1%} against {theirs.found.mean():.1%} ({lead:+.1f} ± {error:.1f})"


def verdict(ours: Result, theirs: Result, allowance: float = 0.0) -> str:
    """Whether the lead is above -allowance by two standard errors, below by two, or neither."""
    lead, error = ours.lead_over(theirs)
    if abs(lead + allowance) < 2 * error:
        return "not shown"
    return "holds" if lead + allowance > 0 else "fails"


def beats(claim: str, what: str, ours: Result, theirs: Result) -> Row:
    return claim, what, compared(ours, theirs), verdict(ours, theirs)


def comes_near(claim: str, what: str, ours: Result, theirs: Result) -> Row:
    return claim, what, compared(ours, theirs), verdict(ours, theirs, _NEAR)


def takes_less(claim: str, what: str, ratio: float, most: float = _FRACTION) -> Row:
    return claim, what, f"{ratio:.2f} of it", "holds" if ratio <= most else "fails"


def features(arena: Arena) -> Iterator[Row]:
    run = arena.boosted
    for name in ("edge-hog", "edge-hog-cells"):
        yield beats("Edge-HOG beats HOG", f"`{name}`, `hog`", run(name), run("hog"))
    plain = {"cohaar": ("haar", 256), "colbp": ("lbp-histogram",), "cohog": ("hog",)}
    for name, other in plain.items():
        claim = "Co-occurrence beats its plain feature"
        yield beats(claim, f"`{name}`, `{other[0]}`", run(name), run(*other))
    for name in plain:
        claim = "The three together beat each alone"
        yield beats(claim, f"all three, `{name}`", run(",".join(plain)), run(name))


def mappings(arena: Arena) -> Iterator[Row]:
    def run(learners: str = "linear", **mapping: str) -> Result:
        return arena.boosted("hog", learners=learners, booster="logitboost", **mapping)

    for name in ("him", "chm", "bcm"):
        reached = run(mapping=name).losses <= run().losses[-1]
        ratio = STEPS / (np.argmax(reached) + 1) if reached.any() else 0.0
        claim = "Mapping converges about 3 times as fast"
        measured = f"{ratio:.1f} times" if ratio else "slower"
        yield claim, f"`{name}`, none", measured, "holds" if ratio >= 2.5 else "fails"
    kernel, him = run("hik-svm"), run(mapping="him")
    for name in ("him", "chm", "bcm"):
        what = f"`{name}`, `hik-svm`"
        yield comes_near("Mapping comes near HIK-SVM", what, run(mapping=name), kernel)
    claim = "Mapping costs far less than HIK-SVM"
    yield takes_less(claim, "`him`: training time", him.training_time / kernel.training_time)
    yield takes_less(claim, "`him`: evaluation time", him.scan_time / kernel.scan_time)
    for name in ("him", "chm"):
        hard, random = run(mapping=name), run(mapping=f"{name}-random")
        yield beats("Hard bases beat random ones", f"`{name}`, `{name}-random`", hard, random)


def balance(arena: Arena) -> Iterator[Row]:
    geb, plain = (
        arena.trained(features="hog,lbp-histogram,cohog", criterion=name, steps=24, effort=0.25)
        for name in ("geb", "z")
    )
    yield takes_less("GEB cuts detection time", "`geb`, `z`", geb.scan_time / plain.scan_time, 0.9)
    yield comes_near("GEB loses no accuracy", "`geb`, `z`", geb, plain)


def hierarchy(arena: Arena) -> Iterator[Row]:
    def run(learner: str) -> Result:
        return arena.boosted(_FUSED, learners=learner, criterion="geb")

    ours, summed, what = run("hierarchical"), run("hierarchical-sum"), "`hierarchical`, `{}`".format
    yield comes_near("The hierarchy comes near its sum", what("hierarchical-sum"), ours, summed)
    claim = "The hierarchy takes a fraction of its sum's time"
    yield takes_less(claim, "evaluation time", ours.scan_time / summed.scan_time)
    for name in ("concatenated", "mixed"):
        yield beats("The hierarchy beats other fusions", what(name), ours, run(name))


def main() -> None:
    topics = {topic.__name__: topic for topic in (features, mappings, hierarchy, balance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=topics, action="append", help="a topic; may be repeated")
    parser.add_argument("--seeds", type=int, choices=range(2, 21), default=2, metavar="2..20")
    arguments = parser.parse_args()
    arena = Arena(inria.split(), arguments.seeds)
    rows = (row for name in arguments.only or topics for row in topics[name](arena))
    print_table(["Claim", "Compared", "Measured", "Verdict"], rows)


if __name__ == "__main__":
    main()
