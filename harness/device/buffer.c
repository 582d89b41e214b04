/* Buffers: their validation, and reads and writes in pieces. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "device/backend.h"

bool dev_check_buffer(const dev_info *info, uint64_t bytes, GError **error)
{
    return bytes <= info->limits.buffer_bytes ||
           fail(error, ERROR_UNSUPPORTED, "a buffer of %s is past the limit of %s, which is %s", text_bytes(bytes).text,
                info->id, text_bytes(info->limits.buffer_bytes).text);
}

/* Several drivers allocate lazily, and would fail only at the first use, or be killed there. */
static bool check_room(const dev_device *device, uint64_t bytes, dev_memory memory, GError **error)
{
    const dev_info *info = &device->info;
    if (!dev_check_buffer(info, bytes, error))
        return false;
    bool is_hosts = info->kind != DEV_DISCRETE || memory == DEV_MEMORY_HOST;
    if (is_hosts && !memory_suffices(bytes, "a buffer", error))
        return false;
    if ((!is_hosts || *info->restriction) && device->allocated + bytes > info->limits.memory_bytes)
        return fail(error, ERROR_UNSUPPORTED, "%s of buffers do not fit in the %s of %s",
                    text_bytes(device->allocated + bytes).text, text_bytes(info->limits.memory_bytes).text, info->id);
    return true;
}

/* With `contents`, the back end has `buffer_new_from`. */
static dev_buffer *buffer_new(dev_device *device, const void *contents, uint64_t bytes, dev_memory memory,
                              GError **error)
{
    if (!check_room(device, bytes, memory, error))
        return NULL;
    g_autoptr(dev_buffer) buffer = g_new(dev_buffer, 1);
    *buffer = (dev_buffer){.device = device, .bytes = bytes, .capacity = MAX(round_up(bytes, 4), 4), .memory = memory};
    device->allocated += bytes;
    const dev_backend *backend = device->backend;
    bool made = contents ? backend->buffer_new_from(buffer, contents, error) : backend->buffer_new(buffer, error);
    return made ? g_steal_pointer(&buffer) : NULL;
}

dev_buffer *dev_buffer_new(dev_device *device, uint64_t bytes, dev_memory memory, GError **error)
{
    return buffer_new(device, NULL, bytes, memory, error);
}

dev_buffer *dev_buffer_new_from(dev_device *device, const void *contents, uint64_t bytes, GError **error)
{
    if (device->backend->buffer_new_from && bytes > 0 && bytes % 4 == 0)
        return buffer_new(device, contents, bytes, DEV_MEMORY_LOCAL, error);
    g_autoptr(dev_buffer) buffer = dev_buffer_new(device, bytes, DEV_MEMORY_LOCAL, error);
    if (!buffer || !dev_write((dev_span){.buffer = buffer, .bytes = bytes}, contents, error))
        return NULL;
    return g_steal_pointer(&buffer);
}

void dev_buffer_free(dev_buffer *buffer)
{
    if (!buffer)
        return;
    dev_release(&buffer->owner);
    buffer->device->allocated -= buffer->bytes;
    g_free(buffer);
}

bool dev_check_span(dev_span span, GError **error)
{
    if (!span.buffer)
        return fail(error, ERROR_INPUT, "a span has no buffer");
    if (span.offset % 4 || span.bytes % 4)
        return fail(error, ERROR_INPUT, "a span of %" PRIu64 " bytes at %" PRIu64 " is not made of whole 32-bit words",
                    span.bytes, span.offset);
    if (span.offset > span.buffer->capacity || span.bytes > span.buffer->capacity - span.offset)
        return fail(error, ERROR_INPUT, "a span of %" PRIu64 " bytes at %" PRIu64 " ends past its buffer of %" PRIu64,
                    span.bytes, span.offset, span.buffer->bytes);
    return true;
}

dev_span dev_piece(dev_span span, uint64_t done, uint64_t most)
{
    return (dev_span){.buffer = span.buffer, .offset = span.offset + done, .bytes = MIN(span.bytes - done, most)};
}

bool dev_write(dev_span to, const void *from, GError **error)
{
    if (!dev_check_span(to, error))
        return false;
    const dev_backend *backend = to.buffer->device->backend;
    for (uint64_t done = 0; done < to.bytes; done += backend->transfer_bytes)
        if (!backend->write(dev_piece(to, done, backend->transfer_bytes), (const char *)from + done, error))
            return false;
    return true;
}

bool dev_read(dev_span from, void *to, GError **error)
{
    if (!dev_check_span(from, error))
        return false;
    const dev_backend *backend = from.buffer->device->backend;
    for (uint64_t done = 0; done < from.bytes; done += backend->transfer_bytes)
        if (!backend->read(dev_piece(from, done, backend->transfer_bytes), (char *)to + done, error))
            return false;
    return true;
}

bool dev_read_all(const dev_span *from, void *const *to, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        if (!dev_check_span(from[i], error))
            return false;
        if (from[i].buffer->device != from->buffer->device)
            return fail(error, ERROR_INPUT, "a buffer belongs to another device");
    }
    if (count > 0 && from->buffer->device->backend->read_all)
        return from->buffer->device->backend->read_all(from, to, count, error);
    for (size_t i = 0; i < count; i++)
        if (!dev_read(from[i], to[i], error))
            return false;
    return true;
}
