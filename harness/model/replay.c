#include "model/replay.h"

#include <string.h>

dev_span replay_span(const replay *p, const graph_tensor *tensor, uint64_t offset)
{
    const GPtrArray *buffers = tensor->kind == TENSOR_ACTIVATION ? p->slots : p->resident->buffers;
    return (dev_span){buffers->pdata[tensor->slot], offset, tensor->bytes - offset};
}

static dev_span lane_span(const replay *p, size_t lane)
{
    return lane < p->lanes->len ? g_array_index(p->lanes, dev_span, lane) : (dev_span){0};
}

static bool plan_node(const replay *p, size_t index, const op_shape *shape, GArray *commands, GError **error)
{
    const graph_node *node = graph_node_at(p->graph, index);
    launch what = {p->nodes[index].kernel, shape, .scratch = lane_span(p, p->nodes[index].lane)};
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        what.operands[o] = node->operands[o].tensor ? replay_span(p, node->operands[o].tensor, node->operands[o].offset)
                                                    : (dev_span){p->resident->spare[o], 0, 16};
    return launcher_plan(p->resident->launcher, &what, commands, error);
}

static void clear_lane(void *span)
{
    dev_buffer_free(((dev_span *)span)->buffer);
}

static bool widen_lane(replay *p, size_t lane, uint64_t bytes, GError **error)
{
    g_array_set_size(p->lanes, MAX(p->lanes->len, lane + 1));
    dev_span *span = &g_array_index(p->lanes, dev_span, lane);
    if (span->bytes >= bytes)
        return true;
    clear_lane(span);
    *span = (dev_span){dev_buffer_new(p->resident->device, bytes, DEV_MEMORY_LOCAL, error)};
    span->bytes = span->buffer ? bytes : 0;
    return span->buffer;
}

/* Chooses the kernels for this position, and finds them scratch before any command names it. */
static bool equip(replay *p, GError **error)
{
    model_plan *plan = p->resident->plan;
    for (size_t n = 0, lane = 0; n < p->graph->nodes->len; n++) {
        const graph_node *node = graph_node_at(p->graph, n);
        replay_node *state = &p->nodes[n];
        op_shape shape = graph_shape_at(node, p->pos);
        uint64_t scratch = 0;
        state->kernel = node->moves ? choose_kernel(plan, node, &shape, error) : node->place.kernel;
        if (!state->kernel || !launch_scratch_bytes(state->kernel, plan->device, &shape, &scratch, error))
            return false;
        lane = n && graph_node_at(p->graph, n - 1)->wave == node->wave ? lane : 0;
        state->lane = lane;
        if (scratch && !widen_lane(p, lane++, round_up(scratch, 16), error))
            return false;
    }
    return true;
}

static void plan_copy(replay *p, dev_span from, dev_span to, uint64_t bytes, bool independent)
{
    from.bytes = to.bytes = bytes;
    g_array_append_vals(p->planned, &(dev_command){DEV_COPY, independent, .spans = {from, to}}, 1);
}

static bool plan_all(replay *p, GError **error)
{
    const graph *g = p->graph;
    uint64_t token_bytes = executor_view_bytes(g->tokens);
    g_array_set_size(p->planned, 0);
    plan_copy(p, (dev_span){p->inbox}, replay_span(p, g->tokens.tensor, 0), token_bytes, false);
    if (g->angles.tensor->needed)
        plan_copy(p, (dev_span){p->inbox, token_bytes}, replay_span(p, g->angles.tensor, 0),
                  executor_view_bytes(g->angles), true);
    p->n_inputs = p->planned->len;
    for (size_t n = 0; n < g->nodes->len; n++) {
        op_shape shape = graph_shape_at(graph_node_at(g, n), p->pos);
        p->nodes[n].first = p->planned->len;
        if (!plan_node(p, n, &shape, p->planned, error))
            return false;
        p->nodes[n].count = p->planned->len - p->nodes[n].first;
    }
    if (p->outbox)
        plan_copy(p, replay_span(p, g->result.tensor, 0), (dev_span){p->outbox}, executor_view_bytes(g->result), false);
    return true;
}

