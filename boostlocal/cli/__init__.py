"""The boostlocal command."""

import warnings
from importlib import import_module
from typing import Any

import click

from boostlocal import __version__
from boostlocal.cli.progress import say
from boostlocal.io.addresses import without_passwords

_COMMANDS = ("train", "detect", "evaluate", "track", "inspect", "plugins", "demo")


class _Commands(click.Group):
    """Imports a command when it is asked for, and turns expected errors into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        known = cmd_name in _COMMANDS
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if known else None

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (ValueError, OSError, ImportError) as error:
                raise click.ClickException(without_passwords(str(error))) from error
            except click.ClickException as error:  # It may quote a misplaced address.
                object.__setattr__(error, "message", without_passwords(error.message))
                raise


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Warning: {message}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="boostlocal")
def main() -> None:
    """Train boosted object detectors, and run them fast on a CPU."""
