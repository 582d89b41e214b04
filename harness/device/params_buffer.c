#include "device/params_buffer.h"

#include <string.h>

/* Enough commands for several layers of a model. */
enum { TWIN_DISTANCE = 256 };

bool dev_has_params_at(const dev_command *command, size_t slot)
{
    const dev_pipeline *pipeline = command->pipeline;
    return pipeline && slot < pipeline->program.n_slots && dev_holds_params(pipeline->program.slots[slot]);
}

static dev_params_part part_at(const dev_pipeline *pipeline, size_t slot)
{
    dev_params_part part = pipeline->program.parts[slot];
    return part.is_own ? part : (dev_params_part){.bytes = pipeline->params_bytes};
}

void dev_fill_params_block(const dev_command *command, size_t slot, uint8_t *block)
{
    dev_params_part part = part_at(command->pipeline, slot);
    memcpy(block, command->params + part.offset, part.bytes);
    memset(block + part.bytes, 0, DEV_PARAMS_BYTES - part.bytes);
}

void dev_store_params(dev_params_buffer *params, const dev_command *command, size_t slot)
{
    uint64_t offset = command->spans[slot].offset;
    dev_fill_params_block(command, slot, params->host_copy + offset);
    params->dirty_from = params->dirty_to ? MIN(params->dirty_from, offset) : offset;
    params->dirty_to = MAX(params->dirty_to, offset + DEV_PARAMS_BYTES);
}

bool dev_flush_params(dev_params_buffer *params, GError **error)
{
    if (!params->dirty_to)
        return true;
    dev_span dirty = {
        .buffer = params->buffer, .offset = params->dirty_from, .bytes = params->dirty_to - params->dirty_from};
    if (!dev_write(dirty, params->host_copy + dirty.offset, error))
        return false;
    params->dirty_to = 0;
    return true;
}

static bool reserve_params(dev_params_buffer *params, dev_device *device, uint64_t bytes, GError **error)
{
    if (!bytes || (params->host_copy && params->buffer->bytes >= bytes))
        return true;
    dev_release(&params->owner);
    *params = (dev_params_buffer){0};
    params->buffer = DEV_OWN(&params->owner, dev_buffer_new(device, bytes, DEV_MEMORY_UPLOAD, error), dev_buffer_free);
    if (!params->buffer)
        return false;
    params->host_copy = DEV_NEW(&params->owner, uint8_t, bytes);
    return true;
}

/* A recent command with the same pipeline and params, or NULL. */
static const dev_command *find_twin(const dev_list *list, const dev_command *command)
{
    size_t earlier = MIN((size_t)(command - list->commands), TWIN_DISTANCE);
    for (size_t back = 1; back <= earlier; back++) {
        const dev_command *other = command - back;
        if (other->pipeline == command->pipeline && memcmp(other->params, command->params, sizeof other->params) == 0)
            return other;
    }
    return NULL;
}

/* A block is bound whole, padded with zeros, so that a shader may declare more than it is given. No API asks more
 * alignment of a uniform buffer than a block's size. */
bool dev_place_params(dev_list *list, GError **error)
{
    uint64_t stride = MAX(DEV_PARAMS_BYTES, list->device->info.limits.offset_alignment), bytes = 0;
    for (size_t i = 0; i < list->count; i++)
        for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++)
            bytes += dev_has_params_at(&list->commands[i], slot) ? stride : 0;
    if (!reserve_params(&list->params, list->device, bytes, error))
        return false;
    uint64_t offset = 0;
    for (dev_command *command = list->commands; command < list->commands + list->count; command++)
        for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++) {
            if (!dev_has_params_at(command, slot))
                continue;
            const dev_command *twin = find_twin(list, command);
            if (twin) {
                command->spans[slot] = twin->spans[slot];
                continue;
            }
            command->spans[slot] =
                (dev_span){.buffer = list->params.buffer, .offset = offset, .bytes = DEV_PARAMS_BYTES};
            dev_store_params(&list->params, command, slot);
            offset += stride;
        }
    return true;
}

bool dev_params_have_parted(const dev_list *list)
{
    for (size_t i = 0; list->params.dirty_to && i < list->count; i++) {
        const dev_command *command = &list->commands[i];
        for (size_t slot = 0; slot < DEV_MAX_BINDINGS; slot++) {
            if (!dev_has_params_at(command, slot))
                continue;
            dev_params_part part = part_at(command->pipeline, slot);
            const uint8_t *block = list->params.host_copy + command->spans[slot].offset;
            if (memcmp(block, command->params + part.offset, part.bytes) != 0)
                return true;
        }
    }
    return false;
}
