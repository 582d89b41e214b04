#include "model/weight.h"

#include <math.h>
#include <string.h>

static const double F16_MAX = 65504;

uint64_t weight_rows(const model_weight *w)
{
    uint64_t rows = 0;
    for (size_t p = 0; p < w->n_parts; p++)
        rows += w->parts[p].rows;
    return rows;
}

static bool is_verbatim(const model_weight *w, const model_tensor *tensor)
{
    return !w->scales && tensor->type == w->type && tensor->cols == w->cols;
}

const uint8_t *weight_mapped(const model_weight *w)
{
    uint64_t row_bytes = ref_bytes(w->type, w->cols);
    const uint8_t *start = NULL, *end = NULL;
    for (const weight_part *part = w->parts; part < w->parts + w->n_parts; part++) {
        if (!part->tensor->data || !is_verbatim(w, part->tensor))
            return NULL;
        const uint8_t *rows = part->tensor->data + part->first * row_bytes;
        if (end && rows != end)
            return NULL;
        start = start ? start : rows;
        end = rows + part->rows * row_bytes;
    }
    return start;
}

static double row_scale(const float *values, uint64_t count)
{
    float largest = 0;
    for (uint64_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(values[i]));
    uint16_t scale;
    ref_store(REF_F16, &scale, 0, fmin(largest / (double)INT8_MAX, F16_MAX));
    return ref_load(REF_F16, &scale, 0);
}

static void encode_row(const model_weight *w, float *values, uint64_t count, uint8_t *row)
{
    double scale = w->scales || w->type == REF_I8 ? row_scale(values, count) : 1;
    if (w->scales) {
        ref_store(REF_F16, row, 0, scale);
        return;
    }
    for (uint64_t i = 0; w->type == REF_I8 && i < count; i++)
        values[i] = scale > 0 ? (float)(values[i] / scale) : 0;
    ref_formats[w->type].encode(values, w->cols / ref_formats[w->type].block_values, row);
}

static void convert_rows(const model_weight *w, const model_tensor *tensor, uint64_t first, uint64_t count,
                         uint8_t *rows)
{
    const ref_format *from = &ref_formats[tensor->type];
    uint64_t cols = tensor->cols;
    g_autofree uint8_t *stored = g_malloc(ref_bytes(tensor->type, cols));
    g_autofree double *decoded = g_new(double, 2 * cols);
    g_autofree float *values = g_new0(float, MAX(cols, w->cols));
    for (uint64_t r = 0; r < count; r++) {
        model_tensor_read(tensor, first + r, 1, stored);
        from->decode(stored, cols / from->block_values, decoded, decoded + cols);
        for (uint64_t i = 0; i < cols; i++)
            values[i] = (float)decoded[i];
        encode_row(w, values, cols, rows + r * ref_bytes(w->type, w->cols));
    }
}

void weight_read(const model_weight *w, uint64_t first, uint64_t count, uint8_t *rows)
{
    for (const weight_part *part = w->parts; count; part++) {
        uint64_t skipped = MIN(first, part->rows), taken = MIN(count, part->rows - skipped);
        if (is_verbatim(w, part->tensor))
            model_tensor_read(part->tensor, part->first + skipped, taken, rows);
        else
            convert_rows(w, part->tensor, part->first + skipped, taken, rows);
        rows += taken * ref_bytes(w->type, w->cols);
        first -= skipped;
        count -= taken;
    }
}

guint weight_hash(const void *weight)
{
    const weight_part *part = ((const model_weight *)weight)->parts;
    return g_direct_hash(part->tensor->data) + g_direct_hash(part->tensor->maker) + (guint)part->first;
}

static bool same_part(const weight_part *a, const weight_part *b)
{
    return a->tensor->data == b->tensor->data && a->tensor->maker == b->tensor->maker &&
           a->tensor->type == b->tensor->type && a->tensor->cols == b->tensor->cols && a->first == b->first &&
           a->rows == b->rows;
}

gboolean weight_equal(const void *first, const void *second)
{
    const model_weight *a = first, *b = second;
    bool same = a->type == b->type && a->cols == b->cols && a->scales == b->scales && a->n_parts == b->n_parts;
    for (size_t p = 0; same && p < a->n_parts; p++)
        same = same_part(&a->parts[p], &b->parts[p]);
    return same;
}
