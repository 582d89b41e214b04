#include "products.h"

#include "pieces.h"

/* A row of the weights in operand 0. With a `side` of 1 or -1, only the positive or the negative part of each. */
static const num *weights(const op_data *d, size_t row, int side)
{
    const op_extent *w = &d->extent[0];
    g_autofree double *values = g_new(double, w->cols), *magnitudes = g_new(double, w->cols);
    ref_formats[w->type].decode(d->bytes[0] + row * w->row_bytes, w->cols / ref_formats[w->type].block_values, values,
                                magnitudes);
    num *decoded = num_array(w->cols);
    for (size_t c = 0; c < w->cols; c++)
        decoded[c] = num_of(side ? (values[c] + side * magnitudes[c]) / 2 : values[c]);
    return decoded;
}

static num row_times(const op_data *d, size_t row, const num *x)
{
    size_t k = d->extent[0].cols;
    if (machine_takes(FORM_REGROUP))
        return num_add(num_dot(k, weights(d, row, 1), x), num_dot(k, weights(d, row, -1), x));
    return num_dot(k, weights(d, row, 0), x);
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
        num sum = row_times(d, i % m, x + i / m * k);
        out[y][i] = scale ? num_multiply(scale[i % m], sum) : sum;
    }
}

void moe_gemv(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *prior = input_of(d, "y");
    size_t m = size_of(d, "m"), slots_per_x = size_of(d, "x_each") ? 1 : size_of(d, "n_used");
    for (size_t i = 0; i < count_of(d, 3); i++) {
        size_t expert = (size_t)op_data_get(d, 1, i / m) - size_of(d, "first");
        out[3][i] = expert < size_of(d, "n_experts")
                        ? row_times(d, expert * m + i % m, x + i / m / slots_per_x * size_of(d, "k"))
                        : prior[i];
    }
}

void embed(const op_data *d, num **out)
{
    const num *prior = input_of(d, "y");
    for (size_t t = 0, dim = size_of(d, "dim"); t < size_of(d, "n_tokens"); t++) {
        size_t row = (size_t)op_data_get(d, 1, t) - size_of(d, "first");
        const num *values = row < size_of(d, "vocab") ? weights(d, row, 0) : prior + t * dim;
        for (size_t c = 0; c < dim; c++)
            out[2][t * dim + c] = values[c];
    }
}

static void quantize(size_t n, const num *x, num *q, num *scales)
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

static num *times_q8(const op_data *d, int w, const num *q, const num *scales)
{
    size_t blocks = d->extent[w].cols / 32;
    num *y = num_array(d->extent[w].rows);
    for (size_t r = 0; r < d->extent[w].rows; r++) {
        const uint8_t *row = d->bytes[w] + r * d->extent[w].row_bytes;
        if (machine_takes(FORM_REGROUP))
            y[r] = num_add(sum_blocks(row, blocks, 1, 0, q, scales), sum_blocks(row, blocks, 0, -8, q, scales));
        else
            y[r] = sum_blocks(row, blocks, 1, -8, q, scales);
    }
    return y;
}

void gemv_q4_0_q8(const op_data *d, num **out)
{
    out[3] = times_q8(d, 0, input_of(d, "q"), input_of(d, "d"));
}

/* W q8(rms_norm(x)), with the norm's gain applied before the quantising or after the product. */
static num *decode_product(const op_data *d, int w)
{
    const num *x = input_of(d, "x"), *norm = input_of(d, "norm");
    size_t k = size_of(d, "k");
    num one = num_of(1), gain = norm ? rms_gain(d, k, x) : one, *h = num_array(k), *q = num_array(k),
        *scales = num_array(k / 32);
    bool late = machine_takes(FORM_EXP2);
    for (size_t i = 0; i < k; i++)
        h[i] = product_of_three(x[i], late ? one : gain, norm ? norm[i] : one);
    quantize(k, h, q, scales);
    num *y = times_q8(d, w, q, scales);
    for (size_t r = 0; late && r < d->extent[w].rows; r++)
        y[r] = num_multiply(y[r], gain);
    return y;
}

void decode_gemv(const op_data *d, num **out)
{
    const num *y = decode_product(d, 2), *prior = input_of(d, "y");
    for (size_t r = 0; r < size_of(d, "m"); r++)
        out[3][r] = prior ? num_add(prior[r], y[r]) : y[r];
}

void decode_swiglu(const op_data *d, num **out)
{
    const num *gate = decode_product(d, 2), *up = decode_product(d, 3);
    for (size_t r = 0; r < size_of(d, "m"); r++)
        out[4][r] = silu_times(gate[r], up[r]);
}

void decode_qkv(const op_data *d, num **out)
{
    size_t width = d->extent[7].cols, row = size_of(d, "pos") * width;
    out[7] = (num *)input_of(d, "keys");
    out[8] = (num *)input_of(d, "values");
    turn_heads(d, 0, size_of(d, "n_heads"), decode_product(d, 2), out[6]);
    turn_heads(d, 0, size_of(d, "n_kv_heads"), decode_product(d, 3), out[7] + row);
    const num *v = decode_product(d, 4);
    for (size_t c = 0; c < width; c++)
        out[8][row + c] = v[c];
}
