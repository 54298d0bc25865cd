/* The integral-image scan: cascades of trees on exact block sums. Its kernels work on 32-bit
   lanes, so they have vector primitives, and source files, of their own. */
#ifndef BL_INTEGRAL_H
#define BL_INTEGRAL_H

#include "kernels.h"

#define BL_INTEGRAL_LANES 16 /* The most 32-bit values in a vector. */
#define BL_MOST_NODES 1024

/* Integral images, whose sums wrap. A row of a table has `step` runs of `stride` values, and
   holds x in run x % step, at x / step, so that neighbouring windows read neighbouring values. */
enum { BL_SUMS, BL_SQUARES, BL_TILTED, BL_DIAGONALS };

typedef struct {
    uint32_t *first;
    ptrdiff_t count; /* 1, 2, or 4: the tilted table is made from the diagonals. */
    ptrdiff_t step, stride, size;
} bl_tables;

enum { BL_TWO_RECTANGLES, BL_THREE_RECTANGLES, BL_SAME_RECTANGLES, BL_GRID };

/* The nodes of a tree are stored last first, so each comes after those that it links to. */
typedef struct {
    int32_t kind;
    int32_t place;    /* Its number in its tree; 0 is the root. */
    int32_t links[2]; /* The places of its children, or 0 for a leaf. */
    float leaves[2];
    float threshold, weights[3];
    int32_t offsets[16]; /* Four corners of each rectangle, or the 4 x 4 corners of a grid. */
    uint32_t subset[8];  /* The codes that go left. */
} bl_node;

typedef struct {
    double threshold;
    int32_t end; /* Of its nodes. */
    int32_t carry;
} bl_stage;

typedef struct {
    const bl_node *nodes;
    const bl_stage *stages;
    ptrdiff_t stage_count;
    int32_t inner[4]; /* The corners of the window less its border. */
    double inner_area;
    float factors[2]; /* A window is dropped unless its contrast factor lies strictly between. */
    int skips;        /* Whether the window after one that fails the first stage is left out. */
} bl_trees;

typedef struct bl_integral_kernels {
    /* Fills the first `lanes` values of each run, in rows 0 to height. Pixels have the same step.
       Lanes and the stride are multiples of BL_INTEGRAL_LANES. */
    void (*integrate)(const bl_phases *pixels, ptrdiff_t lanes, ptrdiff_t height,
                      const bl_tables *tables);
    /* Runs `count` windows of the row that starts at tables->first, and returns how many pass.
       Reads whole vectors, so past count. `skip` says whether to leave out the first window, and
       is set for the one after the last. */
    ptrdiff_t (*scan_row)(const bl_tables *tables, const bl_trees *trees, ptrdiff_t count,
                          uint8_t *skip, int32_t *hit_lanes, double *hit_scores);
} bl_integral_kernels;

#endif
