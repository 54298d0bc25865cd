# distutils: sources = boostlocal/core/simd/dispatch.c boostlocal/core/simd/portable.c boostlocal/core/simd/avx2.c boostlocal/core/simd/avx512.c boostlocal/core/simd/neon.c boostlocal/core/simd/integral_portable.c boostlocal/core/simd/integral_avx2.c boostlocal/core/simd/integral_avx512.c boostlocal/core/simd/integral_neon.c
"""Chooses the instruction set whose kernels the other modules call."""

import os


cdef extern from "simd/kernels.h":
    enum:
        BL_LARGEST_WEIGHT
        BL_UNITS_AT_ONCE

    int bl_supported_kernels(const bl_kernels **found)

# The limit on a weight keeps the sum of two products with bytes within 16 bits.
LARGEST_WEIGHT, UNITS_AT_ONCE = <int>BL_LARGEST_WEIGHT, <int>BL_UNITS_AT_ONCE

cdef const bl_kernels *found[4]
cdef int found_count = bl_supported_kernels(found)
cdef const bl_kernels *chosen = NULL


cdef const bl_kernels *active() except NULL:
    if chosen == NULL:
        use(os.environ.get("BOOSTLOCAL_SIMD", "").strip().lower() or supported().pop())
    return chosen


def supported():
    """Name the instruction sets that this CPU can run, slowest first."""
    return [found[i].name.decode() for i in range(found_count)]


def current():
    """Name the instruction set in use."""
    return active().name.decode()


def use(name):
    """Switch the whole process to one instruction set."""
    global chosen
    if name not in supported():
        raise ValueError(
            f"this CPU cannot run the instruction set {name!r}; "
            f"unset BOOSTLOCAL_SIMD or set it to one of: {', '.join(supported())}"
        )
    chosen = found[<int>supported().index(name)]
