/* Prints a digest of every kernel's output on seeded input, for each instruction set. */
#include <stdio.h>
#include <string.h>

#include "kernels.h"

enum { ROOM = 1 << 16, WEAKS = 40 };

static uint32_t state, digest;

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
    const double ratio = 0.4 + next() % 250 / 100.0;
    const bl_region region = {ratio, ratio, -5, -3, 70 * step, 8 * step};
    const bl_phases phases = {out, step, 200, 2000};
    kernels->resample(&image, &region, &phases);
    for (int line = 0; line < 8 * step * step; line++)
        mix(out + line / 8 * 2000 + line % 8 * 200, 70);

    for (int i = 0; i < 27 * WEAKS; i++)
        reads[i] = (int32_t)(next() % 12);
    for (int i = 0; i < WEAKS; i++)
        thresholds[i] = -150;
    kernels->locate(reads, 9 * WEAKS, 1000, 50, offsets);
    const bl_head head = {offsets, (const int8_t *)in + 30000, thresholds, WEAKS};
    const ptrdiff_t hits = kernels->scan(in, &head, count, lanes, scores);
    mix(lanes, 4 * (size_t)hits);
    mix(scores, 4 * (size_t)hits);
}

int main(void)
{
    const bl_kernels *sets[4];
    const int count = bl_supported_kernels(sets);
    for (int set = 0; set < count; set++) {
        state = 1;
        digest = 0;
        for (int repeat = 0; repeat < 60; repeat++)
            run(sets[set]);
        printf("%s %08x\n", sets[set]->name, digest);
    }
    return 0;
}
