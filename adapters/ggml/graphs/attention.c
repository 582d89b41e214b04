#include <math.h>

#include "graphs/graphs.h"

static void turn(graph *g, bool in_place)
{
    tensor *x = graph_heads(g, "x", graph_size(g, "head_dim"));
    tensor *positions = graph_size(g, "listed")
                            ? graph_operand(g, "positions")
                            : graph_count_from(g, GGML_TYPE_I32, graph_size(g, "pos"), graph_size(g, "n_tokens"));
    int mode = graph_size(g, "half_split") ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
    graph_output(g, "y",
                 (in_place ? ggml_rope_ext_inplace : ggml_rope_ext)(
                     g->context, x, positions, graph_operand(g, "factors"), (int)graph_size(g, "n_rot"), mode, 0,
                     graph_real(g, "base"), 1, 0, 1, 0, 0));
}

static void rope(graph *g)
{
    turn(g, false);
}

static void rope_inplace(graph *g)
{
    turn(g, true);
}

/* ggml knows nothing of causality: it is all in the mask. */
static tensor *whole_mask(graph *g, enum ggml_type type)
{
    int64_t n_tokens = graph_size(g, "n_tokens"), n_kv = graph_size(g, "n_kv");
    tensor *given = graph_operand(g, "mask");
    bool is_causal = graph_size(g, "causal");
    if (!is_causal && !given && graph_real(g, "max_bias") == 0)
        return NULL;
    enum ggml_type own_type = given ? GGML_TYPE_F32 : type;
    void *causal = g_malloc0_n(n_tokens * n_kv, ggml_type_size(own_type));
    for (int64_t t = 0; is_causal && t < n_tokens; t++)
        for (int64_t key = n_kv - n_tokens + t + 1; key < n_kv; key++)
            ref_store(own_type == GGML_TYPE_F16 ? REF_F16 : REF_F32, causal, t * n_kv + key, -INFINITY);
    tensor *mask = graph_constant(g, own_type, n_kv, n_tokens, causal);
    if (given)
        mask = ggml_add(g->context, mask, given);
    return mask->type == type ? mask : ggml_cast(g->context, mask, type);
}

/* [head_dim, rows, heads] */
static tensor *by_head(graph *g, const char *name)
{
    return ggml_permute(g->context, graph_heads(g, name, graph_size(g, "head_dim")), 0, 2, 1, 3);
}

static void flash(graph *g, enum ggml_prec precision)
{
    tensor *mask = whole_mask(g, GGML_TYPE_F16);
    tensor *out = ggml_flash_attn_ext(g->context, by_head(g, "q"), by_head(g, "k"), by_head(g, "v"), mask,
                                      graph_real(g, "scale"), graph_real(g, "max_bias"), 0);
    ggml_flash_attn_ext_set_prec(out, precision);
    graph_output(g, "out", out);
}

static void flash_attn(graph *g)
{
    flash(g, GGML_PREC_F32);
}

static void flash_attn_f16(graph *g)
{
    flash(g, GGML_PREC_DEFAULT);
}

static void unfused(graph *g)
{
    struct ggml_context *c = g->context;
    tensor *scores = ggml_mul_mat(c, by_head(g, "k"), by_head(g, "q"));
    ggml_mul_mat_set_prec(scores, GGML_PREC_F32);
    tensor *weights =
        ggml_soft_max_ext(c, scores, whole_mask(g, GGML_TYPE_F32), graph_real(g, "scale"), graph_real(g, "max_bias"));
    tensor *out = ggml_mul_mat(c, ggml_cont(c, ggml_transpose(c, by_head(g, "v"))), weights);
    graph_output(g, "out", ggml_cont(c, ggml_permute(c, out, 0, 2, 1, 3)));
}

#define ROPE .handles = "half_split, n_rot, base, scaled, listed" VIEW(x), .ignores = "table", .rounds = "angle:f32"
#define ATTENTION "kv_type, scale, masked, causal, additive, max_bias" VIEW(q) VIEW(k) VIEW(v)
#define FLASH .handles = ATTENTION ", k_type, q5_1, iq4_nl", .where = "k_type != q8_f32", .rounds = "mask:f16"

const graph_def attention_graphs[] = {
    {"rope", "rope", rope, UNARY, ROPE},
    {"rope", "rope_inplace", rope_inplace, UNARY, ROPE, .in_place = {"x", "y"}},
    {"attention", "flash_attn", flash_attn, FLASH},
    {"attention", "flash_attn_f16", flash_attn_f16, FLASH},
    {"attention", "unfused", unfused, .handles = ATTENTION, .waives = "empty_rows, hidden_values"},
    {0},
};
