/* gpt-oss has a sink for each head, a short window in every other layer, and biases on all its matrices. Its experts
 * have a clamped SwiGLU, and are published in MXFP4. */
#include "model/block/attention.h"
#include "model/block/experts.h"
#include "model/block/steps.h"
#include "model/block/trunk.h"
#include "model/family/architecture.h"
#include "model/load/settings.h"
#include "model/load/tensor_view.h"
#include "model/products.h"

typedef struct {
    float limit, alpha;
} swiglu;

/* With a row for each expert. */
typedef model_ffn expert_biases;

static graph_view multiply(graph *g, const char *name, const model_tensor *matrices, const model_tensor *biases,
                           experts_choice choice, graph_view x)
{
    graph_view product = experts_multiply(g, name, matrices, choice, x);
    graph_view y = graph_activation(g, product.rows, product.cols);
    graph_add(g, CALL(step_bias_name(name), "moe_bias", product, graph_vector(g, biases), choice.ids, y),
              "n_tokens=%zu,n_used=%zu,n_experts=%zu,cols=%zu", choice.ids.rows, choice.ids.cols, biases->rows, y.cols);
    return y;
}

static graph_view add_experts(graph *g, const model_layer *layer, graph_view x)
{
    const swiglu *clamp = g->plan->file->own;
    const expert_biases *biases = layer->own;
    graph_view normed = step_norm(g, "ffn_norm", &layer->ffn_norm, x);
    experts_choice choice = experts_route(g, layer, normed);
    graph_view gate = multiply(g, "gate", layer->experts.gate, &biases->gate, choice, normed);
    graph_view up = multiply(g, "up", layer->experts.up, &biases->up, choice, normed);
    graph_view hidden = graph_padded_activation(g, up.rows, up.cols);
    graph_add(g, CALL("hidden", "clamped_swiglu", gate, up, hidden), "rows=%zu,cols=%zu,limit=%.9g,alpha=%.9g", up.rows,
              up.cols, clamp->limit, clamp->alpha);
    return experts_add_results(g, multiply(g, "down", layer->experts.down, &biases->down, choice, hidden), choice, x);
}

static void forward(graph *g)
{
    graph_view x = products_embed(g);
    for (const model_layer *layer; (layer = trunk_next_layer(g));) {
        x = attention_add(g, layer, x);
        x = add_experts(g, layer, x);
    }
    trunk_finish(g, x, 0);
}

static model_tensor read_biases(model_source *s, const char *folder, const char *gguf, uint64_t rows, uint64_t cols)
{
    return source_tensor(s, (tensor_spec){folder, gguf, .rows = rows, .cols = cols, .unquantized = true});
}

/* A folder holds the experts' matrices transposed, unless they are in MXFP4. */
static model_tensor *read_folder_stack(model_source *s, const char *name, uint64_t rows, uint64_t cols)
{
    size_t count = s->model->config.n_experts;
    const table_tensor *stored = source_peek(s, name, NULL);
    if (stored && stored->all.type == REF_MXFP4)
        return source_stack(s, (tensor_spec){name, .rows = rows, .cols = cols}, count);
    model_tensor *stack = source_stack(s, (tensor_spec){name, .rows = cols, .cols = rows}, count);
    for (size_t e = 0; e < count; e++)
        stack[e] = view_transposed(s->model, stack[e]);
    return stack;
}

/* There the rows of the gate and of up take turns. */
static void read_folder_experts(model_source *s, model_layer *layer, expert_biases *biases)
{
    const view_runs even = {.count = 1, .period = 2}, odd = {.first = 1, .count = 1, .period = 2};
    const model_config *c = &s->model->config;
    model_experts *experts = &layer->experts;
    experts_read_router(s, layer);
    experts->down = read_folder_stack(s, "mlp.experts.down_proj", c->dim, c->expert_hidden);
    experts->gate = read_folder_stack(s, "mlp.experts.gate_up_proj", 2 * c->expert_hidden, c->dim);
    experts->up = MODEL_NEW(s->model, model_tensor, c->n_experts);
    for (size_t e = 0; e < c->n_experts; e++) {
        experts->up[e] = view_rows(s->model, experts->gate[e], odd);
        experts->gate[e] = view_rows(s->model, experts->gate[e], even);
    }
    model_tensor both = read_biases(s, "mlp.experts.gate_up_proj_bias", NULL, c->n_experts, 2 * c->expert_hidden);
    biases->gate = view_columns(s->model, both, even);
    biases->up = view_columns(s->model, both, odd);
}

