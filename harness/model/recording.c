#include "model/recording.h"

#include <string.h>

#include "base/memory.h"
#include "model/choose.h"
#include "model/resident.h"

static const char GAVE_UP[] = "a workgroup gave up waiting for an earlier one";

/* Where a command stands in the list, among those of its wave. */
typedef struct {
    size_t index;
    bool independent;
    size_t leg; /* of the relay, counted from 1; or 0 */
} list_place;

static bool plan_node(const recording *r, size_t index, const op_shape *shape, GArray *commands, GError **error)
{
    const graph_node *node = graph_node_at(r->graph, index);
    launch what = {.kernel = r->nodes[index].kernel, .shape = shape};
    if (r->nodes[index].scratch_slot < r->scratch->len)
        what.scratch = g_array_index(r->scratch, dev_span, r->nodes[index].scratch_slot);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        what.operands[o] = node->operands[o].tensor ? resident_span(node->operands[o].tensor, node->operands[o].offset)
                                                    : (dev_span){.buffer = r->spares->pdata[o], .bytes = 16};
    return launcher_plan(r->launcher, &what, commands, error);
}

static void clear_scratch(void *span)
{
    dev_buffer_free(((dev_span *)span)->buffer);
}

static bool widen_scratch(recording *r, size_t slot, uint64_t bytes, GError **error)
{
    g_array_set_size(r->scratch, MAX(r->scratch->len, slot + 1));
    dev_span *span = &g_array_index(r->scratch, dev_span, slot);
    if (span->bytes >= bytes)
        return true;
    clear_scratch(span);
    span->buffer = dev_buffer_new(r->device, bytes, DEV_MEMORY_LOCAL, error);
    span->bytes = span->buffer ? bytes : 0;
    return span->buffer != NULL;
}

/* Chooses the kernels for this position, and finds them scratch before any command names it. */
static bool choose_kernels(recording *r, GError **error)
{
    model_plan *plan = r->graph->plan;
    for (size_t n = 0, slot = 0; n < r->graph->nodes->len; n++) {
        const graph_node *node = graph_node_at(r->graph, n);
        recorded_node *recorded = &r->nodes[n];
        op_shape shape = graph_shape_at(node, r->pos);
        uint64_t bytes = 0;
        recorded->kernel = node->moves ? choose_kernel(plan, node, &shape, error) : node->place.kernel;
        if (!recorded->kernel || !launch_scratch_bytes(recorded->kernel, plan->device, &shape, &bytes, error))
            return false;
        if (n && node[-1].wave != node->wave)
            slot = 0;
        recorded->scratch_slot = slot;
        if (bytes && !widen_scratch(r, slot, round_up(bytes, 16), error))
            return false;
        slot += bytes > 0;
    }
    return true;
}

static dev_span span_of(graph_view view)
{
    return (dev_span){.buffer = view.tensor->owner->buffer, .bytes = graph_view_bytes(view)};
}

static bool plan_all(recording *r, GError **error)
{
    const graph *g = r->graph;
    g_array_set_size(r->planned, 0);
    for (size_t n = 0; n < g->nodes->len; n++) {
        op_shape shape = graph_shape_at(graph_node_at(g, n), r->pos);
        r->nodes[n].first = r->planned->len;
        if (!plan_node(r, n, &shape, r->planned, error))
            return false;
        r->nodes[n].count = r->planned->len - r->nodes[n].first;
    }
    if (r->outbox) {
        dev_span outbox = {.buffer = r->outbox, .bytes = graph_view_bytes(g->result)};
        dev_command copy = {.action = DEV_COPY, .spans = {span_of(g->result), outbox}};
        g_array_append_val(r->planned, copy);
    }
    return true;
}

static bool is_leg(const recording *r, size_t index)
{
    return r->graph->has_relay && r->graph->plan->summary.overlaps &&
           launcher_overlap_slot(r->launcher, recording_command(r, index)) >= 0;
}

static dev_command listed_command(const recording *r, size_t index)
{
    list_place place = g_array_index(r->places, list_place, index);
    dev_command command = *recording_command(r, index);
    command.independent = place.independent;
    if (place.leg)
        command.spans[launcher_overlap_slot(r->launcher, &command)] = relay_span(r->relay, place.leg - 1);
    return command;
}

/* A list that is being made. */
typedef struct {
    GArray *commands;
    size_t legs;
    bool ends_in_leg;
} draft_list;

