/* A model of an unknown architecture, for its shapes: a product by each matrix of its files, and nothing between. */
#include "model/family/architecture.h"
#include "model/load/settings.h"
#include "model/load/tensor_view.h"
#include "model/products.h"

/* Narrower tensors are the taps of convolutions, and no product's matrix. */
enum { FEWEST_COLUMNS = 16, USUAL_EXPERTS_USED = 2 };

typedef struct {
    const model_tensor *matrices;
    size_t count; /* more than 1: experts */
} stack;

typedef struct {
    stack *stacks;
    size_t count;
} all_matrices;

static void forward(graph *g)
{
    const all_matrices *all = g->plan->file->own;
    for (const stack *s = all->stacks; s < all->stacks + all->count; s++) {
        graph_view x = graph_activation(g, g->n_tokens, s->matrices->cols);
        if (s->count == 1) {
            g->logits = products_multiply(g, s->matrices->name, s->matrices, x);
        } else {
            graph_view ids = graph_activation(g, g->n_tokens, MIN(graph_config(g)->n_experts_used, s->count));
            g->logits = products_by_choice(g, s->matrices->name, s->matrices, s->count, ids, x);
        }
    }
    g->result = g->logits;
}

static bool is_stack_of_matrices(const table_tensor *tensor)
{
    const uint64_t *extents = tensor->shape.extents;
    return extents[0] >= FEWEST_COLUMNS && extents[1] > 1 && extents[2] >= 1 && extents[2] <= SETTINGS_MAX_EXPERTS &&
           tensor->all.rows == extents[1] * extents[2];
}

static stack stack_of(model_source *s, const char *name, const table_tensor *tensor)
{
    size_t rows = tensor->shape.extents[1], count = tensor->shape.extents[2];
    model_tensor whole = tensor->all, *matrices = MODEL_NEW(s->model, model_tensor, count);
    whole.name = model_keep(s->model, g_strdup(name));
    for (size_t i = 0; i < count; i++)
        matrices[i] = view_rows(s->model, whole, (view_runs){.first = i * rows, .count = rows});
    matrices->name = whole.name;
    return (stack){.matrices = matrices, .count = count};
}

static const char *describe(model_source *s, size_t taken, size_t others, GHashTable *foreign_types)
{
    GString *note = g_string_new(NULL);
    g_string_printf(note,
                    "the architecture '%s' is unknown, so only products by its %zu matrices are taken; left out are "
                    "its attention, norms and activations, and %zu tensors that are no matrices",
                    s->scope, taken, others);
    g_autoptr(GPtrArray) types = table_names(foreign_types);
    for (size_t i = 0; i < types->len; i++)
        g_string_append_printf(note, "%s%s", i ? ", " : "; so are the matrices of type ", (char *)types->pdata[i]);
    return model_keep(s->model, g_string_free(note, false));
}

static void read_matrices(model_source *s)
{
    model_file *model = s->model;
    g_autoptr(GPtrArray) names = table_names(s->table);
    g_autoptr(GHashTable) foreign_types = g_hash_table_new(g_str_hash, g_str_equal);
    all_matrices *all = model->own = MODEL_NEW(model, all_matrices, 1);
    all->stacks = MODEL_NEW(model, stack, names->len);
    size_t others = 0;
    for (size_t i = 0; i < names->len; i++) {
        const table_tensor *tensor = g_hash_table_lookup(s->table, names->pdata[i]);
        if (tensor->used) /* as a part of another */
            continue;
        if (!is_stack_of_matrices(tensor))
            others++;
        else if (tensor->foreign_type)
            g_hash_table_add(foreign_types, (char *)tensor->foreign_type);
        else
            all->stacks[all->count++] = stack_of(s, names->pdata[i], tensor);
    }
    model->note = describe(s, all->count, others, foreign_types);
    if (!all->count) {
        source_fail(s, "%s", model->note);
        return;
    }
    model->config = (model_config){
        .vocab = 1,
        .context = MODEL_BATCH,
        .n_experts_used = settings_count(s, "num_experts_per_tok", "expert_used_count", 0, SETTINGS_MAX_EXPERTS),
    };
    if (!model->config.n_experts_used)
        model->config.n_experts_used = USUAL_EXPERTS_USED;
    model->layers = MODEL_NEW(model, model_layer, 1);
    model->layers->ffn.up = *all->stacks[all->count / 2].matrices; /* whose type stands for the model's */
}

const model_architecture architecture_unknown = {.name = "unknown", .read = read_matrices, .forward = forward};
