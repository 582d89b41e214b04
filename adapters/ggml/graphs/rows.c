/* Ops on single values, and on whole rows. */
#include <float.h>

#include "graphs/graphs.h"

static void add(graph *g)
{
    graph_output(g, "y", ggml_add(g->context, graph_operand(g, "a"), graph_operand(g, "b")));
}

static void add_inplace(graph *g)
{
    graph_output(g, "y", ggml_add_inplace(g->context, graph_operand(g, "a"), graph_operand(g, "b")));
}

static void mul(graph *g)
{
    graph_output(g, "y", ggml_mul(g->context, graph_operand(g, "a"), graph_operand(g, "b")));
}

static void neg(graph *g)
{
    graph_output(g, "y", ggml_neg(g->context, graph_operand(g, "x")));
}

static void fill(graph *g)
{
    graph_output(g, "y", ggml_fill_inplace(g->context, graph_operand(g, "y"), graph_real(g, "value")));
}

static void gelu(graph *g)
{
    graph_output(g, "y", ggml_gelu(g->context, graph_operand(g, "x")));
}

static void swiglu(graph *g)
{
    graph_output(g, "y", ggml_swiglu_split(g->context, graph_operand(g, "gate"), graph_operand(g, "up")));
}

static void silu(graph *g)
{
    graph_output(g, "y", ggml_mul(g->context, ggml_silu(g->context, graph_operand(g, "gate")), graph_operand(g, "up")));
}

static void geglu(graph *g)
{
    graph_output(g, "y", ggml_geglu_split(g->context, graph_operand(g, "gate"), graph_operand(g, "up")));
}

static void swiglu_oai(graph *g)
{
    tensor *gate = graph_operand(g, "gate"), *up = graph_operand(g, "up");
    graph_output(g, "y", ggml_swiglu_oai(g->context, gate, up, graph_real(g, "alpha"), graph_real(g, "limit")));
}

static void sigmoid(graph *g)
{
    tensor *share = ggml_sigmoid(g->context, graph_operand(g, "gate"));
    graph_output(g, "y", ggml_mul(g->context, graph_operand(g, "x"), share));
}

static void scale(graph *g)
{
    graph_output(g, "y", ggml_scale(g->context, graph_operand(g, "x"), graph_real(g, "factor")));
}

static void soft_cap(graph *g)
{
    tensor *scaled = ggml_scale(g->context, graph_operand(g, "x"), 1 / graph_real(g, "cap"));
    graph_output(g, "y", ggml_scale(g->context, ggml_tanh(g->context, scaled), graph_real(g, "cap")));
}

static tensor *weigh(graph *g, tensor *normed)
{
    tensor *weight = graph_operand(g, "weight");
    return weight ? ggml_mul(g->context, normed, weight) : normed;
}

static void rms_norm(graph *g)
{
    graph_output(g, "y", weigh(g, ggml_rms_norm(g->context, graph_operand(g, "x"), graph_real(g, "eps"))));
}

static void norm(graph *g)
{
    tensor *y = weigh(g, ggml_norm(g->context, graph_operand(g, "x"), graph_real(g, "eps")));
    tensor *bias = graph_operand(g, "bias");
    graph_output(g, "y", bias ? ggml_add(g->context, y, bias) : y);
}

static void l2_norm(graph *g)
{
    tensor *a = ggml_l2_norm(g->context, graph_operand(g, "a"), FLT_MIN);
    tensor *b = ggml_l2_norm(g->context, graph_operand(g, "b"), FLT_MIN);
    graph_output(g, "y", ggml_sum_rows(g->context, ggml_mul(g->context, a, b)));
}

static void soft_max(graph *g)
{
    tensor *x = graph_groups(g, "x", graph_size(g, "rows") / graph_size(g, "heads")), *mask = graph_operand(g, "mask");
    graph_output(g, "y", ggml_soft_max_ext(g->context, x, mask, graph_real(g, "scale"), graph_real(g, "max_bias")));
}

static void argmax(graph *g)
{
    graph_output(g, "index", ggml_argmax(g->context, graph_operand(g, "x")));
}