/* A leg waits for a leg by itself, and needs a barrier to any other command. */
static void list_command(recording *r, size_t index, bool independent, draft_list *list)
{
    bool leg = is_leg(r, index);
    if (leg && list->legs == 0) {
        dev_command reset = relay_reset(r->relay);
        g_array_append_val(list->commands, reset);
    }
    list->legs += leg;
    g_array_index(r->places, list_place, index) = (list_place){
        .index = list->commands->len,
        .independent = leg || list->ends_in_leg ? leg == list->ends_in_leg : independent,
        .leg = leg ? list->legs : 0,
    };
    list->ends_in_leg = leg;
    dev_command command = listed_command(r, index);
    g_array_append_val(list->commands, command);
}

/* The nodes of a wave share their barriers: all their first passes, then all their second ones, and so on. */
static void list_wave(recording *r, const recorded_node *nodes, size_t count, draft_list *list)
{
    g_autofree size_t *listed = g_new0(size_t, count);
    for (size_t start = SIZE_MAX; start != list->commands->len;) {
        start = list->commands->len;
        for (size_t n = 0; n < count; n++)
            for (size_t from = listed[n]; listed[n] < nodes[n].count; listed[n]++) {
                size_t index = nodes[n].first + listed[n];
                if (listed[n] > from && !recording_command(r, index)->independent)
                    break;
                list_command(r, index, list->commands->len > start, list);
            }
    }
}

static bool make_relay(recording *r, GError **error)
{
    size_t legs = 0;
    for (size_t index = 0; index < r->planned->len; index++)
        legs += is_leg(r, index);
    g_clear_pointer(&r->relay, relay_free);
    r->relay = legs ? relay_new(r->device, legs, error) : NULL;
    return r->relay || !legs;
}

static bool record(recording *r, GError **error)
{
    const graph *g = r->graph;
    g_clear_pointer(&r->list, dev_list_free);
    r->outdated = true;
    if (!choose_kernels(r, error) || !plan_all(r, error) || !make_relay(r, error))
        return false;
    g_autoptr(GArray) commands = g_array_sized_new(false, false, sizeof(dev_command), r->planned->len);
    draft_list list = {.commands = commands};
    g_array_set_size(r->places, r->planned->len);
    for (size_t first = 0, end = 0; first < g->nodes->len; first = end) {
        while (end < g->nodes->len && graph_node_at(g, end)->wave == graph_node_at(g, first)->wave)
            end++;
        list_wave(r, r->nodes + first, end - first, &list);
    }
    if (r->outbox)
        list_command(r, r->planned->len - 1, false, &list);
    if (r->relay) {
        dev_command report = relay_report(r->relay);
        report.independent = !list.ends_in_leg;
        g_array_append_val(commands, report);
    }
    r->list = dev_list_new(r->device, (dev_command *)commands->data, commands->len, false, error);
    r->outdated = !r->list;
    return !r->outdated;
}

/* Makes a node that moves follow the first one with its shape and kernel, or else lead. */
static void find_leader(recording *r, size_t index)
{
    const model_place *place = &graph_node_at(r->graph, index)->place;
    for (size_t l = 0; l < r->leaders->len; l++) {
        size_t leader = g_array_index(r->leaders, size_t, l);
        const model_place *other = &graph_node_at(r->graph, leader)->place;
        if (other->kernel == place->kernel && memcmp(&other->shape, &place->shape, sizeof(op_shape)) == 0) {
            r->nodes[index].follower = r->nodes[leader].follower;
            r->nodes[leader].follower = index;
            return;
        }
    }
    g_array_append_val(r->leaders, index);
}

recording *recording_new(launcher *l, const GPtrArray *spares, const graph *g, size_t pos, GError **error)
{
    g_autoptr(recording) r = g_new(recording, 1);
    *r = (recording){.launcher = l,
                     .device = launcher_device(l),
                     .spares = spares,
                     .graph = g,
                     .pos = pos,
                     .scratch = g_array_new(false, true, sizeof(dev_span)),
                     .nodes = g_new0(recorded_node, g->nodes->len),
                     .leaders = g_array_new(false, false, sizeof(size_t)),
                     .planned = g_array_new(false, false, sizeof(dev_command)),
                     .places = g_array_new(false, false, sizeof(list_place)),
                     .fresh = g_array_new(false, false, sizeof(dev_command))};
    g_array_set_clear_func(r->scratch, clear_scratch);
    for (size_t n = 0; n < g->nodes->len; n++)
        if (graph_node_at(g, n)->moves)
            find_leader(r, n);
    if (g->result.tensor) {
        r->outbox = dev_buffer_new(r->device, graph_view_bytes(g->result), DEV_MEMORY_HOST, error);
        if (!r->outbox)
            return NULL;
    }
    return record(r, error) ? g_steal_pointer(&r) : NULL;
}

void recording_free(recording *r)
{
    if (!r)
        return;
    dev_list_free(r->list);
    relay_free(r->relay);
    dev_buffer_free(r->outbox);
    GArray *arrays[] = {r->scratch, r->leaders, r->planned, r->places, r->fresh};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(r->nodes);
    g_free(r);
}

