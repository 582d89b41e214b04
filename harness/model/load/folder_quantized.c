#include "model/load/folder_quantized.h"

#include <string.h>

#include "base/memory.h"
#include "model/load/settings.h"

/* The values of a stack of matrices, a byte each or a byte for two, and their scales. */
typedef struct {
    model_tensor values, scales;
    uint64_t matrix_rows, block_rows, block_cols; /* FP8 has a scale for each block of rows and columns */
} split_matrix;

static const split_matrix *keep(model_source *s, split_matrix matrix)
{
    return model_keep(s->model, g_memdup2(&matrix, sizeof matrix));
}

static double fp8_scale(const split_matrix *m, uint64_t row, uint64_t col)
{
    uint64_t matrix = row / m->matrix_rows;
    uint64_t band = matrix * ceil_div(m->matrix_rows, m->block_rows) + row % m->matrix_rows / m->block_rows;
    return ref_load(m->scales.type, m->scales.data,
                    band * ceil_div(m->values.cols, m->block_cols) + col / m->block_cols);
}

static void pack_fp8_row(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const split_matrix *m = tensor->maker;
    const ref_format *format = &ref_formats[REF_FP8_F32];
    for (uint64_t col = 0; col < tensor->cols; col += format->block_values, data += format->block_bytes) {
        ref_store(REF_F32, data, 0, fp8_scale(m, row, col));
        memcpy(data + sizeof(float), m->values.data + row * tensor->cols + col, format->block_values);
    }
}

static void widen_fp8_row(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const split_matrix *m = tensor->maker;
    for (uint64_t col = 0; col < tensor->cols; col++)
        ref_store(REF_F32, data, col, ref_e4m3(m->values.data[row * tensor->cols + col]) * fp8_scale(m, row, col));
}

/* Null or absent: one scale serves a whole matrix. */
static uint64_t fp8_block_extent(model_source *s, size_t axis, uint64_t whole)
{
    const json_t *size = settings_value(s, "quantization_config.weight_block_size", NULL);
    json_int_t extent = json_integer_value(json_array_get(size, axis));
    if (size && (json_array_size(size) != 2 || extent < 1 || extent > SETTINGS_MAX_HIDDEN))
        source_fail(s, "quantization_config.weight_block_size in config.json is not two sizes");
    return size && !s->error ? (uint64_t)extent : MAX(whole, 1);
}

static bool has_type(const table_tensor *tensor, const char *type)
{
    return tensor && g_strcmp0(tensor->foreign_type, type) == 0;
}

static void join_fp8(model_source *s, const char *name)
{
    table_tensor *values = g_hash_table_lookup(s->table, name);
    if (!has_type(values, "F8_E4M3"))
        return;
    const uint64_t *extents = values->shape.extents;
    g_autofree char *scales_name = g_strconcat(name, "_scale_inv", NULL);
    table_tensor *scales = g_hash_table_lookup(s->table, scales_name);
    split_matrix m = {.values = values->all,
                      .matrix_rows = extents[1],
                      .block_rows = fp8_block_extent(s, 0, extents[1]),
                      .block_cols = fp8_block_extent(s, 1, extents[0])};
    table_shape wanted =
        table_shape_of(extents[2], ceil_div(extents[1], m.block_rows), ceil_div(extents[0], m.block_cols));
    if (!scales || scales->foreign_type || !table_shapes_agree(scales->shape, wanted) ||
        values->all.rows != extents[1] * extents[2]) {
        g_autofree char *shape = table_shape_text(wanted);
        source_fail(s, "the FP8 tensor %s needs the tensor %s, with %s values of f32, f16 or bf16", name, scales_name,
                    shape);
        return;
    }
    m.scales = scales->all;
    scales->used = true;
    uint64_t block = ref_formats[REF_FP8_F32].block_values;
    bool in_blocks = m.block_cols % block == 0 && extents[0] % block == 0;
    values->foreign_type = NULL;
    values->all = (model_tensor){.type = in_blocks ? REF_FP8_F32 : REF_F32,
                                 .rows = m.values.rows,
                                 .cols = m.values.cols,
                                 .make_row = in_blocks ? pack_fp8_row : widen_fp8_row,
                                 .maker = keep(s, m)};
}

enum { MXFP4_VALUES = 32, MXFP4_BYTES = MXFP4_VALUES / 2 };

/* A folder's byte holds two neighbours, and a block's byte i the values i and i + 16. */
static void pack_mxfp4_row(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const split_matrix *m = tensor->maker;
    uint64_t blocks = tensor->cols / MXFP4_VALUES;
    for (uint64_t block = row * blocks; block < (row + 1) * blocks; block++) {
        const uint8_t *pairs = m->values.data + block * MXFP4_BYTES;
        *data++ = m->scales.data[block];
        for (unsigned i = 0; i < MXFP4_BYTES; i++) {
            unsigned shift = 4 * (i % 2);
            unsigned low = pairs[i / 2] >> shift & 15, high = pairs[(i + MXFP4_BYTES) / 2] >> shift & 15;
            *data++ = (uint8_t)(high << 4 | low);
        }
    }
}

static void join_mxfp4(model_source *s, const char *name)
{
    table_tensor *values = g_hash_table_lookup(s->table, name);
    if (!g_str_has_suffix(name, "_blocks"))
        return;
    g_autofree char *joined_name = g_strndup(name, strlen(name) - strlen("_blocks"));
    g_autofree char *scales_name = g_strconcat(joined_name, "_scales", NULL);
    table_tensor *scales = g_hash_table_lookup(s->table, scales_name);
    const uint64_t *extents = values->shape.extents;
    if (!has_type(values, "U8") || !has_type(scales, "U8") || extents[0] != MXFP4_BYTES ||
        values->all.rows != extents[1] * extents[2] * extents[3] ||
        !table_shapes_agree(scales->shape, table_shape_of(extents[3], extents[2], extents[1]))) {
        source_fail(s, "the MXFP4 tensor %s must be blocks of 16 bytes, and %s must have a byte for each", name,
                    scales_name);
        return;
    }
    values->used = scales->used = true;
    table_tensor joined = {.all = {.type = REF_MXFP4,
                                   .make_row = pack_mxfp4_row,
                                   .maker = keep(s, (split_matrix){.values = values->all, .scales = scales->all})},
                           .shape = table_shape_of(extents[3], extents[2], extents[1] * MXFP4_VALUES)};
    table_add(s->table, joined_name, joined, &s->error);
}

void folder_join_quantized(model_source *s)
{
    if (!settings_has(s, "quantization_config", NULL))
        return;
    const char *method = settings_text(s, "quantization_config.quant_method", NULL, "");
    bool fp8 = g_str_equal(method, "fp8");
    if (!fp8 && !g_str_equal(method, "mxfp4")) {
        if (!s->only_matrices)
            source_fail(s, "the quantisation '%s' is not supported (only fp8 and mxfp4)", method);
        return;
    }
    g_autoptr(GPtrArray) names = table_names(s->table);
    for (size_t i = 0; i < names->len && !s->error; i++) {
        if (fp8)
            join_fp8(s, names->pdata[i]);
        else
            join_mxfp4(s, names->pdata[i]);
    }
}
