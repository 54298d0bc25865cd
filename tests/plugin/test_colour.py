from dataclasses import dataclass

import numpy as np
import pytest
from builders import assert_same, tiny_detector

import boostlocal
from boostlocal.plugin import BlockMeans, Channel, Plane, PluginError, Response, conformance
from boostlocal.plugin.probes import Brightness
from boostlocal.shapes import scene

RED = BlockMeans(Channel.RED_CHROMA)


def reading(plane, declared):
    class Reader(Brightness):
        """A plane at a region's corner."""

        fixed_planes = (plane,) if declared else ()

        def respond(self, parameters, windows):
            return windows.at(plane, *parameters.T[:2]).T

    return Reader(Response("number"))


@dataclass(frozen=True)
class ThroughAPlane(Plane):
    def compute(self, images):
        return images.plane(RED)


@dataclass(frozen=True)
class FromThePixels(Plane):
    def compute(self, images):
        return images.pixels[:, 2]


@dataclass(frozen=True)
class Declared(FromThePixels):
    colour = True


@pytest.mark.parametrize("plane", [RED, Declared()], ids=repr)
def test_a_feature_that_declares_colour_conforms_and_reads_it_in_a_scan(
    registered, plane, tmp_path
):
    conformance.check(registered(reading(plane, declared=True)))
    detector = tiny_detector("probe-number")
    detector.save(tmp_path / "m")
    image = scene(9, size=(100, 90))[0]
    found, loaded, swapped = (
        one.detect(pixels, merge=False, threshold=-np.inf)
        for one, pixels in [
            (detector, image),
            (boostlocal.load(tmp_path / "m"), image),
            (detector, image[..., ::-1]),
        ]
    )
    assert len(found)
    assert_same(found, loaded)
    assert not np.array_equal(found.scores, swapped.scores)


@pytest.mark.parametrize(
    ("kind", "cure"),
    [
        (reading(RED, declared=False), "'probe-number' reads colour.*fixed_planes"),
        (reading(ThroughAPlane(), declared=True), "ThroughAPlane.*colour = True"),
        (reading(FromThePixels(), declared=True), "FromThePixels.*colour = True"),
    ],
)
def test_reading_colour_without_declaring_it_is_an_error_that_names_the_cure(
    registered, kind, cure
):
    with pytest.raises(AssertionError, match=cure):
        conformance.check(kind)
    registered(kind)
    with pytest.raises(PluginError, match=cure):
        tiny_detector("probe-number")


def test_the_kit_catches_colour_that_is_read_past_the_planes():
    class Sly(Brightness):
        """The last channel, whichever that is."""

        def respond(self, parameters, windows):
            last = windows.images.pixels[:, -1]
            return np.array([last[windows.index, windows.y, windows.x]] * len(parameters))

    with pytest.raises(AssertionError, match="declare in its planes that it reads colour"):
        conformance.check(Sly(Response("number")))


def test_a_feature_that_needs_colour_is_refused_for_training_in_grey(registered):
    registered(reading(RED, declared=True))
    with pytest.raises(ValueError, match="'probe-number' needs colour"):
        tiny_detector("probe-number", colour=False)
    pytest.importorskip("sklearn")
    with pytest.raises(ValueError, match="'probe-number' needs colour"):
        boostlocal.BoostedClassifier(features="probe-number").fit(
            np.zeros((20, 8, 8), np.uint8), [0, 1] * 10
        )