/* Gives command `c` of a leader and of its followers the params and groups of `fresh`. False if more has changed. */
static bool update_command(recording *r, size_t leader, size_t c, const dev_command *fresh)
{
    const dev_command *old = recording_command(r, r->nodes[leader].first + c);
    if (old->action != fresh->action || old->independent != fresh->independent || old->pipeline != fresh->pipeline ||
        memcmp(old->spans, fresh->spans, sizeof old->spans) != 0)
        return false;
    if (memcmp(old->params, fresh->params, sizeof old->params) == 0 &&
        memcmp(old->groups, fresh->groups, sizeof old->groups) == 0)
        return true;
    size_t n = leader;
    do {
        size_t index = r->nodes[n].first + c;
        dev_command *command = recording_command(r, index);
        memcpy(command->params, fresh->params, sizeof command->params);
        memcpy(command->groups, fresh->groups, sizeof command->groups);
        dev_command listed = listed_command(r, index);
        if (!dev_list_update(r->list, g_array_index(r->places, list_place, index).index, &listed, NULL))
            return false;
        n = r->nodes[n].follower;
    } while (n);
    return true;
}

/* Plans one node for all that are like it. False if they need more than new numbers. A kernel is chosen anew each
 * time the position doubles, and at every position where the user's own might take over. */
static bool move(recording *r, size_t leader, bool doubled)
{
    model_plan *plan = r->graph->plan;
    const graph_node *node = graph_node_at(r->graph, leader);
    const recorded_node *recorded = &r->nodes[leader];
    op_shape shape = graph_shape_at(node, r->pos);
    bool may_change = doubled || choose_replaces_op(plan, shape.op);
    if (may_change && choose_kernel(plan, node, &shape, NULL) != recorded->kernel)
        return false;
    g_array_set_size(r->fresh, 0);
    if (!plan_node(r, leader, &shape, r->fresh, NULL) || r->fresh->len != recorded->count)
        return false;
    for (size_t c = 0; c < recorded->count; c++)
        if (!update_command(r, leader, c, &g_array_index(r->fresh, dev_command, c)))
            return false;
    return true;
}

static void move_all(recording *r, size_t pos)
{
    bool moved = pos != r->pos, doubled = g_bit_storage(pos) != g_bit_storage(r->pos);
    r->pos = pos;
    for (size_t l = 0; moved && !r->outdated && l < r->leaders->len; l++)
        r->outdated = !move(r, g_array_index(r->leaders, size_t, l), doubled);
}

bool recording_load(recording *r, const model_request *request, const float *const *angles, GError **error)
{
    const graph *g = r->graph;
    move_all(r, request->pos);
    r->outdated |= r->relay && !g->plan->summary.overlaps;
    if (r->outdated && !record(r, error))
        return false;
    for (size_t i = 0; i < g->plan->file->n_ropes; i++)
        if (!dev_write(span_of(g->angles[i]), angles[i], error))
            return false;
    return dev_write(span_of(g->tokens), request->tokens, error);
}

static void end_overlap(const recording *r, const char *reason)
{
    model_summary *summary = &r->graph->plan->summary;
    summary->overlaps = false;
    summary->overlap_failure = reason;
}

bool recording_run(recording *r, GError **error)
{
    size_t pos = r->pos;
    if (!dev_list_start(r->list, error))
        return false;
    if (r->graph->n_tokens == 1 && pos + 1 < r->graph->plan->summary.context)
        move_all(r, pos + 1);
    bool held = true;
    if (!dev_list_wait(r->list, error) || (r->relay && !relay_held(r->relay, &held, error)))
        return false;
    if (held)
        return true;
    end_overlap(r, GAVE_UP);
    r->pos = pos;
    return record(r, error) && dev_list_run(r->list, NULL, error);
}

/* The relay goes first, so that the token's own keys are not yet in the cache. */
bool recording_try_relay(recording *r, GError **error)
{
    const graph_view logits = r->graph->logits;
    bool held = true;
    r->tried = true;
    if (!dev_list_run(r->list, NULL, error) || !relay_held(r->relay, &held, error))
        return false;
    g_autofree uint8_t *overlapped = resident_read(logits.tensor, 0, graph_view_bytes(logits), error);
    if (!overlapped || !resident_run(r->device, recording_command(r, 0), r->planned->len, error))
        return false;
    g_autofree uint8_t *waited = resident_read(logits.tensor, 0, graph_view_bytes(logits), error);
    if (waited && (!held || memcmp(overlapped, waited, graph_view_bytes(logits)) != 0))
        end_overlap(r, held ? "they gave other logits than with barriers" : GAVE_UP);
    return waited != NULL;
}
