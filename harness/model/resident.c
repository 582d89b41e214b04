#include "model/resident.h"

#include <string.h>

#include "base/memory.h"

enum { CHUNK_BYTES = 16 << 20 };

bool resident_run(dev_device *device, const dev_command *commands, size_t count, GError **error)
{
    g_autoptr(dev_list) list = dev_list_new(device, commands, count, false, error);
    return list && dev_list_run(list, NULL, error);
}

/* A multiple of 16 rows ends on a multiple of 16 bytes, so only the last chunk has a tail to fill. What the layout puts
 * behind a chunk's rows goes behind all the weight's. */
static bool upload(const graph_tensor *tensor, GError **error)
{
    const model_weight *w = &tensor->weight;
    op_layout layout = __builtin_ctz(tensor->layouts);
    uint64_t rows = weight_rows(w), row_bytes = ref_bytes(w->type, w->cols);
    uint64_t step = round_up(MIN(rows, CHUNK_BYTES / row_bytes + 1), 16);
    g_autofree uint8_t *chunk = memory_new(step, row_bytes, "loading a weight", error);
    if (!chunk)
        return false;
    for (uint64_t first = 0; first < rows; first += step) {
        op_extent extent = {.type = w->type, .rows = MIN(step, rows - first), .cols = w->cols, .row_bytes = row_bytes};
        uint64_t used = extent.rows * row_bytes, back = op_layout_trailing_bytes(layout, &extent);
        uint64_t front = row_bytes - back;
        dev_span fronts = {
            .buffer = tensor->buffer, .offset = first * front, .bytes = round_up(extent.rows * front, 16)};
        dev_span backs = {
            .buffer = tensor->buffer, .offset = rows * front + first * back, .bytes = round_up(extent.rows * back, 16)};
        weight_read(w, first, extent.rows, chunk);
        op_layout_apply(layout, &extent, chunk);
        memset(chunk + used, 0, round_up(used, 16) - used);
        if (!dev_write(fronts, chunk, error) || (back && !dev_write(backs, chunk + fronts.bytes, error)))
            return false;
    }
    return true;
}

static bool load_on_device(dev_device *device, graph_tensor *tensor, GError **error)
{
    tensor->buffer = dev_buffer_new(device, tensor->bytes, tensor->given ? DEV_MEMORY_UPLOAD : DEV_MEMORY_LOCAL, error);
    if (!tensor->buffer)
        return false;
    const dev_command clear = {.action = DEV_CLEAR, .spans = {resident_span(tensor, 0)}};
    bool filled = tensor->kind == TENSOR_WEIGHT ? upload(tensor, error) : resident_run(device, &clear, 1, error);
    if (!filled)
        g_clear_pointer(&tensor->buffer, dev_buffer_free);
    return filled;
}

static bool load_on_host(graph_tensor *tensor, const char *what, GError **error)
{
    tensor->host = memory_new(tensor->bytes, 1, what, error);
    if (tensor->host && tensor->kind == TENSOR_WEIGHT)
        weight_read(&tensor->weight, 0, weight_rows(&tensor->weight), tensor->host);
    return tensor->host != NULL;
}

bool resident_load(dev_device *device, const GPtrArray *tensors, const char *what, GError **error)
{
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();
    double bytes = 0;
    for (size_t i = 0; i < tensors->len; i++) {
        graph_tensor *tensor = tensors->pdata[i];
        bool mapped = !device && tensor->kind == TENSOR_WEIGHT && weight_mapped(&tensor->weight);
        if (!tensor->needed || tensor->buffer || tensor->host || mapped)
            continue;
        g_ptr_array_add(lacking, tensor);
        bytes += (double)tensor->bytes;
    }
    bool ok = device || memory_suffices(bytes, what, error);
    for (size_t i = 0; ok && i < lacking->len; i++)
        ok = device ? load_on_device(device, lacking->pdata[i], error) : load_on_host(lacking->pdata[i], what, error);
    return ok;
}

void resident_unload(const GPtrArray *tensors)
{
    for (size_t i = 0; i < tensors->len; i++) {
        graph_tensor *tensor = tensors->pdata[i];
        g_clear_pointer(&tensor->buffer, dev_buffer_free);
        g_clear_pointer(&tensor->host, g_free);
    }
}

uint64_t resident_host_bytes(const GPtrArray *tensors)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < tensors->len; i++) {
        const graph_tensor *tensor = tensors->pdata[i];
        bytes += tensor->host ? tensor->bytes : 0;
    }
    return bytes;
}

uint8_t *resident_read(const graph_tensor *tensor, uint64_t offset, uint64_t bytes, GError **error)
{
    g_autofree uint8_t *copy = memory_new(bytes, 1, "a node's operand", error);
    if (!copy)
        return NULL;
    if (tensor->owner->host)
        memcpy(copy, tensor->owner->host + offset, bytes);
    else if (!dev_read((dev_span){.buffer = tensor->owner->buffer, .offset = offset, .bytes = bytes}, copy, error))
        return NULL;
    return g_steal_pointer(&copy);
}

bool resident_write(const graph_tensor *tensor, const void *data, uint64_t bytes, GError **error)
{
    if (!tensor->owner->host)
        return dev_write((dev_span){.buffer = tensor->owner->buffer, .bytes = bytes}, data, error);
    memcpy(tensor->owner->host, data, bytes);
    return true;
}

bool resident_clear_states(dev_device *device, const GPtrArray *states, GError **error)
{
    g_autoptr(GArray) clears = g_array_new(false, false, sizeof(dev_command));
    for (size_t i = 0; i < states->len; i++) {
        const graph_tensor *tensor = states->pdata[i];
        if (tensor->host) {
            memset(tensor->host, 0, tensor->bytes);
            continue;
        }
        dev_command clear = {.action = DEV_CLEAR, .independent = clears->len > 0, .spans = {resident_span(tensor, 0)}};
        g_array_append_val(clears, clear);
    }
    return !clears->len || resident_run(device, (dev_command *)clears->data, clears->len, error);
}

GPtrArray *resident_save_states(const GPtrArray *states, GError **error)
{
    g_autoptr(GPtrArray) copy = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < states->len; i++) {
        const graph_tensor *tensor = states->pdata[i];
        uint8_t *bytes = resident_read(tensor, 0, tensor->bytes, error);
        if (!bytes)
            return NULL;
        g_ptr_array_add(copy, bytes);
    }
    return g_steal_pointer(&copy);
}

bool resident_restore_states(const GPtrArray *states, const GPtrArray *copy, GError **error)
{
    for (size_t i = 0; i < states->len; i++) {
        const graph_tensor *tensor = states->pdata[i];
        if (!resident_write(tensor, copy->pdata[i], tensor->bytes, error))
            return false;
    }
    return true;
}
