/* A WebGPU command buffer runs once: a list keeps its bind groups, and encodes its commands for each run. wgpu places
 * the barriers. */
#include "device/webgpu/wg.h"

enum { QUERIES_PER_SET = 4096 }; /* WebGPU's limit */

typedef struct {
    wg_device *d;
    wg_list *l;
    WGPUCommandEncoder encoder;
    WGPUComputePassEncoder pass; /* stays open from one dispatch to the next */
} encoding;

static size_t count_query_sets(const dev_list *list)
{
    return (dev_timestamp_count(list) + QUERIES_PER_SET - 1) / QUERIES_PER_SET;
}

static uint32_t queries_in_set(const dev_list *list, size_t set)
{
    return MIN(dev_timestamp_count(list) - set * QUERIES_PER_SET, QUERIES_PER_SET);
}

static bool create_queries(dev_list *list, GError **error)
{
    wg_device *d = list->device->native;
    wg_list *l = list->native;
    l->ticks = dev_buffer_new(list->device, sizeof(uint64_t) * dev_timestamp_count(list), DEV_MEMORY_LOCAL, error);
    if (!l->ticks)
        return false;
    l->queries = g_new0(WGPUQuerySet, count_query_sets(list));
    for (size_t set = 0; set < count_query_sets(list); set++)
        l->queries[set] = d->wg.DeviceCreateQuerySet(
            d->device, &(WGPUQuerySetDescriptor){.type = WGPUQueryType_Timestamp, .count = queries_in_set(list, set)});
    return wg_check(d, ERROR_DEVICE, error);
}

static bool writes_to(const dev_command *command, const dev_buffer *buffer)
{
    const wg_pipeline *p = command->pipeline->native;
    for (size_t i = 0; i < p->n_entries; i++)
        if (p->entries[i].type == WGPUBufferBindingType_Storage && command->spans[p->entries[i].slot].buffer == buffer)
            return true;
    return false;
}

static bool add_temporary(wg_command *c, const dev_command *command, size_t slot, GError **error)
{
    dev_span span = command->spans[slot];
    c->temporaries[slot] = dev_buffer_new(span.buffer->device, span.bytes, DEV_MEMORY_LOCAL, error);
    return c->temporaries[slot];
}

static dev_span span_in_use(const wg_command *c, const dev_command *command, size_t slot)
{
    return c->temporaries[slot] ? (dev_span){.buffer = c->temporaries[slot], .bytes = command->spans[slot].bytes}
                                : command->spans[slot];
}

static bool prepare_dispatch(wg_device *d, wg_command *c, const dev_command *command, GError **error)
{
    const wg_pipeline *p = command->pipeline->native;
    WGPUBindGroupEntry entries[WEBGPU_MAX_ENTRIES];
    for (size_t i = 0; i < p->n_entries; i++) {
        size_t slot = p->entries[i].slot;
        bool read_only = p->entries[i].type == WGPUBufferBindingType_ReadOnlyStorage;
        if (read_only && writes_to(command, command->spans[slot].buffer) && !add_temporary(c, command, slot, error))
            return false;
        dev_span span = span_in_use(c, command, slot);
        entries[i] = (WGPUBindGroupEntry){.binding = p->entries[i].binding,
                                          .buffer = wg_handle(span.buffer),
                                          .offset = span.offset,
                                          .size = span.bytes};
    }
    c->group = d->wg.DeviceCreateBindGroup(
        d->device, &(WGPUBindGroupDescriptor){.layout = p->layout, .entryCount = p->n_entries, .entries = entries});
    return wg_check(d, ERROR_DEVICE, error);
}

/* WebGPU lets no command read a buffer in one way and write it in another, so such a read is of a copy. */
static bool prepare(wg_device *d, wg_command *c, const dev_command *command, GError **error)
{
    if (command->action == DEV_DISPATCH)
        return prepare_dispatch(d, c, command, error);
    return command->spans[0].buffer != command->spans[1].buffer || add_temporary(c, command, 0, error);
}

static void release_commands(const dev_list *list)
{
    const wg_device *d = list->device->native;
    const wg_list *l = list->native;
    for (size_t i = 0; l->commands && i < list->count; i++) {
        if (l->commands[i].group)
            d->wg.BindGroupRelease(l->commands[i].group);
        for (int slot = 0; slot < DEV_MAX_BINDINGS; slot++)
            dev_buffer_free(l->commands[i].temporaries[slot]);
    }
    g_free(l->commands);
}

bool wg_list_record(dev_list *list, GError **error)
{
    wg_list *l = list->native;
    if (!list->rebound)
        return true;
    release_commands(list);
    l->commands = g_new0(wg_command, list->count);
    for (size_t i = 0; i < list->count; i++)
        if (!prepare(list->device->native, &l->commands[i], &list->commands[i], error))
            return false;
    return true;
}

