#include <math.h>

#include "graphs/graphs.h"

enum { ORIGINAL_CONTEXT = 4096 };

/* ggml is given each end of YaRN's ramp as the turns that a pair makes in the original context. */
static float turns_of(graph *g, double pair)
{
    return (float)(ORIGINAL_CONTEXT / (2 * G_PI) *
                   pow(graph_real(g, "base"), -2 * pair / (double)graph_size(g, "n_rot")));
}

/* ggml rounds the ends of the ramp outward, and has a factor of its own in the magnitude. */
static void turn(graph *g, bool in_place)
{
    float stretch = graph_real(g, "stretch"), magnitude = graph_real(g, "magnitude");
    tensor *x = graph_heads(g, "x", graph_size(g, "head_dim"));
    tensor *positions = graph_size(g, "listed")
                            ? graph_operand(g, "positions")
                            : graph_count_from(g, GGML_TYPE_I32, graph_size(g, "pos"), graph_size(g, "n_tokens"));
    int mode = graph_size(g, "half_split") ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
    graph_output(g, "y",
                 (in_place ? ggml_rope_ext_inplace : ggml_rope_ext)(
                     g->context, x, positions, graph_operand(g, "factors"), (int)graph_size(g, "n_rot"), mode,
                     ORIGINAL_CONTEXT, graph_real(g, "base"), 1 / stretch, stretch > 1 ? 1 : 0,
                     (float)(magnitude / (1 + 0.1 * log((double)stretch))),
                     turns_of(g, graph_real(g, "ramp_low") + 0.5), turns_of(g, graph_real(g, "ramp_high") - 0.5)));
}

static void rope(graph *g)
{
    turn(g, false);
}

static void rope_inplace(graph *g)
{
    turn(g, true);
}

/* ggml knows nothing of causality or windows: they are all in the mask. */
static tensor *whole_mask(graph *g, enum ggml_type type)
{
    int64_t n_tokens = graph_size(g, "n_tokens"), n_kv = graph_size(g, "n_kv"), window = graph_size(g, "window");
    tensor *given = graph_operand(g, "mask");
    bool is_causal = graph_size(g, "causal");
    if (!is_causal && !given && graph_real(g, "max_bias") == 0)
        return NULL;
    enum ggml_type own_type = given ? GGML_TYPE_F32 : type;
    void *causal = g_malloc0_n(n_tokens * n_kv, ggml_type_size(own_type));
    for (int64_t t = 0; is_causal && t < n_tokens; t++)
        for (int64_t key = 0, own = n_kv - n_tokens + t; key < n_kv; key++)
            if (key > own || (window && key <= own - window))
                ref_store(own_type == GGML_TYPE_F16 ? REF_F16 : REF_F32, causal, t * n_kv + key, -INFINITY);
    tensor *mask = graph_constant(g, own_type, n_kv, n_tokens, causal);
    if (given)
        mask = ggml_add(g->context, mask, given);
    return mask->type == type ? mask : ggml_cast(g->context, mask, type);
}

/* [head_dim, rows, heads] */
static tensor *by_head(graph *g, const char *name)
{
    int64_t head_dim = graph_size(g, g_str_equal(name, "v") ? "v_head_dim" : "head_dim");
    return ggml_permute(g->context, graph_heads(g, name, head_dim), 0, 2, 1, 3);
}

static void flash(graph *g, enum ggml_prec precision)
{
    tensor *mask = whole_mask(g, GGML_TYPE_F16);
    tensor *out = ggml_flash_attn_ext(g->context, by_head(g, "q"), by_head(g, "k"), by_head(g, "v"), mask,
                                      graph_real(g, "scale"), graph_real(g, "max_bias"), graph_real(g, "soft_cap"));
    ggml_flash_attn_ext_add_sinks(out, graph_operand(g, "sinks"));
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
    float scale = graph_real(g, "scale"), cap = graph_real(g, "soft_cap");
    if (cap != 0)
        scores = ggml_tanh(c, ggml_scale(c, scores, scale / cap));
    tensor *weights =
        ggml_soft_max_ext(c, scores, whole_mask(g, GGML_TYPE_F32), cap != 0 ? cap : scale, graph_real(g, "max_bias"));
    ggml_soft_max_add_sinks(weights, graph_operand(g, "sinks"));
    tensor *out = ggml_mul_mat(c, ggml_cont(c, ggml_transpose(c, by_head(g, "v"))), weights);
    graph_output(g, "out", ggml_cont(c, ggml_permute(c, out, 0, 2, 1, 3)));
}

#define ROPE(more)                                                                                                     \
    .handles = "half_split, n_rot, base, scaled, listed" more VIEW(x), .ignores = "table", .rounds = "angle:f32"
#define ATTENTION                                                                                                      \
    "kv_type, scale, masked, causal, additive, max_bias, window, soft_cap, with_sinks, v_head_dim" VIEW(q) VIEW(k)     \
        VIEW(v)
#define FLASH .handles = ATTENTION ", k_type, q5_1, iq4_nl", .where = "k_type != q8_f32", .rounds = "mask:f16"

const graph_def attention_graphs[] = {
    {"rope", "rope", rope, UNARY, ROPE("")},
    {"rope", "rope_yarn", rope, ROPE(", stretch, ramp_low, ramp_high, magnitude"),
     .where = "stretch > 1 && base > 1 && ramp_low >= 0 && ramp_low == floor(ramp_low) && ramp_high == "
              "floor(ramp_high) && ramp_high < n_rot"},
    {"rope", "rope_inplace", rope_inplace, UNARY, ROPE(""), .in_place = {"x", "y"}},
    {"attention", "flash_attn", flash_attn, FLASH},
    {"attention", "flash_attn_f16", flash_attn_f16, FLASH},
    {"attention", "unfused", unfused, .handles = ATTENTION, .waives = "empty_rows, hidden_values"},
    {0},
};
