/* Runs a row of windows through a cascade of trees, a vector of neighbours at a time. */

static inline ints block(const uint32_t *at, const int32_t *corners)
{
    return subtract(add(load(at + corners[0]), load(at + corners[3])),
                    add(load(at + corners[1]), load(at + corners[2])));
}

static inline floats weighted(const uint32_t *at, const bl_node *node, int rectangle)
{
    return multiply(splat_float(node->weights[rectangle]),
                    to_floats(block(at, node->offsets + 4 * rectangle)));
}

/* The sums from the top of the table down to one line of a grid, for its three columns. */
static inline void columns_to(const uint32_t *at, const int32_t *corners, ints *columns)
{
    const ints second = load(at + corners[1]), third = load(at + corners[2]);
    columns[0] = subtract(second, load(at + corners[0]));
    columns[1] = subtract(third, second);
    columns[2] = subtract(load(at + corners[3]), third);
}

/* Bit 0 is the top left cell, and the others follow clockwise. */
static inline ints grid_code(const uint32_t *at, const int32_t *corners)
{
    ints a[3], b[3], c[3], d[3];
    columns_to(at, corners, a);
    columns_to(at, corners + 4, b);
    columns_to(at, corners + 8, c);
    columns_to(at, corners + 12, d);
    const ints centre = subtract(c[1], b[1]);
    ints code = splat(255);
    code = without_bit(code, 0, subtract(b[0], a[0]), centre);
    code = without_bit(code, 1, subtract(b[1], a[1]), centre);
    code = without_bit(code, 2, subtract(b[2], a[2]), centre);
    code = without_bit(code, 3, subtract(c[2], b[2]), centre);
    code = without_bit(code, 4, subtract(d[2], c[2]), centre);
    code = without_bit(code, 5, subtract(d[1], c[1]), centre);
    code = without_bit(code, 6, subtract(d[0], c[0]), centre);
    return without_bit(code, 7, subtract(c[0], b[0]), centre);
}

/* Every node is evaluated for every lane, and each passes up the output of the side it takes. */
static inline totals add_trees(totals scores, const uint32_t *at, floats factors,
                               const bl_node *node, const bl_node *end, floats *outputs)
{
    floats response = factors;
    for (; node < end; node++) {
        floats left = splat_float(node->leaves[0]), right = splat_float(node->leaves[1]), output;
        if (node->links[0] | node->links[1]) {
            if (node->links[0])
                left = outputs[node->links[0]];
            if (node->links[1])
                right = outputs[node->links[1]];
        }
        if (node->kind == BL_GRID) {
            output = choose_member(grid_code(at, node->offsets), node->subset, left, right);
        } else {
            if (node->kind != BL_SAME_RECTANGLES) {
                response = add_floats(weighted(at, node, 0), weighted(at, node, 1));
                if (node->kind == BL_THREE_RECTANGLES)
                    response = add_floats(response, weighted(at, node, 2));
                response = multiply(response, factors);
            }
            output = choose_below(response, splat_float(node->threshold), left, right);
        }
        if (node->place)
            outputs[node->place] = output;
        else
            scores = accumulate(scores, output);
    }
    return scores;
}

/* 1 / (area * standard deviation) of each window, or 0 if it is uniform. */
static inline floats contrast_factors(const uint32_t *at, const uint32_t *squares_at,
                                      const bl_trees *trees)
{
    const double area = trees->inner_area;
    uint32_t sums[LANES], squares[LANES];
    float factors[LANES];
    store(sums, block(at, trees->inner));
    store(squares, block(squares_at, trees->inner));
    EACH_LANE {
        const double sum = (int32_t)sums[i];
        const double spread = fabs(area * squares[i] - sum * sum);
        factors[i] = (float)(1 / sqrt(spread));
    }
    /* A spread is a whole number, so only a uniform window gives more than 1. */
    return choose_below(load_floats(factors), splat_float(2), load_floats(factors), splat_float(0));
}

/* OpenCV skips the window after one that fails the first stage. So in a run of failing lanes, the
   first, third and so on are tried, and each hides the next. Returns the hidden lanes; bit LANES
   stands for the next vector's first. */
static inline uint32_t left_out(uint32_t failing, uint32_t first)
{
    const uint32_t even = 0x55555555;
    failing &= ~first;
    const uint32_t starts = failing & ~(failing << 1);
    const uint32_t from_even = failing & ~(failing + (starts & even));
    return ((from_even & even) | (failing & ~from_even & ~even)) << 1 | first;
}

static ptrdiff_t scan_row(const bl_tables *tables, const bl_trees *trees, ptrdiff_t count,
                          uint8_t *skip, int32_t *hit_lanes, double *hit_scores)
{
    floats outputs[BL_MOST_NODES];
    ptrdiff_t found = 0;
    for (ptrdiff_t start = 0; start < count; start += LANES) {
        const uint32_t *at = tables->first + start;
        const int used = count - start < LANES ? (int)(count - start) : LANES;
        uint32_t alive = (1u << used) - 1;
        floats factors = splat_float(0);
        if (tables->count > BL_SQUARES) {
            factors = contrast_factors(at, at + BL_SQUARES * tables->size, trees);
            alive &= between(factors, trees->factors[0], trees->factors[1]);
        }
        if (!alive)
            *skip = 0;

        totals scores = no_totals();
        const bl_node *node = trees->nodes;
        for (ptrdiff_t s = 0; s < trees->stage_count && alive; s++) {
            const bl_stage *stage = trees->stages + s;
            const bl_node *end = trees->nodes + stage->end;
            scores = add_trees(stage->carry ? scores : no_totals(), at, factors, node, end, outputs);
            node = end;
            uint32_t passing = reaching(scores, stage->threshold);
            if (s == 0 && trees->skips) {
                const uint32_t hidden = left_out(alive & ~passing, *skip);
                *skip = hidden >> used & 1;
                passing &= ~hidden;
            }
            alive &= passing;
        }
        if (alive) {
            double values[LANES];
            read_totals(scores, values);
            for (int i = 0; i < LANES; i++)
                if (alive >> i & 1) {
                    hit_lanes[found] = (int32_t)start + i;
                    hit_scores[found++] = values[i];
                }
        }
    }
    return found;
}
