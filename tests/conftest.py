import os
from pathlib import Path

import pytest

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
