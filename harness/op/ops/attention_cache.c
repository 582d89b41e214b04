/* The forms of attention's cache: in a block format, and in pages. */
#include <string.h>

#include "op/ops/attention.h"
#include "op/ops/edges.h"
#include "op/shape.h"

/* A block's weight has up to two scales to apply, a zero point and a minimum. */
enum { DECODING_ROUNDINGS = 4 };

static bool is_in_blocks(const op_extent *extent)
{
    return ref_formats[extent->type].block_values > 1;
}

static float *decode_all(ref_type type, const uint8_t *bytes, uint64_t count)
{
    const ref_format *format = &ref_formats[type];
    float *decoded = g_new(float, count);
    for (uint64_t at = 0; at < count; at += format->block_values, bytes += format->block_bytes) {
        double values[REF_LARGEST_BLOCK], magnitudes[REF_LARGEST_BLOCK];
        format->decode(bytes, 1, values, magnitudes);
        for (size_t j = 0; j < format->block_values; j++)
            decoded[at + j] = (float)values[j];
    }
    return decoded;
}

op_data op_cache_open(op_data *data)
{
    op_data view = *data;
    for (int o = K; o <= V; o++) {
        view.extent[o].rows = op_size(&data->shape, N_KV);
        if (!is_in_blocks(&data->extent[o]))
            continue;
        view.bytes[o] = (uint8_t *)decode_all(data->extent[o].type, data->bytes[o], op_data_count(&view, o));
        view.extent[o].type = REF_F32;
        view.extent[o].row_bytes = ref_bytes(REF_F32, view.extent[o].cols);
    }
    return view;
}

/* A format that is only ever read gets random values instead. */
void op_cache_close(op_data *data, op_data *view, rng *r)
{
    for (int o = K; o <= V; o++) {
        if (!is_in_blocks(&data->extent[o]))
            continue;
        const ref_format *format = &ref_formats[data->extent[o].type];
        uint64_t count = op_data_count(view, o);
        if (format->encode)
            format->encode((const float *)view->bytes[o], count / format->block_values, data->bytes[o]);
        else
            op_draw_fill((op_draw)UNIFORM(-1, 1), data->extent[o].type, count, r, data->bytes[o]);
        g_clear_pointer(&view->bytes[o], g_free);
    }
    data->sparse = view->sparse;
}

/* Sets one value of a plain type, or the first scale of a block. */
static void set_block(op_data *data, int operand, uint64_t block, double value)
{
    const ref_format *format = &ref_formats[data->extent[operand].type];
    if (format->n_scales)
        ref_store(format->scale_type, data->bytes[operand] + block * format->block_bytes + format->scale_at[0], 0,
                  value);
    else
        op_data_set(data, operand, block, value);
}

static uint64_t blocks_in_row(const op_extent *extent)
{
    return extent->cols / ref_formats[extent->type].block_values;
}

static uint64_t row_of(const op_data *data, uint64_t key)
{
    uint64_t size = op_size(&data->shape, PAGE_SIZE);
    return size ? (uint64_t)op_data_get(data, PAGES, key / size) * size + key % size : key;
}

static void shuffle_pages(op_data *data, rng *r)
{
    uint64_t all = data->extent[K].rows / op_size(&data->shape, PAGE_SIZE);
    g_autofree uint64_t *order = g_new0(uint64_t, all);
    for (uint64_t i = 0; i < all; i++) {
        uint64_t other = rng_below(r, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint64_t i = 0; i < op_data_count(data, PAGES); i++)
        op_data_set(data, PAGES, i, (double)order[i]);
}

void op_cache_page(op_data *data, rng *r)
{
    if (!data->bytes[PAGES])
        return;
    shuffle_pages(data, r);
    uint64_t n_kv = op_size(&data->shape, N_KV);
    for (int o = K; o <= V; o++) {
        const op_extent *extent = &data->extent[o];
        g_autofree uint8_t *in_order = g_memdup2(data->bytes[o], n_kv * extent->row_bytes);
        /* 0 * stale shows only under NaN, and max() swallows NaN. */
        double poison = rng_below(r, 2) ? NAN : 0x1p15;
        for (uint64_t block = 0; block < extent->rows * blocks_in_row(extent); block++)
            set_block(data, o, block, poison);
        for (uint64_t key = 0; key < n_kv; key++)
            memcpy(data->bytes[o] + row_of(data, key) * extent->row_bytes, in_order + key * extent->row_bytes,
                   extent->row_bytes);
    }
}

void op_cache_spoil(op_data *data, int operand, uint64_t key, rng *r)
{
    uint64_t blocks = blocks_in_row(&data->extent[operand]), first = row_of(data, key) * blocks;
    for (uint64_t block = first; block < first + blocks; block++)
        set_block(data, operand, block, op_draw_stale(r));
}

/* A kernel may decode each value, or sum a block's parts apart, as in d (sum q x - 8 sum x). Then its sums of `terms`
 * products also round what those parts have beyond the value. */
static ref_value as_factored(const ref_arith *arith, size_t terms, ref_value x)
{
    double beyond = x.scale - fabs(x.value);
    x.bound += ref_compound(arith->unit, DECODING_ROUNDINGS) * x.scale;
    x.bound += ref_compound(arith->unit, (double)terms + 8) * beyond;
    return (ref_value){.value = x.value, .bound = x.bound};
}

ref_value *op_cache_gather(const op_call *call, int operand)
{
    const op_shape *s = call->shape;
    const op_extent extent = op_shape_extent(s, operand);
    size_t n_kv = op_size(s, N_KV), size = op_size(s, PAGE_SIZE), width = extent.cols;
    if (!size && !is_in_blocks(&extent))
        return NULL;
    ref_value *rows = g_new(ref_value, n_kv * width);
    for (size_t key = 0; key < n_kv; key++) {
        size_t row = size ? (size_t)call->in[PAGES][key / size].value * size + key % size : key;
        memcpy(rows + key * width, call->in[operand] + row * width, width * sizeof *rows);
    }
    size_t terms = operand == K ? op_size(s, HEAD_DIM) : n_kv;
    for (size_t i = 0; is_in_blocks(&extent) && i < n_kv * width; i++)
        rows[i] = as_factored(call->arith, terms, rows[i]);
    return rows;
}
