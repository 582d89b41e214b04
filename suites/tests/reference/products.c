#include "products.h"

#include "pieces.h"

/* A row of the weights in an operand. With a `side` of 1 or -1, only the positive or the negative part of each. */
static const num *weights(const op_data *d, int operand, size_t row, int side)
{
    const op_extent *w = &d->extent[operand];
    g_autofree double *values = g_new(double, w->cols), *magnitudes = g_new(double, w->cols);
    ref_formats[w->type].decode(d->bytes[operand] + row * w->row_bytes, w->cols / ref_formats[w->type].block_values,
                                values, magnitudes);
    num *decoded = num_array(w->cols);
    for (size_t c = 0; c < w->cols; c++)
        decoded[c] = num_of(side ? (values[c] + side * magnitudes[c]) / 2 : values[c]);
    return decoded;
}

num row_times(const op_data *d, int w, size_t row, const num *x)
{
    size_t k = d->extent[w].cols;
    if (machine_takes(FORM_REGROUP))
        return num_add(num_dot(k, weights(d, w, row, 1), x), num_dot(k, weights(d, w, row, -1), x));
    return num_dot(k, weights(d, w, row, 0), x);
}

static int nibble(const uint8_t *block, int j)
{
    return j < 16 ? block[2 + j] % 16 : block[j - 14] / 16;
}

/* Straight from the bytes, as d (sum q x - 8 sum x) or as d sum (q - 8) x. */
void gemv_q4_0(const op_data *d, num **out)
{
    size_t blocks = size_of(d, "k") / 32;
    const num *x = input_of(d, "x");
    const uint8_t *block = d->bytes[0];
    int zero = machine_takes(FORM_REGROUP) ? 0 : 8;
    for (size_t r = 0; r < size_of(d, "m"); r++) {
        num *scales = num_array(blocks), *sums = num_array(blocks), q[32];
        for (size_t b = 0; b < blocks; b++, block += 18) {
            for (int j = 0; j < 32; j++)
                q[j] = num_of(nibble(block, j) - zero);
            scales[b] = num_of(ref_load(REF_F16, block, 0));
            sums[b] =
                num_add(num_dot(32, q, x + 32 * b), num_multiply(num_of(zero - 8), num_dot(32, x + 32 * b, NULL)));
        }
        out[2][r] = num_dot(blocks, scales, sums);
    }
}

void matmul(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *scale = input_of(d, "scale");
    int y = scale ? 3 : 2;
    for (size_t i = 0, m = size_of(d, "m"), k = size_of(d, "k"); i < count_of(d, y); i++) {
        num sum = row_times(d, 0, i % m, x + i / m * k);
        out[y][i] = scale ? num_multiply(scale[i % m], sum) : sum;
    }
}

void embed(const op_data *d, num **out)
{
    const num *prior = input_of(d, "y");
    for (size_t t = 0, dim = size_of(d, "dim"); t < size_of(d, "n_tokens"); t++) {
        size_t row = (size_t)op_data_get(d, 1, t) - size_of(d, "first");
        const num *values = row < size_of(d, "vocab") ? weights(d, 0, row, 0) : prior + t * dim;
        for (size_t c = 0; c < dim; c++)
            out[2][t * dim + c] = values[c];
    }
}

void quantize(size_t n, const num *x, num *q, num *scales)
{
    for (size_t b = 0; b < n / 32; b++, x += 32, q += 32) {
        num largest = num_of(0);
        for (size_t j = 0; j < 32; j++)
            largest = num_max(largest, num_max(x[j], num_negate(x[j])));
        scales[b] = num_divide(largest, num_of(127));
        for (size_t j = 0; j < 32; j++)
            if (mpfr_zero_p(largest))
                q[j] = largest;
            else
                q[j] = machine_takes(FORM_ONLINE) ? num_multiply(x[j], num_divide(num_of(127), largest))
                                                  : num_divide(x[j], scales[b]);
    }
}

void quantize_q8(const op_data *d, num **out)
{
    quantize(count_of(d, 0), input_of(d, "x"), out[1], out[2]);
}

/* The sum over a row's blocks of both scales times the integer sum of (factor * nibble + offset) q. q is rounded here.
 */
static num sum_blocks(const uint8_t *block, size_t blocks, int factor, int offset, const num *q, const num *scales)
{
    num *parts = num_array(blocks);
    for (size_t b = 0; b < blocks; b++, block += 18) {
        long sum = 0;
        for (int j = 0; j < 32; j++)
            sum += (factor * nibble(block, j) + offset) * mpfr_get_si(q[32 * b + j], MPFR_RNDN);
        parts[b] = num_multiply(num_of((double)sum), num_of(ref_load(REF_F16, block, 0)));
    }
    return num_dot(blocks, parts, scales);
}

static num q4_0_times_q8(const op_data *d, int w, size_t row, const num *q, const num *scales)
{
    size_t blocks = d->extent[w].cols / 32;
    const uint8_t *bytes = d->bytes[w] + row * d->extent[w].row_bytes;
    if (machine_takes(FORM_REGROUP))
        return num_add(sum_blocks(bytes, blocks, 1, 0, q, scales), sum_blocks(bytes, blocks, 0, -8, q, scales));
    return sum_blocks(bytes, blocks, 1, -8, q, scales);
}

/* A term for each run of 16, whose sum is exact until it is scaled. q is rounded here. */
static num sum_runs(size_t k, const num *row, const num *q, const num *scales)
{
    num *parts = num_array(k / 16), *factors = num_array(k / 16);
    for (size_t run = 0; run < k / 16; run++) {
        double sum = 0;
        for (size_t c = 16 * run; c < 16 * (run + 1); c++)
            sum += num_value(row[c]) * (double)mpfr_get_si(q[c], MPFR_RNDN);
        parts[run] = num_multiply(num_of(sum), num_of(1));
        factors[run] = scales[run / 2];
    }
    return num_dot(k / 16, parts, factors);
}

num row_times_q8(const op_data *d, int w, size_t row, const num *q, const num *scales)
{
    size_t k = d->extent[w].cols;
    if (d->extent[w].type == REF_Q4_0)
        return q4_0_times_q8(d, w, row, q, scales);
    if (machine_takes(FORM_REGROUP))
        return num_add(sum_runs(k, weights(d, w, row, 1), q, scales), sum_runs(k, weights(d, w, row, -1), q, scales));
    return sum_runs(k, weights(d, w, row, 0), q, scales);
}

void gemv_q8(const op_data *d, num **out)
{
    const num *q = input_of(d, "q"), *scales = input_of(d, "d");
    for (size_t r = 0; r < size_of(d, "m"); r++)
        out[3][r] = row_times_q8(d, 0, r, q, scales);
}

void moe_gemv(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *q = input_of(d, "q"), *scales = input_of(d, "d"), *prior = input_of(d, "y");
    size_t m = size_of(d, "m"), slots_per_x = size_of(d, "x_each") ? 1 : size_of(d, "n_used");
    int y = q ? 4 : 3;
    for (size_t i = 0; i < count_of(d, y); i++) {
        size_t expert = (size_t)op_data_get(d, 1, i / m) - size_of(d, "first");
        size_t row = expert * m + i % m, at = i / m / slots_per_x * size_of(d, "k");
        if (expert >= size_of(d, "n_experts"))
            out[y][i] = prior[i];
        else
            out[y][i] = q ? row_times_q8(d, 0, row, q + at, scales + at / 32) : row_times(d, 0, row, x + at);
    }
}
