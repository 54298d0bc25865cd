import sys

import numpy as np
import pytest
from builders import assert_same, tiny_detector

import boostlocal
from boostlocal import plugin
from boostlocal.plugin import PluginError, Response, conformance, registry
from boostlocal.plugin.probes import Brightness
from boostlocal.shapes import scene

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


def test_a_broken_plugin_is_named_and_the_others_load(install):
    install("a_broken_one", "import not_installed_anywhere")
    with pytest.warns(RuntimeWarning, match="a_broken_one.*not_installed_anywhere"):
        assert plugin.find(plugin.FeatureType, "hog").name == "hog"


def test_a_model_of_built_in_parts_loads_without_importing_installed_plugins(install):
    install("a_slow_one", "")
    feature = next(boostlocal.load("face").model.cascades[0].features())
    assert "a_slow_one" not in sys.modules
    assert plugin.find(plugin.FeatureType, feature.type.name) is feature.type
    assert "a_slow_one" in sys.modules


def test_clashing_names_are_an_error_that_names_both_sources(install):
    install("a_rival", RIVAL)
    with pytest.raises(PluginError, match="'blb' is offered by both a_rival and boostlocal"):
        plugin.find(plugin.FeatureType, "blb")


def test_a_plugin_registered_by_hand_trains_and_is_named_when_it_is_gone(registered, tmp_path):
    kind = Brightness(Response("number"))
    registered(kind)
    tiny_detector(kind.name).save(tmp_path / "m")
    assert boostlocal.load(tmp_path / "m").model.cascades[0].weaks[0].features[0].type is kind
    plugin.unregister(kind)
    with pytest.raises(ValueError, match="probe-number"):
        boostlocal.load(tmp_path / "m")


CELL = """
class Corner(Brightness):
    def respond(self, parameters, windows):
        return {sign} * super().respond(parameters, windows)

kind = Corner(Response("number"))
"""


def run_cell(sign, module="__main__"):
    names = {"__name__": module, "Brightness": Brightness, "Response": Response}
    exec(CELL.format(sign=sign), names)
    return names["kind"]


def every_window(detector):
    found = detector.detect(scene(9, size=(100, 90))[0], merge=False, threshold=-np.inf)
    assert len(found)
    return found


def test_a_redefined_plugin_serves_new_detectors_and_leaves_old_ones_alone(registered):
    registered(run_cell(1))
    old = tiny_detector("probe-number")
    before = every_window(old)
    second = registered(run_cell(-1))
    new = tiny_detector("probe-number")
    assert {feature.type for feature in new.model.cascades[0].features()} == {second}
    assert_same(every_window(old), before)


def test_a_plugin_from_another_module_replaces_one_only_after_unregister(registered):
    first, other = registered(run_cell(1)), run_cell(1, "a_library")
    with pytest.raises(PluginError, match="already registered from the module __main__"):
        plugin.register(other)
    assert plugin.find(plugin.FeatureType, first.name) is first
    plugin.unregister(other)
    assert registered(other) is plugin.find(plugin.FeatureType, first.name)


def test_an_installed_plugin_is_neither_replaced_nor_unregistered():
    installed = plugin.find(plugin.FeatureType, "blb")
    with pytest.raises(PluginError, match="already offered by boostlocal"):
        plugin.register(type(installed)())
    plugin.unregister(installed)
    assert plugin.find(plugin.FeatureType, "blb") is installed


def test_one_name_given_twice_registers_nothing():
    with pytest.raises(PluginError, match="given twice"):
        plugin.register(run_cell(1), run_cell(-1))
    with pytest.raises(PluginError, match="no feature plugin named"):
        plugin.find(plugin.FeatureType, "probe-number")


def test_a_later_version_opens_a_model_only_if_it_reads_the_stored_one(registered, tmp_path):
    registered(run_cell(1))
    detector = tiny_detector("probe-number")
    detector.save(tmp_path / "m")
    later = registered(run_cell(1))
    later.version, later.reads_versions = 3, (2,)
    with pytest.raises(ValueError, match=r"version 1 of feature 'probe-number'"):
        boostlocal.load(tmp_path / "m")
    later.reads_versions = (1, 2)
    assert_same(every_window(boostlocal.load(tmp_path / "m")), every_window(detector))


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
        tiny_detector("probe-number")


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
