#include "model/executor.h"

#include <string.h>

#include "base/memory.h"
#include "model/news.h"
#include "model/resident.h"
#include "op/oracle.h"
#include "op/shape.h"

/* A node's operands on the host, as dense rows. */
typedef struct {
    op_data data;
    uint8_t *outputs[OP_MAX_OPERANDS];
    uint8_t *copies[OP_MAX_OPERANDS]; /* the inputs that are not borrowed */
} host_operands;

static void host_operands_clear(host_operands *operands)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        g_free(operands->outputs[o]);
        g_free(operands->copies[o]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(host_operands, host_operands_clear)

/* Room for the weights that are made again for a node, by operand. A pass reuses it, since fresh pages cost more than
 * the rows do. */
typedef struct {
    uint8_t *rows[OP_MAX_OPERANDS];
    uint64_t bytes[OP_MAX_OPERANDS];
} weight_room;

static void weight_room_clear(weight_room *room)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        g_free(room->rows[o]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(weight_room, weight_room_clear)

static model_place place_now(const executor_job *job, size_t index)
{
    const graph_node *node = graph_node_at(job->graph, index);
    model_place place = node->place;
    place.shape = graph_shape_at(node, job->request.pos);
    place.kernel = job->recording ? job->recording->nodes[index].kernel : NULL;
    return place;
}

static uint8_t *read_operand(const graph_node *node, int o, const op_extent *extent, GError **error)
{
    const graph_tensor *tensor = node->operands[o].tensor;
    uint8_t *rows = resident_read(tensor, node->operands[o].offset, round_up(op_extent_end(extent), 4), error);
    if (!rows)
        return NULL;
    op_rows_gather(extent, rows, rows);
    op_layout_undo(__builtin_ctz(tensor->layouts), extent, rows);
    return rows;
}

static uint8_t *read_weight(const graph_tensor *tensor, int o, weight_room *room, GError **error)
{
    uint8_t *whole = tensor->host ? tensor->host : (uint8_t *)weight_mapped(&tensor->weight);
    if (whole)
        return whole;
    if (room->bytes[o] < tensor->bytes) {
        g_free(room->rows[o]);
        room->rows[o] = memory_new(tensor->bytes, 1, "a node's weights", error);
        if (!room->rows[o])
            return NULL;
        room->bytes[o] = tensor->bytes;
    }
    weight_read(&tensor->weight, 0, weight_rows(&tensor->weight), room->rows[o]);
    return room->rows[o];
}

/* A weight that needs no conversion comes from the model, so that a copy that was damaged on the device shows too. */
static bool read_input(const graph_node *node, int o, weight_room *room, host_operands *operands, GError **error)
{
    const graph_tensor *tensor = node->operands[o].tensor;
    op_data *data = &operands->data;
    data->extent[o] = op_shape_extent(&data->shape, o);
    if (!tensor || !op_shape_reads(&data->shape, o))
        return true;
    if (tensor->kind == TENSOR_WEIGHT && (tensor->host || weight_is_verbatim(&tensor->weight))) {
        data->bytes[o] = read_weight(tensor, o, room, error);
    } else {
        operands->copies[o] = read_operand(node, o, &data->extent[o], error);
        data->bytes[o] = operands->copies[o];
    }
    return data->bytes[o] != NULL;
}

static bool run_on_oracle(const graph_node *node, host_operands *operands, GError **error)
{
    const op_extent *extent = operands->data.extent;
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (!graph_writes(node, o))
            continue;
        operands->outputs[o] = memory_new(extent[o].rows, extent[o].row_bytes, "a node", error);
        if (!operands->outputs[o])
            return false;
    }
    if (!op_execute(&operands->data, operands->outputs, error))
        return false;
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (operands->outputs[o])
            op_rows_scatter(OP_LAYOUT_PLAIN, &extent[o], operands->outputs[o],
                            node->operands[o].tensor->owner->host + node->operands[o].offset);
    return true;
}

static bool run_on_device(const recording *r, const graph_node *node, host_operands *operands, GError **error)
{
    const recorded_node *recorded = &r->nodes[node->place.index];
    if (!resident_run(r->device, recording_command(r, recorded->first), recorded->count, error)) {
        g_prefix_error(error, "position %zu, node %zu (%s, kernel %s): ", r->pos, node->place.index, node->place.name,
                       recorded->kernel->name);
        return false;
    }
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        if (!graph_writes(node, o))
            continue;
        operands->outputs[o] = read_operand(node, o, &operands->data.extent[o], error);
        if (!operands->outputs[o])
            return false;
    }
    return true;
}

