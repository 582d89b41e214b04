#include "formulas.h"

#include "op/data.h"
#include "op/shape.h"

static size_t size(const op_data *d, const char *variable)
{
    int index = op_find_variable(d->shape.op, variable, NULL);
    return index < 0 ? 0 : op_size(&d->shape, index);
}

static double real(const op_data *d, const char *variable)
{
    return op_real(&d->shape, op_find_variable(d->shape.op, variable, NULL));
}

static size_t count_of(const op_data *d, int operand)
{
    return d->extent[operand].rows * d->extent[operand].cols;
}

/* An input of a plain type, or NULL if it is absent. */
static const num *input(const op_data *d, const char *name)
{
    int operand = op_find_operand(d->shape.op, name, NULL);
    if (operand < 0 || !d->bytes[operand])
        return NULL;
    num *values = num_array(count_of(d, operand));
    for (size_t i = 0; i < count_of(d, operand); i++)
        values[i] = num_of(op_data_get(d, operand, i));
    return values;
}

static num product_of_three(num a, num b, num c)
{
    return machine_takes(FORM_REGROUP) ? num_multiply(num_multiply(a, c), b) : num_multiply(num_multiply(a, b), c);
}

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

/* Straight from the bytes, as d (sum q x - 8 sum x) or as d sum (q - 8) x. */
static void gemv_q4_0(const op_data *d, num **out)
{
    size_t blocks = size(d, "k") / 32;
    const num *x = input(d, "x");
    const uint8_t *block = d->bytes[0];
    int zero = machine_takes(FORM_REGROUP) ? 0 : 8;
    for (size_t r = 0; r < size(d, "m"); r++) {
        num *scales = num_array(blocks), *sums = num_array(blocks), q[32];
        for (size_t b = 0; b < blocks; b++, block += 18) {
            for (int j = 0; j < 32; j++)
                q[j] = num_of((j < 16 ? block[2 + j] % 16 : block[j - 14] / 16) - zero);
            scales[b] = num_of(ref_load(REF_F16, block, 0));
            sums[b] =
                num_add(num_dot(32, q, x + 32 * b), num_multiply(num_of(zero - 8), num_dot(32, x + 32 * b, NULL)));
        }
        out[2][r] = num_dot(blocks, scales, sums);
    }
}

static void matmul(const op_data *d, num **out)
{
    const num *x = input(d, "x"), *scale = input(d, "scale");
    int y = scale ? 3 : 2;
    for (size_t i = 0, m = size(d, "m"), k = size(d, "k"); i < count_of(d, y); i++) {
        num sum = row_times(d, i % m, x + i / m * k);
        out[y][i] = scale ? num_multiply(scale[i % m], sum) : sum;
    }
}

static void moe_gemv(const op_data *d, num **out)
{
    const num *x = input(d, "x"), *prior = input(d, "y");
    size_t m = size(d, "m"), slots_per_x = size(d, "x_each") ? 1 : size(d, "n_used");
    for (size_t i = 0; i < count_of(d, 3); i++) {
        size_t expert = (size_t)op_data_get(d, 1, i / m) - size(d, "first");
        out[3][i] = expert < size(d, "n_experts")
                        ? row_times(d, expert * m + i % m, x + i / m / slots_per_x * size(d, "k"))
                        : prior[i];
    }
}

static void embed(const op_data *d, num **out)
{
    const num *prior = input(d, "y");
    for (size_t t = 0, dim = size(d, "dim"); t < size(d, "n_tokens"); t++) {
        size_t row = (size_t)op_data_get(d, 1, t) - size(d, "first");
        const num *values = row < size(d, "vocab") ? weights(d, row, 0) : prior + t * dim;
        for (size_t c = 0; c < dim; c++)
            out[2][t * dim + c] = values[c];
    }
}

static void moe_combine(const op_data *d, num **out)
{
    const num *z = input(d, "z"), *weight = input(d, "weight"), *prior = input(d, "out");
    size_t hidden = size(d, "hidden"), n_used = size(d, "n_used");
    num *column = num_array(n_used);
    for (size_t i = 0; i < count_of(d, 2); i++) {
        for (size_t s = 0; s < n_used; s++)
            column[s] = z[(i / hidden * n_used + s) * hidden + i % hidden];
        num sum = num_dot(n_used, weight + i / hidden * n_used, column);
        out[2][i] = prior ? num_add(prior[i], sum) : sum;
    }
}

