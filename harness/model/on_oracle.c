/* Runs a graph on the references, in the host's memory. */
#include <string.h>

#include "base/memory.h"
#include "model/executor.h"
#include "op/oracle.h"
#include "op/shape.h"

typedef struct {
    model_plan *plan;
    GPtrArray *made; /* by slot of the plan's `kept`: NULL for a weight that is mapped, or not needed */
    uint64_t bytes;
} host_store;

typedef struct {
    host_store *store;
    const graph *graph;
    GPtrArray *slots;
    uint64_t bytes;
} host_pass;

static void close_store(void *store)
{
    host_store *s = store;
    if (s)
        g_ptr_array_unref(s->made);
    g_free(s);
}

static bool must_be_made(const host_store *s, size_t slot)
{
    const graph_tensor *tensor = s->plan->kept->pdata[slot];
    return tensor->needed && !s->made->pdata[slot] && (tensor->kind == TENSOR_CACHE || !weight_mapped(&tensor->weight));
}

static bool make_needed(host_store *s, GError **error)
{
    const GPtrArray *kept = s->plan->kept;
    g_ptr_array_set_size(s->made, (int)kept->len);
    double lacking = 0;
    for (size_t slot = 0; slot < kept->len; slot++)
        lacking += must_be_made(s, slot) ? (double)((graph_tensor *)kept->pdata[slot])->bytes : 0;
    if (lacking > 0 && !memory_suffices(lacking, s->plan->file->name, error))
        return false;
    for (size_t slot = 0; slot < kept->len; slot++) {
        const graph_tensor *tensor = kept->pdata[slot];
        if (!must_be_made(s, slot))
            continue;
        if (!(s->made->pdata[slot] = memory_new(tensor->bytes, 1, s->plan->file->name, error)))
            return false;
        s->bytes += tensor->bytes;
        if (tensor->kind == TENSOR_WEIGHT)
            weight_read(&tensor->weight, 0, weight_rows(&tensor->weight), s->made->pdata[slot]);
    }
    return true;
}

static void *open_store(model_plan *plan, launcher *l G_GNUC_UNUSED, GError **error)
{
    host_store *s = g_new(host_store, 1);
    *s = (host_store){plan, g_ptr_array_new_with_free_func(g_free)};
    if (make_needed(s, error))
        return s;
    close_store(s);
    return NULL;
}

static bool write_cache(void *store, size_t slot, const void *data, uint64_t bytes, GError **error G_GNUC_UNUSED)
{
    memcpy(((host_store *)store)->made->pdata[slot], data, bytes);
    return true;
}

static uint64_t count_bytes(const void *store)
{
    return ((const host_store *)store)->bytes;
}

static void release(void *pass)
{
    host_pass *p = pass;
    if (!p)
        return;
    p->store->bytes -= p->bytes;
    g_ptr_array_unref(p->slots);
    g_free(p);
}

static void *prepare(void *store, const graph *g, size_t pos G_GNUC_UNUSED, GError **error)
{
    if (!make_needed(store, error))
        return NULL;
    host_pass *p = g_new(host_pass, 1);
    *p = (host_pass){store, g, g_ptr_array_new_with_free_func(g_free)};
    for (size_t slot = 0; slot < g->slots->len; slot++) {
        uint64_t bytes = ((const graph_tensor *)g->slots->pdata[slot])->bytes;
        g_ptr_array_add(p->slots, memory_new(bytes, 1, "a batch's activations", error));
        if (!p->slots->pdata[slot]) {
            release(p);
            return NULL;
        }
        p->bytes += bytes;
        p->store->bytes += bytes;
    }
    return p;
}

static uint8_t *memory_of(const host_pass *p, const graph_tensor *tensor)
{
    if (tensor->kind == TENSOR_ACTIVATION)
        return p->slots->pdata[tensor->slot];
    uint8_t *made = p->store->made->pdata[tensor->slot];
    return made ? made : (uint8_t *)weight_mapped(&tensor->weight);
}

static bool gather(const host_pass *p, const graph_node *node, int o, executor_operands *operands, GError **error)
{
    const op_extent *extent = &operands->data.extent[o];
    uint8_t *binding = memory_of(p, node->operands[o].tensor) + node->operands[o].offset;
    if (graph_writes(node, o) && !(operands->outputs[o] = memory_new(extent->rows, extent->row_bytes, "a node", error)))
        return false;
    if (!op_shape_reads(&operands->data.shape, o))
        return true;
    operands->data.bytes[o] = binding + extent->offset_bytes;
    if (extent->stride_bytes == extent->row_bytes)
        return true;
    if (!(operands->data.bytes[o] = operands->owned[o] = memory_new(extent->rows, extent->row_bytes, "a node", error)))
        return false;
    op_rows_gather(extent, binding, operands->owned[o]);
    return true;
}

static bool run_node(const host_pass *p, const graph_node *node, const executor_job *job, GError **error)
{
    g_auto(executor_operands) operands = {.data.shape = graph_shape_at(node, job->request.pos)};
    for (int o = 0; o < (int)op_count_operands(node->place.shape.op); o++) {
        operands.data.extent[o] = op_shape_extent(&operands.data.shape, o);
        if (node->operands[o].tensor && !gather(p, node, o, &operands, error))
            return false;
    }
    if (!op_execute(&operands.data, operands.outputs, error))
        return false;
    model_step step = {node->place, &job->request, &operands.data, operands.outputs, node->caches};
    step.place.shape = operands.data.shape;
    if (job->watcher && !job->watcher(job->watcher_context, &step, error))
        return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (operands.outputs[o])
            op_rows_scatter(OP_LAYOUT_PLAIN, &operands.data.extent[o], operands.outputs[o],
                            memory_of(p, node->operands[o].tensor) + node->operands[o].offset);
    return true;
}

static bool run(void *pass, const executor_job *job, GError **error)
{
    const host_pass *p = pass;
    const graph *g = p->graph;
    if (job->timings)
        return fail(error, ERROR_UNSUPPORTED, "the oracle's nodes are not timed");
    memcpy(memory_of(p, g->tokens.tensor), job->request.tokens, executor_view_bytes(g->tokens));
    memcpy(memory_of(p, g->angles.tensor), job->angles, executor_view_bytes(g->angles));
    for (size_t n = 0; n < g->nodes->len; n++)
        if (!run_node(p, graph_node_at(g, n), job, error))
            return false;
    if (job->result && g->result.tensor)
        memcpy(job->result, memory_of(p, g->result.tensor), executor_view_bytes(g->result));
    return true;
}

const executor executor_oracle = {open_store, close_store, write_cache, count_bytes, prepare, release, run};
