"""What users stored with a release opens in every later one, and gives the same results.

The files and their outputs come from `store.py`. They are never made again: if a test here
fails, the code is wrong.
"""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from release.outputs import opened, outputs_of, train_on_crops

HERE = Path(__file__).parent


def stored(*patterns):
    paths = sorted(path for pattern in patterns for path in HERE.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


def assert_gives_recorded_outputs(model, path):
    outputs = outputs_of(model, path.parent, path.stem)
    with np.load(path.with_suffix(".npz")) as recorded:
        for name, expected in recorded.items():
            actual = np.asarray(outputs[name])
            assert actual.shape == expected.shape, name
            if expected.dtype.kind == "f":
                # Other builds of NumPy may round the last bits of a float32 differently.
                np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-6, err_msg=name)
            else:
                np.testing.assert_array_equal(actual, expected, err_msg=name)


# scikit-learn warns about every pickle from another version of itself.
@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@stored("*.blm", "*.pickle", "*.xml")
def test_a_stored_file_gives_the_outputs_of_its_release(path):
    assert_gives_recorded_outputs(opened(path), path)


@stored("*.blm")
def test_a_stored_model_loses_nothing_when_it_is_saved_and_pickled_again(path, tmp_path):
    opened(path).save(tmp_path / path.name)
    again = pickle.loads(pickle.dumps(opened(tmp_path / path.name)))
    assert_gives_recorded_outputs(again, path)


@stored("unfinished.ckpt")
@pytest.mark.parametrize("seed", [0, 1], ids=["its own run", "another run"])
def test_a_stored_checkpoint_is_refused_by_name_and_left_alone(path, tmp_path, seed):
    copy = Path(shutil.copy(path, tmp_path))
    with pytest.raises(ValueError, match=f"{copy.name}: it is from boostlocal {path.parent.name},"):
        train_on_crops(path.parent, checkpoint=copy, seed=seed)
    assert copy.read_bytes() == path.read_bytes()
    assert list(tmp_path.iterdir()) == [copy]
