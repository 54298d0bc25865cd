"""Runs the command in this process."""

import csv

from click.testing import CliRunner

from boostlocal.cli import main

QUICK = ["--samples", "500", "--effort", "0.2", "--mining", "0.02"]


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))
