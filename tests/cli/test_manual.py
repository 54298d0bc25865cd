"""The manual's commands and programs, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_page(name, folder):
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        command = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
        subprocess.run([*command, code], cwd=folder, env=os.environ | {"PATH": path}, check=True)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_tutorial_runs(tmp_path):
    run_page("tutorial.md", tmp_path)
    assert {"sign.blm", "report.html", "found.csv", "sign.png"} <= set(os.listdir(tmp_path))


def test_the_plugin_guides_feature_trains(tmp_path, capfd):
    run_page("plugins.md", tmp_path)
    assert "weak classifiers" in capfd.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
