#include "model/block/feed_forward.h"

#include "model/block/steps.h"
#include "model/load/settings.h"
#include "model/products.h"

#define GATE "mlp.gate_proj.weight", "ffn_gate.weight"

void feed_forward_read_config(model_source *s)
{
    s->model->config.hidden = settings_size(s, "intermediate_size", "feed_forward_length", 0, SETTINGS_MAX_HIDDEN);
    settings_require(s, "hidden_act", "silu|swish");
}

bool feed_forward_is_there(model_source *s)
{
    return source_peek(s, GATE) != NULL;
}

void feed_forward_read(model_source *s, model_layer *layer)
{
    const model_config *c = &s->model->config;
    layer->ffn.gate = source_matrix(s, GATE, c->hidden, c->dim);
    layer->ffn.up = source_matrix(s, "mlp.up_proj.weight", "ffn_up.weight", c->hidden, c->dim);
    layer->ffn.down = source_matrix(s, "mlp.down_proj.weight", "ffn_down.weight", c->dim, c->hidden);
}

void feed_forward_read_shared(model_source *s, model_layer *layer, size_t hidden)
{
    size_t dim = s->model->config.dim;
    layer->ffn.gate = source_matrix(s, "mlp.shared_experts.gate_proj.weight", "ffn_gate_shexp.weight", hidden, dim);
    layer->ffn.up = source_matrix(s, "mlp.shared_experts.up_proj.weight", "ffn_up_shexp.weight", hidden, dim);
    layer->ffn.down = source_matrix(s, "mlp.shared_experts.down_proj.weight", "ffn_down_shexp.weight", dim, hidden);
}

graph_view feed_forward(graph *g, const model_ffn *ffn, const char *activation, graph_view normed)
{
    graph_view gate = products_multiply(g, "gate", &ffn->gate, normed);
    graph_view up = products_multiply(g, "up", &ffn->up, normed);
    return products_multiply(g, "down", &ffn->down, step_combine(g, "hidden", activation, gate, up));
}

graph_view feed_forward_add(graph *g, const model_layer *layer, graph_view x)
{
    graph_view normed = step_norm(g, "ffn_norm", &layer->ffn_norm, x);
    return step_add(g, "ffn_residual", x, feed_forward(g, &layer->ffn, "silu_mul", normed));
}
