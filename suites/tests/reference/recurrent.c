#include "recurrent.h"

#include "pieces.h"

enum { CONV_STATE = 2, CONV_Y, DECAY_OUT = 4, BETA_OUT, DELTA_STATE = 5, DELTA_OUT };

void causal_conv(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *weight = input_of(d, "weight"), *state = input_of(d, "state");
    const num *bias = input_of(d, "bias");
    size_t channels = size_of(d, "channels"), taps = size_of(d, "taps");
    num *window = num_array(taps);
    for (size_t c = 0; c < channels; c++) {
        for (size_t j = 1; j < taps; j++)
            window[j] = state[(j - 1) * channels + c];
        for (size_t at = c; at < count_of(d, CONV_Y); at += channels) {
            for (size_t j = 0; j < taps; j++)
                window[j] = j + 1 < taps ? window[j + 1] : x[at];
            num sum = num_add(num_dot(taps, weight + c * taps, window), bias ? bias[c] : num_of(0));
            out[CONV_Y][at] = size_of(d, "silu") ? silu_times(sum, num_of(1)) : sum;
        }
        for (size_t j = 1; j < taps; j++)
            out[CONV_STATE][(j - 1) * channels + c] = window[j];
    }
}

static num softplus(num x)
{
    if (machine_takes(FORM_ONLINE) && mpfr_sgn(x) > 0)
        return num_add(x, softplus(num_negate(x)));
    if (!machine_is_exact() && num_value(x) > 20)
        return x;
    return num_log(num_add(num_of(1), num_exp(x)));
}

void delta_gates(const op_data *d, num **out)
{
    const num *a = input_of(d, "a"), *b = input_of(d, "b"), *rate = input_of(d, "rate"), *bias = input_of(d, "bias");
    for (size_t i = 0, n_heads = size_of(d, "n_heads"); i < count_of(d, 0); i++) {
        out[DECAY_OUT][i] = num_multiply(rate[i % n_heads], softplus(num_add(a[i], bias[i % n_heads])));
        out[BETA_OUT][i] = over_logistic(num_of(1), b[i]);
    }
}

void l2_norm(const op_data *d, num **out)
{
    const num *x = input_of(d, "x");
    size_t cols = size_of(d, "cols");
    num eps = num_of(real_of(d, "eps")), count = num_of((double)cols);
    for (size_t at = 0; at < count_of(d, 0); at += cols) {
        num squares = num_dot(cols, x + at, x + at), gain = num_rsqrt(num_add(squares, eps)), shrink = num_of(1);
        if (machine_takes(FORM_ONLINE)) {
            gain = num_rsqrt(num_add(num_divide(squares, count), num_divide(eps, count)));
            shrink = num_rsqrt(count);
        }
        for (size_t i = at; i < at + cols; i++)
            out[1][i] = product_of_three(x[i], gain, shrink);
    }
}

void gated_norm(const op_data *d, num **out)
{
    const num *x = input_of(d, "x"), *gate = input_of(d, "gate"), *weight = input_of(d, "weight");
    for (size_t at = 0, cols = size_of(d, "cols"); at < count_of(d, 0); at += cols) {
        num gain = rms_gain(d, cols, x + at);
        for (size_t c = 0; c < cols; c++)
            out[3][at + c] = silu_times(gate[at + c], product_of_three(x[at + c], gain, weight[c]));
    }
}

/* A value head's view of the operands, from some token on. */
typedef struct {
    size_t k_dim, v_dim, n_heads, key_stride;
    num scale;
    const num *q, *k, *v, *decay, *beta;
    num *state, *out;
} head;

static head advance(head h, size_t tokens)
{
    h.q += tokens * h.key_stride;
    h.k += tokens * h.key_stride;
    h.v += tokens * h.n_heads * h.v_dim;
    h.out += tokens * h.n_heads * h.v_dim;
    h.decay += tokens * h.n_heads;
    h.beta += tokens * h.n_heads;
    return h;
}

static void take_token(head h)
{
    num fade = num_exp(*h.decay);
    for (size_t r = 0; r < h.v_dim; r++) {
        num *s = h.state + r * h.k_dim;
        for (size_t i = 0; i < h.k_dim; i++)
            s[i] = num_multiply(s[i], fade);
        num d = num_multiply(*h.beta, num_subtract(h.v[r], num_dot(h.k_dim, s, h.k)));
        for (size_t i = 0; i < h.k_dim; i++)
            s[i] = num_add(s[i], num_multiply(d, h.k[i]));
        h.out[r] = num_multiply(num_dot(h.k_dim, s, h.q), h.scale);
    }
}

/* What a chunk's rows share. The matrices are lower triangles of [n][n]. */
typedef struct {
    head first;
    size_t n;
    num *since_start, *until_end; /* the decay of the old state up to each token, and of each token up to the last */
    num *overlaps, *scores;       /* beta_i k_i . k_j and q_i . k_j, each times the decay from j to i */
} chunk;

static chunk chunk_at(head h, size_t n)
{
    chunk c = {h, n, num_array(n), num_array(n), num_array(n * n), num_array(n * n)};
    num *decays = num_array(n), *running = num_array(n);
    for (size_t i = 0; i < n; i++) {
        head now = advance(h, i);
        decays[i] = *now.decay;
        running[i] = num_dot(i + 1, decays, NULL);
        c.since_start[i] = num_exp(running[i]);
        for (size_t j = 0; j <= i; j++) {
            const num *k = advance(h, j).k;
            num fade = num_exp(num_subtract(running[i], running[j]));
            c.overlaps[i * n + j] = product_of_three(*now.beta, num_dot(h.k_dim, now.k, k), fade);
            c.scores[i * n + j] = num_multiply(num_dot(h.k_dim, now.q, k), fade);
            c.until_end[j] = fade;
        }
    }
    return c;
}

