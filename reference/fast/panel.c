#include "reference/fast/panel.h"

#include <string.h>

#include "reference/fast/simd.h"

enum { VECTORS = PANEL_ROWS / SIMD_LANES };

static SIMD_INLINE double larger(double a, double b)
{
    return a > b ? a : b;
}

ref_panel_vector ref_panel_vector_of(const ref_value *values, size_t count)
{
    ref_panel_vector x = {.values = values, .count = count};
    for (size_t i = 0; i < count; i++) {
        x.largest = larger(fabs(values[i].value), x.largest);
        x.bounded |= values[i].bound != 0;
    }
    return x;
}

static SIMD_CLONES void find_largest_sizes(ref_panel *p)
{
    for (size_t r = 0; r < PANEL_ROWS; r++) {
        double largest = 0;
        SIMD_UNROLL
        for (size_t c = 0; c < PANEL_COLS; c++)
            largest = larger(p->size[c][r], largest);
        p->largest[r] = largest;
    }
}

void ref_panel_close(ref_panel *p, size_t cols)
{
    p->cols = cols;
    if (cols < PANEL_COLS)
        memset(p->size[cols], 0, (PANEL_COLS - cols) * sizeof p->size[0]);
    find_largest_sizes(p);
}

/* Which factors have bounds. A bound of 0 adds nothing to a sum, unless it meets infinity or NaN; and then the sum's
 * magnitude, or what it inherits, is not finite either, so it has no bound whichever way it is worked out. */
typedef enum { NEITHER, VECTOR_ONLY, PANEL_AS_FIRST, PANEL_AS_SECOND } bounded_factors;

static SIMD_INLINE void add_columns(const ref_panel *p, const ref_value *x, bounded_factors bounded,
                                    ref_panel_sums *sums)
{
    doubles value[VECTORS], magnitude[VECTORS], inherited[VECTORS];
    SIMD_UNROLL
    for (size_t v = 0; v < VECTORS; v++) {
        value[v] = SIMD_AT(sums->value[v * SIMD_LANES]);
        magnitude[v] = SIMD_AT(sums->magnitude[v * SIMD_LANES]);
        inherited[v] = SIMD_AT(sums->inherited[v * SIMD_LANES]);
    }
    for (size_t c = 0; c < p->cols; c++) {
        doubles x_value = {x[c].value, x[c].value, x[c].value, x[c].value}, x_size = SIMD_ABS(x_value);
        SIMD_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            size_t r = v * SIMD_LANES;
            doubles size = SIMD_AT(p->size[c][r]);
            value[v] += SIMD_AT(p->value[c][r]) * x_value;
            magnitude[v] += size * x_size;
            if (bounded == VECTOR_ONLY)
                inherited[v] += size * x[c].bound;
            else if (bounded == PANEL_AS_FIRST)
                inherited[v] += size * x[c].bound + SIMD_AT(p->bound[c][r]) * (x_size + x[c].bound);
            else if (bounded == PANEL_AS_SECOND)
                inherited[v] += x_size * SIMD_AT(p->bound[c][r]) + x[c].bound * (size + SIMD_AT(p->bound[c][r]));
        }
    }
    SIMD_UNROLL
    for (size_t v = 0; v < VECTORS; v++) {
        SIMD_AT(sums->value[v * SIMD_LANES]) = value[v];
        SIMD_AT(sums->magnitude[v * SIMD_LANES]) = magnitude[v];
        SIMD_AT(sums->inherited[v * SIMD_LANES]) = inherited[v];
    }
}

static SIMD_CLONES void add_panel(const ref_panel *restrict p, const ref_panel_vector *x, size_t first,
                                  ref_panel_sums *restrict sums)
{
    if (p->bounded && p->second_factor)
        add_columns(p, x->values + first, PANEL_AS_SECOND, sums);
    else if (p->bounded)
        add_columns(p, x->values + first, PANEL_AS_FIRST, sums);
    else if (x->bounded)
        add_columns(p, x->values + first, VECTOR_ONLY, sums);
    else
        add_columns(p, x->values + first, NEITHER, sums);
    for (size_t r = 0; r < PANEL_ROWS; r++)
        sums->gain[r] = larger(p->largest[r], sums->gain[r]);
}

void ref_panel_add(const ref_panel *p, const ref_panel_vector *x, size_t first, ref_panel_sums *sums)
{
    add_panel(p, x, first, sums);
}

ref_value ref_panel_total(const ref_arith *arith, ref_rounding rounding, const ref_panel_sums *sums, size_t row,
                          const ref_panel_vector *x)
{
    return ref_total(arith, (ref_sum){.value = sums->value[row],
                                      .magnitude = sums->magnitude[row],
                                      .inherited = sums->inherited[row],
                                      .gain = larger(sums->gain[row], x->largest),
                                      .terms = x->count,
                                      .rounding = rounding});
}

static SIMD_CLONES void dot_whole_numbers(const ref_panel *p, const ref_value *q, ref_value *dots)
{
    doubles value[VECTORS] = {0}, bound[VECTORS] = {0}, scale[VECTORS] = {0};
    for (size_t c = 0; c < PANEL_COLS; c++) {
        SIMD_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            doubles weights = SIMD_AT(p->value[c][v * SIMD_LANES]);
            value[v] += weights * q[c].value;
            bound[v] += SIMD_ABS(weights) * q[c].bound;
            scale[v] += SIMD_AT(p->size[c][v * SIMD_LANES]) * ref_reach(q[c]);
        }
    }
    SIMD_UNROLL
    for (size_t r = 0; r < PANEL_ROWS; r++) {
        size_t v = r / SIMD_LANES, lane = r % SIMD_LANES;
        dots[r] = (ref_value){.value = value[v][lane], .bound = bound[v][lane], .scale = scale[v][lane]};
    }
}

void ref_panel_dot_q8(const ref_panel *p, const ref_value *q, ref_value dots[PANEL_ROWS])
{
    dot_whole_numbers(p, q, dots);
}
