"""Builds every .pyx file. A module names its extra C files in a `# distutils: sources` line."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

PACKAGE_FOLDERS = {"boostlocal": "boostlocal", "boostlocal_plugins": "plugins"}

# Fused multiply-adds would make float results differ between CPUs.
FLAGS = (
    ["/O2", "/fp:precise"]
    if sys.platform == "win32"
    else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
)

extensions = [
    Extension(
        ".".join([package, *source.relative_to(folder).with_suffix("").parts]),
        [source.as_posix()],
        include_dirs=["boostlocal/core", "boostlocal/plugin/include", source.parent.as_posix()],
        depends=[header.as_posix() for header in sorted(source.parent.rglob("*.h"))],
        extra_compile_args=FLAGS,
    )
    for package, folder in PACKAGE_FOLDERS.items()
    for source in sorted(Path(folder).rglob("*.pyx"))
]

setup(
    package_dir=PACKAGE_FOLDERS,
    packages=[
        *PACKAGE_FOLDERS,
        *(
            f"{package}.{name}"
            for package, folder in PACKAGE_FOLDERS.items()
            for name in find_packages(folder)
        ),
    ],
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
