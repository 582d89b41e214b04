/* Each row s of a state evolves alone, and its error is bounded in the 2-norm, since bounds on its elements would grow
 * with every token. Within a chunk, a kernel holds s as a sum of decayed terms: the row at the chunk's start, and d k
 * for each token since. Its roundings are relative to the sum of those terms' lengths, here called the mass. Going
 * token by token is the case of chunks of one. */
#include "reference/gated_delta.h"

#include <glib.h>

#include "reference/elementwise.h"
#include "reference/fast/parallel.h"

static const size_t CHUNK_SIZES[] = {1, 16, 32, 64};

/* About what one value of the state costs for one token, in nanoseconds. */
static const double STEP_COST = 3;

typedef struct {
    const ref_arith *arith;
    const ref_delta_shape *shape;
    const ref_delta_inputs *in;
    ref_value *next_state, *out;
} problem;

/* What the bounds need of a token. A vector is given by its length, and by the length of its error. */
typedef struct {
    ref_value q, k, decay, beta;
    double fade, most_fade; /* exp(decay), and the most that the decay's bound allows */
    /* Of the row in hand: */
    ref_value v;
    double d, length_before;
} token;

static ref_value length_of(size_t n, const ref_value *x)
{
    double squares = 0, error_squares = 0;
    for (size_t i = 0; i < n; i++) {
        squares += x[i].value * x[i].value;
        error_squares += x[i].bound * x[i].bound;
    }
    return (ref_value){.value = sqrt(squares), .bound = sqrt(error_squares)};
}

/* Where the query and the key of a token and a value head start. */
static size_t key_at(const ref_delta_shape *s, size_t t, size_t head)
{
    size_t key_head = s->tiled_heads ? head % s->n_k_heads : head / (s->n_v_heads / s->n_k_heads);
    return (t * s->n_k_heads + key_head) * s->k_dim;
}

static token token_of(const problem *p, size_t t, size_t head)
{
    const ref_delta_shape *s = p->shape;
    ref_value q = length_of(s->k_dim, p->in->q + key_at(s, t, head)), decay = p->in->decay[t * s->n_v_heads + head];
    return (token){.q = {.value = q.value * fabs(s->scale), .bound = q.bound * fabs(s->scale)},
                   .k = length_of(s->k_dim, p->in->k + key_at(s, t, head)),
                   .decay = decay,
                   .beta = p->in->beta[t * s->n_v_heads + head],
                   .fade = exp(decay.value),
                   .most_fade = exp(decay.value + decay.bound)};
}

/* The rule itself, for one row of all heads' rows. Notes in `tokens` what the bounds need. */
static void follow_row(const problem *p, size_t row, token *tokens)
{
    const ref_delta_shape *s = p->shape;
    ref_value *state = p->next_state + row * s->k_dim;
    for (size_t i = 0; i < s->k_dim; i++)
        state[i] = ref_exact(p->in->state[row * s->k_dim + i].value);
    for (size_t t = 0; t < s->n_tokens; t++) {
        size_t key = key_at(s, t, row / s->v_dim), at = t * s->n_v_heads * s->v_dim + row;
        const ref_value *q = p->in->q + key, *k = p->in->k + key;
        double fade = tokens[t].fade, recalled = 0, squares = 0, out = 0;
        for (size_t i = 0; i < s->k_dim; i++) {
            recalled += state[i].value * k[i].value;
            squares += state[i].value * state[i].value;
        }
        double d = tokens[t].beta.value * (p->in->v[at].value - fade * recalled);
        for (size_t i = 0; i < s->k_dim; i++) {
            state[i].value = fade * state[i].value + d * k[i].value;
            out += state[i].value * q[i].value;
        }
        p->out[at] = ref_exact(s->scale * out);
        tokens[t].v = p->in->v[at];
        tokens[t].d = d;
        tokens[t].length_before = sqrt(squares);
    }
}

/* A chunk so far. */
typedef struct {
    size_t tokens;
    double decays;    /* the sum of their magnitudes */
    double mass;      /* with the true keys and decays */
    double most_mass; /* with the longest keys and the weakest decays that their bounds allow */
    double peak;      /* of most_mass, which may scale an underflow */
} chunk;

/* How far a sum may be off, if its terms add up to `size` in magnitude, and to `most` with the errors of their factors.
 */
