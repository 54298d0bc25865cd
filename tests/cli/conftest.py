import pytest
from PIL import Image

from boostlocal.cli.demo import _write_scenes


@pytest.fixture
def photos(tmp_path, portrait, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in" / "deep").mkdir(parents=True)
    for name in ("in/a é.jpg", "in/deep/b.png"):
        Image.fromarray(portrait).save(name)
    return tmp_path / "in"


@pytest.fixture
def labelled(tmp_path):
    _write_scenes(tmp_path / "signs", range(10))
    return tmp_path / "signs"
