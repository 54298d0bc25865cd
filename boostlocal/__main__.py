"""Where the command starts, as `boostlocal` or as `python -m boostlocal`."""

import atexit
import gc
import os
import sys
from contextlib import suppress


def run() -> None:
    # No command uses BLAS's threads, and NumPy's import would start one for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A short run would spend a tenth of its time searching the imported modules for garbage.
    gc.disable()
    atexit.register(gc.freeze)
    import click

    from boostlocal.cli import main

    with suppress(ImportError):  # It arises again below, where it is explained.
        main.get_command(click.Context(main), "".join(sys.argv[1:2]))
    gc.freeze()
    gc.set_threshold(10_000)
    gc.enable()
    main(prog_name="boostlocal")


if __name__ == "__main__":
    run()
