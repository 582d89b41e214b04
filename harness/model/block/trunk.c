#include "model/block/trunk.h"

#include "model/block/steps.h"
#include "model/load/settings.h"
#include "model/products.h"
#include "model/text/vocabulary.h"

#define EMBEDDING "model.embed_tokens.weight", "token_embd.weight"

static size_t read_vocab(model_source *s)
{
    /* A GGUF file need not have the key, and its converter may have cut spare rows. */
    const table_tensor *embedding = s->is_folder ? NULL : source_peek(s, EMBEDDING);
    if (embedding)
        json_object_set_new(s->settings, "vocab_size", json_real((double)embedding->all.rows));
    return settings_size(s, "vocab_size", "vocab_size", !s->is_folder, VOCAB_MAX_TOKENS);
}

static void read_config(model_source *s, model_config *c)
{
    c->dim = settings_size(s, "hidden_size", "embedding_length", 0, SETTINGS_MAX_WIDTH);
    size_t blocks = settings_size(s, "num_hidden_layers", "block_count", 0, SETTINGS_MAX_LAYERS);
    size_t predictors = settings_count(s, "num_nextn_predict_layers", "nextn_predict_layers", 0,
                                       s->is_folder ? SETTINGS_MAX_LAYERS : blocks - 1);
    c->n_layers = s->is_folder ? blocks : blocks - predictors;
    source_leave_out_layers(s, predictors);
    c->vocab = read_vocab(s);
    c->context = settings_size(s, "max_position_embeddings", "context_length", 2048, SETTINGS_MAX_CONTEXT);
    c->norm_eps = (float)settings_number(s, "rms_norm_eps|norm_eps", "attention.layer_norm_rms_epsilon",
                                         s->is_folder ? 1e-6 : 1e-5);
    if (c->norm_eps > 1)
        source_fail(s, "the norm's epsilon is %g, and must be from 0 to 1", c->norm_eps);
}

void trunk_read(model_source *s)
{
    model_file *model = s->model;
    const model_config *c = &model->config;
    read_config(s, &model->config);
    model->layers = MODEL_NEW(model, model_layer, c->n_layers);
    model->embedding = source_matrix(s, EMBEDDING, c->vocab, c->dim);
    model->output_norm = source_norm(s, "model.norm.weight", "output_norm.weight", c->dim);
    model->output = source_tensor(
        s, (tensor_spec){"lm_head.weight", "output.weight", .rows = c->vocab, .cols = c->dim, .optional = true});
    if (!model->output.rows && !settings_flag(s, "tie_embedding|tie_word_embeddings", NULL, !s->is_folder))
        source_fail(s, "the tensor lm_head.weight is missing, and tie_word_embeddings is not set");
    if (!model->output.rows)
        model->output = model->embedding;
}

model_layer *trunk_read_next_layer(model_source *s)
{
    s->layer++;
    if (!s->error && (size_t)s->layer < s->model->config.n_layers)
        return &s->model->layers[s->layer];
    s->layer = -1;
    return NULL;
}

const model_layer *trunk_next_layer(graph *g)
{
    g->layer++;
    if (!g->error && (size_t)g->layer < graph_config(g)->n_layers)
        return &g->plan->file->layers[g->layer];
    g->layer = -1;
    return NULL;
}

graph_view trunk_drop_unused_tokens(graph *g, graph_view x)
{
    bool is_last_layer = (size_t)g->layer + 1 == graph_config(g)->n_layers;
    bool wants_all = g->output == MODEL_ALL_LOGITS || g->plan->options.dumped;
    if (!g->plan->fuses || !is_last_layer || wants_all || x.rows == 1)
        return x;
    /* With a copy, the nodes that follow are just those of decoding. */
    graph_view row = x.pitch ? graph_padded_activation(g, 1, x.cols) : graph_activation(g, 1, x.cols);
    return graph_copy(g, "last_token", graph_row(x, x.rows - 1), row);
}

static graph_view logits(graph *g, graph_view x, float cap)
{
    const model_file *file = g->plan->file;
    graph_view y = products_multiply(g, "logits", &file->output, step_norm(g, "output_norm", &file->output_norm, x));
    if (cap == 0)
        return y;
    graph_view capped = graph_activation(g, y.rows, y.cols);
    graph_add(g, CALL("capped_logits", "soft_cap", y, capped), "rows=%zu,cols=%zu,cap=%.9g", y.rows, y.cols, cap);
    return capped;
}

void trunk_finish(graph *g, graph_view x, float logit_cap)
{
    if (g->output == MODEL_NOTHING)
        return;
    if (g->output != MODEL_ALL_LOGITS)
        x = graph_row(x, x.rows - 1);
    g->result = g->logits = logits(g, x, logit_cap);
    if (g->output == MODEL_ARGMAX) {
        g->result = graph_activation(g, 1, 1);
        graph_add(g, CALL("argmax", "argmax", g->logits, g->result), "rows=1,cols=%zu%s", g->logits.cols,
                  g->plan->options.checked_argmax ? ",checked=1" : "");
    }
}
