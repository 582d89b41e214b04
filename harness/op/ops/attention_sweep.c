/* Attention in which a few keys score 0, and all others so much less that their weights are 0. */
#include "base/memory.h"
#include "op/ops/attention.h"
#include "op/ops/rows.h"

static const double QUERY = 16, DEAD_SCORE = 128;

/* A soft cap is also the most by which a dead key can score less. From this one on, its weight is next to 0. */
static const double LEAST_CAP = 24, CAPPED_DEAD_WEIGHT = 0x1p-34;

/* With a smaller scale, the dead keys' products would leave the range of f16. The cache needs an encoder. */
bool op_attention_has_sweep(const op_shape *shape)
{
    double cap = op_real(shape, SOFT_CAP);
    return fabs(op_real(shape, SCALE)) >= 0x1p-7 && (cap == 0 || cap >= LEAST_CAP) &&
           ref_formats[op_size(shape, K_TYPE)].encode && ref_formats[op_size(shape, V_TYPE)].encode;
}

typedef struct {
    uint64_t head_dim, v_head_dim, kv_heads, heads_each, n_kv;
    uint64_t groups; /* key j is in group j % groups; 0 if only the anchor is alive */
    uint64_t first;  /* the group of the first slot */
    uint64_t turn;   /* the first slot's place in a head */
    uint64_t anchor; /* a key that is alive for every query, since a token may see none of its group */
    uint64_t span;   /* of a window. The anchor repeats at this distance, so that each token sees it once */
} layout;

static bool is_anchor(const layout *l, uint64_t key)
{
    return key % l->span == l->anchor;
}

/* Sets value i of a key, and of those that stand for it in other windows. */
static void set_in_each_window(op_data *data, const layout *l, int operand, uint64_t key, uint64_t i, double value)
{
    for (; key < l->n_kv; key += l->span)
        op_data_set(data, operand, key * data->extent[operand].cols + i, value);
}

/* The least power of two that takes a key's score to DEAD_SCORE. */
static double dead_size(double scale)
{
    double size = 1;
    while (size * QUERY * fabs(scale) < DEAD_SCORE)
        size *= 2;
    return size;
}

/* A query has one value that is not 0, in its slot. There a key holds 0 if it is in the slot's group. The last token,
 * which sees every key, has the first slots. */
static void fill_scores(op_data *data, const layout *l)
{
    double scale = op_real(&data->shape, SCALE), dead = -dead_size(scale);
    uint64_t n_tokens = data->extent[Q].rows, n_heads = l->kv_heads * l->heads_each;
    for (uint64_t i = 0; i < n_tokens * n_heads; i++) {
        uint64_t slot = (n_tokens - 1 - i / n_heads) * l->heads_each + i % l->heads_each;
        op_data_set(data, Q, i * l->head_dim + (slot + l->turn) % l->head_dim, copysign(QUERY, scale));
    }
    for (uint64_t i = 0; i < l->n_kv * l->kv_heads; i++) {
        uint64_t key = i / l->kv_heads, first = l->first + i % l->kv_heads * MIN(l->heads_each, l->head_dim);
        for (uint64_t slot = 0; !is_anchor(l, key) && slot < l->head_dim; slot++)
            if (!l->groups || (first + slot) % l->groups != key % l->groups)
                op_data_set(data, K, i * l->head_dim + (slot + l->turn) % l->head_dim, dead);
    }
}

/* The keys of a group vote in different places of a head, so an output has few terms though many keys are alive. */
static void fill_votes(op_data *data, const layout *l, rng *r)
{
    for (uint64_t i = 0; i < l->n_kv * l->kv_heads; i++) {
        uint64_t rank = i / l->kv_heads / MAX(l->groups, 1);
        op_data_set(data, V, i * l->v_head_dim + (rank + l->turn) % l->v_head_dim, rng_sign(r));
    }
}

