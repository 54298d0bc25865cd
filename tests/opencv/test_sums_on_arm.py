import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
KERNELS = HERE.parents[1] / "boostlocal" / "core" / "simd"


def test_neon_finds_the_windows_and_scores_of_the_portable_kernels(tmp_path):
    has_tools = all(map(shutil.which, ("clang", "ld.lld", "qemu-aarch64")))
    if not has_tools or not Path("/usr/aarch64-linux-gnu/include").exists():
        pytest.skip("needs clang, lld, qemu-user and Debian's cross libraries for arm64")
    flags = ["--target=aarch64-linux-gnu", "-static", "-fuse-ld=lld", "-O2", "-ffp-contract=off"]
    sources = [HERE / "sums_check.c", *KERNELS.glob("sums_*.c")]
    program = tmp_path / "check"
    subprocess.run(["clang", *flags, "-I", KERNELS, *sources, "-lm", "-o", program], check=True)
    assert int(subprocess.check_output(["qemu-aarch64", program])) > 10_000
