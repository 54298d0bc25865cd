/* Prints a digest of every kernel's output on seeded input, for each instruction set. */
#include <stdio.h>
#include <stdlib.h>

#include "integral.h"

enum { ROOM = 1 << 16, WEAKS = 40, SIDE = 12, COLUMNS = 61, ROWS = 20, STRIDE = 80, NODES = 12 };

static uint32_t state, digest;
static ptrdiff_t tree_hits;

static uint32_t next(void) { return (state = state * 1664525u + 1013904223u) >> 8; }

static void mix(const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * 16777619u;
}

static void run(const bl_kernels *kernels)
{
    static uint8_t in[ROOM], out[ROOM];
    static int32_t reads[27 * WEAKS], offsets[9 * WEAKS], thresholds[WEAKS], lanes[ROOM], scores[ROOM];
    const ptrdiff_t count = 1 + next() % 700, step = 1 + next() % 3;
    const uint8_t *rows[9];
    for (int i = 0; i < ROOM; i++)
        in[i] = (uint8_t)next();
    for (int i = 0; i < 9; i++)
        rows[i] = in + next() % 5000;

    kernels->to_grey(in, count & 1, out, count);
    kernels->to_chroma(in, count & 1, out + 1000, out + 2000, count);
    kernels->halve(rows[0], rows[1], out + 3000, count);
    kernels->average(rows[2], rows[3], out + 4000, count);
    kernels->distance(rows[4], rows[5], out + 5000, count);
    kernels->compare(rows, out + 6000, count);
    for (int i = 0; i < 7; i++)
        mix(out + 1000 * i, (size_t)count);

    const bl_image image = {in, 1 + count / 3, 20};
    const double ratio = 0.4 + next() % 500 / 100.0;
    const bl_region region = {ratio, ratio, -5, -3, 70 * step, 8 * step};
    const bl_phases phases = {out, step, 200, 2000};
    kernels->resample(&image, 2, &region, &phases);
    for (int line = 0; line < 2 * 8 * step * step; line++)
        mix(out + line / 8 * 2000 + line % 8 * 200, 70);

    int64_t map[7] = {[6] = next() % 2 * 40000};
    for (int i = 0; i < 6; i++)
        map[i] = ((int64_t)(next() % 200000) - 100000) * (i % 3 == 2 ? 20 : 1);
    const bl_warp warp = {map, 3, step == 2, 90, 30, 90, 90 * 30};
    kernels->warp(&image, &warp, out);
    mix(out, 3 * 90 * 30);

    for (int i = 0; i < 27 * WEAKS; i++)
        reads[i] = (int32_t)(next() % 12);
    for (int i = 0; i < WEAKS; i++)
        thresholds[i] = -150;
    kernels->locate(reads, 9 * WEAKS, 1000, 50, offsets);
    const bl_cascade cascade = {offsets, (const int8_t *)in + 30000, thresholds, WEAKS};
    const ptrdiff_t columns = 1 + count % 90, stride = columns + next() % 40;
    const ptrdiff_t hits = kernels->scan(in, &cascade, columns, 1 + count / 9, stride, lanes, scores);
    mix(lanes, 4 * (size_t)hits);
    mix(scores, 4 * (size_t)hits);
}

static int8_t random_weight(void)
{
    return (int8_t)((int)(next() % (2 * BL_LARGEST_WEIGHT + 1)) - BL_LARGEST_WEIGHT);
}

static void run_descriptors(const bl_kernels *kernels)
{
    static uint8_t in[3][BL_LONGEST_SIDE * BL_LONGEST_SIDE];
    static float cells[BL_CELLS * BL_CELLS * BL_CHANNELS], pools[BL_POOLS * BL_POOLS * 2 * BL_FILTERS];
    bl_filters filters;
    for (size_t i = 0; i < sizeof in; i++)
        in[i % 3][i / 3] = (uint8_t)next();
    for (int filter = 0; filter < BL_FILTERS; filter++) {
        for (int i = 0; i < 24; i++) {
            int8_t *twice = filters.weights[filter][i / 2] + i % 2;
            twice[0] = twice[2] = random_weight();
        }
        filters.offsets[filter][0] = filters.offsets[filter][1] = (int16_t)next();
    }
    const int colour = next() % 2;
    bl_patch patch = {{in[0], colour ? in[1] : NULL, colour ? in[2] : NULL}, BL_LONGEST_SIDE};
    patch.width = 8 + next() % 8 * 8;
    patch.height = 8 + next() % 8 * 8;
    kernels->channel_features(&patch, cells);
    mix(cells, sizeof cells);
    kernels->filter_features(&patch, &filters, pools);
    mix(pools, sizeof pools);
    kernels->quantise(cells, 0.1f, 400, in[0], 701);
    mix(in[0], 701);
}

