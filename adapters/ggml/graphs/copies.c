/* Ops that move values, and may change their type. */
#include <string.h>

#include "graphs/graphs.h"
#include "op/shape.h"

static void get_rows(graph *g)
{
    graph_output(g, "y", ggml_get_rows(g->context, graph_operand(g, "table"), graph_operand(g, "tokens")));
}

static void store_in_cache(graph *g)
{
    tensor *rows = graph_count_from(g, GGML_TYPE_I64, graph_size(g, "pos"), graph_size(g, "n_tokens"));
    graph_output(g, "cache", ggml_set_rows(g->context, graph_operand(g, "cache"), graph_operand(g, "x"), rows));
}

/* Pairs of i32 as i64. ggml has no call for a view of another type. */
static tensor *as_i64(graph *g, tensor *words)
{
    tensor *view = ggml_view_tensor(g->context, words);
    view->type = GGML_TYPE_I64;
    view->ne[0] /= 2;
    view->nb[0] *= 2;
    return view;
}

static void set_rows(graph *g)
{
    tensor *indices = graph_operand(g, "indices");
    tensor *rows = graph_size(g, "wide") ? as_i64(g, indices) : indices;
    graph_output(g, "y", ggml_set_rows(g->context, graph_operand(g, "y"), graph_operand(g, "x"), rows));
}

static void cpy(graph *g)
{
    graph_output(g, "y", ggml_cpy(g->context, graph_operand(g, "x"), graph_operand(g, "y")));
}

static void quantize(graph *g)
{
    tensor *x = graph_operand(g, "x");
    g_ptr_array_add(g->results, ggml_cpy(g->context, x, ggml_new_tensor(g->context, GGML_TYPE_Q8_0, 2, x->ne)));
}

static uint8_t *first_row(const graph *g, guarded_buffer *buffers, const char *name)
{
    int operand = op_find_operand(g->shape->op, name, NULL);
    op_extent extent = op_shape_extent(g->shape, operand);
    return guarded_row(&buffers[operand], &extent, 0);
}

static void split_blocks(const graph *g, guarded_buffer *buffers)
{
    const tensor *result = g->results->pdata[0];
    const ref_format *format = &ref_formats[REF_Q8_0];
    g_autofree uint8_t *blocks = g_malloc(ggml_nbytes(result));
    ggml_backend_tensor_get(result, blocks, 0, ggml_nbytes(result));
    uint8_t *q = first_row(g, buffers, "q"), *d = first_row(g, buffers, "d");
    for (size_t b = 0; b < ggml_nbytes(result) / format->block_bytes; b++) {
        const uint8_t *block = blocks + b * format->block_bytes;
        ref_store(REF_F32, d, b, ref_load(REF_F16, block, 0));
        memcpy(q + b * format->block_values, block + sizeof(ggml_fp16_t), format->block_values);
    }
}

const graph_def copy_graphs[] = {
    {"embed", "get_rows", get_rows, .handles = "type" VIEW(table) OFFSET(tokens), .types = "table:" WEIGHTS},
    {"cache_store", "set_rows", store_in_cache, .types = "cache:f32|f16|bf16", .handles = "type" VIEW(x) VIEW(cache)},
    {"set_rows", "set_rows", set_rows, .handles = "type, wide" VIEW(x) VIEW(y)},
    {"convert", "cpy", cpy, .handles = VIEW(x) VIEW(y)},
    {"quantize_q8", "cpy", quantize, .handles = VIEW(x), .rounds = "d:f16", .unpack = split_blocks},
    {0},
};
