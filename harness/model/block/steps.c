#include "model/block/steps.h"

#include "model/products.h"

static graph_view norm_into(graph *g, const char *name, const model_tensor *weight, graph_view x, graph_view y,
                            float eps)
{
    graph_add(g, CALL(name, "rms_norm", x, graph_vector(g, weight), y), "rows=%zu,cols=%zu,eps=%.9g", x.rows, x.cols,
              eps);
    return y;
}

graph_view step_norm_with(graph *g, const char *name, const model_tensor *weight, graph_view x, float eps)
{
    return norm_into(g, name, weight, x, graph_padded_activation(g, x.rows, x.cols), eps);
}

graph_view step_norm(graph *g, const char *name, const model_tensor *weight, graph_view x)
{
    return step_norm_with(g, name, weight, x, graph_config(g)->norm_eps);
}

graph_view step_head_norm(graph *g, const char *name, const model_tensor *weight, graph_view x)
{
    if (!weight->rows)
        return x;
    graph_view heads = step_reshape(g, x, weight->cols), y = graph_activation(g, heads.rows, heads.cols);
    return step_reshape(g, norm_into(g, name, weight, heads, y, graph_config(g)->norm_eps), x.cols);
}

graph_view step_add(graph *g, const char *name, graph_view a, graph_view b)
{
    if (!b.tensor)
        return a;
    graph_view y = graph_activation(g, a.rows, a.cols);
    graph_add(g, CALL(name, "add", a, b, y), "rows=%zu,cols=%zu,broadcast=%d", a.rows, a.cols, b.rows < a.rows);
    return y;
}

graph_view step_combine(graph *g, const char *name, const char *op, graph_view a, graph_view b)
{
    graph_view y = graph_padded_activation(g, a.rows, a.cols);
    graph_add(g, CALL(name, op, a, b, y), "rows=%zu,cols=%zu", a.rows, a.cols);
    return y;
}

const char *step_bias_name(const char *name)
{
    g_autofree char *joined = g_strconcat(name, "_bias", NULL);
    return g_intern_string(joined);
}

graph_view step_linear(graph *g, const char *name, const model_tensor *matrix, const model_tensor *bias, graph_view x)
{
    graph_view product = products_multiply(g, name, matrix, x);
    return step_add(g, step_bias_name(name), product, graph_vector(g, bias));
}

graph_view step_reshape(graph *g, graph_view x, uint64_t cols)
{
    if (x.pitch)
        x = graph_copy(g, "unpad", x, graph_activation(g, x.rows, x.cols));
    x.rows = x.rows * x.cols / cols;
    x.cols = cols;
    return x;
}

graph_view step_concatenate(graph *g, const char *name, graph_view a, graph_view b)
{
    graph_view y = graph_activation(g, a.rows, a.cols + b.cols);
    graph_copy(g, name, a, graph_columns(y, 0, a.cols));
    graph_copy(g, name, b, graph_columns(y, a.cols, b.cols));
    return y;
}

graph_view step_convolve(graph *g, const char *name, const model_tensor *weight, const model_tensor *bias, graph_view x,
                         bool silu)
{
    graph_view state = graph_state(g, name, weight->cols - 1, x.cols), y = graph_activation(g, x.rows, x.cols);
    graph_view biases = bias ? graph_vector(g, bias) : GRAPH_ABSENT;
    graph_add(g, CALL(name, "causal_conv", x, graph_vector(g, weight), state, y, biases),
              "n_tokens=%zu,channels=%zu,taps=%zu,silu=%d,biased=%d", x.rows, x.cols, weight->cols, silu,
              biases.tensor != NULL);
    return y;
}
