#include "reference/quantize.h"

enum { RUN = 16 };

/* A kernel must keep 1 / d finite, so below this it may take a block's largest value to be anything up to it. */
static const double NEGLIGIBLE = 0x1p-100;

static ref_value largest_magnitude(const ref_value *x)
{
    double value = 0, least = 0, most = 0;
    for (size_t i = 0; i < REF_Q8_BLOCK; i++) {
        value = fmax(value, fabs(x[i].value));
        least = fmax(least, fabs(x[i].value) - x[i].bound);
        most = fmax(most, ref_reach(x[i]));
    }
    return (ref_value){.value = value,
                       .bound = least < NEGLIGIBLE ? fmax(most, NEGLIGIBLE) : fmax(most - value, value - least)};
}

void ref_quantize_q8(const ref_arith *arith, size_t n, const ref_value *x, ref_value *q, ref_value *d)
{
    for (size_t b = 0; b < n / REF_Q8_BLOCK; b++) {
        d[b] = ref_over(arith, largest_magnitude(x + b * REF_Q8_BLOCK), ref_exact(127));
        for (size_t i = b * REF_Q8_BLOCK; i < (b + 1) * REF_Q8_BLOCK; i++) {
            q[i] = x[i].value == 0 && x[i].bound < NEGLIGIBLE ? ref_exact(0) : ref_over(arith, x[i], d[b]);
            q[i].bound = fmin(q[i].bound, 127 + fabs(q[i].value));
        }
    }
}

ref_value ref_nearest(ref_value x)
{
    double nearest = rint(x.value);
    return (ref_value){.value = nearest,
                       .bound =
                           fmax(floor(x.value + x.bound + 0.5) - nearest, nearest - ceil(x.value - x.bound - 0.5))};
}

size_t ref_count_q8_terms(const ref_matrix *w)
{
    bool has_minimum = ref_formats[w->type].n_scales == 2;
    return w->cols / (w->type == REF_Q4_0 ? REF_Q8_BLOCK : RUN) * (1 + has_minimum);
}

static ref_value dot_whole_numbers(const double *weights, const double *magnitudes, const ref_value *q)
{
    ref_value dot = {0};
    for (size_t i = 0; i < REF_Q8_BLOCK; i++) {
        dot.value += weights[i] * q[i].value;
        dot.bound += fabs(weights[i]) * q[i].bound;
        dot.scale += magnitudes[i] * ref_reach(q[i]);
    }
    return dot;
}

void ref_gemv_q8(const ref_arith *arith, const ref_matrix *w, const ref_value *q, const ref_value *d, ref_value *y)
{
    const ref_format *format = &ref_formats[w->type];
    const uint8_t *block = w->data;
    for (size_t r = 0; r < w->rows; r++) {
        ref_sum sum = {0};
        for (size_t col = 0; col < w->cols; col += format->block_values, block += format->block_bytes) {
            double weights[REF_LARGEST_BLOCK], magnitudes[REF_LARGEST_BLOCK];
            format->decode(block, 1, weights, magnitudes);
            for (size_t i = 0; i < format->block_values; i += REF_Q8_BLOCK) {
                ref_value dot = dot_whole_numbers(weights + i, magnitudes + i, q + col + i);
                ref_add_factored(&sum, dot, dot.scale, d[(col + i) / REF_Q8_BLOCK]);
            }
        }
        sum.terms = ref_count_q8_terms(w);
        y[r] = ref_total(arith, sum);
    }
}
