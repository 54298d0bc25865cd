import contextlib
import os

import numpy as np
import pytest
import safetensors.numpy
from builders import assert_same, opened, places, random_detector

import boostlocal
from boostlocal.io import container, model_file
from boostlocal.shapes import scene

IMAGE = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
CONTENT = model_file.encode(random_detector(kinds=["blb", "lab", "blb-exact", "lbp-16-2"]).model)


def test_a_saved_model_detects_the_same_and_saves_to_the_same_bytes(sign_detector, tmp_path):
    sign_detector.save(tmp_path / "größe.blm")
    loaded = boostlocal.load(tmp_path / "größe.blm")
    assert_same(loaded.detect(scene(50)[0]), sign_detector.detect(scene(50)[0]))
    assert model_file.encode(loaded.model) == (tmp_path / "größe.blm").read_bytes()


def test_a_failed_write_leaves_the_old_file_and_no_litter(face, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    (tmp_path / "m.blm").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        face.save(tmp_path / "m.blm")
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("m.blm", b"old")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a boostlocal file"),
        (b"\x80\x04pickle", "not a boostlocal file"),
        (safetensors.numpy.save({"a": np.ones(3)}), "not a boostlocal file"),
        (CONTENT[:200], "cut short"),
        (CONTENT[:-1], "cut short"),
        (CONTENT[:-1] + bytes([CONTENT[-1] ^ 1]), "altered"),
        (CONTENT.replace(b"thing", b"think"), "altered"),
        (CONTENT.replace(b'format\\":2', b'format\\":7'), "upgrade"),
        (container.seal("checkpoint", {}, {}), "holds a checkpoint"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.blm").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.blm.*{cause}"):
        boostlocal.load(tmp_path / "bad.blm")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.blm", "wb") as file:
        file.truncate(container.MOST_BYTES + 1)
    with pytest.raises(ValueError, match="limit"):
        boostlocal.load(tmp_path / "huge.blm")


@pytest.mark.parametrize(
    ("change", "message"), [({"rare": 1}, "'rare' is installed"), ({"blb": 9}, "version 9")]
)
def test_a_missing_plugin_is_named(change, message):
    body, pools = opened(CONTENT)
    body["plugins"]["feature"] |= change
    with pytest.raises(ValueError, match=message):
        model_file.decode(container.seal("detector", body, pools))


def test_randomly_damaged_bytes_never_load():
    rng = np.random.default_rng(1)
    for _ in range(300):
        damaged = bytearray(CONTENT)
        damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        with pytest.raises(ValueError, match="cannot load"):
            model_file.decode(bytes(damaged))


def test_nonsense_under_a_valid_checksum_is_refused_or_runs_safely():
    rng, refused = np.random.default_rng(2), 0
    values = [-(2**31), -1, 0, 1, 3, 17, 255, 2**31 - 1, 1e29, 1e-9, None, "blb", "int8", [], {}]
    for _ in range(700):
        body, pools = opened(CONTENT)
        if rng.random() < 0.4:
            pools["int32"][rng.integers(len(pools["int32"]))] = values[rng.integers(8)]
        else:
            spots = list(places(body))
            node, key = spots[rng.integers(len(spots))]
            node[key] = values[rng.integers(len(values))]
        refused += 1
        with contextlib.suppress(container.ModelFileError):
            model = model_file.decode(container.seal("detector", body, pools))
            refused -= 1
            if model.scan.style == "boostlocal":
                assert np.isfinite(boostlocal.Detector(model).detect(IMAGE).xyxy).all()
    assert 300 < refused < 700
