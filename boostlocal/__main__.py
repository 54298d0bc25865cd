"""Where the command starts, as `boostlocal` or as `python -m boostlocal`."""

import atexit
import gc


def run() -> None:
    # A short run would spend a tenth of its time searching the imported modules for garbage.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    from boostlocal.cli import main

    main(prog_name="boostlocal")


if __name__ == "__main__":
    run()
