/* Runs random trees on block sums with the NEON and the portable kernels, and prints the number of
   hits if they agree. It needs no Python, so it runs under an emulator. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sums.h"

enum { SIDE = 12, COLUMNS = 61, ROWS = 20, STRIDE = 80, NODES = 12, WINDOWS = COLUMNS * ROWS };

typedef struct {
    ptrdiff_t count;
    int32_t lanes[WINDOWS];
    double scores[WINDOWS];
} hits;

static float signed_unit(void) { return (float)(rand() % 2001 - 1000) / 1000; }

static int32_t offset_of(const bl_tables *tables, int table, int x, int y)
{
    const ptrdiff_t step = tables->step;
    return (int32_t)(table * tables->size + (y * step + x % step) * STRIDE + x / step);
}

/* Trees have two nodes. */
static bl_node random_node(const bl_tables *tables, int number)
{
    bl_node node = {rand() % 3 ? rand() % 2 : BL_GRID, ~number & 1, {0, number & 1}};
    const int tilted = node.kind != BL_GRID && rand() % 2;
    int a = 1 + rand() % 4, b = 1 + rand() % 4;
    for (int i = 0; i < 16; i++) {
        const int across = i % 2 * a, down = i / 2 % 2 * b, y = i / 4;
        if (node.kind == BL_GRID)
            node.offsets[i] = offset_of(tables, BL_SUMS, i % 4 * a, i / 4 * b);
        else if (tilted)
            node.offsets[i] = offset_of(tables, BL_TILTED, 4 + across - down, y + across + down);
        else
            node.offsets[i] = offset_of(tables, BL_SUMS, 2 * y + across, y + down);
        node.subset[i % 8] = (uint32_t)rand() * 40503u;
        node.weights[i % 3] = signed_unit();
        node.leaves[i % 2] = signed_unit();
    }
    node.threshold = signed_unit() / 10;
    return node;
}

static void run(const char *name, unsigned seed, hits *found)
{
    srand(seed);
    const ptrdiff_t step = 1 + seed % 3, height = (ROWS - 1) * step + SIDE;
    bl_tables tables = {NULL, 4, step, STRIDE, (height + 1) * step * STRIDE};
    uint32_t *room = calloc((size_t)(4 * tables.size + 1), sizeof *room);
    bl_phases pixels = {NULL, step, STRIDE, STRIDE * height};
    pixels.first = malloc((size_t)(step * step * pixels.plane_size));
    for (ptrdiff_t i = 0; i < step * step * pixels.plane_size; i++)
        pixels.first[i] = (uint8_t)rand();
    bl_node nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = random_node(&tables, i);
    const bl_stage stages[] = {{-0.5, 4, 0}, {-1, 8, 1}, {-0.5, NODES, 0}};
    bl_trees trees = {nodes, stages, 3, {0}, (SIDE - 2) * (SIDE - 2), {0, 1.4e-4f}, seed % 2};
    for (int i = 0; i < 4; i++)
        trees.inner[i] = offset_of(&tables, BL_SUMS, i % 2 ? SIDE - 1 : 1, i / 2 ? SIDE - 1 : 1);

    const bl_sum_kernels *kernels = bl_sum_kernels_for(name);
    memset(found, 0, sizeof *found);
    tables.first = room + 1;
    kernels->integrate(&pixels, STRIDE, height, &tables);
    for (int row = 0; row < ROWS; row++, tables.first += step * step * STRIDE) {
        uint8_t skip = 0;
        found->count += kernels->scan_row(&tables, &trees, COLUMNS, &skip,
                                          found->lanes + found->count, found->scores + found->count);
    }
    free(room);
    free(pixels.first);
}

int main(void)
{
    static hits expected, found;
    ptrdiff_t total = 0;
    if (bl_sum_kernels_for("neon") == bl_sum_kernels_for("portable"))
        return fprintf(stderr, "there are no NEON kernels\n");
    for (unsigned seed = 0; seed < 60; seed++) {
        run("portable", seed, &expected);
        run("neon", seed, &found);
        if (memcmp(&expected, &found, sizeof found))
            return fprintf(stderr, "the hits differ with seed %u\n", seed);
        total += found.count;
    }
    printf("%td\n", total);
}
