#include "model/weight.h"

#include <math.h>
#include <string.h>

#include "reference/fast/parallel.h"

static const double F16_MAX = 65504;

/* About what it costs, in nanoseconds, to copy or make a byte and to convert a value. */
static const double BYTE_COST = 0.25, CONVERSION_COST = 5;

static bool is_verbatim(const model_weight *w, const model_tensor *tensor)
{
    return !w->scales && tensor->type == w->type && tensor->cols == w->cols;
}

bool weight_is_verbatim(const model_weight *w)
{
    for (size_t e = 0; e < w->n_stacked; e++)
        if (!is_verbatim(w, &w->tensor[e]))
            return false;
    return true;
}

const uint8_t *weight_mapped(const model_weight *w)
{
    const uint8_t *start = w->tensor->data;
    uint64_t row_bytes = ref_bytes(w->type, w->cols);
    for (size_t e = 0; e < w->n_stacked; e++) {
        const model_tensor *tensor = &w->tensor[e];
        if (!start || !is_verbatim(w, tensor) || tensor->data != start + e * w->rows * row_bytes)
            return NULL;
    }
    return start + w->first * row_bytes;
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
    g_autofree float *values = g_new0(float, MAX(tensor->cols, w->cols));
    for (uint64_t r = 0; r < count; r++) {
        model_tensor_decode(tensor, first + r, values);
        encode_row(w, values, tensor->cols, rows + r * ref_bytes(w->type, w->cols));
    }
}

typedef struct {
    const model_weight *weight;
    uint64_t first;
    uint8_t *rows;
} reading;

static void read_rows(void *context, size_t start, size_t count)
{
    const reading *whole = context;
    const model_weight *w = whole->weight;
    uint64_t first = whole->first + start;
    uint8_t *rows = whole->rows + start * ref_bytes(w->type, w->cols);
    for (uint64_t end = first + count; first < end;) {
        const model_tensor *tensor = &w->tensor[first / w->rows];
        uint64_t skipped = first % w->rows, taken = MIN(end - first, w->rows - skipped);
        if (is_verbatim(w, tensor))
            model_tensor_read(tensor, w->first + skipped, taken, rows);
        else
            convert_rows(w, tensor, w->first + skipped, taken, rows);
        rows += taken * ref_bytes(w->type, w->cols);
        first += taken;
    }
}

void weight_read(const model_weight *w, uint64_t first, uint64_t count, uint8_t *rows)
{
    double row_cost = weight_is_verbatim(w) ? BYTE_COST * (double)ref_bytes(w->type, w->cols)
                                            : CONVERSION_COST * (double)w->tensor->cols;
    ref_parallel_for(count, row_cost, read_rows, &(reading){.weight = w, .first = first, .rows = rows});
}

guint weight_hash(const void *weight)
{
    const model_weight *w = weight;
    return g_direct_hash(w->tensor->data) + g_direct_hash(w->tensor->maker) + (guint)w->first;
}

gboolean weight_equal(const void *first, const void *second)
{
    const model_weight *a = first, *b = second;
    bool same = a->first == b->first && a->rows == b->rows && a->n_stacked == b->n_stacked && a->type == b->type &&
                a->cols == b->cols && a->scales == b->scales;
    for (size_t e = 0; same && e < a->n_stacked; e++) {
        const model_tensor *x = &a->tensor[e], *y = &b->tensor[e];
        same = x->data == y->data && x->maker == y->maker && x->type == y->type && x->cols == y->cols;
    }
    return same;
}