static void read_experts(model_source *s, model_layer *layer)
{
    const model_config *c = &s->model->config;
    expert_biases *biases = layer->own = MODEL_NEW(s->model, expert_biases, 1);
    if (s->is_folder) {
        read_folder_experts(s, layer, biases);
    } else {
        experts_read(s, layer);
        biases->gate = read_biases(s, NULL, "ffn_gate_exps.bias", c->n_experts, c->expert_hidden);
        biases->up = read_biases(s, NULL, "ffn_up_exps.bias", c->n_experts, c->expert_hidden);
    }
    biases->down = read_biases(s, "mlp.experts.down_proj_bias", "ffn_down_exps.bias", c->n_experts, c->dim);
    layer->experts.router_bias = read_biases(s, "mlp.router.bias", "ffn_gate_inp.bias", 1, c->n_experts);
}

static void read_gpt_oss(model_source *s)
{
    const model_config *c = &s->model->config;
    static const char *const renames[] = {"mlp.gate.weight", "mlp.router.weight", NULL};
    s->renames = renames;
    trunk_read(s);
    attention_read_config(s);
    experts_read_config(s);
    swiglu *clamp = s->model->own = MODEL_NEW(s->model, swiglu, 1);
    clamp->limit = (float)settings_number(s, "swiglu_limit", NULL, 7);
    clamp->alpha = (float)settings_number(s, "swiglu_alpha", NULL, 1.702);
    for (model_layer *layer; (layer = trunk_read_next_layer(s));) {
        attention_read(s, layer, 1);
        attention_read_window(s, layer, attention_slides_by_period(s, 2));
        layer->sinks = read_biases(s, "self_attn.sinks", "attn_sinks.weight", 1, c->n_heads);
        layer->ffn_norm = source_norm(s, "post_attention_layernorm.weight", "post_attention_norm.weight", c->dim);
        read_experts(s, layer);
    }
}

#define YARN "biased=true rope.freq_base=150000 rope.scaling.type=\"yarn\" rope.scaling.factor=32"
#define REAL                                                                                                           \
    YARN " rope.scaling.original_context_length=4096 embedding_length=2880 expert_feed_forward_length=2880 "           \
         "expert_used_count=4 attention.head_count=64 attention.head_count_kv=8 attention.key_length=64 "              \
         "attention.sliding_window=128 vocab_size=201088 context_length=131072"

const model_architecture architecture_gpt_oss = {
    .name = "gpt_oss",
    .gguf_name = "gpt-oss",
    /* The published GGUF files do not say that YaRN's ramp is not rounded to whole pairs. */
    .defaults = "head_dim=64 sliding_window=128 rms_norm_eps=1e-5 rope_theta=150000 max_position_embeddings=131072 "
                "rope_parameters={\"rope_type\":\"yarn\",\"factor\":32,\"truncate\":false,"
                "\"original_max_position_embeddings\":4096} rope.scaling.yarn_truncate=false",
    .read = read_gpt_oss,
    .forward = forward,
    .presets =
        (const model_preset[]){
            {"tiny-gpt-oss",
             YARN " rope.scaling.original_context_length=16 embedding_length=64 expert_feed_forward_length=64 "
                  "expert_count=8 expert_used_count=2 block_count=2 attention.head_count=4 attention.head_count_kv=2 "
                  "attention.sliding_window=8 vocab_size=512 context_length=512",
             REF_F32, REF_MXFP4},
            {"gpt-oss-20b", REAL " block_count=24 expert_count=32", REF_Q8_0, REF_MXFP4},
            {"gpt-oss-120b", REAL " block_count=36 expert_count=128", REF_Q8_0, REF_MXFP4},
            {0},
        },
};