static void argsort(graph *g)
{
    tensor *x = graph_operand(g, "x");
    tensor *keys = graph_size(g, "by_magnitude") ? ggml_abs(g->context, x) : x;
    tensor *order =
        ggml_argsort(g->context, keys, graph_size(g, "descending") ? GGML_SORT_ORDER_DESC : GGML_SORT_ORDER_ASC);
    graph_output(g, "index", order);
    graph_output(g, "y", ggml_get_rows(g->context, graph_heads(g, "x", 1), order));
}

static void give_largest(graph *g, tensor *columns)
{
    graph_output(g, "index", columns);
    if (graph_size(g, "with_values"))
        graph_output(g, "y", ggml_get_rows(g->context, graph_heads(g, "x", 1), columns));
}

static void top_k(graph *g)
{
    give_largest(g, ggml_top_k(g->context, graph_operand(g, "x"), (int)graph_size(g, "k")));
}

static void argsort_top_k(graph *g)
{
    give_largest(g, ggml_argsort_top_k(g->context, graph_operand(g, "x"), (int)graph_size(g, "k")));
}

/* A result has its first operand's type. */
#define BINARY                                                                                                         \
    .types = "a:f32|f16, b:f32|f16, y:f32|f16", .where = "y_type == a_type && (b_type == f32 || b_type == a_type)"
#define GATED .types = "gate:f32|f16, up:f32|f16, y:f32|f16", .where = "y_type == gate_type && up_type == gate_type"

const graph_def row_graphs[] = {
    {"add", "add", add, BINARY, .handles = "broadcast" VIEW(a) VIEW(b)},
    {"add", "add_inplace", add_inplace, BINARY, .handles = "broadcast" VIEW(a) VIEW(b), .in_place = {"a", "y"}},
    {"multiply", "mul", mul, BINARY, .handles = "broadcast" VIEW(a) VIEW(b)},
    {"negate", "neg", neg, UNARY, .handles = VIEW(x)},
    {"fill", "fill", fill, .handles = "value" OFFSET(y)},
    {"gelu", "gelu", gelu, UNARY, .handles = VIEW(x)},
    {"silu_mul", "swiglu", swiglu, GATED, .handles = VIEW(gate) VIEW(up)},
    {"silu_mul", "silu", silu, .handles = VIEW(gate) VIEW(up)},
    {"gelu_mul", "geglu", geglu, GATED, .handles = VIEW(gate) VIEW(up)},
    {"clamped_swiglu", "swiglu_oai", swiglu_oai, .handles = "limit, alpha" VIEW(gate) VIEW(up)},
    {"sigmoid_mul", "sigmoid", sigmoid, .handles = "broadcast" VIEW(gate) VIEW(x)},
    {"scale", "scale", scale, .handles = OFFSET(x)},
    {"soft_cap", "tanh", soft_cap, .handles = "cap" OFFSET(x)},
    {"rms_norm", "rms_norm", rms_norm, .handles = "eps, weighted" VIEW(x) OFFSET(weight)},
    {"layer_norm", "norm", norm, .handles = "eps, weighted, biased" VIEW(x)},
    {"cosine", "l2_norm", l2_norm, .handles = VIEW(a) VIEW(b)},
    {"softmax", "soft_max", soft_max, .types = "mask:f32|f16",
     .handles = "scale, masked, additive, heads, max_bias" OFFSET(x) OFFSET(mask), .where = "(masked || max_bias == 0)",
     .waives = "empty_rows, hidden_values"},
    {"argmax", "argmax", argmax, .handles = VIEW(x), .waives = "ties"},
    {"top_k", "top_k", top_k, .handles = "any_order, with_values" VIEW(x), .where = "any_order == 1", .waives = "ties"},
    {"top_k", "argsort_top_k", argsort_top_k, .handles = "with_values" VIEW(x), .waives = "ties"},
    {"sort", "argsort", argsort, .handles = "by_magnitude, descending" VIEW(x)},
    {0},
};
