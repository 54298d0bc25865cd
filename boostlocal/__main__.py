"""Lets `python -m boostlocal` stand for the command."""

from boostlocal.cli import main

main(prog_name="boostlocal")
