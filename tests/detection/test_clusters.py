"""A real Dask cluster, on loopback."""

import os
import signal
import socket
import sys

import pytest
from builders import QUICK, assert_same, signs
from PIL import Image

import boostlocal
from boostlocal.detection import workers
from boostlocal.io import model_file

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", silence_logs=50, **options) as started:
        yield started


@pytest.fixture
def paths(tmp_path, portrait):
    found = [tmp_path / f"{i}.bmp" for i in range(40)]
    for i, path in enumerate(found):
        Image.fromarray(portrait[i : 250 + i, 100:350]).save(path)
    return found


@pytest.mark.parametrize("on_cluster", [False, True])
def test_an_unreadable_file_is_named_and_the_rest_are_kept(face, paths, cluster, on_cluster):
    paths[3].write_text("no picture")
    results = list(
        face.detect_many(paths, scheduler=cluster.scheduler_address if on_cluster else None)
    )
    assert "3.bmp" in str(results[3])
    for path, found in zip(paths[4:], results[4:], strict=True):
        assert_same(found, face.detect(path))


def test_mining_on_a_cluster_gives_the_same_model(cluster):
    data = signs(range(10))
    alone = boostlocal.train(data, **QUICK)
    shared = boostlocal.train(data, scheduler=cluster.scheduler_address, **QUICK)
    assert model_file.encode(shared.model) == model_file.encode(alone.model)


class Fatal(os.PathLike):
    """A path that kills the first process that opens it."""

    def __init__(self, path):
        self.path, self.mark = path, path.with_suffix(".killed")

    def __fspath__(self):
        if not self.mark.exists():
            self.mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return str(self.path)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_results_are_the_same_when_a_worker_is_killed_midway(face, paths, cluster):
    pytest.importorskip("cloudpickle").register_pickle_by_value(sys.modules[__name__])
    fatal = Fatal(paths[20])
    sent = [*paths[:20], fatal, *paths[21:]]
    results = list(face.detect_many(sent, scheduler=cluster.scheduler_address))
    assert fatal.mark.exists()
    for path, found in zip(paths, results, strict=True):
        assert_same(found, face.detect(path))


def test_a_scheduler_that_does_not_answer_is_named(face, paths, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"no Dask scheduler answered at {address}"):
            list(face.detect_many(paths, scheduler=address))