/* Solves (I + the overlaps below the diagonal) x = b, in place. */
static void substitute(const chunk *c, num *b)
{
    for (size_t i = 0; i < c->n; i++)
        b[i] = num_subtract(b[i], num_dot(i, c->overlaps + i * c->n, b));
}

/* In these two, d is [v_dim][n]. */
static void solve_by_substitution(const chunk *c, num *d)
{
    for (size_t r = 0; r < c->first.v_dim; r++) {
        for (size_t i = 0; i < c->n; i++) {
            head h = advance(c->first, i);
            num recalled = num_multiply(c->since_start[i], num_dot(h.k_dim, h.state + r * h.k_dim, h.k));
            d[r * c->n + i] = num_multiply(*h.beta, num_subtract(h.v[r], recalled));
        }
        substitute(c, d + r * c->n);
    }
}

static void solve_by_inverse(const chunk *c, num *d)
{
    size_t n = c->n, k_dim = c->first.k_dim, v_dim = c->first.v_dim;
    num *inverse = num_array(n * n), *column = num_array(n), *keys = num_array(k_dim * n), *w = num_array(k_dim);
    num *values = num_array(v_dim * n);
    for (size_t j = 0; j < n; j++) {
        head h = advance(c->first, j);
        for (size_t i = 0; i < n; i++)
            column[i] = num_of(i == j);
        substitute(c, column);
        for (size_t i = 0; i < n; i++)
            inverse[i * n + j] = column[i];
        for (size_t i = 0; i < k_dim; i++)
            keys[i * n + j] = product_of_three(*h.beta, h.k[i], c->since_start[j]);
        for (size_t r = 0; r < v_dim; r++)
            values[r * n + j] = num_multiply(*h.beta, h.v[r]);
    }
    for (size_t t = 0; t < n; t++) {
        for (size_t i = 0; i < k_dim; i++)
            w[i] = num_dot(t + 1, inverse + t * n, keys + i * n);
        for (size_t r = 0; r < v_dim; r++)
            d[r * n + t] = num_subtract(num_dot(t + 1, inverse + t * n, values + r * n),
                                        num_dot(k_dim, w, c->first.state + r * k_dim));
    }
}

static void take_chunk(head h, size_t n)
{
    chunk c = chunk_at(h, n);
    num *all_d = num_array(h.v_dim * n), *keys = num_array(n);
    (machine_takes(FORM_REGROUP) ? solve_by_inverse : solve_by_substitution)(&c, all_d);
    for (size_t r = 0; r < h.v_dim; r++) {
        num *s = h.state + r * h.k_dim, *d = all_d + r * n;
        for (size_t t = 0; t < n; t++) {
            head now = advance(h, t);
            num old = num_multiply(c.since_start[t], num_dot(h.k_dim, s, now.q));
            now.out[r] = num_multiply(num_add(old, num_dot(t + 1, c.scores + t * n, d)), h.scale);
        }
        for (size_t i = 0; i < h.k_dim; i++) {
            for (size_t t = 0; t < n; t++)
                keys[t] = num_multiply(advance(h, t).k[i], c.until_end[t]);
            s[i] = num_add(num_multiply(s[i], c.since_start[n - 1]), num_dot(n, keys, d));
        }
    }
}

void gated_delta_in_chunks(const op_data *d, size_t size, num **out)
{
    const num *q = input_of(d, "q"), *k = input_of(d, "k"), *v = input_of(d, "v"), *state = input_of(d, "state");
    const num *decay = input_of(d, "decay"), *beta = input_of(d, "beta");
    size_t n_tokens = size_of(d, "n_tokens"), n_k_heads = size_of(d, "n_k_heads"), n_heads = size_of(d, "n_v_heads");
    size_t k_dim = size_of(d, "k_dim"), v_dim = size_of(d, "v_dim");
    for (size_t i = 0; i < count_of(d, DELTA_STATE); i++)
        out[DELTA_STATE][i] = state[i];
    for (size_t i = 0; i < n_heads; i++) {
        size_t key = (size_of(d, "tiled_heads") ? i % n_k_heads : i * n_k_heads / n_heads) * k_dim;
        head h = {.k_dim = k_dim,
                  .v_dim = v_dim,
                  .n_heads = n_heads,
                  .key_stride = n_k_heads * k_dim,
                  .scale = num_of(real_of(d, "scale")),
                  .q = q + key,
                  .k = k + key,
                  .v = v + i * v_dim,
                  .decay = decay + i,
                  .beta = beta + i,
                  .state = out[DELTA_STATE] + i * v_dim * k_dim,
                  .out = out[DELTA_OUT] + i * v_dim};
        for (size_t t = 0; t < n_tokens; t += size)
            if (size == 1)
                take_token(advance(h, t));
            else
                take_chunk(advance(h, t), MIN(size, n_tokens - t));
    }
}

void gated_delta(const op_data *d, num **out)
{
    gated_delta_in_chunks(d, machine_takes(FORM_ONLINE) ? 16 : 1, out);
}
