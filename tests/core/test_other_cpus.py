"""Kernels under qemu: NEON, cross-compiled, and the choice of kernels on an old x86."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SIMD = Path(__file__).parents[2] / "boostlocal" / "core" / "simd"
SOURCES = sorted(SIMD.glob("*.c"))

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64"
    or not all(map(shutil.which, ("clang", "ld.lld", "qemu-aarch64", "qemu-x86_64")))
    or not Path("/usr/aarch64-linux-gnu/lib/libc.a").exists(),
    reason="needs x86-64 with clang, lld, qemu-user and the C library for arm64",
)


def digests(program, flags, emulator):
    sources = [Path(__file__).with_name("digests.c"), *SOURCES]
    build = ["clang", "-O2", "-ffp-contract=off", f"-I{SIMD}", *flags, *sources, "-lm"]
    subprocess.run([*build, "-o", program], check=True)
    return dict(
        map(str.split, subprocess.check_output([*emulator, program], text=True).splitlines())
    )


def test_neon_gives_the_same_bytes_as_every_x86_path(tmp_path):
    here = digests(tmp_path / "here", [], [])
    arm_flags = ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static"]
    arm = digests(tmp_path / "arm", arm_flags, ["qemu-aarch64"])
    assert list(arm) == ["portable", "neon"]
    assert len({*here.values(), *arm.values()}) == 1


def test_forcing_avx2_on_a_cpu_without_it_is_an_error_and_not_a_crash():
    program = "from boostlocal.core import _simd; print(_simd.supported()); _simd.current()"
    result = subprocess.run(
        ["qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-c", program],
        env=os.environ | {"BOOSTLOCAL_SIMD": "avx2"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout.strip()) == (1, "['portable']")
    assert "cannot run the instruction set 'avx2'" in result.stderr
