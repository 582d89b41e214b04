#include "model/block/experts.h"

#include "model/block/feed_forward.h"
#include "model/block/steps.h"
#include "model/load/settings.h"
#include "model/load/tensor_view.h"
#include "model/products.h"

void experts_read_config(model_source *s)
{
    model_config *c = &s->model->config;
    c->n_experts =
        settings_size(s, "num_experts|n_routed_experts|num_local_experts", "expert_count", 0, SETTINGS_MAX_EXPERTS);
    c->n_experts_used = settings_size(s, "num_experts_per_tok", "expert_used_count", 0, c->n_experts);
    c->expert_hidden = settings_size(s, "moe_intermediate_size|intermediate_size",
                                     "expert_feed_forward_length|feed_forward_length", 0, SETTINGS_MAX_HIDDEN);
    c->routing.renormalize = true;
    settings_require(s, "hidden_act", "silu|swish");
}

void experts_read_router(model_source *s, model_layer *layer)
{
    const model_config *c = &s->model->config;
    layer->experts.router =
        source_tensor(s, (tensor_spec){"mlp.gate.weight|block_sparse_moe.gate.weight", "ffn_gate_inp.weight",
                                       .rows = c->n_experts, .cols = c->dim, .unquantized = true});
}

static model_tensor *read_stack(model_source *s, const char *folder, const char *gguf, uint64_t rows, uint64_t cols)
{
    return source_stack(s, (tensor_spec){folder, gguf, .rows = rows, .cols = cols}, s->model->config.n_experts);
}

#define GATE_ABOVE_UP "mlp.experts.gate_up_proj", "ffn_gate_up_exps.weight"

static void read_gate_above_up(model_source *s, model_experts *experts)
{
    const model_config *c = &s->model->config;
    experts->gate = read_stack(s, GATE_ABOVE_UP, 2 * c->expert_hidden, c->dim);
    experts->up = MODEL_NEW(s->model, model_tensor, c->n_experts);
    for (size_t e = 0; e < c->n_experts; e++) {
        model_tensor both = experts->gate[e];
        experts->gate[e] = view_rows(s->model, both, (view_runs){.count = c->expert_hidden});
        experts->up[e] = view_rows(s->model, both, (view_runs){.first = c->expert_hidden, .count = c->expert_hidden});
    }
}

void experts_read(model_source *s, model_layer *layer)
{
    const model_config *c = &s->model->config;
    model_experts *experts = &layer->experts;
    experts_read_router(s, layer);
    if (source_peek(s, GATE_ABOVE_UP)) {
        read_gate_above_up(s, experts);
    } else {
        experts->gate = read_stack(s, "mlp.experts.@.gate_proj.weight|block_sparse_moe.experts.@.w1.weight",
                                   "ffn_gate_exps.weight|ffn_gate.@.weight", c->expert_hidden, c->dim);
        experts->up = read_stack(s, "mlp.experts.@.up_proj.weight|block_sparse_moe.experts.@.w3.weight",
                                 "ffn_up_exps.weight|ffn_up.@.weight", c->expert_hidden, c->dim);
    }
    experts->down =
        read_stack(s, "mlp.experts.@.down_proj.weight|block_sparse_moe.experts.@.w2.weight|mlp.experts.down_proj",
                   "ffn_down_exps.weight|ffn_down.@.weight", c->dim, c->expert_hidden);
}

/* Only the forms that matter are named, so that kernels which know none of them can take the rest. */
static char *forms_of(const model_routing *routing)
{
    GString *forms = g_string_new(NULL);
    if (routing->n_groups_used < routing->n_groups)
        g_string_append_printf(forms, ",n_groups=%zu,n_groups_used=%zu", routing->n_groups, routing->n_groups_used);
    if (routing->scale != 0)
        g_string_append_printf(forms, ",scale=%.9g", routing->scale);
    if (routing->sum_eps != 0 && routing->renormalize)
        g_string_append_printf(forms, ",sum_eps=%.9g", routing->sum_eps);
    return g_string_free(forms, false);
}

experts_choice experts_route(graph *g, const model_layer *layer, graph_view normed)
{
    const model_config *c = graph_config(g);
    graph_view scores = step_linear(g, "router", &layer->experts.router, &layer->experts.router_bias, normed);
    graph_view bias = graph_vector(g, &layer->experts.choice_bias);
    experts_choice choice = {.ids = graph_activation(g, normed.rows, c->n_experts_used),
                             .weights = graph_activation(g, normed.rows, c->n_experts_used)};
    g_autofree char *forms = forms_of(&c->routing);
    graph_add(g, CALL("route", "moe_route", scores, bias, choice.ids, choice.weights),
              "n_tokens=%zu,n_experts=%zu,n_used=%zu,sigmoid=%d,biased=%d,renormalize=%d%s", normed.rows, c->n_experts,
              c->n_experts_used, c->routing.sigmoid, bias.tensor != NULL, c->routing.renormalize, forms);
    return choice;
}

graph_view experts_multiply(graph *g, const char *name, const model_tensor *matrices, experts_choice choice,
                            graph_view x)
{
    return products_by_choice(g, name, matrices, graph_config(g)->n_experts, choice.ids, x);
}

graph_view experts_add_results(graph *g, graph_view results, experts_choice choice, graph_view x)
{
    graph_view mixture = graph_activation(g, x.rows, x.cols);
    graph_add(g, CALL("mixture", "moe_combine", results, choice.weights, mixture), "hidden=%zu,n_used=%zu,n_tokens=%zu",
              x.cols, choice.ids.cols, x.rows);
    return step_add(g, "ffn_residual", x, mixture);
}

graph_view experts_add(graph *g, const model_layer *layer, graph_view normed, graph_view x)
{
    experts_choice choice = experts_route(g, layer, normed);
    graph_view gate = experts_multiply(g, "gate", layer->experts.gate, choice, normed);
    graph_view up = experts_multiply(g, "up", layer->experts.up, choice, normed);
    graph_view hidden = step_combine(g, "hidden", "silu_mul", gate, up);
    return experts_add_results(g, experts_multiply(g, "down", layer->experts.down, choice, hidden), choice, x);
}

graph_view experts_add_or_dense(graph *g, const model_layer *layer, graph_view x)
{
    if (!layer->experts.router.rows)
        return feed_forward_add(g, layer, x);
    return experts_add(g, layer, step_norm(g, "ffn_norm", &layer->ffn_norm, x), x);
}