/* Every key counts in every output. Where all agree, an output also shows a term that only the divisor lacks. */
static void fill_all_values(op_data *data, const layout *l, rng *r)
{
    for (uint64_t i = 0; i < op_data_count(data, V); i++)
        op_data_set(data, V, i, (i % l->v_head_dim % 2 ? rng_sign(r) : 1) / 16.0);
}

/* Each output is one value of the anchor's, just above a power of two, where a coarser type errs most. */
static void fill_bits(op_data *data, const layout *l, double unit, rng *r)
{
    double exact = (double)op_exact_up_to(unit);
    op_draw draw = SIGNED(exact / 2, exact * 9 / 16);
    for (uint64_t i = 0; i < data->extent[V].cols; i++)
        set_in_each_window(data, l, V, l->anchor, i, op_draw_one(draw, r));
}

/* Each output is one value of the anchor's, which is subnormal as an f16. It may be flushed, but not turned round. */
static void fill_subnormals(op_data *data, const layout *l, rng *r)
{
    op_draw draw = SIGNED(512, 1023);
    for (uint64_t i = 0; i < data->extent[V].cols; i++)
        set_in_each_window(data, l, V, l->anchor, i, op_draw_one(draw, r) * 0x1p-24);
    data->sparse.absolute = 0x1p-22;
}

/* Two keys have scores that the declared type holds, and that a coarser one rounds apart. An output is the first key's
 * weight, whose slope in their difference is at most 1/4. Each score may still be rounded as it is scaled. */
static void fill_score_bits(op_data *data, const layout *l, double unit)
{
    double scale = op_real(&data->shape, SCALE), size = dead_size(scale) / 8;
    uint64_t other = l->anchor ? l->anchor - 1 : 1;
    for (uint64_t i = 0; i < data->extent[K].cols; i++) {
        set_in_each_window(data, l, K, l->anchor, i, size * (1 + 4 * unit));
        set_in_each_window(data, l, K, other, i, size * (1 + 12 * unit));
    }
    for (uint64_t i = 0; i < data->extent[V].cols; i++) {
        set_in_each_window(data, l, V, l->anchor, i, 1);
        set_in_each_window(data, l, V, other, i, 0);
    }
    data->sparse.absolute = unit * size * (1 + 12 * unit) * QUERY * fabs(scale);
}

/* Only the mask, and no longer the keys, sets the anchor apart. Half of its values are finite, if the least slope
 * still takes those to DEAD_SCORE. */
static void hide_by_mask(op_data *data, const layout *l)
{
    double finite = op_real(&data->shape, MAX_BIAS) <= 8 ? -DEAD_SCORE * 0x1p8 : -INFINITY;
    for (uint64_t i = 0; i < op_data_count(data, K); i++)
        op_data_set(data, K, i, 0);
    for (uint64_t i = 0; i < op_data_count(data, MASK); i++)
        if (!is_anchor(l, i % l->n_kv))
            op_data_set(data, MASK, i, i % 2 ? finite : -INFINITY);
}

/* Each token but the last loses half of its keys, though never the anchor. */
static void thin_by_mask(op_data *data, const layout *l, rng *r)
{
    for (uint64_t i = 0; i + l->n_kv < op_data_count(data, MASK); i++)
        if (!is_anchor(l, i % l->n_kv) && rng_below(r, 2))
            op_data_set(data, MASK, i, -INFINITY);
}

/* A sink is one more key, dead or alive. Launch 0 counts on its few keys alone. */
static void fill_sinks(op_sweep *s)
{
    for (uint64_t head = 0; head < op_data_count(s->data, SINKS); head++)
        op_data_set(s->data, SINKS, head, s->launch > 0 && rng_below(s->r, 2) ? 0 : -DEAD_SCORE);
}

/* The roundings that an output meets: in its divisor, in its own sum, and a few beside. */
static double count_roundings(uint64_t keys, uint64_t places)
{
    return (double)(keys + 1 + ceil_div(keys, places) + 1 + 4);
}

