#include "model/load/tensor_view.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    model_tensor whole;
    view_runs runs;
} view;

static uint64_t count_of(view_runs runs, uint64_t places)
{
    return runs.period ? places / runs.period * runs.count : runs.count;
}

static uint64_t place_of(view_runs runs, uint64_t index)
{
    return index / runs.count * runs.period + runs.first + index % runs.count;
}

static const view *keep_view(model_file *model, model_tensor whole, view_runs runs)
{
    view *kept = MODEL_NEW(model, view, 1);
    *kept = (view){.whole = whole, .runs = runs};
    return kept;
}

/* Tells the user which rows of the file's tensor a message means. */
static const char *name_of_rows(model_file *model, const char *name, view_runs runs)
{
    g_autofree char *period = runs.period ? g_strdup_printf(" of every %" PRIu64, runs.period) : g_strdup("");
    return model_keep(model, g_strdup_printf("%s (rows %" PRIu64 " to %" PRIu64 "%s)", name, runs.first,
                                             runs.first + runs.count - 1, period));
}

static void pick_row(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const view *v = tensor->maker;
    model_tensor_read(&v->whole, place_of(v->runs, row), 1, data);
}

model_tensor view_rows(model_file *model, model_tensor tensor, view_runs runs)
{
    if (!tensor.rows || count_of(runs, tensor.rows) == tensor.rows)
        return tensor;
    model_tensor part = {.type = tensor.type,
                         .rows = count_of(runs, tensor.rows),
                         .cols = tensor.cols,
                         .name = name_of_rows(model, tensor.name, runs)};
    if (tensor.data && !runs.period) {
        part.data = tensor.data + runs.first * ref_bytes(tensor.type, tensor.cols);
    } else {
        part.make_row = pick_row;
        part.maker = keep_view(model, tensor, runs);
    }
    return part;
}

static void copy_column(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const model_tensor *whole = &((const view *)tensor->maker)->whole;
    uint64_t width = ref_bytes(whole->type, 1);
    for (uint64_t col = 0; col < tensor->cols; col++)
        memcpy(data + col * width, whole->data + (col * whole->cols + row) * width, width);
}

static void decode_column(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const model_tensor *whole = &((const view *)tensor->maker)->whole;
    g_autofree float *values = g_new(float, whole->cols);
    for (uint64_t col = 0; col < tensor->cols; col++) {
        model_tensor_decode(whole, col, values);
        memcpy(data + col * sizeof(float), &values[row], sizeof(float));
    }
}

model_tensor view_transposed(model_file *model, model_tensor tensor)
{
    if (!tensor.rows)
        return tensor;
    bool copies = tensor.data && ref_formats[tensor.type].block_values == 1;
    return (model_tensor){.type = copies ? tensor.type : REF_F32,
                          .rows = tensor.cols,
                          .cols = tensor.rows,
                          .make_row = copies ? copy_column : decode_column,
                          .maker = keep_view(model, tensor, (view_runs){0}),
                          .name = model_keep(model, g_strconcat(tensor.name, " (transposed)", NULL))};
}

static float *decode_all(model_file *model, const model_tensor *tensor)
{
    float *values = MODEL_NEW(model, float, tensor->rows * tensor->cols);
    for (uint64_t row = 0; row < tensor->rows; row++)
        model_tensor_decode(tensor, row, values + row * tensor->cols);
    return values;
}

static model_tensor of_floats(const model_tensor *like, uint64_t cols, const float *values)
{
    return (model_tensor){
        .type = REF_F32, .rows = like->rows, .cols = cols, .data = (const uint8_t *)values, .name = like->name};
}

model_tensor view_columns(model_file *model, model_tensor tensor, view_runs runs)
{
    if (!tensor.rows)
        return tensor;
    float *values = decode_all(model, &tensor);
    uint64_t cols = count_of(runs, tensor.cols);
    for (uint64_t row = 0; row < tensor.rows; row++)
        for (uint64_t col = 0; col < cols; col++)
            values[row * cols + col] = values[row * tensor.cols + place_of(runs, col)];
    return of_floats(&tensor, cols, values);
}

model_tensor view_mapped(model_file *model, model_tensor tensor, float (*function)(float))
{
    if (!tensor.rows)
        return tensor;
    float *values = decode_all(model, &tensor);
    for (uint64_t i = 0; i < tensor.rows * tensor.cols; i++)
        values[i] = function(values[i]);
    return of_floats(&tensor, tensor.cols, values);
}