static void run_network(const bl_kernels *kernels)
{
    enum { SAMPLES = 5, PLACES = 7, READS = 30, UNITS = 3 * BL_UNITS_AT_ONCE, INPUTS = 101 };
    static uint8_t values[SAMPLES * (INPUTS + PLACES * UNITS)];
    static int8_t weights[4 * READS * UNITS];
    static int32_t origins[PLACES], offsets[READS];
    static float scales[UNITS], biases[UNITS], outputs[SAMPLES * PLACES * UNITS];
    for (size_t i = 0; i < sizeof values; i++)
        values[i] = (uint8_t)next();
    for (size_t i = 0; i < sizeof weights; i++)
        weights[i] = random_weight();
    for (int i = 0; i < UNITS; i++) {
        origins[i % PLACES] = (int32_t)(next() % (INPUTS / 2));
        offsets[i % READS] = (int32_t)(next() % (INPUTS / 2 - 1));
        scales[i] = (float)(next() % 1000) / 2e5f;
        biases[i] = (float)(next() % 1000) / 7;
    }
    bl_layer layer = {origins, offsets, weights, scales, biases, .target = INPUTS};
    layer.places = 1 + next() % PLACES;
    layer.reads = 1 + next() % READS;
    layer.units = UNITS - next() % 3 * BL_UNITS_AT_ONCE;
    const ptrdiff_t count = 1 + next() % SAMPLES, stride = sizeof values / SAMPLES;
    kernels->run_layer(&layer, values, stride, count, NULL);
    mix(values, sizeof values);
    kernels->run_layer(&layer, values, stride, count, outputs);
    mix(outputs, (size_t)(count * layer.places * layer.units) * sizeof(float));
}

static float signed_unit(void) { return (float)((int)next() % 2001 - 1000) / 1000; }

static int32_t offset_of(const bl_tables *tables, int table, int x, int y)
{
    const ptrdiff_t step = tables->step;
    return (int32_t)(table * tables->size + (y * step + x % step) * STRIDE + x / step);
}

/* Trees have two nodes. */
static bl_node random_node(const bl_tables *tables, int number)
{
    bl_node node = {(int)next() % 3 ? (int)next() % 2 : BL_GRID, ~number & 1, {0, number & 1}};
    const int tilted = node.kind != BL_GRID && (int)next() % 2;
    int a = 1 + (int)next() % 4, b = 1 + (int)next() % 4;
    for (int i = 0; i < 16; i++) {
        const int across = i % 2 * a, down = i / 2 % 2 * b, y = i / 4;
        if (node.kind == BL_GRID)
            node.offsets[i] = offset_of(tables, BL_SUMS, i % 4 * a, i / 4 * b);
        else if (tilted)
            node.offsets[i] = offset_of(tables, BL_TILTED, 4 + across - down, y + across + down);
        else
            node.offsets[i] = offset_of(tables, BL_SUMS, 2 * y + across, y + down);
        node.subset[i % 8] = next() * 40503u;
        node.weights[i % 3] = signed_unit();
        node.leaves[i % 2] = signed_unit();
    }
    node.threshold = signed_unit() / 10;
    return node;
}

static void run_integral(const bl_integral_kernels *kernels, unsigned seed)
{
    int32_t lanes[COLUMNS];
    double scores[COLUMNS];
    const ptrdiff_t step = 1 + seed % 3, height = (ROWS - 1) * step + SIDE;
    bl_tables tables = {NULL, 4, step, STRIDE, (height + 1) * step * STRIDE};
    uint32_t *room = calloc((size_t)(4 * tables.size + 1), sizeof *room);
    bl_phases pixels = {NULL, step, STRIDE, STRIDE * height};
    pixels.first = malloc((size_t)(step * step * pixels.plane_size));
    for (ptrdiff_t i = 0; i < step * step * pixels.plane_size; i++)
        pixels.first[i] = (uint8_t)next();
    bl_node nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = random_node(&tables, i);
    const bl_stage stages[] = {{-0.5, 4, 0}, {-1, 8, 1}, {-0.5, NODES, 0}};
    bl_trees trees = {nodes, stages, 3, {0}, (SIDE - 2) * (SIDE - 2), {0, 1.4e-4f}, seed % 2};
    for (int i = 0; i < 4; i++)
        trees.inner[i] = offset_of(&tables, BL_SUMS, i % 2 ? SIDE - 1 : 1, i / 2 ? SIDE - 1 : 1);

    tables.first = room + 1;
    kernels->integrate(&pixels, STRIDE, height, &tables);
    for (int row = 0; row < ROWS; row++, tables.first += step * step * STRIDE) {
        uint8_t skip = 0;
        const ptrdiff_t hits = kernels->scan_row(&tables, &trees, COLUMNS, &skip, lanes, scores);
        mix(lanes, 4 * (size_t)hits);
        mix(scores, 8 * (size_t)hits);
        tree_hits += hits;
    }
    free(room);
    free(pixels.first);
}

int main(void)
{
    const bl_kernels *sets[4];
    const int count = bl_supported_kernels(sets);
    for (int set = 0; set < count; set++) {
        state = 1;
        digest = 0;
        for (int repeat = 0; repeat < 60; repeat++) {
            run(sets[set]);
            run_descriptors(sets[set]);
            run_network(sets[set]);
            run_integral(sets[set]->integral, (unsigned)repeat);
        }
        printf("%s %08x\n", sets[set]->name, digest);
    }
    return tree_hits < 10000 * count; /* Equal digests of no hits would prove nothing. */
}
