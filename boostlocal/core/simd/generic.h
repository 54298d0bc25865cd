/* The kernels, written once over the thin layer that the including file defines:

   LANES, FEW_LANES   bytes in a vector; so few live windows go faster one by one
   bytes              load, store, zeros, mean, gap, with_bit, look_up
   tally              16-bit scores and who is alive: start, add_and_prune, live_lanes, read_scores
   REACH, mix_pairs   optional: how far one byte shuffle reaches, and the resize built on it
   KERNELS, NAME      the table to define, and its name */
#include "generic_pixels.h"
#include "generic_resample.h"
#include "generic_scan.h"

const bl_kernels KERNELS = {
    NAME, to_grey, to_chroma, halve, resample, average, distance, compare, locate, scan,
};
