/* Hands a case of attention to the reference, and leaves open what a kernel's contract leaves open. */
#include <string.h>

#include "op/ops/attention.h"
#include "op/ops/edges.h"
#include "op/ops/mask.h"
#include "op/shape.h"
#include "reference/fast/attention.h"

/* Whether f16 may overflow on terms whose magnitudes add up to `size`. Rounding can at most double a sum. */
static bool overflows_f16(double size, size_t terms)
{
    return size * MIN(1 + ref_compound(ref_rounding_unit(REF_ROUND_F16), (double)terms + 8), 2) > 65504;
}

/* A kernel may sum the values before it divides, with weights of up to 1 each, and one infinite score spoils a head. */
static void allow_overflow(const op_call *call, const ref_attention_shape *s)
{
    size_t k_width = s->n_kv_heads * s->head_dim, v_width = s->n_kv_heads * s->v_head_dim;
    size_t group = s->n_heads / s->n_kv_heads, first = ref_keys_seen(s, 0).first;
    g_autofree double *values = g_new0(double, v_width);
    g_autofree double *keys = g_new0(double, k_width);
    for (size_t i = first * v_width; i < s->n_kv * v_width; i++)
        values[i % v_width] += fabs(call->in[V][i].value);
    for (size_t i = 0; i < s->n_kv * k_width; i++)
        keys[i % k_width] = MAX(keys[i % k_width], fabs(call->in[K][i].value));
    for (size_t head = 0; head < s->n_tokens * s->n_heads; head++) {
        size_t kv_head = head % s->n_heads / group;
        double score = 0;
        for (size_t d = 0; d < s->head_dim; d++)
            score += fabs(call->in[Q][head * s->head_dim + d].value) * keys[kv_head * s->head_dim + d];
        bool spoilt = s->score == REF_ROUND_F16 && overflows_f16(score * MAX(fabs(s->softmax.scale), 1), s->head_dim);
        for (size_t d = 0; d < s->v_head_dim; d++)
            if (spoilt || (s->softmax.sum == REF_ROUND_F16 &&
                           overflows_f16(values[kv_head * s->v_head_dim + d], s->n_kv - first)))
                call->out[OUT][head * s->v_head_dim + d].bound = INFINITY;
    }
}

static void attend(const op_call *call)
{
    const op_shape *s = call->shape;
    ref_attention_shape shape = {
        .n_tokens = op_size(s, N_TOKENS),
        .n_heads = op_size(s, N_HEADS),
        .n_kv_heads = op_size(s, N_KV_HEADS),
        .head_dim = op_size(s, HEAD_DIM),
        .v_head_dim = op_size(s, V_HEAD_DIM),
        .n_kv = op_size(s, N_KV),
        .score = call->site[SCORE],
        .softmax = {.scale = op_real(s, SCALE), .weight = call->site[WEIGHT], .sum = call->site[SUM]},
        .sees_all = !op_size(s, CAUSAL),
        .max_bias = op_real(s, MAX_BIAS),
        .slopes = call->in[SLOPES],
        .window = op_size(s, WINDOW),
        .soft_cap = op_real(s, SOFT_CAP),
        .sinks = call->in[SINKS],
    };
    ref_fast_attention(call->arith, &shape, call->in[Q], call->in[K], call->in[V], call->in[MASK], call->out[OUT]);
    if (shape.score == REF_ROUND_F16 || shape.softmax.sum == REF_ROUND_F16)
        allow_overflow(call, &shape);
    size_t width = shape.n_heads * shape.v_head_dim;
    for (size_t t = 0; call->in[MASK] && op_is_waived(call, OP_EDGE_EMPTY_ROWS) && t < shape.n_tokens; t++) {
        ref_key_range seen = ref_keys_seen(&shape, t);
        if (op_mask_hides_all(call->in[MASK] + t * shape.n_kv + seen.first, seen.end - seen.first))
            op_leave_unjudged(call->out[OUT] + t * width, width);
    }
}

/* A copy of the cache, with zeros for the keys that the mask hides from every token. */
static ref_value *without_hidden_keys(const op_call *call, int operand)
{
    size_t n_kv = op_size(call->shape, N_KV), n_tokens = op_size(call->shape, N_TOKENS);
    size_t width = op_shape_extent(call->shape, operand).cols;
    ref_value *copy = g_new0(ref_value, n_kv * width);
    for (size_t key = 0; key < n_kv; key++) {
        bool is_hidden = true;
        for (size_t t = 0; t < n_tokens; t++)
            is_hidden = is_hidden && call->in[MASK][t * n_kv + key].value == -INFINITY;
        if (!is_hidden)
            memcpy(copy + key * width, call->in[operand] + key * width, width * sizeof *copy);
    }
    return copy;
}

static void attend_to_visible(const op_call *call)
{
    if (call->edge != OP_EDGE_HIDDEN_VALUES || !call->in[MASK]) {
        attend(call);
        return;
    }
    g_autofree ref_value *keys = without_hidden_keys(call, K), *values = without_hidden_keys(call, V);
    op_call cleared = *call;
    cleared.in[K] = keys;
    cleared.in[V] = values;
    attend(&cleared);
}

void op_attention_reference(const op_call *call)
{
    g_autofree ref_value *keys = op_cache_gather(call, K), *values = op_cache_gather(call, V);
    op_call in_order = *call;
    in_order.in[K] = keys ? keys : call->in[K];
    in_order.in[V] = values ? values : call->in[V];
    attend_to_visible(&in_order);
}