void wg_list_free(dev_list *list)
{
    const wg_device *d = list->device->native;
    wg_list *l = list->native;
    release_commands(list);
    for (size_t set = 0; l->queries && set < count_query_sets(list); set++)
        d->wg.QuerySetRelease(l->queries[set]);
    g_free(l->queries);
    dev_buffer_free(l->ticks);
}

/* The encoder, for a command that stands outside a pass. */
static WGPUCommandEncoder outside_pass(encoding *e)
{
    if (e->pass) {
        e->d->wg.ComputePassEncoderEnd(e->pass);
        e->d->wg.ComputePassEncoderRelease(g_steal_pointer(&e->pass));
    }
    return e->encoder;
}

static void copy(encoding *e, dev_span from, dev_span to)
{
    e->d->wg.CommandEncoderCopyBufferToBuffer(outside_pass(e), wg_handle(from.buffer), from.offset,
                                              wg_handle(to.buffer), to.offset, from.bytes);
}

static void encode_dispatch(encoding *e, const wg_command *c, const dev_command *command)
{
    const wg_instance *wg = &e->d->wg;
    const wg_pipeline *p = command->pipeline->native;
    if (!e->pass)
        e->pass = wg->CommandEncoderBeginComputePass(e->encoder, NULL);
    wg->ComputePassEncoderSetPipeline(e->pass, p->pipeline);
    wg->ComputePassEncoderSetBindGroup(e->pass, 0, c->group, 0, NULL);
    uint32_t pushed = dev_inline_params(command->pipeline)->bytes;
    if (pushed)
        wg->ComputePassEncoderSetPushConstants(e->pass, 0, pushed, command->params);
    wg->ComputePassEncoderDispatchWorkgroups(e->pass, command->groups[0], command->groups[1], command->groups[2]);
}

static void encode_command(encoding *e, const wg_command *c, const dev_command *command)
{
    for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++)
        if (c->temporaries[slot])
            copy(e, command->spans[slot], span_in_use(c, command, slot));
    dev_span first = span_in_use(c, command, 0);
    if (command->action == DEV_DISPATCH)
        encode_dispatch(e, c, command);
    else if (command->action == DEV_COPY)
        copy(e, first, command->spans[1]);
    else
        e->d->wg.CommandEncoderClearBuffer(outside_pass(e), wg_handle(first.buffer), first.offset, first.bytes);
}

static void encode_timestamp(encoding *e, size_t index)
{
    e->d->wg.CommandEncoderWriteTimestamp(outside_pass(e), e->l->queries[index / QUERIES_PER_SET],
                                          index % QUERIES_PER_SET);
}

static bool read_times(dev_list *list, double *seconds, GError **error)
{
    wg_device *d = list->device->native;
    const wg_list *l = list->native;
    WGPUCommandEncoder encoder = d->wg.DeviceCreateCommandEncoder(d->device, NULL);
    for (size_t set = 0; set < count_query_sets(list); set++)
        d->wg.CommandEncoderResolveQuerySet(encoder, l->queries[set], 0, queries_in_set(list, set), wg_handle(l->ticks),
                                            set * QUERIES_PER_SET * sizeof(uint64_t));
    g_autofree uint64_t *ticks = g_malloc(l->ticks->bytes);
    if (!wg_submit(d, encoder, error) ||
        !dev_read((dev_span){.buffer = l->ticks, .bytes = l->ticks->bytes}, ticks, error))
        return false;
    *seconds = dev_store_times(list, ticks, 64, 1e-9 * d->wg.QueueGetTimestampPeriod(d->queue));
    return true;
}

bool wg_list_run(dev_list *list, double *seconds, GError **error)
{
    encoding e = {.d = list->device->native, .l = list->native};
    if (seconds && !e.l->ticks && !create_queries(list, error))
        return false;
    e.encoder = e.d->wg.DeviceCreateCommandEncoder(e.d->device, NULL);
    if (seconds)
        encode_timestamp(&e, 0);
    for (size_t i = 0; i < list->count; i++) {
        if (!dev_is_empty(&list->commands[i]))
            encode_command(&e, &e.l->commands[i], &list->commands[i]);
        if (seconds && list->time_each && i + 1 < list->count)
            encode_timestamp(&e, i + 1);
    }
    if (seconds)
        encode_timestamp(&e, dev_timestamp_count(list) - 1);
    if (!wg_submit(e.d, outside_pass(&e), error))
        return false;
    return !seconds || read_times(list, seconds, error);
}
