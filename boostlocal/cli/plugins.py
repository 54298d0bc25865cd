"""boostlocal plugins"""

import click

from boostlocal.core import _simd
from boostlocal.plugin import registry


@click.command()
def plugins() -> None:
    """List the installed plugins."""
    listings = registry.listings()
    width = max((len(listing.plugin.name) for listing in listings), default=0)
    for plugin, source in listings:
        origin = "" if source == "boostlocal" else f" (from {source})"
        click.echo(f"{plugin.kind:<10}{plugin.name:<{width}}  {plugin.summary}{origin}")
    click.echo(f"\nKernels: {_simd.current()} (this CPU runs {', '.join(_simd.supported())})")
    for plugin, _ in listings:
        registry.find(type(plugin), plugin.name)  # Raises if two plugins share the name.
