"""All that a plugin may import. docs/plugins.md is the guide."""

from pathlib import Path

from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.core.blocks import Channel
from boostlocal.core.pixels import stretched
from boostlocal.plugin.base import PluginError, Response
from boostlocal.plugin.boosters import Booster, Problem, Targets
from boostlocal.plugin.comparisons import ComparisonFeatureType
from boostlocal.plugin.criteria import Criterion, Evidence
from boostlocal.plugin.features import Batch, Canvas, Context, Feature, FeatureType, Region, Windows
from boostlocal.plugin.hooks import hookimpl
from boostlocal.plugin.learners import (
    TABLE_UNIT,
    Candidate,
    Evaluator,
    Learner,
    Round,
    State,
    Weak,
    check_state,
    evaluator_of,
    only_feature,
    project,
)
from boostlocal.plugin.mappings import Mapping
from boostlocal.plugin.multi_output import MultiOutputLearner, Objective, Predictor
from boostlocal.plugin.native import NativeFeatureType
from boostlocal.plugin.outlines import Contour, Outlining
from boostlocal.plugin.parameters import check_regions, check_rows, random_regions
from boostlocal.plugin.planes import GREY, BlockMeans, Images, Integral, Plane
from boostlocal.plugin.registry import find, register, unregister
from boostlocal.plugin.stacks import Stack
from boostlocal.plugin.sums import RectangleFeatureType

__all__ = [
    "GREY",
    "TABLE_UNIT",
    "Array",
    "Batch",
    "BlockMeans",
    "Booster",
    "Bytes",
    "Candidate",
    "Canvas",
    "Channel",
    "ComparisonFeatureType",
    "Context",
    "Contour",
    "Criterion",
    "Evaluator",
    "Evidence",
    "Feature",
    "FeatureType",
    "Floats",
    "Images",
    "Integral",
    "Learner",
    "Mapping",
    "MultiOutputLearner",
    "NativeFeatureType",
    "Objective",
    "Outlining",
    "Plane",
    "PluginError",
    "Predictor",
    "Problem",
    "RectangleFeatureType",
    "Region",
    "Response",
    "Round",
    "Size",
    "Stack",
    "State",
    "Targets",
    "Weak",
    "Windows",
    "check_regions",
    "check_rows",
    "check_state",
    "evaluator_of",
    "find",
    "get_cython_include",
    "get_include",
    "hookimpl",
    "only_feature",
    "project",
    "random_regions",
    "register",
    "stretched",
    "unregister",
]


def get_include() -> str:
    """The folder that holds boostlocal.h, for a compiled plugin's `include_dirs`."""
    return str(Path(__file__).parent / "include")


def get_cython_include() -> str:
    """The folder for cythonize's `include_path`, in which boostlocal.plugin.capi is found."""
    return str(Path(__file__).parents[2])
