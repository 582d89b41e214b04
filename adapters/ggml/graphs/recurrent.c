/* The ops of recurrent layers. Each new state is copied over the old one last. */
#include <math.h>

#include "graphs/graphs.h"

/* ggml convolves along its rows, so a row is a channel there. */
static void ssm_conv(graph *g)
{
    struct ggml_context *c = g->context;
    tensor *past = ggml_cont(c, ggml_transpose(c, graph_operand(g, "state"))), *bias = graph_operand(g, "bias");
    tensor *inputs = ggml_concat(c, past, ggml_transpose(c, graph_operand(g, "x")), 0);
    tensor *y = ggml_ssm_conv(c, inputs, graph_operand(g, "weight"));
    y = bias ? ggml_add(c, y, bias) : y;
    graph_output(g, "y", graph_size(g, "silu") ? ggml_silu(c, y) : y);
    size_t newest = ggml_row_size(inputs->type, graph_size(g, "n_tokens"));
    graph_output(g, "state",
                 ggml_transpose(c, ggml_view_2d(c, inputs, past->ne[0], past->ne[1], inputs->nb[1], newest)));
}

#ifdef DELTA_NET_TAKES_COUNT
/* The result holds the outputs, and then the state. */
static void gated_delta_net(graph *g)
{
    struct ggml_context *c = g->context;
    int64_t dim = graph_size(g, "v_dim"), heads = graph_size(g, "n_v_heads"), tokens = graph_size(g, "n_tokens");
    tensor *q = graph_heads(g, "q", dim), *k = graph_heads(g, "k", dim), *v = graph_heads(g, "v", dim);
    tensor *decay = graph_heads(g, "decay", 1), *beta = graph_heads(g, "beta", 1), *state = graph_operand(g, "state");
#if DELTA_NET_TAKES_COUNT
    tensor *both = ggml_gated_delta_net(c, q, k, v, decay, beta, ggml_reshape_3d(c, state, dim, dim, heads), 1);
#else
    tensor *both = ggml_gated_delta_net(c, q, k, v, decay, beta, ggml_reshape_1d(c, state, dim * dim * heads));
#endif
    graph_output(g, "out", ggml_view_1d(c, both, dim * heads * tokens, 0));
    graph_output(g, "state", ggml_view_1d(c, both, dim * dim * heads, ggml_row_size(both->type, dim * heads * tokens)));
}
#endif

static void softplus(graph *g)
{
    struct ggml_context *c = g->context;
    tensor *step = ggml_softplus(c, ggml_add(c, graph_operand(g, "a"), graph_operand(g, "bias")));
    graph_output(g, "decay", ggml_mul(c, step, graph_operand(g, "rate")));
    graph_output(g, "beta", ggml_sigmoid(c, graph_operand(g, "b")));
}

/* ggml_l2_norm() takes eps as a floor of the length, so these models go round it. */
static void scaled_rms_norm(graph *g)
{
    float cols = (float)graph_size(g, "cols");
    tensor *normed = ggml_rms_norm(g->context, graph_operand(g, "x"), graph_real(g, "eps") / cols);
    graph_output(g, "y", ggml_scale(g->context, normed, 1 / sqrtf(cols)));
}

static void gated_rms_norm(graph *g)
{
    struct ggml_context *c = g->context;
    tensor *normed =
        ggml_mul(c, ggml_rms_norm(c, graph_operand(g, "x"), graph_real(g, "eps")), graph_operand(g, "weight"));
    graph_output(g, "y", ggml_mul(c, normed, ggml_silu(c, graph_operand(g, "gate"))));
}

const graph_def recurrent_graphs[] = {
    {"causal_conv", "ssm_conv", ssm_conv, .handles = "silu, biased" VIEW(x) OFFSET(state)},
#ifdef DELTA_NET_TAKES_COUNT
    {"gated_delta", "gated_delta_net", gated_delta_net, .handles = "tiled_heads" VIEW(v) OFFSET(q) OFFSET(k),
     .where = "k_dim == v_dim && tiled_heads == 1"},
#endif
    {"delta_gates", "softplus", softplus, .handles = VIEW(a)},
    {"l2_norm", "scaled_rms_norm", scaled_rms_norm, .handles = "eps" VIEW(x)},
    {"gated_norm", "gated_rms_norm", gated_rms_norm, .handles = "eps" VIEW(x) VIEW(gate)},
    {0},
};
