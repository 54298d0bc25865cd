/* The kernels that exist once for each instruction set. All sets give identical results.
   To add one, write it in a header that generic.h includes, and list it in bl_kernels below, in the
   table of generic.h and in _simd.pxd. */
#ifndef BL_KERNELS_H
#define BL_KERNELS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef _MSC_VER
#include <intrin.h>
#endif

#if defined(__x86_64__) || defined(_M_X64)
#define BL_X86
#elif defined(__aarch64__) || defined(_M_ARM64)
#define BL_ARM
#endif

#define BL_WIDEST_VECTOR 64
#define BL_WIDEST_REGION 2048
#define BL_MOST_CHANNELS 3

/* The shares of the colours in grey, out of 2^15. */
enum { BL_RED_WEIGHT = 9798, BL_GREEN_WEIGHT = 19235, BL_BLUE_WEIGHT = 3735 };

/* Code between BEGIN_TARGET and END_TARGET may use those instructions, whatever the build's flags.
   EACH_LANE loops over the lanes; GCC would unroll it first, and then fail to vectorise it. */
#define BL_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define BEGIN_TARGET(set) \
    BL_PRAGMA(clang attribute push(__attribute__((target(set))), apply_to = function))
#define END_TARGET BL_PRAGMA(clang attribute pop)
#define NO_UNROLL
#elif defined(__GNUC__)
#define BEGIN_TARGET(set) BL_PRAGMA(GCC target(set))
#define END_TARGET
#define NO_UNROLL BL_PRAGMA(GCC unroll 1)
#else
#define BEGIN_TARGET(set)
#define END_TARGET
#define NO_UNROLL
#endif
#define EACH_LANE NO_UNROLL for (int i = 0; i < LANES; i++)

typedef struct {
    const uint8_t *pixels; /* Rows without gaps. */
    ptrdiff_t width, height;
} bl_image;

/* A rectangle of a resized image. It may leave the image, whose edge is then repeated. */
typedef struct {
    double ratio_x, ratio_y; /* Source pixels for each resized pixel. */
    ptrdiff_t x, y, width, height;
} bl_region;

/* Pixels split by their position modulo the step, so that windows `step` apart read adjacent bytes.
   Pixel (x, y) goes to plane (y % step) * step + x % step, at (x / step, y / step).
   With a step of 2, up to BL_WIDEST_VECTOR bytes past each row are overwritten. */
typedef struct {
    uint8_t *first;
    ptrdiff_t step, stride, plane_size;
} bl_phases;

/* An affine warp of planes that lie end to end, each of under 2^32 pixels, into a rectangle that is
   not empty. The map (a, b, c, d, e, f, spread) has 16 fractional bits. Output (x, y) is read at
   (a x + b y + c, d x + e y + f), as the mean of four taps that lie spread away each way. */
typedef struct {
    const int64_t *map;
    int channels, reflect; /* Beyond its edges the image is mirrored, or else they repeat. */
    ptrdiff_t width, height, stride, plane_size; /* Of the output. */
} bl_warp;

/* A soft cascade of weak classifiers that compare eight bytes with a ninth, and look the code up
   in a table. A window is rejected as soon as its score falls below a threshold. */
typedef struct {
    const int32_t *offsets; /* Nine for each, centre first, from the window's lane. */
    const int8_t *tables;   /* 256 for each. */
    const int32_t *thresholds; /* Within 2^30 of zero. */
    ptrdiff_t length;
} bl_cascade;

/* A descriptor's region has at most this side. Channel features are means in BL_CELLS cells each
   way, and filter responses are pooled in BL_POOLS cells each way. */
enum { BL_LONGEST_SIDE = 64, BL_CHANNELS = 12, BL_CELLS = 8, BL_FILTERS = 32, BL_POOLS = 4 };

/* A region's top left pixel in the grey and the two chroma planes, which are NULL in grey. */
typedef struct {
    const uint8_t *planes[3];
    ptrdiff_t stride, width, height;
} bl_patch;

enum { BL_LARGEST_WEIGHT = 63, BL_UNITS_AT_ONCE = 16 };

/* Each filter's weights for 2 x 2 pairs of three planes: grey neighbours in even rows, those in odd
   rows, and the two chromas. A pair stands twice, as does the offset that centres the chromas. */
typedef struct {
    int8_t weights[BL_FILTERS][12][4];
    int16_t offsets[BL_FILTERS][2];
} bl_filters;

/* A layer reads four bytes of a sample's values at each offset from each origin. It gives every
   unit's scale * (weights . bytes) + bias, for one origin after another. */
typedef struct {
    const int32_t *origins, *offsets;
    const int8_t *weights; /* Shape (units / BL_UNITS_AT_ONCE, reads, BL_UNITS_AT_ONCE, 4). */
    const float *scales, *biases;
    ptrdiff_t places, reads, units, target;
} bl_layer;

typedef struct {
    const char *name;
    const struct bl_integral_kernels *integral; /* See integral.h. */
    void (*to_grey)(const uint8_t *pixels, int is_bgr, uint8_t *grey, ptrdiff_t count);
    void (*to_chroma)(const uint8_t *pixels, int is_bgr, uint8_t *blue, uint8_t *red,
                      ptrdiff_t count);
    void (*halve)(const uint8_t *top, const uint8_t *bottom, uint8_t *out, ptrdiff_t count);
    /* The image's channels lie end to end, and each fills the next step * step planes. */
    void (*resample)(const bl_image *image, ptrdiff_t channels, const bl_region *region,
                     const bl_phases *out);
    void (*warp)(const bl_image *image, const bl_warp *job, uint8_t *out);
    void (*average)(const uint8_t *a, const uint8_t *b, uint8_t *out, ptrdiff_t count);
    void (*distance)(const uint8_t *a, const uint8_t *b, uint8_t *out, ptrdiff_t count);
    void (*compare)(const uint8_t *const *nine_rows, uint8_t *codes, ptrdiff_t count);
    /* Turns reads, as three rows of plane, dx and dy, into the offsets of a bl_cascade. */
    void (*locate)(const int32_t *reads, ptrdiff_t count, int32_t plane_size, int32_t stride,
                   int32_t *offsets);
    /* Window (x, y) is lane y * stride + x. Reads whole vectors, so past the last one. Gives the
       lanes that pass every threshold, in rising order, and returns their number. */
    ptrdiff_t (*scan)(const uint8_t *planes, const bl_cascade *cascade, ptrdiff_t columns,
                      ptrdiff_t rows, ptrdiff_t stride, int32_t *hit_lanes, int32_t *hit_scores);
    void (*channel_features)(const bl_patch *patch, float *out);
    void (*filter_features)(const bl_patch *patch, const bl_filters *filters, float *out);
    /* (values - low) * factor, rounded down and clipped to bytes. */
    void (*quantise)(const float *values, float low, float factor, uint8_t *out, ptrdiff_t count);
    /* Fills outputs or, if that is NULL, each sample's values from `target` on, clipped to bytes. */
    void (*run_layer)(const bl_layer *layer, uint8_t *values, ptrdiff_t stride, ptrdiff_t count,
                      float *outputs);
} bl_kernels;

/* Fills found with the sets that this CPU can run, slowest first, and returns their number. */
int bl_supported_kernels(const bl_kernels *found[4]);

#endif