static void rope(const op_data *d, num **out)
{
    const num *x = input(d, "x"), *table = input(d, "table"), *factors = input(d, "factors");
    size_t head_dim = size(d, "head_dim"), n_rot = size(d, "n_rot"), n_heads = size(d, "n_heads");
    for (size_t i = 0; i < count_of(d, 2); i++)
        out[2][i] = x[i];
    for (size_t t = 0; t < size(d, "n_tokens"); t++)
        for (size_t i = 0; i < n_rot / 2; i++) {
            num turn[] = {table[t * n_rot + 2 * i], table[t * n_rot + 2 * i + 1]};
            if (machine_is_exact())
                num_turn((double)(size(d, "pos") + t), real(d, "base"), i, n_rot, factors ? num_value(factors[i]) : 1,
                         turn);
            size_t a = size(d, "half_split") ? i : 2 * i, b = size(d, "half_split") ? i + n_rot / 2 : a + 1;
            for (size_t at = t * n_heads * head_dim; at < (t + 1) * n_heads * head_dim; at += head_dim) {
                out[2][at + a] = num_dot(2, turn, (num[]){x[at + a], num_negate(x[at + b])});
                out[2][at + b] = num_dot(2, turn, (num[]){x[at + b], x[at + a]});
            }
        }
}

static bool is_live(const num *mask, size_t i)
{
    return !mask || mpfr_zero_p(mask[i]);
}

static num exp_below(num x, num top, num scale)
{
    if (machine_takes(FORM_REGROUP))
        return num_exp(num_subtract(num_multiply(scale, x), num_multiply(scale, top)));
    return num_exp(num_multiply(scale, num_subtract(x, top)));
}

/* The sum of the exponentials times v[i], or times 1 if `v` is NULL, in one pass that rescales as the maximum grows. */
static num online_sum(size_t n, const num *x, const num *mask, num scale, const num *v)
{
    num top = NULL, sum = num_of(0);
    for (size_t i = 0; i < n; i++)
        if (is_live(mask, i)) {
            num old = top ? top : x[i];
            top = num_max(old, x[i]);
            sum = num_dot(2, (num[]){sum, v ? v[i] : num_of(1)},
                          (num[]){exp_below(old, top, scale), exp_below(x[i], top, scale)});
        }
    return sum;
}

/* Fills y with the softmax, and returns the sum below the line. */
static num softmax_row(size_t n, const num *x, const num *mask, num scale, num *y)
{
    num top = num_of(-INFINITY);
    for (size_t i = 0; i < n; i++)
        top = is_live(mask, i) ? num_max(top, x[i]) : top;
    for (size_t i = 0; i < n; i++)
        y[i] = is_live(mask, i) ? exp_below(x[i], top, scale) : num_of(0);
    num total = machine_takes(FORM_ONLINE) ? online_sum(n, x, mask, scale, NULL) : num_dot(n, y, NULL);
    for (size_t i = 0; i < n && !mpfr_zero_p(total); i++)
        y[i] = num_divide(y[i], total);
    return total;
}

static void softmax(const op_data *d, num **out)
{
    const num *x = input(d, "x"), *mask = input(d, "mask");
    for (size_t at = 0, cols = size(d, "cols"); at < count_of(d, 0); at += cols)
        softmax_row(cols, x + at, mask ? mask + at : NULL, num_of(real(d, "scale")), out[1] + at);
}

