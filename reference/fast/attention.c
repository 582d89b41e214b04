#include "reference/fast/attention.h"

#include <glib.h>
#include <string.h>

#include "reference/fast/panel.h"
#include "reference/fast/parallel.h"
#include "reference/fast/simd.h"

/* The queries of one KV head, by token and then by head, are cut into tiles that share each panel of the cache. */
enum { TILE_QUERIES = 16 };
_Static_assert((int)TILE_QUERIES <= (int)PANEL_COLS, "the windows of a tile start within one panel");

/* With fewer keys, or fewer values in a head, filling panels costs more than it saves. A query that shares its
 * panels with no other gains only from threads, and so only on a long cache. */
enum { LEAST_LENGTH = 16, LEAST_KEYS_ALONE = 256 };

/* About what a key costs a query, in nanoseconds: for its weight, and for each value of a head. */
static const double KEY_COST = 30, PANEL_VALUE_COST = 0.6, SCALAR_VALUE_COST = 3;

typedef struct {
    const ref_arith *arith;
    const ref_attention_shape *shape;
    const ref_value *q, *k, *v, *mask;
    ref_value *out;
} attention;

typedef struct {
    size_t token, head;
    size_t index; /* among the heads of q and out */
    ref_key_range seen;
    ref_value *weights; /* by key; first their scores */
} query;

static size_t queries_per_kv_head(const ref_attention_shape *s)
{
    return s->n_tokens * (s->n_heads / s->n_kv_heads);
}

/* Spare lanes repeat the last row. */
static SIMD_CLONES void fill_panel(const ref_value *from, size_t rows, size_t row_step, size_t cols, size_t col_step,
                                   ref_panel *p)
{
    const ref_value *starts[PANEL_ROWS];
    for (size_t r = 0; r < PANEL_ROWS; r++)
        starts[r] = from + MIN(r, rows - 1) * row_step;
    double_bits any_bound = {0};
    for (size_t c = 0, at = 0; c < cols; c++, at += col_step)
        for (size_t r = 0; r < PANEL_ROWS; r += SIMD_LANES) {
            const ref_value *lanes[] = {starts[r] + at, starts[r + 1] + at, starts[r + 2] + at, starts[r + 3] + at};
            doubles value = {lanes[0]->value, lanes[1]->value, lanes[2]->value, lanes[3]->value};
            doubles bound = {lanes[0]->bound, lanes[1]->bound, lanes[2]->bound, lanes[3]->bound};
            SIMD_AT(p->value[c][r]) = value;
            SIMD_AT(p->size[c][r]) = SIMD_ABS(value);
            SIMD_AT(p->bound[c][r]) = bound;
            any_bound |= (double_bits)bound;
        }
    p->bounded = any_bound[0] | any_bound[1] | any_bound[2] | any_bound[3];
    p->second_factor = true;
    ref_panel_close(p, cols);
}

/* A panel's rows are keys. */
static void score_keys(const attention *a, const ref_value *keys, const query *queries, size_t count)
{
    const ref_attention_shape *s = a->shape;
    size_t width = s->n_kv_heads * s->head_dim, end = queries[count - 1].seen.end;
    ref_panel_vector x[TILE_QUERIES];
    for (size_t i = 0; i < count; i++)
        x[i] = ref_panel_vector_of(a->q + queries[i].index * s->head_dim, s->head_dim);
    for (size_t key = queries[0].seen.first; key < end; key += PANEL_ROWS) {
        size_t rows = MIN(end - key, PANEL_ROWS);
        ref_panel_sums sums[TILE_QUERIES];
        memset(sums, 0, count * sizeof *sums);
        for (size_t d = 0; d < s->head_dim; d += PANEL_COLS) {
            ref_panel p;
            fill_panel(keys + key * width + d, rows, width, MIN(s->head_dim - d, PANEL_COLS), 1, &p);
            for (size_t i = 0; i < count; i++)
                ref_panel_add(&p, &x[i], d, &sums[i]);
        }
        for (size_t i = 0; i < count; i++)
            for (size_t r = 0; r < rows; r++)
                queries[i].weights[key + r] =
                    ref_attention_score(a->arith, ref_panel_total(a->arith, s->score, &sums[i], r, &x[i]));
    }
}

/* Adds the keys that a query sees before the window of the tile's last one starts. */
static void mix_early_values(const ref_value *values, size_t rows, size_t width, const query *queries, size_t count,
                             const ref_panel_vector *x, ref_panel_sums *sums)
{
    size_t shared = queries[count - 1].seen.first;
    ref_panel p;
    for (size_t i = 0; queries[i].seen.first < shared; i++) {
        ref_key_range seen = queries[i].seen;
        if (i == 0 || queries[i].token != queries[i - 1].token)
            fill_panel(values + seen.first * width, rows, 1, MIN(seen.end, shared) - seen.first, width, &p);
        ref_panel_add(&p, &x[i], 0, &sums[i]);
    }
}