/* The most keys in a group, if they vote in that many places, for which a lost vote is twice the bound. */
static uint64_t most_keys(double unit, uint64_t places)
{
    unit = MAX(unit, REF_ULP); /* a kernel may round its inputs alone */
    uint64_t keys = 1;
    while (2 * unit * count_roundings(keys + 1, places) * (double)(ceil_div(keys + 1, places) + 1) < 1)
        keys++;
    return keys;
}

static void fill_launch(op_sweep *s)
{
    const op_shape *shape = &s->data->shape;
    layout l = {
        .head_dim = op_size(shape, HEAD_DIM),
        .v_head_dim = op_size(shape, V_HEAD_DIM),
        .kv_heads = op_size(shape, N_KV_HEADS),
        .n_kv = op_size(shape, N_KV),
        .span = op_attention_span(shape),
    };
    l.heads_each = op_size(shape, N_HEADS) / l.kv_heads;
    l.turn = op_draw_place(s->r, l.head_dim);
    uint64_t fewest_seen = op_size(shape, CAUSAL) ? MIN(l.n_kv - op_size(shape, N_TOKENS) + 1, l.span) : l.n_kv;
    l.anchor = op_draw_place(s->r, fewest_seen);
    double unit = op_narrow_unit_inside(s->contract);
    uint64_t at_once = l.kv_heads * MIN(l.heads_each, l.head_dim);
    uint64_t voting = ceil_div(l.span, most_keys(unit, l.v_head_dim)), dense = ceil_div(l.span, most_keys(unit, 1));
    s->needed = ceil_div(voting, at_once);
    s->useful = s->needed + ceil_div(dense, at_once);

    bool votes = s->launch <= s->needed;
    if (s->launch > 0) {
        l.groups = votes ? voting : dense;
        l.first = s->start + s->launch * at_once;
    }
    fill_scores(s->data, &l);
    (votes ? fill_votes : fill_all_values)(s->data, &l, s->r);
    fill_sinks(s);

    const ref_rounding *site = s->contract->site_rounding;
    double of_weights = 2 * op_narrow_unit(site[WEIGHT]), of_sum = op_narrow_unit(site[SUM]), error;
    bool capped = op_real(shape, SOFT_CAP) != 0, additive = op_size(shape, ADDITIVE);
    bool two_keys = fewest_seen > 1 && !capped; /* a cap would round their scores again */
    if (l.groups) {
        if (additive)
            thin_by_mask(s->data, &l, s->r);
        error = of_weights + of_sum * count_roundings(ceil_div(l.span, l.groups), votes ? l.v_head_dim : 1);
        error += of_sum * (double)op_size(shape, WITH_SINKS);
    } else if (s->recipe && g_str_equal(s->recipe->name, "faint")) {
        fill_subnormals(s->data, &l, s->r);
        error = 0.51; /* which makes the bound a little more than the value */
    } else if (op_narrow_unit(site[SCORE]) > 0 && two_keys && rng_below(s->r, 2)) {
        fill_score_bits(s->data, &l, op_narrow_unit(site[SCORE]));
        error = of_weights + of_sum * count_roundings(1, 1);
    } else {
        /* One term has three roundings at most, of which a declared output has its own. */
        fill_bits(s->data, &l, unit, s->r);
        if (additive)
            hide_by_mask(s->data, &l);
        error = MAX(of_weights, of_sum * (s->contract->operand_rounding[OUT] ? 2 : 3));
    }
    s->data->sparse.relative = error / (1 - error);
    if (capped)
        s->data->sparse.absolute += (double)l.span * CAPPED_DEAD_WEIGHT;
}

void op_sweep_attention(op_sweep *s)
{
    op_data *data = s->data, view = op_cache_open(data);
    s->data = &view;
    fill_launch(s);
    s->data = data;
    op_cache_close(data, &view, s->r);
    op_cache_page(data, s->r);
}