static void attention(const op_data *d, num **out)
{
    const num *q = input(d, "q"), *k = input(d, "k"), *v = input(d, "v"), *mask = input(d, "mask");
    size_t n_heads = size(d, "n_heads"), n_kv_heads = size(d, "n_kv_heads"), head_dim = size(d, "head_dim"),
           n_kv = size(d, "n_kv");
    num scale = num_of(real(d, "scale")), *scores = num_array(n_kv), *shares = num_array(n_kv),
        *column = num_array(n_kv);
    for (size_t i = 0; i < size(d, "n_tokens") * n_heads; i++) {
        size_t t = i / n_heads, kv_head = i % n_heads * n_kv_heads / n_heads, seen = n_kv - size(d, "n_tokens") + t + 1;
        const num *hides = mask ? mask + t * n_kv : NULL;
        for (size_t j = 0; j < seen; j++)
            scores[j] = num_dot(head_dim, q + i * head_dim, k + (j * n_kv_heads + kv_head) * head_dim);
        num total = softmax_row(seen, scores, hides, scale, shares);
        for (size_t c = 0; c < head_dim; c++) {
            for (size_t j = 0; j < seen; j++)
                column[j] = v[(j * n_kv_heads + kv_head) * head_dim + c];
            bool online = machine_takes(FORM_ONLINE) && !mpfr_zero_p(total);
            out[3][i * head_dim + c] = online ? num_divide(online_sum(seen, scores, hides, scale, column), total)
                                              : num_dot(seen, shares, column);
        }
    }
}

static void rms_norm(const op_data *d, num **out)
{
    const num *x = input(d, "x"), *weight = input(d, "weight");
    for (size_t at = 0, cols = size(d, "cols"); at < count_of(d, 0); at += cols) {
        num mean = num_divide(num_dot(cols, x + at, x + at), num_of((double)cols));
        num gain = num_rsqrt(num_add(mean, num_of(real(d, "eps"))));
        for (size_t c = 0; c < cols; c++)
            out[2][at + c] = product_of_three(x[at + c], gain, weight[c]);
    }
}

static void cosine(const op_data *d, num **out)
{
    const num *a = input(d, "a"), *b = input(d, "b");
    for (size_t row = 0, cols = size(d, "cols"); row < size(d, "rows"); row++, a += cols, b += cols) {
        num ab = num_dot(cols, a, b), aa = num_dot(cols, a, a), bb = num_dot(cols, b, b);
        if (mpfr_zero_p(aa) || mpfr_zero_p(bb))
            out[2][row] = num_of(0);
        else if (machine_takes(FORM_ONLINE))
            out[2][row] = num_multiply(ab, num_rsqrt(num_multiply(aa, bb)));
        else
            out[2][row] = product_of_three(num_rsqrt(aa), ab, num_rsqrt(bb));
    }
}

/* numerator / (1 + exp(-x)), the usual way, which overflows, or one that does not. */
static num over_logistic(num numerator, num x)
{
    if (machine_takes(FORM_ONLINE) && mpfr_sgn(x) < 0)
        return num_divide(num_multiply(numerator, num_exp(x)), num_add(num_of(1), num_exp(x)));
    return num_divide(numerator, num_add(num_of(1), num_exp(num_negate(x))));
}

static num silu_times(num gate, num up)
{
    if (machine_takes(FORM_SQRT))
        return num_multiply(over_logistic(gate, gate), up);
    return product_of_three(gate, over_logistic(num_of(1), gate), up);
}

static void each_pair(const op_data *d, num (*function)(num, num), num **out)
{
    const num *a = input(d, d->shape.op->operands[0].name), *b = input(d, d->shape.op->operands[1].name);
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[2][i] = function(a[i], b[i % count_of(d, 1)]);
}

static void silu_mul(const op_data *d, num **out)
{
    each_pair(d, silu_times, out);
}

static void add(const op_data *d, num **out)
{
    each_pair(d, num_add, out);
}

static void multiply(const op_data *d, num **out)
{
    each_pair(d, num_multiply, out);
}

static void negate(const op_data *d, num **out)
{
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[1][i] = num_of(-op_data_get(d, 0, i));
}

static void fill(const op_data *d, num **out)
{
    for (size_t i = 0; i < count_of(d, 0); i++)
        out[0][i] = num_of(real(d, "value"));
}

/* x becomes the end of the output. */
static void copy(const op_data *d, num **out)
{
    size_t kept = count_of(d, 1) - count_of(d, 0);
    for (size_t i = 0; i < count_of(d, 1); i++)
        out[1][i] = num_of(i < kept ? op_data_get(d, 1, i) : op_data_get(d, 0, i - kept));
}

