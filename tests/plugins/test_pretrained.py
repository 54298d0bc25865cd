"""The pretrained network against a plain statement of it, in models, and with bad weights."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import glyphs
import numpy as np
import pytest
import safetensors.numpy
from boostlocal_plugins.pretrained import mobilenet, quantisation, runtime, weights
from builders import assert_same
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import boostlocal
from boostlocal.core import pixels
from boostlocal.io import container, model_file
from boostlocal.plugin import Context, FeatureType, Images, Windows, find
from boostlocal.training.second_stage import looks
from boostlocal.training.second_stage.schedule import SCHEDULES, schedule_for

STRIDED = ("conv_stem", "blocks.0.0.conv", "blocks.1.0.conv", "2.0.dw_mid.conv")


def convolved(x, kernel, step):
    side = kernel.shape[-1]
    padded = np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)])
    patches = sliding_window_view(padded, (side, side), axis=(0, 1))[::step, ::step]
    if kernel.shape[1] == 1:
        return (patches * kernel[:, 0]).sum(axis=(3, 4))
    return np.tensordot(patches, kernel, [(2, 3, 4), (1, 2, 3)])


def reference_outputs(tensors, rgb):
    """The network on one 96 x 96 image, read from the published tensors alone."""

    def layer(x, name, norm, rectify=True):
        kernel = tensors[f"{name}.weight"].astype(float)
        x = convolved(x, kernel, 2 if name.endswith(STRIDED) else 1)
        x = (x - tensors[f"{norm}.running_mean"]) / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
        x = x * tensors[f"{norm}.weight"] + tensors[f"{norm}.bias"]
        return np.maximum(x, 0) if rectify else x

    x = layer((rgb / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225), "conv_stem", "bn1")
    for block in ("0.0", "0.1", "1.0", "1.1"):
        x = layer(x, f"blocks.{block}.conv", f"blocks.{block}.bn1")
    for block in range(5):
        before = x
        for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj"):
            name = f"blocks.2.{block}.{part}"
            if f"{name}.conv.weight" in tensors:
                x = layer(x, f"{name}.conv", f"{name}.bn", part in ("pw_exp", "dw_mid"))
        x = x + before if block else x
    means, gains = (
        np.array([tensors[f"blocks.2.{block}.pw_proj.bn.{name}"] for block in range(5)])
        for name in ("bias", "weight")
    )
    return ((x - means.sum(axis=0)) / np.linalg.norm(gains, axis=0)).ravel()


def reference_bytes(layers, ycbcr):
    """The rounded network on one 96 x 96 image, in whole numbers."""
    x = ycbcr.transpose(1, 2, 0) - 128.0
    for block in mobilenet.BLOCKS:
        before = x
        for layer in block.layers:
            kernel, biases, scales, zero = layers[layer]
            sums = convolved(x, kernel.astype(float), layer.stride) + biases
            x = np.rint(sums.astype(np.float32) * scales).clip(-zero, 255 - zero)
        x = (x + before).clip(-128, 127) if block.residual else x
    return x.ravel()


def outputs_of(kind, channels):
    windows = Windows.of_crops(channels[None])
    whole = (0, 0, *windows.size)
    context = Context(windows.size, whole, None, len(channels) == 3, coverage=1.0)
    return windows.responses(kind, kind.propose(context, 1)).ravel()


@pytest.fixture(scope="module")
def published(pretrained):
    return weights.locate()


@pytest.fixture(scope="module")
def detector(pretrained):
    return glyphs.trained(glyphs.photos(range(16), glyphs.THREE), preset="pretrained", samples=400)


@pytest.fixture(scope="module")
def photos():
    return glyphs.photos(range(100, 108), glyphs.THREE)


@pytest.fixture
def no_weights(monkeypatch, tmp_path):
    """An empty folder, named as the one that holds the weights."""
    monkeypatch.setenv("BOOSTLOCAL_WEIGHTS", str(tmp_path))
    return tmp_path


def train_on_nothing():
    """The weights are checked before the data is looked for."""
    boostlocal.train("no-such-folder", preset="pretrained")


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_outputs_match_a_numpy_statement_of_the_network(pretrained, published, portrait, mode):
    image = np.array(Image.fromarray(portrait).convert(mode).resize((96, 96)))
    channels = pixels.to_channels(image, mode == "RGB")
    # The colours as the product holds them, so that their rounding to bytes is no difference.
    grey, blue, red = pixels.to_channels(image, True).astype(float) - [[[0]], [[128]], [[128]]]
    rgb = np.dstack([1.402 * red, -0.344136 * blue - 0.714136 * red, 1.772 * blue])
    rgb += grey[..., None]
    assert np.abs(rgb - image.reshape(96, 96, -1)).max() < 3
    expected = reference_outputs(safetensors.numpy.load_file(published), rgb)
    errors = outputs_of(pretrained, channels) - expected
    assert np.linalg.norm(errors) < 0.25 * np.linalg.norm(expected)  # Bytes are coarse.


def test_onnx_runtime_computes_the_rounded_network(pretrained, portrait):
    channels = pixels.to_channels(np.array(Image.fromarray(portrait).resize((96, 96))), True)
    expected = reference_bytes(quantisation.rounded_layers(pretrained.shared), channels)
    found = outputs_of(pretrained, channels) / quantisation.SIGNED_STEP
    # A tie may round either way, and later layers spread that.
    assert np.abs(found - expected).mean() < 2


@pytest.mark.parametrize("size", [(40, 56), (200, 150), (40, 300)])
def test_a_window_of_any_size_is_stretched_as_pillow_does_it(pretrained, portrait, size):
    image = Image.fromarray(portrait).convert("L").resize(size)
    stretched = image.resize((96, 96), Image.Resampling.BILINEAR)
    found, expected = (outputs_of(pretrained, np.array(one)[None]) for one in (image, stretched))
    assert np.corrcoef(found, expected)[0, 1] > 0.995


def test_the_last_parts_are_the_means_of_the_quarters_and_of_the_whole(pretrained, portrait):
    channels = pixels.to_channels(portrait[:64, :64], True)
    cells = outputs_of(pretrained, channels).reshape(2, 3, 2, 3, -1)
    rows = np.int32([(part, 1) for part in range(36, 41)])
    expected = [*cells.mean(axis=(1, 3)).reshape(4, -1), cells.mean(axis=(0, 1, 2, 3))]
    found = Windows.of_crops(channels[None]).responses(pretrained, rows)[:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_windows_in_a_scene_get_the_outputs_of_their_crops(pretrained, portrait):
    scene, rows = pixels.to_channels(portrait, True), np.array([[3, 1], [18, 0]], np.int32)
    x, y = np.array([0, 0, 50]), np.array([0, 30, 9])
    windows = Windows(Images(scene[None]), np.zeros(3), x, y, (40, 32))
    crops = np.array([scene[:, b : b + 32, a : a + 40] for a, b in zip(x, y, strict=True)])
    expected = Windows.of_crops(crops).responses(pretrained, rows)
    assert np.array_equal(windows.take([0]).responses(pretrained, rows), expected[:, :1])
    assert np.array_equal(windows.responses(pretrained, rows), expected)


def test_the_preset_finds_and_labels_new_objects(detector, photos):
    assert boostlocal.evaluate(detector, photos).average_precision > 0.85


def test_only_the_last_look_runs_the_network(detector):
    stage = detector.model.second_stage
    used = [any(f.type.name == "pretrained" for f in look.features) for look in stage.looks]
    assert used == [False, False, True]


def test_the_last_look_convolves_the_cells_of_the_network(detector):
    look = detector.model.second_stage.looks[-1]
    assert looks._groups_of(look)[-1] == (6, 6, 96)
    assert len(np.unique(look.ranges[-36:], axis=0)) == 1


def test_the_order_of_the_look_features_keeps_no_cheap_type_from_the_early_looks():
    costly, cheap = (find(FeatureType, name) for name in ("pretrained", "channels"))
    used = [plan.among([costly, cheap]) for plan in schedule_for(3, [costly, cheap])]
    assert used == [[cheap], [cheap], [costly, cheap]]
    assert schedule_for(3, [cheap]) == list(SCHEDULES[3])


def test_a_saved_model_holds_the_layers_once_and_needs_no_weights(detector, photos, no_weights):
    detector.save(path := no_weights / "glyphs.blm")
    assert path.stat().st_size < 2.5e6  # The layers alone take 1 MB.
    image = photos.photos[0].image
    for copy in (boostlocal.load(path), pickle.loads(pickle.dumps(detector))):
        assert_same(copy.detect(image), detector.detect(image))


def test_detections_do_not_depend_on_the_thread_count(detector, photos):
    image = np.hstack([photo.image for photo in photos])
    assert_same(*(detector.detect(image, threshold=0, n_threads=count) for count in (1, 3)))


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux")
def test_the_network_starts_no_thread_of_its_own(pretrained):
    before = set(os.listdir("/proc/self/task"))
    kind = pretrained.restored(pretrained.shared)
    outputs_of(kind, np.zeros((3, 64, 64), np.uint8))
    assert set(os.listdir("/proc/self/task")) <= before


def test_the_estimators_learn_from_one_pass_over_each_crop(pretrained, tmp_path, monkeypatch):
    pytest.importorskip("sklearn")
    rng, (y, x) = np.random.default_rng(0), np.ogrid[-16:16, -16:16]
    radii = rng.uniform(4, 14, 120)
    crops = 120 * (np.hypot(x, y) < radii[:, None, None]) + rng.integers(0, 60, (120, 32, 32))
    crops, large, seen, describe = crops.astype(np.uint8), radii > 9, [], runtime.Network.describe
    monkeypatch.setattr(
        runtime.Network, "describe", lambda own, some: seen.extend(some) or describe(own, some)
    )
    sorter = boostlocal.BoostedClassifier("pretrained", steps=12).fit(crops[:80], large[:80])
    assert len(seen) == 80
    assert sorter.score(crops[80:], large[80:]) > 0.85
    gauge = boostlocal.BoostedRegressor("pretrained", steps=6).fit(crops[:80], radii[:80])
    assert gauge.score(crops[80:], radii[80:]) > 0.9
    gauge.save(path := tmp_path / "gauge.blm")
    assert path.stat().st_size < 1.6e6
    assert np.array_equal(type(gauge).load(path).predict(crops[80:]), gauge.predict(crops[80:]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda array: array[:-1], "float32 weights"),
        (lambda array: array.astype(np.float64), "float32 weights"),
        (lambda array: array * 1e9, "a weight is"),
        (lambda array: None, "weights are missing"),
    ],
)
def test_a_model_with_bad_layers_is_refused(detector, pretrained, monkeypatch, change, message):
    monkeypatch.setattr(pretrained, "shared", change(pretrained.shared))
    with pytest.raises(container.ModelFileError, match=f"'pretrained' refuses.*{message}"):
        model_file.decode(model_file.encode(detector.model))


@pytest.mark.parametrize("weight", [0, -1, 1e4, 1e-40])
def test_senseless_stored_weights_still_give_finite_outputs(pretrained, portrait, weight):
    kind = pretrained.restored(np.full_like(pretrained.shared, weight))
    assert np.isfinite(outputs_of(kind, pixels.to_channels(portrait[:64, :64], True))).all()


def test_a_model_cannot_ask_for_many_networks(detector, pretrained):
    stage = detector.model.second_stage
    first, last = stage.looks[-1].features[:-1], stage.looks[-1].features[-1]
    other = replace(last, type=pretrained.restored(pretrained.shared.copy()))
    changed = (*stage.looks[:-1], replace(stage.looks[-1], features=(*first, other)))
    model = replace(detector.model, second_stage=replace(stage, looks=changed))
    with pytest.raises(container.ModelFileError, match="more than one shared array"):
        model_file.decode(model_file.encode(model))


@pytest.mark.parametrize("missing", ["onnxruntime", "onnx"])
def test_without_the_extra_the_error_says_what_to_install(detector, monkeypatch, missing):
    stored = pickle.dumps(detector)
    monkeypatch.setitem(sys.modules, missing, None)
    for action in (train_on_nothing, lambda: pickle.loads(stored)):
        with pytest.raises(ImportError, match="extra `pretrained`: run `pip install onnxruntime"):
            action()


def test_weights_come_from_a_named_folder_without_the_hub(
    pretrained, published, no_weights, monkeypatch
):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(FileNotFoundError, match=r"there is no file .*model\.safetensors"):
        train_on_nothing()
    (no_weights / "model.safetensors").write_bytes(published.read_bytes())
    assert np.array_equal(find(FeatureType, "pretrained").prepared().shared, pretrained.shared)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda data: data[:1000], "1,000 bytes"), (lambda data: data[:-4] + bytes(4), "checksum")],
)
def test_truncated_or_wrong_weights_are_refused_by_name(published, no_weights, damage, cause):
    (no_weights / "model.safetensors").write_bytes(damage(published.read_bytes()))
    with pytest.raises(ValueError, match=rf"model\.safetensors is damaged.*{cause}"):
        train_on_nothing()


def test_offline_and_without_weights_training_says_how_to_supply_them(pretrained, tmp_path):
    changes = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "BOOSTLOCAL_WEIGHTS": ""}
    shapes = tmp_path / "shapes"
    shapes.mkdir()
    Image.new("RGB", (64, 64)).save(shapes / "a.png")
    (shapes / "a.txt").write_text("0 0.5 0.5 0.5 0.5")
    command = ["train", shapes, "-o", tmp_path / "a.blm", "--preset", "pretrained"]
    done = subprocess.run(
        [sys.executable, "-m", "boostlocal", *command],
        env=os.environ | changes,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert f"Downloading {weights.REPOSITORY} (15 MB" in done.stderr
    assert "set the environment variable BOOSTLOCAL_WEIGHTS" in done.stderr
    assert "Traceback" not in done.stderr


def test_listing_the_plugins_imports_nothing_of_the_extra():
    code = (
        "import sys; from boostlocal.plugin import registry; registry.listings();"
        "assert not {'onnx', 'onnxruntime', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("setting", [{"looks": 0}, {"refine": False}, {"features": "blb,def"}])
def test_the_preset_never_falls_back_to_a_model_without_the_network(setting):
    with pytest.raises(ValueError, match="'pretrained' needs a second stage"):
        boostlocal.train("no-such-folder", preset="pretrained", **setting)
