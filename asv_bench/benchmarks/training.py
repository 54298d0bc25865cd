"""Short, whole training runs on generated scenes."""

import subprocess
import sys
import time
from contextlib import ExitStack

import boostlocal
from boostlocal.parallel.threads import thread_count
from boostlocal.shapes import scene


class Signs:
    params = [1, 2]
    param_names = ["threads"]
    number, repeat, rounds, warmup_time, timeout = 1, 2, 1, 0, 300

    def setup(self, _):
        self.data = boostlocal.Dataset.from_arrays(*zip(*map(scene, range(40)), strict=True))

    def time_train(self, threads):
        boostlocal.train(self.data, samples=2000, n_threads=threads, progress=False)

    def peakmem_train(self, threads):
        self.time_train(threads)


class BusyMachine:
    """Rich features use BLAS, whose threads would spin while they wait for a core."""

    timeout = 300

    def setup(self):
        self.data = boostlocal.Dataset.from_arrays(*zip(*map(scene, range(12)), strict=True))

    def cpu_seconds(self, threads=None):
        settings = {"features": "hog,sift", "looks": 0, "steps": 8, "samples": 500}
        start = time.process_time()
        boostlocal.train(self.data, **settings, n_threads=threads, progress=False)
        return time.process_time() - start

    def track_cpu_time_beside_busy_programs_over_one_thread(self):
        # One thread's CPU time does not depend on what else runs. The first run imports plugins.
        alone = min(self.cpu_seconds(threads=1) for _ in range(2))
        with ExitStack() as programs:
            for _ in range(thread_count(None)):
                spinning = subprocess.Popen([sys.executable, "-c", "while True: pass"])
                programs.enter_context(spinning)
                programs.callback(spinning.kill)
            return self.cpu_seconds() / alone

    track_cpu_time_beside_busy_programs_over_one_thread.unit = "times"