/* Strikes out the first of the largest keys, and returns its place. */
static size_t take_largest(size_t n, num *keys)
{
    size_t best = n;
    for (size_t i = 0; i < n; i++)
        if (keys[i] && (best == n || mpfr_greater_p(keys[i], keys[best])))
            best = i;
    keys[best] = NULL;
    return best;
}

static void argmax(const op_data *d, num **out)
{
    num *x = (num *)input(d, "x");
    for (size_t row = 0, cols = size(d, "cols"); row < size(d, "rows"); row++)
        out[1][row] = num_of((double)take_largest(cols, x + row * cols));
}

static void sort(const op_data *d, num **out)
{
    const num *x = input(d, "x");
    size_t cols = size(d, "cols");
    num *keys = num_array(count_of(d, 0));
    for (size_t i = 0; i < count_of(d, 0); i++) {
        num key = size(d, "by_magnitude") ? num_max(x[i], num_negate(x[i])) : x[i];
        keys[i] = size(d, "descending") ? key : num_negate(key);
    }
    for (size_t i = 0; i < count_of(d, 0); i++) {
        size_t start = i - i % cols, place = take_largest(cols, keys + start);
        out[1][i] = x[start + place];
        out[2][i] = num_of((double)place);
    }
}

static void nan_scan(const op_data *d, num **out)
{
    const num *x = input(d, "x");
    for (size_t row = 0, cols = size(d, "cols"); row < size(d, "rows"); row++) {
        double count = 0, first = -1;
        for (size_t c = cols; c-- > 0;)
            if (mpfr_nan_p(x[row * cols + c])) {
                count++;
                first = (double)c;
            }
        out[1][row] = num_of(count);
        out[2][row] = num_of(first);
    }
}

static void moe_route(const op_data *d, num **out)
{
    const num *scores = input(d, "scores"), *bias = input(d, "bias");
    size_t n = size(d, "n_experts"), n_used = size(d, "n_used");
    bool sigmoid = size(d, "sigmoid");
    num *shares = num_array(n), *keys = num_array(n), *chosen = num_array(n_used);
    for (size_t at = 0; at < count_of(d, 2); at += n_used, scores += n) {
        if (!sigmoid)
            softmax_row(n, scores, NULL, num_of(1), shares);
        for (size_t e = 0; e < n; e++) {
            shares[e] = sigmoid ? over_logistic(num_of(1), scores[e]) : shares[e];
            keys[e] = bias ? num_add(shares[e], bias[e]) : machine_takes(FORM_SQRT) ? scores[e] : shares[e];
        }
        for (size_t s = 0; s < n_used; s++) {
            size_t e = take_largest(n, keys);
            out[2][at + s] = num_of((double)e);
            out[3][at + s] = shares[e];
            chosen[s] = scores[e];
        }
        num total = num_dot(n_used, out[3] + at, NULL);
        for (size_t s = 0; size(d, "renormalize") && s < n_used; s++)
            out[3][at + s] = num_divide(out[3][at + s], total);
        if (size(d, "renormalize") && !sigmoid && machine_takes(FORM_RECIPROCAL))
            softmax_row(n_used, chosen, NULL, num_of(1), out[3] + at);
    }
}

const formula formulas[FORMULAS] = {
    {"gemv_q4_0", gemv_q4_0},
    {"softmax", softmax},
    {"rope", rope, 1e-10, .cancels = true},
    {"moe_combine", moe_combine},
    {"attention", attention, 1e-9},
    {"gemv", matmul},
    {"gemm", matmul},
    {"gemv_i8", matmul},
    {"gemm_i8", matmul},
    {"moe_gemv", moe_gemv},
    {"moe_route", moe_route},
    {"embed", embed},
    {"rms_norm", rms_norm},
    {"cosine", cosine, .cancels = true},
    {"silu_mul", silu_mul},
    {"add", add},
    {"multiply", multiply},
    {"negate", negate, .exact = true},
    {"fill", fill, .exact = true},
    {"convert", copy, .exact = true},
    {"cache_store", copy, .exact = true},
    {"argmax", argmax, .exact = true},
    {"sort", sort, .exact = true},
    {"nan_scan", nan_scan, .exact = true},
};
