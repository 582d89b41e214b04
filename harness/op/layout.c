/* How an operand's bytes lie in its binding: at an offset and a stride, and in the layout that a contract asks for. */
#include <string.h>

#include "op/contract.h"

enum { VECTOR = 16 };

static void move_bytes(uint8_t *plain, uint8_t *planes, size_t size, bool to_planes)
{
    memcpy(to_planes ? planes : plain, to_planes ? plain : planes, size);
}

/* A block's scales lie together, at its start or at its end. */
static void rearrange_planes(const op_extent *extent, uint8_t *rows, bool to_planes)
{
    const ref_format *format = &ref_formats[extent->type];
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

/* A block's parts under OP_LAYOUT_SPLIT. */
typedef struct {
    uint64_t blocks;
    size_t block_bytes, vector_bytes, vectors_at, rest_bytes, rest_at;
} split_parts;

static split_parts parts_of(const op_extent *extent)
{
    const ref_format *format = &ref_formats[extent->type];
    size_t rest = format->block_bytes % VECTOR, vectors = format->block_bytes - rest;
    bool rest_first = format->scale_at[0] == 0;
    return (split_parts){.blocks = extent->rows * (extent->cols / format->block_values),
                         .block_bytes = format->block_bytes,
                         .vector_bytes = vectors,
                         .vectors_at = rest_first ? rest : 0,
                         .rest_bytes = rest,
                         .rest_at = rest_first ? 0 : vectors};
}

/* A model has 10^8 blocks, too many to call memcpy() for each: a copy of a constant size is one load and one store. */
static void move_vector(uint8_t *to, const uint8_t *from)
{
    uint8_t vector[VECTOR];
    memcpy(vector, from, VECTOR);
    memcpy(to, vector, VECTOR);
}

static void split(const op_extent *extent, uint8_t *rows)
{
    const split_parts p = parts_of(extent);
    g_autofree uint8_t *rests = g_malloc(p.blocks * p.rest_bytes + 1);
    for (uint64_t b = 0; b < p.blocks; b++) {
        const uint8_t *block = rows + b * p.block_bytes;
        for (size_t i = 0; i < p.rest_bytes; i++)
            rests[b * p.rest_bytes + i] = block[p.rest_at + i];
        for (size_t i = 0; i < p.vector_bytes; i += VECTOR)
            move_vector(rows + b * p.vector_bytes + i, block + p.vectors_at + i);
    }
    memcpy(rows + p.blocks * p.vector_bytes, rests, p.blocks * p.rest_bytes);
}

static void join(const op_extent *extent, uint8_t *rows)
{
    const split_parts p = parts_of(extent);
    g_autofree uint8_t *rests = g_memdup2(rows + p.blocks * p.vector_bytes, p.blocks * p.rest_bytes);
    for (uint64_t b = p.blocks; b-- > 0;) {
        uint8_t *block = rows + b * p.block_bytes;
        memmove(block + p.vectors_at, rows + b * p.vector_bytes, p.vector_bytes);
        memcpy(block + p.rest_at, rests + b * p.rest_bytes, p.rest_bytes);
    }
}

op_layout op_layout_for(op_layout layout, ref_type type)
{
    const ref_format *format = &ref_formats[type];
    bool is_unchanged = format->n_scales == 0 || (layout == OP_LAYOUT_SPLIT && format->block_bytes % VECTOR == 0);
    return is_unchanged ? OP_LAYOUT_PLAIN : layout;
}

uint64_t op_layout_trailing_bytes(op_layout layout, const op_extent *extent)
{
    if (op_layout_for(layout, extent->type) != OP_LAYOUT_SPLIT)
        return 0;
    return extent->cols / ref_formats[extent->type].block_values * parts_of(extent).rest_bytes;
}

void op_layout_apply(op_layout layout, const op_extent *extent, uint8_t *rows)
{
    layout = op_layout_for(layout, extent->type);
    if (layout == OP_LAYOUT_PLANES)
        rearrange_planes(extent, rows, true);
    else if (layout == OP_LAYOUT_SPLIT)
        split(extent, rows);
}

void op_layout_undo(op_layout layout, const op_extent *extent, uint8_t *rows)
{
    layout = op_layout_for(layout, extent->type);
    if (layout == OP_LAYOUT_PLANES)
        rearrange_planes(extent, rows, false);
    else if (layout == OP_LAYOUT_SPLIT)
        join(extent, rows);
}

void op_rows_scatter(op_layout layout, const op_extent *extent, const uint8_t *rows, uint8_t *binding)
{
    op_extent one_row = *extent;
    one_row.rows = 1;
    for (uint64_t r = 0; r < extent->rows; r++) {
        uint8_t *row = binding + extent->offset_bytes + r * extent->stride_bytes;
        memcpy(row, rows + r * extent->row_bytes, extent->row_bytes);
        if (layout != OP_LAYOUT_SPLIT)
            op_layout_apply(layout, &one_row, row);
    }
    if (layout == OP_LAYOUT_SPLIT)
        op_layout_apply(layout, extent, binding);
}

void op_rows_gather(const op_extent *extent, const uint8_t *binding, uint8_t *rows)
{
    for (uint64_t r = 0; r < extent->rows; r++)
        memmove(rows + r * extent->row_bytes, binding + extent->offset_bytes + r * extent->stride_bytes,
                extent->row_bytes);
}