static bool run_nodes(const executor_job *job, GError **error)
{
    g_auto(weight_room) room = {0};
    for (size_t n = 0; n < job->graph->nodes->len; n++) {
        const graph_node *node = graph_node_at(job->graph, n);
        model_place place = place_now(job, n);
        g_auto(host_operands) operands = {.data.shape = place.shape};
        model_step step = {.place = place, .pass = &job->request, .data = &operands.data, .outputs = operands.outputs};
        for (int o = 0; o < (int)op_count_operands(place.shape.op); o++) {
            if (!read_input(node, o, &room, &operands, error))
                return false;
            if (node->operands[o].tensor && node->operands[o].tensor->kind == TENSOR_CACHE)
                step.caches |= 1U << o;
            if (node->operands[o].tensor && node->operands[o].tensor->kind == TENSOR_WEIGHT)
                step.weights[o] = &node->operands[o].tensor->weight;
        }
        if (job->watcher)
            news_of_node(&place);
        bool ran = job->recording ? run_on_device(job->recording, node, &operands, error)
                                  : run_on_oracle(node, &operands, error);
        if (!ran || (job->watcher && !job->watcher(job->watcher_context, &step, error)))
            return false;
    }
    return true;
}

static bool run_oracle(const executor_job *job, GError **error)
{
    const graph *g = job->graph;
    if (job->timings)
        return fail(error, ERROR_UNSUPPORTED, "the oracle's nodes are not timed");
    memcpy(g->tokens.tensor->host, job->request.tokens, graph_view_bytes(g->tokens));
    for (size_t i = 0; i < g->plan->file->n_ropes; i++)
        memcpy(g->angles[i].tensor->host, job->angles[i], graph_view_bytes(g->angles[i]));
    if (!run_nodes(job, error))
        return false;
    if (job->result && g->result.tensor)
        memcpy(job->result, g->result.tensor->owner->host, graph_view_bytes(g->result));
    return true;
}

static bool run_timed(const executor_job *job, GError **error)
{
    const recording *r = job->recording;
    g_autoptr(dev_list) list = dev_list_new(r->device, recording_command(r, 0), r->planned->len, true, error);
    double seconds = 0;
    /* A list's first run may pay for its own setting up. */
    if (!list || !dev_list_run(list, NULL, error) || !dev_list_run(list, &seconds, error))
        return false;
    const double *ends = dev_list_times(list);
    for (size_t n = 0; n < job->graph->nodes->len; n++) {
        size_t first = r->nodes[n].first, after = first + r->nodes[n].count;
        double start = first ? ends[first - 1] : 0, end = after ? ends[after - 1] : 0;
        model_timing timing = {.place = place_now(job, n), .start = start, .seconds = MAX(end - start, 0)};
        g_array_append_val(job->timings, timing);
    }
    return true;
}

static bool is_deterministic(const recording *r)
{
    for (size_t n = 0; n < r->graph->nodes->len; n++)
        if (r->nodes[n].kernel->contract.nondeterministic)
            return false;
    return true;
}

/* Nodes that run alone say nothing of the barriers between them, so the list must then give the same logits,
 * from the same states. */
static bool run_watched(const executor_job *job, GError **error)
{
    recording *r = job->recording;
    graph_view logits = job->graph->logits;
    g_autoptr(GPtrArray) states = resident_save_states(job->graph->plan->states, error);
    if (!states || !run_nodes(job, error))
        return false;
    if (!logits.tensor)
        return true;
    if (!is_deterministic(r))
        return resident_run(r->device, recording_command(r, r->planned->len - 1), 1, error);
    g_autofree uint8_t *alone = resident_read(logits.tensor, 0, graph_view_bytes(logits), error);
    if (!alone || !resident_restore_states(job->graph->plan->states, states, error) || !recording_run(r, error))
        return false;
    g_autofree uint8_t *listed = resident_read(logits.tensor, 0, graph_view_bytes(logits), error);
    if (listed && memcmp(alone, listed, graph_view_bytes(logits)) != 0)
        return fail(error, ERROR_WRONG,
                    "at position %zu the recorded list gives other logits than its nodes do one at a time: "
                    "a race in a kernel, or a barrier that the driver does not honour",
                    job->request.pos);
    return listed != NULL;
}

static bool run_recording(const executor_job *job, GError **error)
{
    if (job->timings)
        return run_timed(job, error);
    if (job->watcher)
        return run_watched(job, error);
    recording *r = job->recording;
    return r->relay && !r->tried ? recording_try_relay(r, error) : recording_run(r, error);
}

bool executor_run(const executor_job *job, GError **error)
{
    recording *r = job->recording;
    if (!r)
        return run_oracle(job, error);
    if (!recording_load(r, &job->request, job->angles, error) || !run_recording(job, error))
        return false;
    if (!job->result || !r->outbox)
        return true;
    return dev_read((dev_span){.buffer = r->outbox, .bytes = graph_view_bytes(job->graph->result)}, job->result, error);
}