static void enlist(replay *p, size_t index, bool independent, GArray *list)
{
    g_array_index(p->places, replay_place, index) = (replay_place){list->len, independent};
    g_array_append_vals(list, replay_command(p, index), 1);
    g_array_index(list, dev_command, list->len - 1).independent = independent;
}

/* The nodes of a wave share their barriers: all their first passes, then all their second ones, and so on. */
static void enlist_wave(replay *p, size_t first, size_t end, GArray *list)
{
    g_autofree size_t *done = g_new0(size_t, end - first);
    for (size_t start = SIZE_MAX; start != list->len;) {
        start = list->len;
        for (size_t n = first; n < end; n++) {
            const replay_node *node = &p->nodes[n];
            for (size_t *c = &done[n - first], from = *c;
                 *c < node->count && (*c == from || replay_command(p, node->first + *c)->independent); ++*c)
                enlist(p, node->first + *c, list->len > start, list);
        }
    }
}

static bool record(replay *p, GError **error)
{
    const graph *g = p->graph;
    g_clear_pointer(&p->list, dev_list_free);
    if (!equip(p, error) || !plan_all(p, error))
        return false;
    g_autoptr(GArray) list = g_array_sized_new(false, false, sizeof(dev_command), p->planned->len);
    g_array_set_size(p->places, p->planned->len);
    for (size_t c = 0; c < p->n_inputs; c++)
        enlist(p, c, c > 0, list);
    for (size_t first = 0, end = 0; first < g->nodes->len; first = end) {
        while (end < g->nodes->len && graph_node_at(g, end)->wave == graph_node_at(g, first)->wave)
            end++;
        enlist_wave(p, first, end, list);
    }
    if (p->outbox)
        enlist(p, p->planned->len - 1, false, list);
    p->list = dev_list_new(p->resident->device, (dev_command *)list->data, list->len, false, error);
    return p->list;
}

static bool alike(const graph_node *a, const graph_node *b)
{
    return a->moves == b->moves && a->place.kernel == b->place.kernel &&
           memcmp(&a->place.shape, &b->place.shape, sizeof(op_shape)) == 0;
}

static void find_leaders(replay *p)
{
    for (size_t n = 0; n < p->graph->nodes->len; n++) {
        const graph_node *node = graph_node_at(p->graph, n);
        const size_t *leaders = (size_t *)p->leaders->data;
        size_t l = 0;
        while (l < p->leaders->len && !alike(graph_node_at(p->graph, leaders[l]), node))
            l++;
        if (l < p->leaders->len) {
            p->nodes[n].follower = p->nodes[leaders[l]].follower;
            p->nodes[leaders[l]].follower = n;
        } else if (node->moves) {
            g_array_append_val(p->leaders, n);
        }
    }
}

replay *replay_new(resident *r, const graph *g, size_t pos, GError **error)
{
    replay *p = g_new(replay, 1);
    *p = (replay){.resident = r,
                  .graph = g,
                  .pos = pos,
                  .slots = g_ptr_array_new_with_free_func((GDestroyNotify)dev_buffer_free),
                  .lanes = g_array_new(false, true, sizeof(dev_span)),
                  .nodes = g_new0(replay_node, g->nodes->len),
                  .leaders = g_array_new(false, false, sizeof(size_t)),
                  .planned = g_array_new(false, false, sizeof(dev_command)),
                  .places = g_array_new(false, false, sizeof(replay_place)),
                  .fresh = g_array_new(false, false, sizeof(dev_command))};
    g_array_set_clear_func(p->lanes, clear_lane);
    find_leaders(p);
    uint64_t in = executor_view_bytes(g->tokens) + executor_view_bytes(g->angles), out = executor_view_bytes(g->result);
    bool ok = resident_update(r, error) && (p->inbox = dev_buffer_new(r->device, in, DEV_MEMORY_HOST, error)) != NULL &&
              (!out || (p->outbox = dev_buffer_new(r->device, out, DEV_MEMORY_HOST, error)) != NULL);
    for (size_t slot = 0; ok && slot < g->slots->len; slot++) {
        g_ptr_array_add(p->slots, resident_buffer(r, ((graph_tensor *)g->slots->pdata[slot])->bytes, error));
        ok = p->slots->pdata[slot];
    }
    if (ok && record(p, error))
        return p;
    replay_free(p);
    return NULL;
}

