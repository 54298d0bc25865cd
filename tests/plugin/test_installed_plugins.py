import pytest

from boostlocal.plugin import conformance, registry


@pytest.mark.parametrize("plugin", [listing.plugin for listing in registry.listings()], ids=str)
def test_every_installed_plugin_passes_the_conformance_kit(plugin, request):
    if plugin.name == "pretrained":
        request.getfixturevalue("pretrained")  # Skips without the extra or the weights.
    conformance.check(plugin)
