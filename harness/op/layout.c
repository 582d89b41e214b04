/* How an operand's bytes lie in its binding: at an offset and a stride, and in the layout that a contract asks for. */
#include <string.h>

#include "op/contract.h"

static void move_bytes(uint8_t *plain, uint8_t *planes, size_t size, bool to_planes)
{
    memcpy(to_planes ? planes : plain, to_planes ? plain : planes, size);
}

/* A block's scales lie together, at its start or at its end. */
static void rearrange(op_layout layout, const op_extent *extent, uint8_t *rows, bool to_planes)
{
    const ref_format *format = &ref_formats[extent->type];
    if (layout == OP_LAYOUT_PLAIN || format->n_scales == 0)
        return;
    size_t scales = format->n_scales * ref_formats[format->scale_type].block_bytes, rest = format->block_bytes - scales;
    size_t blocks = extent->cols / format->block_values, rest_at = format->scale_at[0] ? 0 : scales;
    g_autofree uint8_t *copy = g_malloc(extent->row_bytes);
    for (uint64_t r = 0; r < extent->rows; r++, rows += extent->row_bytes) {
        memcpy(copy, rows, extent->row_bytes);
        uint8_t *block = to_planes ? copy : rows, *planes = to_planes ? rows : copy;
        for (size_t b = 0; b < blocks; b++, block += format->block_bytes) {
            move_bytes(block + rest_at, planes + b * rest, rest, to_planes);
            move_bytes(block + format->scale_at[0], planes + blocks * rest + b * scales, scales, to_planes);
        }
    }
}

void op_layout_apply(op_layout layout, const op_extent *extent, uint8_t *rows)
{
    rearrange(layout, extent, rows, true);
}

void op_layout_undo(op_layout layout, const op_extent *extent, uint8_t *rows)
{
    rearrange(layout, extent, rows, false);
}

void op_rows_scatter(op_layout layout, const op_extent *extent, const uint8_t *rows, uint8_t *binding)
{
    op_extent one_row = *extent;
    one_row.rows = 1;
    for (uint64_t r = 0; r < extent->rows; r++) {
        uint8_t *row = binding + extent->offset_bytes + r * extent->stride_bytes;
        memcpy(row, rows + r * extent->row_bytes, extent->row_bytes);
        op_layout_apply(layout, &one_row, row);
    }
}

void op_rows_gather(const op_extent *extent, const uint8_t *binding, uint8_t *rows)
{
    for (uint64_t r = 0; r < extent->rows; r++)
        memmove(rows + r * extent->row_bytes, binding + extent->offset_bytes + r * extent->stride_bytes,
                extent->row_bytes);
}
