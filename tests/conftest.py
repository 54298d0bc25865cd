import os
from pathlib import Path

import glyphs
import numpy as np
import pytest
from builders import QUICK, signs
from PIL import Image

import boostlocal
from boostlocal import plugin
from boostlocal.core import _simd


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    if not os.environ.get("BOOSTLOCAL_DATA"):
        pytest.skip("BOOSTLOCAL_DATA is not set")
    return Path(os.environ["BOOSTLOCAL_DATA"])


@pytest.fixture(params=_simd.supported())
def instruction_set(request):
    """Runs the test once on each instruction set that this CPU has."""
    before = _simd.current()
    _simd.use(request.param)
    yield request.param
    _simd.use(before)


@pytest.fixture(scope="session")
def sign_detector():
    """A real, small cascade for the generated signs."""
    return boostlocal.train(
        signs(range(24)), **QUICK | {"steps": 60, "samples": 1500, "mining": 0.1}
    )


@pytest.fixture(scope="session")
def glyph_detector():
    """A real, small detector of three glyphs, with the default second stage."""
    return glyphs.trained(glyphs.photos(range(24), glyphs.THREE))


@pytest.fixture(scope="session")
def portrait():
    """An RGB photo with one face."""
    return np.array(Image.open(Path(boostlocal.__file__).parent / "cli" / "astronaut.jpg"))


@pytest.fixture(scope="session")
def face():
    return boostlocal.load("face")


@pytest.fixture
def registered():
    """Registers a plugin until the test ends, and gives it back."""
    added = []

    def register(one):
        plugin.register(one)
        added.append(one)
        return one

    yield register
    plugin.unregister(*added)


@pytest.fixture(scope="session")
def pretrained():
    """The pretrained feature type with its real weights, which are downloaded if need be."""
    try:
        return plugin.find(plugin.FeatureType, "pretrained").prepared()
    except (ImportError, OSError) as error:
        if os.environ.get("BOOSTLOCAL_REQUIRE_WEIGHTS"):
            raise
        pytest.skip(str(error))