static double error_of_sum(const problem *p, const chunk *c, size_t terms, double size, double most)
{
    ref_sum sum = {
        .magnitude = size, .inherited = most - size, .gain = c->peak, .terms = terms, .rounding = p->shape->sums};
    return ref_total(p->arith, sum).bound;
}

/* The factor by which the decay of an earlier term may be off: it is exp() of a difference of two running sums. */
static double decay_slack(const problem *p, const chunk *c)
{
    double of_sums = (2 * (double)c->tokens - 1) * p->arith->unit * c->decays;
    return exp(ref_exp_shift(p->arith, (ref_value){.value = c->decays, .bound = of_sums}));
}

/* The length of (I - beta k k^T) e + push k / |k|, where |e| <= error and pull = beta |k|^2. Only e's part x along k
 * changes, and (|1 - pull| x + push)^2 - x^2 is at most push^2 / (1 - (1 - pull)^2). So the errors of d add up as
 * squares do, however they conspire. */
static double after_update(double error, double pull, double push)
{
    double room = pull * (2 - pull);
    if (room <= 0)
        return fabs(1 - pull) * error + push;
    return fmin(error + push, sqrt(error * error + push * push / room));
}

static void widen(ref_value *x, double bound)
{
    x->bound = isnan(bound) ? INFINITY : fmax(x->bound, bound);
}

/* Widens the bounds of a row's outputs to those for chunks of `size` tokens. */
static void bound_row(const problem *p, size_t row, const token *tokens, size_t size)
{
    const ref_delta_shape *s = p->shape;
    double error = length_of(s->k_dim, p->in->state + row * s->k_dim).bound;
    chunk c = {0};
    for (size_t t = 0; t < s->n_tokens; t++) {
        const token *now = &tokens[t];
        if (t % size == 0)
            c = (chunk){.mass = now->length_before + error, .most_mass = now->length_before + error};
        c.tokens++;
        c.decays += ref_reach(now->decay);
        c.peak = fmax(c.peak, c.most_mass);
        size_t terms = s->k_dim + c.tokens;
        double k = now->k.value, most_k = ref_reach(now->k), beta = fabs(now->beta.value);
        double kept = now->fade * c.mass, most_kept = now->most_fade * c.most_mass * decay_slack(p, &c);

        double own = error_of_sum(p, &c, terms, beta * (fabs(now->v.value) + k * kept),
                                  ref_reach(now->beta) * (ref_reach(now->v) + most_k * most_kept));
        double most_d = fabs(now->d) + beta * k * now->fade * error + own;
        error = after_update(now->fade * error, now->beta.value * k * k, own * k);
        c.mass = kept + most_d * k;
        c.most_mass = now->most_fade * c.most_mass + most_d * most_k;

        double most_held = most_kept + most_d * most_k, q = now->q.value;
        widen(&p->out[t * s->n_v_heads * s->v_dim + row],
              q * error + error_of_sum(p, &c, terms, q * c.mass, ref_reach(now->q) * most_held));
        if (c.tokens == size || t == s->n_tokens - 1)
            error += error_of_sum(p, &c, c.tokens, c.mass, most_held);
    }
    for (size_t i = 0; i < s->k_dim; i++)
        widen(&p->next_state[row * s->k_dim + i], error);
}

static void run_heads(void *context, size_t first, size_t count)
{
    const problem *p = context;
    const ref_delta_shape *s = p->shape;
    g_autofree token *tokens = g_new(token, s->n_tokens);
    for (size_t head = first; head < first + count; head++) {
        for (size_t t = 0; t < s->n_tokens; t++)
            tokens[t] = token_of(p, t, head);
        for (size_t row = head * s->v_dim; row < (head + 1) * s->v_dim; row++) {
            follow_row(p, row, tokens);
            /* Once a chunk holds all tokens, a larger one is the same. */
            for (size_t i = 0; i < G_N_ELEMENTS(CHUNK_SIZES) && (i == 0 || CHUNK_SIZES[i - 1] < s->n_tokens); i++)
                bound_row(p, row, tokens, CHUNK_SIZES[i]);
        }
    }
}

void ref_gated_delta(const ref_arith *arith, const ref_delta_shape *s, const ref_delta_inputs *in,
                     ref_value *next_state, ref_value *out)
{
    problem p = {.arith = arith, .shape = s, .in = in, .next_state = next_state, .out = out};
    ref_parallel_for(s->n_v_heads, STEP_COST * (double)(s->n_tokens * s->v_dim * s->k_dim), run_heads, &p);
}
