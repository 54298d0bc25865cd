"""A real Dask cluster, on loopback."""

import os
import signal
import socket
from pathlib import Path

import pytest
from builders import QUICK, assert_same
from PIL import Image

import boostlocal
from boostlocal.cli.demo import _write_scenes
from boostlocal.io import model_file

distributed = pytest.importorskip("distributed")

QUIET_LOOPBACK = {
    "host": "127.0.0.1",
    "silence_logs": 50,
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **QUIET_LOOPBACK) as started:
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


@pytest.mark.parametrize("looks", [0, 1])
def test_mining_on_a_cluster_gives_the_same_model(cluster, tmp_path, monkeypatch, looks):
    monkeypatch.chdir(tmp_path)  # The workers stay in the folder in which they started.
    data = Path("signs")
    _write_scenes(data, range(10))
    settings = QUICK | {"looks": looks, "steps": 12, "samples": 300, "mining": 0.005}
    alone = boostlocal.train(data, **settings)
    shared = boostlocal.train(data, scheduler=cluster.scheduler_address, **settings)
    assert model_file.encode(shared.model) == model_file.encode(alone.model)


def fatal_path(path, deaths):
    """A path that kills the first processes that open it. A local class is pickled by value."""

    class Fatal(os.PathLike):
        def __fspath__(self):
            dead = len(list(path.parent.glob("*.killed")))
            if dead < deaths:
                path.with_name(f"{dead}.killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return str(path)

    return Fatal()


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_results_are_the_same_when_a_worker_is_killed_midway(face, paths, cluster):
    sent = [*paths[:20], fatal_path(paths[20], deaths=1), *paths[21:]]
    results = list(face.detect_many(sent, scheduler=cluster.scheduler_address))
    assert paths[20].with_name("0.killed").exists()
    for path, found in zip(paths, results, strict=True):
        assert_same(found, face.detect(path))


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_task_that_kills_every_worker_is_an_error(face, paths, cluster):
    with pytest.raises(ConnectionError, match="killed several workers"):
        list(face.detect_many([fatal_path(paths[0], 99)], scheduler=cluster.scheduler_address))


def test_a_package_that_the_workers_lack_is_named(face, cluster):
    class Foreign(os.PathLike):
        def __fspath__(self):
            return "a.jpg"

        def __reduce__(self):
            return __import__, ("absent_plugin",)

    with pytest.raises(ImportError, match=r"worker .* lacks a package .*absent_plugin"):
        list(face.detect_many([Foreign()], scheduler=cluster.scheduler_address))


def test_relative_paths_reach_workers_that_run_elsewhere(face, paths, cluster, monkeypatch):
    monkeypatch.chdir(paths[0].parent)
    names = [paths[0].name, Path(paths[1].name)]
    results = face.detect_many(names, scheduler=cluster.scheduler_address)
    for name, found in zip(names, results, strict=True):
        assert_same(found, face.detect(name))


def test_the_loss_of_the_last_worker_is_an_error(face, paths, monkeypatch):
    monkeypatch.setattr("boostlocal.parallel.cluster.WORKER_SECONDS", 0.5)
    one_worker = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with distributed.LocalCluster(**one_worker, **QUIET_LOOPBACK) as lone:
        results = face.detect_many(paths, scheduler=lone.scheduler_address)
        next(results)
        lone.scale(0)
        with pytest.raises(ConnectionError, match="the last worker"):
            list(results)


def test_a_scheduler_without_workers_is_named(face, paths, monkeypatch):
    monkeypatch.setattr("boostlocal.parallel.cluster.WORKER_SECONDS", 0.3)
    with (
        distributed.LocalCluster(n_workers=0, **QUIET_LOOPBACK) as empty,
        pytest.raises(ConnectionError, match="no worker of the scheduler"),
    ):
        list(face.detect_many(paths, scheduler=empty.scheduler_address))


def test_a_scheduler_that_does_not_answer_is_named(face, paths, monkeypatch):
    monkeypatch.setattr("boostlocal.parallel.cluster.CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"no Dask scheduler answered at {address}"):
            list(face.detect_many(paths, scheduler=address))
