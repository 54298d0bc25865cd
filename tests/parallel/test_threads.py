import multiprocessing
import signal
import threading
import time
import weakref

import numpy as np
import pytest

from boostlocal.core import pixels
from boostlocal.parallel.threads import even_runs, map_threads


def threads_that_meet(count):
    """Each item waits for the others, so each has a thread of its own."""
    barrier = threading.Barrier(count, timeout=60)

    def meet(_):
        barrier.wait()
        return threading.current_thread()

    return set(map_threads(meet, range(count), count))


def test_threads_keep_the_order_and_pass_on_an_error():
    assert map_threads(lambda n: n * n, range(50), 3) == [n * n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda n: 1 / (n - 30), range(50), 3)


def test_a_later_call_uses_the_same_threads():
    assert threads_that_meet(3) == threads_that_meet(3)


def test_work_may_share_itself_out_again():
    assert map_threads(lambda _: len(threads_that_meet(3)), range(8), 4) == [3] * 8


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_leaves_no_helper_at_work():
    main, barrier, done = threading.current_thread(), threading.Barrier(2, timeout=60), []

    def work(_):
        barrier.wait()
        if threading.current_thread() is not main:
            time.sleep(0.05)
            signal.pthread_kill(main.ident, signal.SIGINT)
            time.sleep(0.05)
            done.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            map_threads(work, range(2), 2)
    finally:
        signal.signal(signal.SIGINT, before)
    assert done


def test_a_sleeping_thread_keeps_nothing_alive():
    images = [np.zeros(9), np.zeros(9)]
    kept = weakref.ref(images[1])
    map_threads(np.sum, images, 2)
    del images
    assert kept() is None


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_sleeping_threads_end_before_a_fork_and_both_sides_start_new_ones():
    before = threads_that_meet(3)
    child = multiprocessing.get_context("fork").Process(target=threads_that_meet, args=(3,))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
    assert [one for one in before if one.is_alive()] == [threading.current_thread()]
    assert len(threads_that_meet(3)) == 3


@pytest.mark.parametrize(
    ("count", "threads", "lengths"),
    [(0, 2, []), (9, 4, [9]), (11, 4, [5, 6]), (25, 1, [12, 13]), (44, 2, [11] * 4)],
)
def test_runs_are_even_and_within_their_bounds(count, threads, lengths):
    runs = [range(count)[run] for run in even_runs(count, threads, 5, 20)]
    assert list(map(len, runs)) == lengths
    assert [row for run in runs for row in run] == list(range(count))


@pytest.mark.parametrize("shape", [(1100, 1000, 3), (2, 600_000, 3), (1, 1_100_000, 3)])
def test_threads_do_not_change_the_channels_of_a_large_image(shape):
    rgb = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert np.array_equal(pixels.to_channels(rgb, True, 3), pixels.to_channels(rgb, True))
