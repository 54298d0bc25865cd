/* The integral-image kernels, written once over the primitives that the including file defines:

   LANES     32-bit values in a vector
   ints      load, store, widen, splat, add, subtract, square, running, last, without_bit
   floats    to_floats, load_floats, splat_float, add_floats, multiply, between,
             choose_below, choose_member
   totals    scores in double precision: no_totals, accumulate, reaching, read_totals
   INTEGRAL_KERNELS  the table to define */
#include "integral_generic_scan.h"
#include "integral_generic_tables.h"

const bl_integral_kernels INTEGRAL_KERNELS = {integrate, scan_row};