/* A panel's rows are places in a head, and its columns keys. It is cut down for the earlier tokens, which see fewer. */
static void mix_values(const attention *a, const ref_value *values, const query *queries, size_t count)
{
    const ref_attention_shape *s = a->shape;
    size_t width = s->n_kv_heads * s->v_head_dim;
    ref_key_range last = queries[count - 1].seen;
    ref_panel_vector x[TILE_QUERIES];
    for (size_t i = 0; i < count; i++)
        x[i] = ref_panel_vector_of(queries[i].weights + queries[i].seen.first,
                                   queries[i].seen.end - queries[i].seen.first);
    for (size_t d = 0; d < s->v_head_dim; d += PANEL_ROWS) {
        size_t rows = MIN(s->v_head_dim - d, PANEL_ROWS);
        ref_panel_sums sums[TILE_QUERIES];
        memset(sums, 0, count * sizeof *sums);
        mix_early_values(values + d, rows, width, queries, count, x, sums);
        for (size_t key = last.first; key < last.end; key += PANEL_COLS) {
            ref_panel p;
            fill_panel(values + key * width + d, rows, 1, MIN(last.end - key, PANEL_COLS), width, &p);
            for (size_t i = count; i > 0 && queries[i - 1].seen.end > key; i--) {
                ref_key_range seen = queries[i - 1].seen;
                if (seen.end - key < p.cols)
                    ref_panel_close(&p, seen.end - key);
                ref_panel_add(&p, &x[i - 1], key - seen.first, &sums[i - 1]);
            }
        }
        for (size_t i = 0; i < count; i++)
            for (size_t r = 0; r < rows; r++)
                a->out[queries[i].index * s->v_head_dim + d + r] =
                    ref_panel_total(a->arith, s->softmax.sum, &sums[i], r, &x[i]);
    }
}

static void attend_tiles(void *context, size_t first, size_t count)
{
    const attention *a = context;
    const ref_attention_shape *s = a->shape;
    size_t group = s->n_heads / s->n_kv_heads, all = queries_per_kv_head(s);
    g_autofree ref_value *weights = g_new(ref_value, MIN(all, TILE_QUERIES) * s->n_kv);
    for (size_t tile = first; tile < first + count; tile++) {
        size_t kv_head = tile % s->n_kv_heads, start = tile / s->n_kv_heads * TILE_QUERIES;
        size_t n_queries = MIN(all - start, TILE_QUERIES);
        query queries[TILE_QUERIES] = {0};
        for (size_t i = 0; i < n_queries; i++) {
            size_t token = (start + i) / group, head = kv_head * group + (start + i) % group;
            queries[i] = (query){.token = token,
                                 .head = head,
                                 .index = token * s->n_heads + head,
                                 .seen = ref_keys_seen(s, token),
                                 .weights = weights + i * s->n_kv};
        }
        score_keys(a, a->k + kv_head * s->head_dim, queries, n_queries);
        for (const query *q = queries; q < queries + n_queries; q++)
            ref_attention_weigh(a->arith, s, q->token, q->head, a->mask, q->weights);
        mix_values(a, a->v + kv_head * s->v_head_dim, queries, n_queries);
    }
}

/* By the scalar reference. */
static void attend_tokens(void *context, size_t first, size_t count)
{
    const attention *a = context;
    for (size_t token = first; token < first + count; token++)
        ref_attention_token(a->arith, a->shape, token, a->q, a->k, a->v, a->mask, a->out);
}

static bool panels_pay(const ref_attention_shape *s)
{
    return s->head_dim >= LEAST_LENGTH && s->n_kv >= (queries_per_kv_head(s) > 1 ? LEAST_LENGTH : LEAST_KEYS_ALONE);
}

void ref_fast_attention(const ref_arith *arith, const ref_attention_shape *s, const ref_value *q, const ref_value *k,
                        const ref_value *v, const ref_value *mask, ref_value *out)
{
    attention a = {.arith = arith, .shape = s, .q = q, .k = k, .v = v, .mask = mask, .out = out};
    bool in_panels = panels_pay(s) && ref_panel_can_sum(s->score) && ref_panel_can_sum(s->softmax.sum);
    double keys = (double)(s->window ? MIN(s->window, s->n_kv) : s->n_kv),
           length = (double)(s->head_dim + s->v_head_dim) / 2;
    double query_cost = keys * (KEY_COST + length * (in_panels ? PANEL_VALUE_COST : SCALAR_VALUE_COST));
    size_t all = queries_per_kv_head(s), tiles = s->n_kv_heads * ((all + TILE_QUERIES - 1) / TILE_QUERIES);
    if (in_panels)
        ref_parallel_for(tiles, query_cost * (double)MIN(all, TILE_QUERIES), attend_tiles, &a);
    else
        ref_parallel_for(s->n_tokens, query_cost * (double)s->n_heads, attend_tokens, &a);
}
