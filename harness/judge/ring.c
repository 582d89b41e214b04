#include "judge/ring.h"

#include "base/memory.h"

/* No two copies share a cache line. */
enum { LEAST_ALIGNMENT = 256 };

/* Drivers fail on allocations near the limit that they state. */
static const uint64_t BUFFER_BYTES = 1 << 30;

struct ring {
    GPtrArray *buffers;
    uint64_t bytes, stride;
    size_t count, per_buffer;
};

static void add_copy(GArray *commands, dev_buffer *from, dev_buffer *to, uint64_t offset, uint64_t bytes)
{
    dev_command copy = {.action = DEV_COPY, .spans = {{from, 0, bytes}, {to, offset, bytes}}};
    g_array_append_val(commands, copy);
}

static void add_doublings(GArray *commands, dev_buffer *buffer, uint64_t filled, uint64_t end)
{
    for (; filled < end; filled *= 2)
        add_copy(commands, buffer, buffer, filled, MIN(filled, end - filled));
}

ring *ring_new(dev_device *device, const void *pattern, uint64_t pattern_bytes, uint64_t bytes, size_t copies,
               GError **error)
{
    const dev_info *info = dev_describe(device);
    uint64_t alignment = MAX(info->limits.offset_alignment, LEAST_ALIGNMENT);
    g_autoptr(ring) r = g_new(ring, 1);
    *r = (ring){.count = copies, .bytes = bytes, .stride = round_up(bytes, alignment)};
    r->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)dev_buffer_free);
    r->per_buffer = CLAMP(MIN(info->limits.buffer_bytes, BUFFER_BYTES) / r->stride, 1, copies);
    if (info->kind == DEV_SOFTWARE && !memory_suffices((double)r->stride * (double)copies, "cold copies", error))
        return NULL;

    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(dev_command));
    for (size_t made = 0; made < copies; made += r->per_buffer) {
        uint64_t size = MIN(r->per_buffer, copies - made) * r->stride;
        dev_buffer *buffer = dev_buffer_new(device, size, DEV_MEMORY_LOCAL, error);
        if (!buffer)
            return NULL;
        g_ptr_array_add(r->buffers, buffer);
        if (made) {
            add_copy(commands, r->buffers->pdata[0], buffer, 0, size);
        } else {
            add_doublings(commands, buffer, pattern_bytes, r->stride);
            add_doublings(commands, buffer, r->stride, size);
        }
    }
    if (!dev_write((dev_span){r->buffers->pdata[0], 0, pattern_bytes}, pattern, error))
        return NULL;
    if (!commands->len)
        return g_steal_pointer(&r);
    g_autoptr(dev_list) list = dev_list_new(device, (dev_command *)commands->data, commands->len, false, error);
    return list && dev_list_run(list, NULL, error) ? g_steal_pointer(&r) : NULL;
}

void ring_free(ring *r)
{
    if (!r)
        return;
    g_ptr_array_unref(r->buffers);
    g_free(r);
}

size_t ring_count(const ring *r)
{
    return r->count;
}

dev_span ring_span(const ring *r, size_t copy)
{
    return (dev_span){r->buffers->pdata[copy / r->per_buffer], copy % r->per_buffer * r->stride, r->bytes};
}
