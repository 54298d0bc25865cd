/* The kernels on block sums, written once over the thin layer that the including file defines:

   LANES     32-bit values in a vector
   ints      load, store, widen, splat, add, subtract, square, running, last, without_bit
   floats    to_floats, load_floats, splat_float, add_floats, multiply, between,
             choose_below, choose_member
   totals    scores in double precision: no_totals, accumulate, reaching, read_totals
   KERNELS   the table to define */
#include "sums_generic_scan.h"
#include "sums_generic_tables.h"

const bl_sum_kernels KERNELS = {integrate, scan_row};
