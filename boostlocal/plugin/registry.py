"""Finds plugins: those behind the `boostlocal` entry points, and those registered by hand."""

import threading
import warnings
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

from boostlocal.plugin import hooks
from boostlocal.plugin.base import Plugin, PluginError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_BY_HAND = "this program"
_BUILT_IN = "boostlocal.builtin"
_BUNDLED = "boostlocal_plugins."


class Listing(NamedTuple):
    plugin: Plugin
    source: str


def key_of(plugin: Plugin) -> tuple[str, str]:
    """A plugin's kind and name, or an error if it lacks either."""
    name = getattr(plugin, "name", None)
    if not isinstance(plugin, tuple(hooks.HOOK_OF)) or not isinstance(name, str):
        raise PluginError(f"{plugin!r} is not a named instance of one of the five kinds")
    if name != name.lower() or len(name.replace(",", " ").split()) != 1:
        raise PluginError(f"a plugin's name is one word in lower case, unlike {name!r}")
    return plugin.kind, name


class Registry:
    """Plugins by kind and name. A name that two offer is an error when it is asked for."""

    def __init__(self) -> None:
        self._listings: dict[tuple[str, str], list[Listing]] = {}
        self._lock = threading.RLock()
        self._unloaded: list[EntryPoint] | None = None
        self._built_in: dict[tuple[str, str], Plugin] | None = None

    def add(self, plugin: Plugin, source: str) -> None:
        self._listings.setdefault(key_of(plugin), []).append(Listing(plugin, source))

    def remove(self, plugin: Plugin, source: str) -> None:
        """Drop what this source offers under the plugin's kind and name."""
        listings = self._listings.get(key_of(plugin), [])
        listings[:] = [listing for listing in listings if listing.source != source]

    def built_in(self) -> dict[tuple[str, str], Plugin]:
        """The core's own plugins, which are found without searching the installed packages."""
        with self._lock:
            if self._built_in is None:
                offers = _offers_of(import_module(_BUILT_IN), _BUILT_IN)
                self._built_in = {key_of(plugin): plugin for plugin in offers}
            return self._built_in

    def listings(self, kind: str, name: str | None = None) -> list[Listing]:
        with self._lock:
            if self._unloaded is None:
                from importlib.metadata import entry_points  # It is slow to import.

                entries = sorted(entry_points(group=hooks.PROJECT), key=lambda e: e.value)
                self._unloaded = [entry for entry in entries if entry.module.startswith(_BUNDLED)]
                for entry in entries:
                    if not entry.module.startswith(_BUNDLED):
                        self._load(entry)
            # The bundled plugins are slow to import, and share no name with the built-in ones.
            found = self._listings.get((kind, name or ""), [])
            if not any(listing.source == hooks.PROJECT for listing in found):
                while self._unloaded:
                    self._load(self._unloaded.pop(0))
        if name is not None:
            return list(self._listings.get((kind, name), []))
        return [
            one for key, all_ in sorted(self._listings.items()) if key[0] == kind for one in all_
        ]

    def _load(self, entry: "EntryPoint") -> None:
        try:
            is_ours = entry.value == _BUILT_IN
            for plugin in (
                self.built_in().values() if is_ours else _offers_of(entry.load(), entry.name)
            ):
                self.add(plugin, entry.dist.name if entry.dist else entry.value)
        except Exception as error:
            message = f"plugin {entry.name!r} ({entry.value}) failed to load: {error!r}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)


def _offers_of(module: ModuleType, name: str) -> list[Plugin]:
    # A manager for each module, so that a broken one leaves no trace.
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(module, name)
    manager.check_pending()
    offers = [getattr(manager.hook, hook)() for hook in hooks.HOOK_OF.values()]
    return [plugin for results in offers for some in results for plugin in some]


_REGISTRY = Registry()


def register(*plugins: Plugin) -> None:
    """Add plugins for this process, without packaging them.

    A plugin replaces one of its kind and name that was registered before, if both classes come
    from one module. So a notebook's cell can be edited and run again. Detectors that are already
    in memory keep the earlier definition.
    """
    keys = [key_of(plugin) for plugin in plugins]
    for plugin, key in zip(plugins, keys, strict=True):
        if keys.count(key) > 1:
            raise PluginError(f"{plugin} is given twice; rename one")
        for other, source in _REGISTRY.listings(*key):
            module = type(other).__module__
            if source != _BY_HAND:
                raise PluginError(f"{plugin} is already offered by {source}; rename it")
            if module != type(plugin).__module__:
                raise PluginError(
                    f"{plugin} is already registered from the module {module}; "
                    "rename it, or call `unregister` on it first"
                )
    unregister(*plugins)
    for plugin in plugins:
        _REGISTRY.add(plugin, _BY_HAND)


def unregister(*plugins: Plugin) -> None:
    """Undo `register` for these plugins' kinds and names. Installed plugins stay."""
    for plugin in plugins:
        _REGISTRY.remove(plugin, _BY_HAND)


def listings() -> list[Listing]:
    """Every plugin with where it comes from, by kind and then by name."""
    return [listing for base in hooks.HOOK_OF for listing in _REGISTRY.listings(base.kind)]


def every(base: type[Plugin]) -> list[Any]:
    """Every plugin of one kind, such as `FeatureType`, by name."""
    return [listing.plugin for listing in _REGISTRY.listings(base.kind)]


def find(base: type[Plugin], name: str) -> Any:
    """The plugin of one kind, such as `FeatureType`, with this name."""
    found = _REGISTRY.listings(base.kind, str(name).strip().lower())
    if len(found) > 1:
        sources = " and ".join(listing.source for listing in found)
        raise PluginError(f"{found[0].plugin} is offered by both {sources}; uninstall one")
    if not found:
        known = ", ".join(plugin.name for plugin in every(base)) or "none"
        raise PluginError(f"no {base.kind} plugin named {name!r} is installed; there are: {known}")
    return found[0].plugin


def find_stored(base: type[Plugin], name: str) -> Any:
    """As `find`, for a name in a file. A model of built-in parts waits for no other package."""
    return _REGISTRY.built_in().get((base.kind, name)) or find(base, name)
