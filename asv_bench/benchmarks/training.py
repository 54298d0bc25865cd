"""A short, whole training run on generated scenes."""

import boostlocal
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
