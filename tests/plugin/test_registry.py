import numpy as np
import pytest
from builders import QUICK, signs

import boostlocal
from boostlocal import plugin
from boostlocal.plugin import PluginError, Response, conformance, registry
from boostlocal.plugin.probes import Brightness

RIVAL = """
from boostlocal.builtin.features.binary.blb import BoostedLocalBinary
from boostlocal.plugin import hookimpl

@hookimpl
def register_features():
    return [BoostedLocalBinary()]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a one-module distribution, for a registry that has not loaded yet."""

    def install_module(name, source):
        info = tmp_path / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[boostlocal]\n{name} = {name}\n")
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(registry, "_REGISTRY", registry.Registry())

    return install_module


@pytest.fixture
def registered():
    added = []
    yield lambda one: (plugin.register(one), added.append(one))
    plugin.unregister(*added)


def test_a_broken_plugin_is_named_and_the_others_load(install):
    install("a_broken_one", "import not_installed_anywhere")
    with pytest.warns(RuntimeWarning, match="a_broken_one.*not_installed_anywhere"):
        assert boostlocal.load("face").labels == ("face",)


def test_clashing_names_are_an_error_that_names_both_sources(install):
    install("a_rival", RIVAL)
    with pytest.raises(PluginError, match="'blb' is offered by both a_rival and boostlocal"):
        plugin.find(plugin.FeatureType, "blb")


def test_a_plugin_registered_by_hand_trains_and_is_named_when_it_is_gone(registered, tmp_path):
    kind = Brightness(Response("number"))
    registered(kind)
    boostlocal.train(signs(range(6)), features=kind.name, **QUICK | {"steps": 3}).save(
        tmp_path / "m"
    )
    assert boostlocal.load(tmp_path / "m").model.cascades[0].weaks[0].features[0].type is kind
    plugin.unregister(kind)
    with pytest.raises(ValueError, match="probe-number"):
        boostlocal.load(tmp_path / "m")


def spoilt(spoil):
    class Spoilt(Brightness):
        """Breaks a promise."""

        def respond(self, parameters, windows):
            return spoil(super().respond(parameters, windows), windows)

    return Spoilt(Response("number"))


@pytest.mark.parametrize(
    ("spoil", "cause"), [(lambda r, _: r[:, 1:], "shape"), (lambda r, _: r * np.nan, "NaN")]
)
def test_a_plugin_that_gives_nonsense_is_named(registered, spoil, cause):
    registered(spoilt(spoil))
    with pytest.raises(PluginError, match=f"'probe-number' gave .*{cause}"):
        boostlocal.train(signs(range(6)), features="probe-number", **QUICK)


@pytest.mark.parametrize(
    ("spoil", "promise"),
    [
        (lambda r, _: r - r.mean(), "alike in any batch"),
        (lambda r, w: r + w.x, "wherever the window lies"),
    ],
)
def test_the_conformance_kit_catches_broken_promises(spoil, promise):
    with pytest.raises(AssertionError, match=promise):
        conformance.check(spoilt(spoil))
