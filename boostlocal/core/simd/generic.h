/* The kernels, written once over the vector primitives that the including file defines:

   LANES, FEW_LANES   the bytes in a vector; the most live windows that are scored faster one by one
   bytes              a vector, with load, store, zeros, mean, abs_diff, with_bit and look_up
   repeat_four        a vector of four bytes, over and over
   pair_products      16-bit sums of neighbouring products of unsigned and signed bytes. The signed
                      ones are within BL_LARGEST_WEIGHT, so that no sum saturates
   add_words          adds 16-bit lanes
   add_dot_products   adds the sums of four such products to 32-bit lanes
   accumulator        each lane's 16-bit score, and whether its window is still alive, with start,
                      add_and_prune, live_lanes and read_scores
   SHUFFLE_SPAN       optional: how far one byte shuffle reaches, for resizing with mix_pairs
   GREY_BY_SHUFFLES   optional: grey_by_shuffles and chroma_by_shuffles convert most of the pixels
   RESAMPLE_BY_STRIPS optional: resample_by_strips does the resizing that suits it
   WARP_BY_SHUFFLES   optional: warp_by_shuffles does the warps that suit it
   KERNELS, NAME      the table to define, and its name. It links to INTEGRAL_KERNELS. */
#include "generic_descriptors.h"
#include "generic_network.h"
#include "generic_pixels.h"
#include "generic_resample.h"
#include "generic_scan.h"
#include "generic_warp.h"

extern const struct bl_integral_kernels INTEGRAL_KERNELS;

const bl_kernels KERNELS = {
    NAME, &INTEGRAL_KERNELS,
    to_grey, to_chroma, halve, resample, warp, average, distance, compare, locate, scan,
    channel_features, filter_features, quantise, run_layer,
};
