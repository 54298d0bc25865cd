"""Small decision trees, on numbers and on codes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boostlocal.builtin.learners.stump import Stump
from boostlocal.plugin import (
    Array,
    Batch,
    Bytes,
    Candidate,
    Evaluator,
    FeatureType,
    Problem,
    Response,
    Round,
    State,
    Weak,
    check_state,
)
from boostlocal.plugin.sums import Splits, TreeLearner, check_links

_FEWEST_OF_A_CLASS = 4  # A side with fewer positives or negatives is not split again.
_UNUSED_SPLITS: State = {
    "thresholds": np.zeros(1, np.float32),
    "subsets": np.zeros((1, 32), np.uint8),
}


class Tree(TreeLearner):
    """A decision tree of two levels, each of whose nodes splits on a feature of its own.

    The state is that of `Splits`. Trees of any shape can be evaluated, such as OpenCV's.
    """

    name = "tree"
    accepts = ("number", "code")

    def partition(
        self, responses: Array, response: Response, problem: Problem
    ) -> tuple[Bytes, int]:
        if response.kind == "number":
            return Stump().partition(responses, response, problem)
        goes_left = _best_subsets(responses, problem)
        return np.take_along_axis(~goes_left, responses, axis=1).view(np.uint8), 2

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        """Fit a tree of one node."""
        if response.kind == "number":
            split = {"thresholds": Stump().fit(responses, response, problem)["threshold"][None]}
        else:
            goes_left = _best_subsets(responses[None], problem)
            split = {"subsets": np.packbits(goes_left, axis=1, bitorder="little")}
        return _with_leaves({"links": np.array([(0, -1)], np.int32), **split}, [responses], problem)

    def predict(self, state: State, responses: Array) -> Array:
        return state["leaves"][_leaves_reached(state, [responses])]

    def search(self, round_: Round, feature_types: Sequence[FeatureType]) -> Candidate:
        root = super().search(round_, feature_types).weak
        sides = _leaves_reached(root.state, round_.samples.respond_all(root.features))
        nodes, links, leaf_count = [root], [[0, 0]], 0
        for side in (0, 1):
            rows = np.flatnonzero(sides == side)
            positives = np.count_nonzero(round_.problem.labels[rows] > 0)
            if min(positives, len(rows) - positives) < _FEWEST_OF_A_CLASS:
                links[0][side] = -leaf_count
                leaf_count += 1
                continue
            samples, problem = round_.samples.take(rows), round_.problem.take(rows)
            branch = replace(round_, samples=samples, problem=problem)
            links[0][side] = len(nodes)
            links.append([-leaf_count, -leaf_count - 1])
            leaf_count += 2
            nodes.append(super().search(branch, feature_types).weak)

        features = tuple(node.features[0] for node in nodes)
        state = {"links": np.array(links, np.int32)}
        for name, unused in _UNUSED_SPLITS.items():
            if any(name in node.state for node in nodes):
                state[name] = np.concatenate([node.state.get(name, unused) for node in nodes])
        responses = round_.samples.respond_all(features)
        state = _with_leaves(state, responses, round_.problem)
        return round_.judge(
            Weak(self, features, state),
            state["leaves"][_leaves_reached(state, responses)],
            sum(feature.cost for feature in features),
            max(feature.diversity for feature in features),
        )

    def evaluator(self, weaks: Sequence[Weak]) -> Evaluator:
        features = [feature for weak in weaks for feature in weak.features]

        def evaluate(batch: Batch) -> Array:
            responses = iter(batch.respond_all(features))
            outputs = np.empty((len(weaks), len(batch)), np.float32)
            for row, weak in zip(outputs, weaks, strict=True):
                own = [next(responses) for _ in weak.features]
                row[:] = weak.state["leaves"][_leaves_reached(weak.state, own)]
            return outputs

        return evaluate

    def splits(self, weak: Weak) -> Splits:
        return Splits(range(len(weak.features)), **weak.state)

    def validate(self, weak: Weak) -> None:
        count, kinds = len(weak.features), {feature.response.kind for feature in weak.features}
        if weak.parts or not kinds or not kinds.issubset(self.accepts):
            raise ValueError("each node of a tree needs one feature that gives a number or a code")
        arrays: dict[str, tuple[type[np.generic], tuple[int, ...]]]
        arrays = {"links": (np.int32, (count, 2)), "leaves": (np.float32, (count + 1,))}
        if "number" in kinds:
            arrays["thresholds"] = (np.float32, (count,))
        if "code" in kinds:
            arrays["subsets"] = (np.uint8, (count, 32))
        check_state(weak, **arrays)
        check_links(weak.state["links"])


def _best_subsets(codes: Bytes, problem: Problem) -> Array:
    """For each row of codes, which of the 256 go left. Sorted by odds, one cut is best."""
    masses = problem.masses(codes)
    smoothed = masses + max(problem.smoothing, 1e-12)
    order = np.argsort(smoothed[..., 0] / smoothed[..., 1], axis=1, kind="stable")
    left = np.take_along_axis(masses, order[..., None], axis=1).cumsum(axis=1)
    losses = problem.booster.loss(np.stack([left, np.maximum(left[:, -1:] - left, 0)], axis=2))
    return order.argsort(axis=1) <= losses.argmin(axis=1)[:, None]


def _with_leaves(state: State, responses: Sequence[Array], problem: Problem) -> State:
    reached = _leaves_reached(state, responses).astype(np.uint8)
    outputs = problem.outputs(problem.masses(reached, len(responses) + 1))
    return {**state, "leaves": outputs.astype(np.float32)}


def _leaves_reached(state: State, responses: Sequence[Array]) -> Array:
    """Each window's leaf, given the responses of each node's feature."""
    reached: dict[int, Array] = {}
    for node, links in reversed(list(enumerate(state["links"].tolist()))):
        if responses[node].dtype == np.uint8:
            goes_left = np.unpackbits(state["subsets"][node], bitorder="little")[responses[node]]
        else:
            goes_left = responses[node] < state["thresholds"][node]
        left, right = (reached[link] if link > 0 else -link for link in links)
        reached[node] = np.where(goes_left, left, right)
    return reached[0]
