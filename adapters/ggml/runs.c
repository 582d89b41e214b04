#include "runs.h"

#include <ggml-alloc.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `t` is declared here. */
#define EACH_TENSOR(t, c) for (tensor *t = ggml_get_first_tensor(c); t; t = ggml_get_next_tensor(c, t))

static graph *build(const graph_runs *runs, size_t copy)
{
    tensor *stored[OP_MAX_OPERANDS] = {0};
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        stored[o] = runs->stores[o] ? runs->stores[o]->copies[copy] : NULL;
    graph *g = graph_start(runs->shape, stored);
    runs->def->build(g);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (g->writers[o])
            ggml_backend_tensor_alloc(stored[o]->buffer, g->writers[o], stored[o]->data);
    return g;
}

static bool computes(const tensor *t)
{
    return t->op != GGML_OP_NONE && t->op != GGML_OP_VIEW && t->op != GGML_OP_RESHAPE && t->op != GGML_OP_PERMUTE &&
           t->op != GGML_OP_TRANSPOSE;
}

/* A report counts skips by their reason, so this names no sizes. */
static bool refuse(const tensor *node, GError **error)
{
    g_autoptr(GString) sources = g_string_new(NULL);
    for (int i = 0; i < GGML_MAX_SRC; i++)
        if (node->src[i])
            g_string_append_printf(sources, "%s%s%s", sources->len ? ", " : "",
                                   ggml_is_contiguous(node->src[i]) ? "" : "strided ",
                                   ggml_type_name(node->src[i]->type));
    return fail(error, ERROR_UNSUPPORTED, "the back end does not support this %s(%s)", ggml_op_desc(node),
                sources->str);
}

static bool needs_scratch(const tensor *t)
{
    return !t->view_src && !t->data;
}

static void place_in_scratch(const graph_runs *runs, const graph *g)
{
    struct ggml_tallocr allocator = ggml_tallocr_new(runs->scratch);
    EACH_TENSOR(t, g->context)
        if (needs_scratch(t))
            ggml_tallocr_alloc(&allocator, t);
    EACH_TENSOR(t, g->context)
        if (t->view_src)
            ggml_backend_view_init(t);
}

static bool prepare_scratch(graph_runs *runs, const graph *g, uint8_t poison, GError **error)
{
    ggml_backend_buffer_type_t memory = ggml_backend_get_default_buffer_type(runs->backend);
    size_t alignment = ggml_backend_buft_get_alignment(memory), bytes = alignment;
    EACH_TENSOR(t, g->context) {
        if (computes(t) && !ggml_backend_supports_op(runs->backend, t))
            return refuse(t, error);
        if (needs_scratch(t))
            bytes += round_up(ggml_backend_buft_get_alloc_size(memory, t), alignment);
    }
    runs->scratch = ggml_backend_buft_alloc_buffer(memory, bytes);
    if (!runs->scratch)
        return fail(error, ERROR_UNSUPPORTED, "the back end has no buffer of %s", text_bytes((double)bytes).text);
    ggml_backend_buffer_clear(runs->scratch, poison);
    place_in_scratch(runs, g);
    EACH_TENSOR(t, g->context)
        if (g_hash_table_contains(g->constants, t))
            ggml_backend_tensor_set(t, g_hash_table_lookup(g->constants, t), 0, ggml_nbytes(t));
    return true;
}

/* A back end overlaps nodes that share no memory, but in a model each op waits for the one before. So a run's first
 * node gets the last run's result as a source, in a slot that no op reads. */
static void append_run(graph_runs *runs, const graph *g)
{
    int first = ggml_graph_n_nodes(runs->nodes);
    for (guint i = 0; i < g->results->len; i++)
        ggml_build_forward_expand(runs->nodes, g->results->pdata[i]);
    for (int i = first; first > 0 && i < ggml_graph_n_nodes(runs->nodes); i++)
        if (computes(ggml_graph_node(runs->nodes, i))) {
            ggml_graph_node(runs->nodes, i)->src[GGML_MAX_SRC - 1] = ggml_graph_node(runs->nodes, first - 1);
            break;
        }
}

static void build_batch(graph_runs *runs, workload_batch batch)
{
    g_ptr_array_set_size(runs->graphs, 0);
    size_t tensors = batch.runs * OP_MAX_OPERANDS;
    for (size_t i = 0; i < batch.runs; i++) {
        graph *g = build(runs, (batch.first + i) % batch.copies);
        g_hash_table_remove_all(g->constants); /* they are in the scratch already */
        place_in_scratch(runs, g);
        tensors += ggml_used_mem(g->context) / ggml_tensor_overhead();
        g_ptr_array_add(runs->graphs, g);
    }
    ggml_free(runs->context);
    runs->context =
        ggml_init((struct ggml_init_params){.mem_size = ggml_graph_overhead_custom(tensors, false), .no_alloc = true});
    runs->nodes = ggml_new_graph_custom(runs->context, tensors, false);
    for (size_t i = 0; i < batch.runs; i++)
        append_run(runs, runs->graphs->pdata[i]);
    runs->batch = batch;
}

static bool run_batch(workload *self, workload_batch batch, workload_time *time, GError **error)
{
    graph_runs *runs = (graph_runs *)self;
    if (memcmp(&batch, &runs->batch, sizeof batch) != 0)
        build_batch(runs, batch);
    workload_time start = workload_now();
    enum ggml_status status = ggml_backend_graph_compute(runs->backend, runs->nodes);
    *time = workload_since(start);
    return status == GGML_STATUS_SUCCESS || fail(error, ERROR_DEVICE, "%s", ggml_status_to_string(status));
}

static void free_runs(workload *self)
{
    graph_runs *runs = (graph_runs *)self;
    ggml_backend_buffer_free(runs->scratch);
    g_ptr_array_unref(runs->graphs);
    ggml_free(runs->context);
    g_free(runs);
}

graph_runs *runs_new(ggml_backend_t backend, const graph_def *def, const op_shape *shape, operand_store *const *stores,
                     uint8_t poison, GError **error)
{
    graph_runs *runs = g_new(graph_runs, 1);
    *runs = (graph_runs){
        .base = {.run = run_batch, .free = free_runs},
        .backend = backend,
        .def = def,
        .shape = shape,
        .graphs = g_ptr_array_new_with_free_func((GDestroyNotify)graph_release),
    };
    memcpy((void *)runs->stores, (const void *)stores, sizeof runs->stores);
    g_ptr_array_add(runs->graphs, build(runs, 0));
    if (prepare_scratch(runs, runs->graphs->pdata[0], poison, error))
        return runs;
    free_runs(&runs->base);
    return NULL;
}
