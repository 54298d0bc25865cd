import pytest

from boostlocal import plugin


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
