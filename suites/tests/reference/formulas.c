#include "formulas.h"

#include "activations.h"
#include "fused.h"
#include "pieces.h"
#include "recurrent.h"

static void moe_combine(const op_data *d, num **out)
{
    const num *z = input_of(d, "z"), *weight = input_of(d, "weight"), *prior = input_of(d, "out");
    size_t hidden = size_of(d, "hidden"), n_used = size_of(d, "n_used");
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
    const num *x = input_of(d, "x");
    for (size_t t = 0, width = d->extent[0].cols; t < size_of(d, "n_tokens"); t++)
        turn_heads(d, t, size_of(d, "n_heads"), x + t * width, out[2] + t * width);
}

static bool is_live(const num *mask, size_t i)
{
    return !mask || !mpfr_inf_p(mask[i]);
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

/* ALiBi's slopes, as a running product of a base that the host has worked out. */
static num slope_of(const op_data *d, size_t head, size_t heads)
{
    size_t first = 1;
    while (2 * first <= heads)
        first *= 2;
    double base = exp2(-real_of(d, "max_bias") / (double)(head < first ? first : 2 * first));
    num slope = num_of(1), rounded = num_multiply(num_of(base), num_of(1));
    for (size_t power = head < first ? head + 1 : 2 * (head - first) + 1; power > 0; power--)
        slope = num_multiply(slope, rounded);
    return slope;
}

/* Scales a row of logits and adds the mask, if that is additive. Returns the scale that is still to be applied. */
static num add_mask(const op_data *d, size_t n, const num *mask, num slope, num scale, num *x)
{
    if (!size_of(d, "additive") && !size_of(d, "sloped"))
        return scale;
    for (size_t i = 0; i < n; i++)
        x[i] = num_dot(mask && is_live(mask, i) ? 2 : 1, (num[]){scale, slope}, (num[]){x[i], mask ? mask[i] : NULL});
    return num_of(1);
}

static void softmax(const op_data *d, num **out)
{
    num *x = (num *)input_of(d, "x");
    const num *mask = input_of(d, "mask");
    size_t cols = size_of(d, "cols"), heads = size_of(d, "heads"), each = count_of(d, 0) / heads;
    for (size_t at = 0; at < count_of(d, 0); at += cols) {
        const num *own = mask ? mask + at % each : NULL;
        num scale = add_mask(d, cols, own, slope_of(d, at / each, heads), num_of(real_of(d, "scale")), x + at);
        softmax_row(cols, x + at, own, scale, out[1] + at);
    }
}

static size_t row_of_key(const op_data *d, size_t key)
{
    size_t size = size_of(d, "page_size");
    int pages = op_find_operand(d->shape.op, "pages", NULL);
    return size ? (size_t)op_data_get(d, pages, key / size) * size + key % size : key;
}

/* As sinh / cosh, or by a sigmoid. Past 40 it is 1 to any precision, and the exponentials would overflow. */
static num tanh_of(num x)
{
    if (fabs(num_value(x)) > 40)
        return num_of(mpfr_sgn(x));
    if (machine_takes(FORM_SQRT))
        return num_subtract(over_logistic(num_of(2), num_add(x, x)), num_of(1));
    num up = num_exp(x), down = num_exp(num_negate(x));
    return num_divide(num_subtract(up, down), num_add(up, down));
}

/* Turns one query's products with its first n keys into logits. Returns the scale that is still to be applied. */
static num attention_logits(const op_data *d, size_t t, size_t head, size_t n, const num *mask, const num *slopes,
                            num *x)
{
    num scale = num_of(real_of(d, "scale")), cap = num_of(real_of(d, "soft_cap"));
    if (!mpfr_zero_p(cap) || size_of(d, "with_sinks")) {
        for (size_t j = 0; j < n; j++) {
            x[j] = num_multiply(scale, x[j]);
            x[j] = mpfr_zero_p(cap) ? x[j] : num_multiply(cap, tanh_of(num_divide(x[j], cap)));
        }
        scale = num_of(1);
    }
    scale = add_mask(d, n, mask, slope_of(d, head, size_of(d, "n_heads")), scale, x);
    for (size_t j = 0; slopes && j < n; j++) {
        num distance = num_of(fabs((double)(size_of(d, "n_kv") + t) - (double)(size_of(d, "n_tokens") + j)));
        x[j] = num_subtract(x[j], num_multiply(slopes[head], distance));
    }
    return scale;
}

/* A window is a mask, and a sink one more key whose value is 0. */
static void attention(const op_data *d, num **out)
{
    const num *q = input_of(d, "q"), *k = input_of(d, "k"), *v = input_of(d, "v"), *mask = input_of(d, "mask");
    const num *slopes = input_of(d, "slopes"), *sinks = input_of(d, "sinks");
    size_t n_heads = size_of(d, "n_heads"), n_kv_heads = size_of(d, "n_kv_heads"), head_dim = size_of(d, "head_dim"),
           v_head_dim = size_of(d, "v_head_dim"), n_kv = size_of(d, "n_kv"), n_tokens = size_of(d, "n_tokens"),
           window = size_of(d, "window");
    num *scores = num_array(n_kv + 1), *shares = num_array(n_kv + 1), *column = num_array(n_kv + 1),
        *hides = num_array(n_kv + 1);
    num zero = num_of(0), hidden = num_of(-INFINITY);
    for (size_t i = 0; i < n_tokens * n_heads; i++) {
        size_t t = i / n_heads, kv_head = i % n_heads * n_kv_heads / n_heads,
               seen = size_of(d, "causal") ? n_kv - n_tokens + t + 1 : n_kv, terms = seen + (sinks != NULL);
        for (size_t j = 0; j < seen; j++) {
            hides[j] = window && j + window < seen ? hidden : mask ? mask[t * n_kv + j] : zero;
            scores[j] = num_dot(head_dim, q + i * head_dim, k + (row_of_key(d, j) * n_kv_heads + kv_head) * head_dim);
        }
        num scale = attention_logits(d, t, i % n_heads, seen, hides, slopes, scores);
        scores[seen] = sinks ? sinks[i % n_heads] : NULL;
        hides[seen] = column[seen] = zero;
        num total = softmax_row(terms, scores, hides, scale, shares);
        for (size_t c = 0; c < v_head_dim; c++) {
            for (size_t j = 0; j < seen; j++)
                column[j] = v[(row_of_key(d, j) * n_kv_heads + kv_head) * v_head_dim + c];
            bool online = machine_takes(FORM_ONLINE) && !mpfr_zero_p(total);
            out[3][i * v_head_dim + c] = online ? num_divide(online_sum(terms, scores, hides, scale, column), total)
                                                : num_dot(terms, shares, column);
        }
    }
}

static void rms_norm(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *weight = input_of(d, "weight");
    for (size_t at = 0, cols = size_of(d, "cols"); at < count_of(d, 0); at += cols) {
        num gain = rms_gain(d, cols, x + at);
        for (size_t c = 0; c < cols; c++)
            out[2][at + c] = product_of_three(x[at + c], gain, weight ? weight[c] : num_of(1));
    }
}

typedef struct {
    num count, mean, squares;
} moments;

static moments merge_moments(moments a, moments b)
{
    num count = num_of(num_value(a.count) + num_value(b.count)), gap = num_subtract(b.mean, a.mean);
    num mean = num_add(a.mean, num_divide(num_multiply(gap, b.count), count));
    /* Welford's term for one more value, or Chan's for a whole part. */
    num term = num_value(b.count) == 1
                   ? num_multiply(gap, num_subtract(b.mean, mean))
                   : num_divide(num_multiply(num_multiply(gap, gap), num_multiply(a.count, b.count)), count);
    return (moments){count, mean, num_add(num_add(a.squares, b.squares), term)};
}

/* Merges `lanes` parts, each of which takes its values one by one. */
static moments online_moments(size_t n, const num *x, size_t lanes)
{
    moments all = {0};
    for (size_t lane = 0; lane < MIN(lanes, n); lane++) {
        moments part = {num_of(1), x[lane], num_of(0)};
        for (size_t i = lane + lanes; i < n; i += lanes)
            part = merge_moments(part, (moments){num_of(1), x[i], num_of(0)});
        all = lane ? merge_moments(all, part) : part;
    }
    return all;
}

static moments moments_of(size_t n, const num *x)
{
    if (machine_takes(FORM_ONLINE))
        return online_moments(n, x, machine_takes(FORM_REGROUP) ? 8 : 1);
    num count = num_of((double)n), mean = num_divide(num_dot(n, x, NULL), count), *distances = num_array(n);
    for (size_t i = 0; i < n; i++)
        distances[i] = num_subtract(x[i], mean);
    return (moments){count, mean, num_dot(n, distances, distances)};
}

static void layer_norm(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *weight = input_of(d, "weight"), *bias = input_of(d, "bias");
    for (size_t at = 0, cols = size_of(d, "cols"); at < count_of(d, 0); at += cols) {
        moments m = moments_of(cols, x + at);
        num gain = num_rsqrt(num_add(num_divide(m.squares, m.count), num_of(real_of(d, "eps"))));
        for (size_t c = 0; c < cols; c++) {
            num scaled = product_of_three(num_subtract(x[at + c], m.mean), gain, weight ? weight[c] : num_of(1));
            out[3][at + c] = bias ? num_add(scaled, bias[c]) : scaled;
        }
    }
}

static void cosine(const op_data *d, num **out)
{
    const num *a = input_of(d, "a"), *b = input_of(d, "b");
    for (size_t row = 0, cols = size_of(d, "cols"); row < size_of(d, "rows"); row++, a += cols, b += cols) {
        num ab = num_dot(cols, a, b), aa = num_dot(cols, a, a), bb = num_dot(cols, b, b);
        if (mpfr_zero_p(aa) || mpfr_zero_p(bb))
            out[2][row] = num_of(0);
        else if (machine_takes(FORM_ONLINE))
            out[2][row] = num_multiply(ab, num_rsqrt(num_multiply(aa, bb)));
        else
            out[2][row] = product_of_three(num_rsqrt(aa), ab, num_rsqrt(bb));
    }
}

static void each_pair(const op_data *d, num (*function)(num, num), num **out)
{
    const num *a = input_of(d, d->shape.op->operands[0].name), *b = input_of(d, d->shape.op->operands[1].name);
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
        out[0][i] = num_of(real_of(d, "value"));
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
    num *x = (num *)input_of(d, "x");
    for (size_t row = 0, cols = size_of(d, "cols"); row < size_of(d, "rows"); row++) {
        bool refused = false;
        for (size_t c = 0; size_of(d, "checked") && c < cols; c++)
            refused |= !isfinite(op_data_get(d, 0, row * cols + c));
        out[1][row] = num_of(refused ? -1 : (double)take_largest(cols, x + row * cols));
    }
}

static void sort(const op_data *d, num **out)
{
    const num *x = input_of(d, "x");
    size_t cols = size_of(d, "cols");
    num *keys = num_array(count_of(d, 0));
    for (size_t i = 0; i < count_of(d, 0); i++) {
        num key = size_of(d, "by_magnitude") ? num_max(x[i], num_negate(x[i])) : x[i];
        keys[i] = size_of(d, "descending") ? key : num_negate(key);
    }
    for (size_t i = 0; i < count_of(d, 0); i++) {
        size_t start = i - i % cols, place = take_largest(cols, keys + start);
        out[1][i] = x[start + place];
        out[2][i] = num_of((double)place);
    }
}

static void nan_scan(const op_data *d, num **out)
{
    const num *x = input_of(d, "x");
    for (size_t row = 0, cols = size_of(d, "cols"); row < size_of(d, "rows"); row++) {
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

/* Strikes out the keys of all but the best groups. */
static void keep_best_groups(const op_data *d, const num *shares, const num *bias, num *keys)
{
    size_t n_groups = size_of(d, "n_groups"), size = size_of(d, "n_experts") / n_groups;
    num *sums = num_array(n_groups), *own = num_array(size), *left = num_array(size);
    for (size_t g = 0; g < n_groups; g++) {
        for (size_t i = 0, e = g * size; i < size; i++, e++)
            left[i] = own[i] = bias ? num_add(shares[e], bias[e]) : shares[e];
        num best = own[take_largest(size, left)];
        sums[g] = num_add(best, own[take_largest(size, left)]);
    }
    for (size_t used = 0; used < size_of(d, "n_groups_used"); used++)
        take_largest(n_groups, sums);
    for (size_t e = 0; e < n_groups * size; e++)
        keys[e] = sums[e / size] ? NULL : keys[e];
}

static void moe_route(const op_data *d, num **out)
{
    const num *scores = input_of(d, "scores"), *bias = input_of(d, "bias");
    size_t n = size_of(d, "n_experts"), n_used = size_of(d, "n_used");
    bool sigmoid = size_of(d, "sigmoid");
    num *shares = num_array(n), *keys = num_array(n), *chosen = num_array(n_used);
    for (size_t at = 0; at < count_of(d, 2); at += n_used, scores += n) {
        if (!sigmoid)
            softmax_row(n, scores, NULL, num_of(1), shares);
        for (size_t e = 0; e < n; e++) {
            shares[e] = sigmoid ? over_logistic(num_of(1), scores[e]) : shares[e];
            keys[e] = bias ? num_add(shares[e], bias[e]) : machine_takes(FORM_SQRT) ? scores[e] : shares[e];
        }
        if (size_of(d, "n_groups") > 1)
            keep_best_groups(d, shares, bias, keys);
        for (size_t s = 0; s < n_used; s++) {
            size_t e = take_largest(n, keys);
            out[2][at + s] = num_of((double)e);
            out[3][at + s] = shares[e];
            chosen[s] = scores[e];
        }
        num eps = num_of(real_of(d, "sum_eps")), least = num_of(real_of(d, "sum_floor"));
        num total = num_max(num_add(num_dot(n_used, out[3] + at, NULL), eps), least);
        bool is_softmax = !sigmoid && mpfr_zero_p(eps) && mpfr_zero_p(least);
        for (size_t s = 0; size_of(d, "renormalize") && s < n_used; s++)
            out[3][at + s] = num_divide(out[3][at + s], total);
        if (size_of(d, "renormalize") && is_softmax && machine_takes(FORM_RECIPROCAL))
            softmax_row(n_used, chosen, NULL, num_of(1), out[3] + at);
        for (size_t s = 0; real_of(d, "scale") != 1 && s < n_used; s++)
            out[3][at + s] = num_multiply(out[3][at + s], num_of(real_of(d, "scale")));
    }
}

const formula formulas[] = {
    {"gemv_q4_0", gemv_q4_0},
    {"softmax", softmax, 1e-10},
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
    {"layer_norm", layer_norm, 1e-9, .cancels = true},
    {"cosine", cosine, .cancels = true},
    {"silu_mul", silu_mul},
    {"gelu", gelu},
    {"gelu_mul", gelu_mul},
    {"clamped_swiglu", clamped_swiglu},
    {"sigmoid_mul", sigmoid_mul},
    {"soft_cap", soft_cap},
    {"scale", scaled},
    {"moe_bias", moe_bias},
    {"causal_conv", causal_conv, .cancels = true},
    {"gated_delta", gated_delta, .cancels = true},
    {"delta_gates", delta_gates, .cancels = true},
    {"l2_norm", l2_norm},
    {"gated_norm", gated_norm},
    {"add", add},
    {"multiply", multiply},
    {"negate", negate, .exact = true},
    {"fill", fill, .exact = true},
    {"convert", copy, .exact = true},
    {"cache_store", copy, .exact = true},
    {"argmax", argmax, .exact = true},
    {"sort", sort, .exact = true},
    {"nan_scan", nan_scan, .exact = true},
    {"quantize_q8", quantize_q8},
    {"gemv_q4_0_q8", gemv_q8},
    {"gemv_q8", gemv_q8},
    {"moe_gemv_q8", moe_gemv},
    {"decode_gemv", decode_gemv},
    {"decode_swiglu", decode_swiglu, 1e-10, .cancels = true},
    {"decode_qkv", decode_qkv, 1e-10, .cancels = true},
    {"decode_projections", decode_projections},
    {"rope_store", rope_store, 1e-10, .cancels = true},
    {"norm_add", norm_add, .cancels = true},
};
const int FORMULAS = G_N_ELEMENTS(formulas);
