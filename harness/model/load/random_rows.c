#include "model/load/random_rows.h"

#include <string.h>

#include "base/rng.h"
#include "op/blocks.h"

enum { LEVELS = 256 };

typedef struct {
    random_values values;
    uint8_t levels[LEVELS * sizeof(float)]; /* the 16-bit values or the scales to draw from: rounding each is slow */
} random_matrix;

static rng row_stream(const model_tensor *tensor, uint64_t row)
{
    const random_matrix *m = tensor->maker;
    return (rng){rng_next(&(rng){m->values.seed + row})};
}

static void make_floats(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const random_matrix *m = tensor->maker;
    rng r = row_stream(tensor, row);
    for (uint64_t col = 0; col < tensor->cols; col++) {
        float value = m->values.centre + m->values.reach * ((float)(int32_t)rng_next(&r) * 0x1p-31F);
        memcpy(data + col * sizeof value, &value, sizeof value);
    }
}

static void make_halves(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const random_matrix *m = tensor->maker;
    rng r = row_stream(tensor, row);
    for (uint64_t col = 0, bits = 0; col < tensor->cols; col++, bits >>= 8) {
        if (col % 8 == 0)
            bits = rng_next(&r);
        memcpy(data + 2 * col, m->levels + 2 * (bits % LEVELS), 2);
    }
}

/* A block is random bytes. Those of its scales pick their levels. */
static void make_blocks(const model_tensor *tensor, uint64_t row, uint8_t *data)
{
    const random_matrix *m = tensor->maker;
    const ref_format format = ref_formats[tensor->type];
    rng r = row_stream(tensor, row);
    size_t size = ref_bytes(tensor->type, tensor->cols), at = 0;
    for (; at + 8 <= size; at += 8)
        memcpy(data + at, &(uint64_t){rng_next(&r)}, 8);
    memcpy(data + at, &(uint64_t){rng_next(&r)}, size - at);
    for (size_t s = 0; s < format.n_scales; s++)
        for (at = format.scale_at[s]; at < size; at += format.block_bytes) {
            if (format.scale_type == REF_F32)
                memcpy(data + at, m->levels + 4 * data[at], 4);
            else if (format.scale_type == REF_F16)
                memcpy(data + at, m->levels + 2 * data[at], 2);
            else
                data[at] = m->levels[data[at]];
        }
    op_blocks_spread(tensor->type, OP_SPREAD_EVEN, data, size / format.block_bytes);
}

static void fill_levels(random_matrix *m, ref_type type)
{
    const ref_format *format = &ref_formats[type];
    for (size_t i = 0; i < LEVELS; i++) {
        double unit = ((double)i + 0.5) * 2 / LEVELS - 1;
        if (format->n_scales) /* of either sign, so that a format's offsets cancel */
            ref_store(format->scale_type, m->levels, i,
                      (unit + (unit < 0 ? -1 : 1)) / 1.5 * m->values.reach / format->reach);
        else
            ref_store(type, m->levels, i, unit * m->values.reach);
    }
}

void *random_rows_attach(model_tensor *tensor, random_values values)
{
    random_matrix *m = g_new0(random_matrix, 1);
    m->values = values;
    fill_levels(m, tensor->type);
    tensor->make_row = ref_formats[tensor->type].n_scales ? make_blocks
                       : tensor->type == REF_F32          ? make_floats
                                                          : make_halves;
    tensor->maker = m;
    return m;
}