void replay_free(replay *p)
{
    if (!p)
        return;
    dev_list_free(p->list);
    dev_buffer_free(p->inbox);
    dev_buffer_free(p->outbox);
    g_ptr_array_unref(p->slots);
    GArray *arrays[] = {p->lanes, p->leaders, p->planned, p->places, p->fresh};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(p->nodes);
    g_free(p);
}

static bool same_but_for_numbers(const dev_command *a, const dev_command *b)
{
    return a->action == b->action && a->independent == b->independent && a->pipeline == b->pipeline &&
           memcmp(a->spans, b->spans, sizeof a->spans) == 0;
}

/* Gives command `c` of a leader and of its followers the params and groups of `fresh`. */
static bool renumber(replay *p, size_t leader, size_t c, const dev_command *fresh)
{
    const dev_command *old = replay_command(p, p->nodes[leader].first + c);
    if (memcmp(old->params, fresh->params, sizeof old->params) == 0 &&
        memcmp(old->groups, fresh->groups, sizeof old->groups) == 0)
        return true;
    size_t n = leader;
    do {
        dev_command *command = replay_command(p, p->nodes[n].first + c);
        replay_place place = g_array_index(p->places, replay_place, p->nodes[n].first + c);
        memcpy(command->params, fresh->params, sizeof command->params);
        memcpy(command->groups, fresh->groups, sizeof command->groups);
        dev_command listed = *command;
        listed.independent = place.independent;
        if (!dev_list_update(p->list, place.index, &listed, NULL))
            return false;
        n = p->nodes[n].follower;
    } while (n);
    return true;
}

/* Plans one node for all that are like it. False if they need more than new numbers. A kernel is chosen anew each
 * time the position doubles, and at every position where the user's own might take over. */
static bool move(replay *p, size_t leader, bool doubled)
{
    model_plan *plan = p->resident->plan;
    const graph_node *node = graph_node_at(p->graph, leader);
    const replay_node *state = &p->nodes[leader];
    op_shape shape = graph_shape_at(node, p->pos);
    if ((doubled || choose_replaces_op(plan, shape.op)) && choose_kernel(plan, node, &shape, NULL) != state->kernel)
        return false;
    g_array_set_size(p->fresh, 0);
    if (!plan_node(p, leader, &shape, p->fresh, NULL) || p->fresh->len != state->count)
        return false;
    for (size_t c = 0; c < state->count; c++) {
        const dev_command *fresh = &g_array_index(p->fresh, dev_command, c);
        if (!same_but_for_numbers(fresh, replay_command(p, state->first + c)) || !renumber(p, leader, c, fresh))
            return false;
    }
    return true;
}

bool replay_load(replay *p, const executor_job *job, GError **error)
{
    size_t before = p->pos;
    p->pos = job->request.pos;
    bool current = p->list;
    for (size_t l = 0; current && p->pos != before && l < p->leaders->len; l++)
        current = move(p, g_array_index(p->leaders, size_t, l), g_bit_storage(before) != g_bit_storage(p->pos));
    uint64_t token_bytes = executor_view_bytes(p->graph->tokens);
    return (current || record(p, error)) &&
           dev_write((dev_span){p->inbox, 0, token_bytes}, job->request.tokens, error) &&
           dev_write((dev_span){p->inbox, token_bytes, executor_view_bytes(p->graph->angles)}, job->angles, error);
}
