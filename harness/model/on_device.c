/* Runs a graph on a device: as its recorded list, with a timestamp for each node, or a node at a time. */
#include <string.h>

#include "base/memory.h"
#include "model/replay.h"
#include "op/shape.h"

static model_place place_now(const replay *p, size_t index)
{
    model_place place = graph_node_at(p->graph, index)->place;
    place.shape = graph_shape_at(graph_node_at(p->graph, index), p->pos);
    place.kernel = p->nodes[index].kernel;
    return place;
}

static bool run_timed(const replay *p, GArray *timings, GError **error)
{
    g_autoptr(dev_list) list = dev_list_new(p->resident->device, replay_command(p, 0), p->planned->len, true, error);
    double seconds = 0;
    /* A list's first run may pay for its own setting up. */
    if (!list || !dev_list_run(list, NULL, error) || !dev_list_run(list, &seconds, error))
        return false;
    const double *ends = dev_list_times(list);
    for (size_t n = 0; n < p->graph->nodes->len; n++) {
        double start = ends[p->nodes[n].first - 1], end = ends[p->nodes[n].first + p->nodes[n].count - 1];
        g_array_append_vals(timings, &(model_timing){place_now(p, n), start, MAX(end - start, 0)}, 1);
    }
    return true;
}

static uint8_t *download(dev_span span, uint64_t bytes, GError **error)
{
    span.bytes = round_up(bytes, 4);
    g_autofree uint8_t *copy = memory_new(span.bytes, 1, "a node's operand", error);
    return copy && dev_read(span, copy, error) ? g_steal_pointer(&copy) : NULL;
}

static uint8_t *read_operand(const replay *p, const graph_node *node, int o, const op_extent *extent, GError **error)
{
    const graph_tensor *tensor = node->operands[o].tensor;
    uint8_t *rows = download(replay_span(p, tensor, node->operands[o].offset), op_extent_end(extent), error);
    if (rows)
        op_rows_gather(extent, rows, rows);
    if (rows && tensor->kind == TENSOR_WEIGHT)
        op_layout_undo(__builtin_ctz(tensor->layouts), extent, rows);
    return rows;
}

/* A weight that the file holds as it is comes from there, so that a copy that was damaged on the device shows too. */
static bool read_input(const replay *p, const graph_node *node, int o, executor_operands *operands, GError **error)
{
    const graph_tensor *tensor = node->operands[o].tensor;
    op_data *data = &operands->data;
    data->extent[o] = op_shape_extent(&data->shape, o);
    if (!tensor || !op_shape_reads(&data->shape, o))
        return true;
    data->bytes[o] = tensor->kind == TENSOR_WEIGHT ? (uint8_t *)weight_mapped(&tensor->weight) : NULL;
    if (!data->bytes[o])
        data->bytes[o] = operands->owned[o] = read_operand(p, node, o, &data->extent[o], error);
    return data->bytes[o];
}

static bool run_node(const replay *p, size_t index, const executor_job *job, GError **error)
{
    const graph_node *node = graph_node_at(p->graph, index);
    model_place place = place_now(p, index);
    g_auto(executor_operands) operands = {.data.shape = place.shape};
    int count = (int)op_count_operands(place.shape.op);
    for (int o = 0; o < count; o++)
        if (!read_input(p, node, o, &operands, error))
            return false;
    if (!resident_run(p->resident, replay_command(p, p->nodes[index].first), p->nodes[index].count, error)) {
        g_prefix_error(error, "position %zu, node %zu (%s, kernel %s): ", p->pos, index, place.name,
                       place.kernel->name);
        return false;
    }
    for (int o = 0; o < count; o++)
        if (graph_writes(node, o) && !(operands.outputs[o] = read_operand(p, node, o, &operands.data.extent[o], error)))
            return false;
    return job->watcher(job->watcher_context,
                        &(model_step){place, &job->request, &operands.data, operands.outputs, node->caches}, error);
}

static bool is_deterministic(const replay *p)
{
    for (size_t n = 0; n < p->graph->nodes->len; n++)
        if (p->nodes[n].kernel->contract.nondeterministic)
            return false;
    return true;
}

/* Nodes that run alone say nothing of the barriers between them, so the list must then give the same logits. */
static bool run_watched(const replay *p, const executor_job *job, GError **error)
{
    const graph *g = p->graph;
    if (!resident_run(p->resident, replay_command(p, 0), p->n_inputs, error))
        return false;
    for (size_t n = 0; n < g->nodes->len; n++)
        if (!run_node(p, n, job, error))
            return false;
    if (!g->logits.tensor)
        return true;
    dev_span logits = replay_span(p, g->logits.tensor, 0);
    if (!is_deterministic(p))
        return resident_run(p->resident, replay_command(p, p->planned->len - 1), 1, error);
    uint64_t bytes = executor_view_bytes(g->logits);
    g_autofree uint8_t *alone = download(logits, bytes, error);
    g_autofree uint8_t *listed = alone && dev_list_run(p->list, NULL, error) ? download(logits, bytes, error) : NULL;
    return listed && (memcmp(alone, listed, bytes) == 0 ||
                      fail(error, ERROR_WRONG,
                           "at position %zu the recorded list gives other logits than its nodes do one at a time: "
                           "a race in a kernel, or a barrier that the driver does not honour",
                           p->pos));
}

static bool run(void *pass, const executor_job *job, GError **error)
{
    replay *p = pass;
    if (!replay_load(p, job, error))
        return false;
    for (size_t n = 0; job->replaced && n < p->graph->nodes->len; n++) {
        uint64_t *count = g_hash_table_lookup(job->replaced, p->nodes[n].kernel);
        if (count)
            ++*count;
    }
    bool ran = job->timings   ? run_timed(p, job->timings, error)
               : job->watcher ? run_watched(p, job, error)
                              : dev_list_run(p->list, NULL, error);
    return ran && (!job->result || !p->outbox ||
                   dev_read((dev_span){p->outbox, 0, executor_view_bytes(p->graph->result)}, job->result, error));
}

static void *open_store(model_plan *plan, launcher *l, GError **error)
{
    return resident_new(plan, l, error);
}

static void close_store(void *store)
{
    resident_free(store);
}

static bool write_cache(void *store, size_t slot, const void *data, uint64_t bytes, GError **error)
{
    return dev_write((dev_span){((resident *)store)->buffers->pdata[slot], 0, bytes}, data, error);
}

static uint64_t count_bytes(const void *store)
{
    const resident *r = store;
    return dev_allocated(r->device) - MIN(dev_allocated(r->device), r->before);
}

static void *prepare(void *store, const graph *g, size_t pos, GError **error)
{
    return replay_new(store, g, pos, error);
}

static void release(void *pass)
{
    replay_free(pass);
}

const executor executor_device = {open_store, close_store, write_cache, count_bytes, prepare, release, run};
