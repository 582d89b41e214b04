/* A WebGPU command buffer runs once: a list keeps its bind groups, and encodes its commands for each run. wgpu places
 * the barriers. */
#include <string.h>

#include "device/webgpu/wg.h"

enum { QUERIES_PER_SET = 4096 }; /* WebGPU's limit */

typedef struct {
    WGPUBindGroup group;
    dev_span
        spans[DEV_MAX_BINDINGS]; /* the command's, or in place of one a copy that is made just before the command */
} wg_binding;

typedef struct {
    dev_buffer *ticks;
    WGPUQuerySet sets[];
} wg_queries;

typedef struct {
    WGPUCommandEncoder encoder;
    WGPUComputePassEncoder pass; /* stays open from one dispatch to the next */
} encoding;

static bool writes_to(const dev_command *command, const dev_buffer *buffer)
{
    const wg_pipeline *p = command->pipeline->native;
    for (size_t i = 0; i < p->n_entries; i++)
        if (p->entries[i].buffer.type == WGPUBufferBindingType_Storage && command->spans[p->slots[i]].buffer == buffer)
            return true;
    return false;
}

static bool use_temporary(dev_list *list, dev_span *span, GError **error)
{
    *span =
        (dev_span){.buffer = dev_buffer_new(list->device, span->bytes, DEV_MEMORY_LOCAL, error), .bytes = span->bytes};
    return DEV_OWN(&list->bindings_owner, span->buffer, dev_buffer_free) != NULL;
}

/* WebGPU lets no command read a buffer in one way and write it in another, so such a read is of a copy. */
static bool bind_command(dev_list *list, const dev_command *command, wg_binding *binding, GError **error)
{
    memcpy(binding->spans, command->spans, sizeof binding->spans);
    if (command->action != DEV_DISPATCH)
        return command->spans[0].buffer != command->spans[1].buffer || use_temporary(list, binding->spans, error);
    wg_device *d = list->device->native;
    const wg_pipeline *p = command->pipeline->native;
    WGPUBindGroupEntry entries[WEBGPU_MAX_ENTRIES];
    for (size_t i = 0; i < p->n_entries; i++) {
        dev_span *span = &binding->spans[p->slots[i]];
        bool read_only = p->entries[i].buffer.type == WGPUBufferBindingType_ReadOnlyStorage;
        if (read_only && writes_to(command, span->buffer) && !use_temporary(list, span, error))
            return false;
        entries[i] = (WGPUBindGroupEntry){.binding = p->entries[i].binding,
                                          .buffer = span->buffer->native,
                                          .offset = span->offset,
                                          .size = span->bytes};
    }
    WGPUBindGroupDescriptor wanted = {.layout = p->layout, .entryCount = p->n_entries, .entries = entries};
    binding->group = wgpu.DeviceCreateBindGroup(d->device, &wanted);
    DEV_OWN(&list->bindings_owner, binding->group, wgpu.BindGroupRelease);
    return wg_check(d, ERROR_DEVICE, error);
}

bool wg_list_bind(dev_list *list, GError **error)
{
    list->bindings = DEV_NEW(&list->bindings_owner, wg_binding, list->count);
    for (size_t i = 0; i < list->count; i++)
        if (!bind_command(list, &list->commands[i], (wg_binding *)list->bindings + i, error))
            return false;
    return true;
}

/* The encoder, for a command that stands outside a pass. */
static WGPUCommandEncoder outside_pass(encoding *e)
{
    if (e->pass) {
        wgpu.ComputePassEncoderEnd(e->pass);
        wgpu.ComputePassEncoderRelease(g_steal_pointer(&e->pass));
    }
    return e->encoder;
}

static void copy(encoding *e, dev_span from, dev_span to)
{
    wgpu.CommandEncoderCopyBufferToBuffer(outside_pass(e), from.buffer->native, from.offset, to.buffer->native,
                                          to.offset, from.bytes);
}

