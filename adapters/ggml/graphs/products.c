#include "graphs/graphs.h"

static void mul_mat(graph *g)
{
    graph_output(g, "y", ggml_mul_mat(g->context, graph_operand(g, "w"), graph_operand(g, "x")));
}

static void mul_mat_id(graph *g)
{
    tensor *w = graph_groups(g, "w", graph_size(g, "m"));
    tensor *x = graph_groups(g, "x", graph_size(g, "x_each") ? graph_size(g, "n_used") : 1);
    graph_output(g, "y", ggml_mul_mat_id(g->context, w, x, graph_operand(g, "ids")));
}

#define ANY_WEIGHTS .types = "x:f32|f16, w:" WEIGHTS, .where = "x_type == f32 || type == f16"

const graph_def product_graphs[] = {
    {"gemv_q4_0", "mul_mat", mul_mat, .handles = VIEW(w) OFFSET(x)},
    {"gemv", "mul_mat", mul_mat, .handles = "type" VIEW(w) OFFSET(x), ANY_WEIGHTS},
    {"gemm", "mul_mat", mul_mat, .handles = "type" VIEW(w) VIEW(x), ANY_WEIGHTS},
    /* Back ends count on an expert having each token at most once. */
    {"moe_gemv", "mul_mat_id", mul_mat_id, .handles = "type, x_each, distinct" VIEW(w) VIEW(x) VIEW(ids),
     .types = "w:" WEIGHTS, .where = "distinct == 1"},
    {0},
};
