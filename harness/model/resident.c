#include "model/resident.h"

#include <string.h>

#include "base/memory.h"

enum { CHUNK_BYTES = 16 << 20, SPARE_BYTES = 256 };

bool resident_run(const resident *r, const dev_command *commands, size_t count, GError **error)
{
    g_autoptr(dev_list) list = dev_list_new(r->device, commands, count, false, error);
    return list && dev_list_run(list, NULL, error);
}

dev_buffer *resident_buffer(const resident *r, uint64_t bytes, GError **error)
{
    g_autoptr(dev_buffer) buffer = dev_buffer_new(r->device, bytes, DEV_MEMORY_LOCAL, error);
    bool ok = buffer && resident_run(r, &(dev_command){DEV_CLEAR, .spans = {{buffer, 0, bytes}}}, 1, error);
    return ok ? g_steal_pointer(&buffer) : NULL;
}

/* A multiple of 16 rows ends on a multiple of 16 bytes, so only the last chunk has a tail to fill. */
static dev_buffer *upload(const resident *r, const graph_tensor *tensor, GError **error)
{
    const model_weight *w = &tensor->weight;
    uint64_t rows = weight_rows(w), row_bytes = ref_bytes(w->type, w->cols);
    uint64_t step = round_up(MIN(rows, CHUNK_BYTES / row_bytes + 1), 16);
    g_autofree uint8_t *chunk = memory_new(step, row_bytes, "loading a weight", error);
    g_autoptr(dev_buffer) buffer = chunk ? dev_buffer_new(r->device, tensor->bytes, DEV_MEMORY_LOCAL, error) : NULL;
    for (uint64_t first = 0; buffer && first < rows; first += step) {
        op_extent extent = {w->type, MIN(step, rows - first), w->cols, row_bytes, row_bytes};
        uint64_t used = extent.rows * row_bytes, bytes = round_up(used, 16);
        weight_read(w, first, extent.rows, chunk);
        op_layout_apply(__builtin_ctz(tensor->layouts), &extent, chunk);
        memset(chunk + used, 0, bytes - used);
        if (!dev_write((dev_span){buffer, first * row_bytes, bytes}, chunk, error))
            return NULL;
    }
    return g_steal_pointer(&buffer);
}

bool resident_update(resident *r, GError **error)
{
    g_ptr_array_set_size(r->buffers, (int)r->plan->kept->len);
    for (size_t slot = 0; slot < r->buffers->len; slot++) {
        const graph_tensor *tensor = r->plan->kept->pdata[slot];
        if (!tensor->needed || r->buffers->pdata[slot])
            continue;
        r->buffers->pdata[slot] =
            tensor->kind == TENSOR_WEIGHT ? upload(r, tensor, error) : resident_buffer(r, tensor->bytes, error);
        if (!r->buffers->pdata[slot])
            return false;
    }
    return true;
}

resident *resident_new(model_plan *plan, launcher *l, GError **error)
{
    dev_device *device = launcher_device(l);
    if (!model_plan_fits(plan, dev_allocated(device), error))
        return NULL;
    resident *r = g_new(resident, 1);
    *r = (resident){plan, l, device, dev_allocated(device),
                    g_ptr_array_new_with_free_func((GDestroyNotify)dev_buffer_free)};
    bool ok = resident_update(r, error);
    for (int o = 0; ok && o < OP_MAX_OPERANDS; o++)
        ok = (r->spare[o] = dev_buffer_new(device, SPARE_BYTES, DEV_MEMORY_LOCAL, error)) != NULL;
    if (ok)
        return r;
    resident_free(r);
    return NULL;
}

void resident_free(resident *r)
{
    if (!r)
        return;
    g_ptr_array_unref(r->buffers);
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        dev_buffer_free(r->spare[o]);
    g_free(r);
}