static void encode_dispatch(encoding *e, const wg_binding *binding, const dev_command *command)
{
    const wg_pipeline *p = command->pipeline->native;
    if (!e->pass)
        e->pass = wgpu.CommandEncoderBeginComputePass(e->encoder, NULL);
    wgpu.ComputePassEncoderSetPipeline(e->pass, p->pipeline);
    wgpu.ComputePassEncoderSetBindGroup(e->pass, 0, binding->group, 0, NULL);
    uint32_t pushed = dev_inline_params(command->pipeline)->bytes;
    if (pushed)
        wgpu.ComputePassEncoderSetPushConstants(e->pass, 0, pushed, command->params);
    wgpu.ComputePassEncoderDispatchWorkgroups(e->pass, command->groups[0], command->groups[1], command->groups[2]);
}

static void encode_command(encoding *e, const wg_binding *binding, const dev_command *command)
{
    for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++)
        if (binding->spans[slot].buffer != command->spans[slot].buffer)
            copy(e, command->spans[slot], binding->spans[slot]);
    dev_span first = binding->spans[0];
    if (command->action == DEV_DISPATCH)
        encode_dispatch(e, binding, command);
    else if (command->action == DEV_COPY)
        copy(e, first, command->spans[1]);
    else
        wgpu.CommandEncoderClearBuffer(outside_pass(e), first.buffer->native, first.offset, first.bytes);
}

static bool create_queries(dev_list *list, GError **error)
{
    wg_device *d = list->device->native;
    dev_buffer *ticks = dev_buffer_new(list->device, list->n_ticks * sizeof *list->ticks, DEV_MEMORY_LOCAL, error);
    if (!ticks)
        return false;
    size_t n_sets = (list->n_ticks + QUERIES_PER_SET - 1) / QUERIES_PER_SET;
    wg_queries *queries = DEV_NEW(&list->owner, char, sizeof *queries + n_sets * sizeof *queries->sets);
    queries->ticks = DEV_OWN(&list->owner, ticks, dev_buffer_free);
    for (size_t set = 0; set < n_sets; set++) {
        WGPUQuerySetDescriptor wanted = {.type = WGPUQueryType_Timestamp,
                                         .count = MIN(list->n_ticks - set * QUERIES_PER_SET, QUERIES_PER_SET)};
        queries->sets[set] = DEV_OWN(&list->owner, wgpu.DeviceCreateQuerySet(d->device, &wanted), wgpu.QuerySetRelease);
    }
    list->native = queries;
    return wg_check(d, ERROR_DEVICE, error);
}

/* Does nothing without queries. */
static void encode_timestamp(encoding *e, const wg_queries *queries, size_t index)
{
    if (queries)
        wgpu.CommandEncoderWriteTimestamp(outside_pass(e), queries->sets[index / QUERIES_PER_SET],
                                          index % QUERIES_PER_SET);
}

static bool read_ticks(dev_list *list, const wg_queries *queries, GError **error)
{
    wg_device *d = list->device->native;
    WGPUCommandEncoder encoder = wgpu.DeviceCreateCommandEncoder(d->device, NULL);
    for (size_t done = 0; done < list->n_ticks; done += QUERIES_PER_SET)
        wgpu.CommandEncoderResolveQuerySet(encoder, queries->sets[done / QUERIES_PER_SET], 0,
                                           MIN(list->n_ticks - done, QUERIES_PER_SET), queries->ticks->native,
                                           done * sizeof *list->ticks);
    if (!wg_submit(d, encoder, error))
        return false;
    return dev_read((dev_span){.buffer = queries->ticks, .bytes = queries->ticks->bytes}, list->ticks, error);
}

bool wg_list_run(dev_list *list, bool timed, GError **error)
{
    wg_device *d = list->device->native;
    if (timed && !list->native && !create_queries(list, error))
        return false;
    const wg_queries *queries = timed ? list->native : NULL;
    encoding e = {.encoder = wgpu.DeviceCreateCommandEncoder(d->device, NULL)};
    encode_timestamp(&e, queries, 0);
    for (size_t i = 0; i < list->count; i++) {
        if (!dev_is_empty(&list->commands[i]))
            encode_command(&e, (const wg_binding *)list->bindings + i, &list->commands[i]);
        if (list->time_each && i + 1 < list->count)
            encode_timestamp(&e, queries, i + 1);
    }
    encode_timestamp(&e, queries, list->n_ticks - 1);
    if (!wg_submit(d, outside_pass(&e), error))
        return false;
    return !timed || read_ticks(list, queries, error);
}
