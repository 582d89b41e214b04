#include "model/load/contents.h"

#include <string.h>

#include "base/file.h"

void model_tensor_read(const model_tensor *tensor, uint64_t first, uint64_t count, uint8_t *rows)
{
    uint64_t row_bytes = ref_bytes(tensor->type, tensor->cols);
    if (tensor->data && count)
        memcpy(rows, tensor->data + first * row_bytes, count * row_bytes);
    else
        for (uint64_t r = 0; r < count; r++)
            tensor->make_row(tensor, first + r, rows + r * row_bytes);
}

void model_tensor_decode(const model_tensor *tensor, uint64_t row, float *values)
{
    const ref_format *format = &ref_formats[tensor->type];
    g_autofree uint8_t *stored = g_malloc(ref_bytes(tensor->type, tensor->cols));
    g_autofree double *decoded = g_new(double, 2 * tensor->cols); /* the values, then their magnitudes */
    model_tensor_read(tensor, row, 1, stored);
    format->decode(stored, tensor->cols / format->block_values, decoded, decoded + tensor->cols);
    for (uint64_t i = 0; i < tensor->cols; i++)
        values[i] = (float)decoded[i];
}

GBytes *model_map(model_file *model, const char *path, GError **error)
{
    GBytes *file = file_map(path, error);
    if (file)
        g_ptr_array_add(model->owned, file);
    return file;
}

void *model_keep(model_file *model, void *memory)
{
    g_ptr_array_add(model->owned, g_bytes_new_take(memory, 0));
    return memory;
}
