#include "graph.h"

#include <string.h>

#include "op/shape.h"

graph *graph_start(const op_shape *shape, tensor *const *stored)
{
    const struct ggml_init_params memory = {.mem_size = GRAPH_MOST_TENSORS * ggml_tensor_overhead(), .no_alloc = true};
    graph *g = g_new(graph, 1);
    *g = (graph){
        .context = ggml_init(memory),
        .shape = shape,
        .results = g_ptr_array_new(),
        .constants = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    memcpy(g->stored, stored, sizeof g->stored);
    return g;
}

void graph_release(graph *g)
{
    g_hash_table_unref(g->constants);
    g_ptr_array_unref(g->results);
    ggml_free(g->context);
    g_free(g);
}

static int known(int index, const graph *g, const char *name)
{
    if (index < 0)
        g_error("%s has no %s", g->shape->op->name, name);
    return index;
}

static int operand_index(const graph *g, const char *name)
{
    return known(op_find_operand(g->shape->op, name, NULL), g, name);
}

int64_t graph_size(const graph *g, const char *variable)
{
    return g->shape->value[known(op_find_variable(g->shape->op, variable, NULL), g, variable)];
}

float graph_real(const graph *g, const char *variable)
{
    return (float)op_real(g->shape, known(op_find_variable(g->shape->op, variable, NULL), g, variable));
}

tensor *graph_operand(graph *g, const char *name)
{
    int operand = operand_index(g, name);
    op_extent extent = op_shape_extent(g->shape, operand);
    if (!g->stored[operand] || store_is_dense(&extent))
        return g->stored[operand];
    return ggml_view_2d(g->context, g->stored[operand], (int64_t)extent.cols, (int64_t)extent.rows, extent.stride_bytes,
                        extent.offset_bytes);
}

tensor *graph_heads(graph *g, const char *name, int64_t head_dim)
{
    int operand = operand_index(g, name);
    op_extent extent = op_shape_extent(g->shape, operand);
    tensor *stored = g->stored[operand];
    return ggml_view_3d(g->context, stored, head_dim, (int64_t)extent.cols / head_dim, (int64_t)extent.rows,
                        ggml_row_size(stored->type, head_dim), extent.stride_bytes, extent.offset_bytes);
}

tensor *graph_groups(graph *g, const char *name, int64_t group)
{
    int operand = operand_index(g, name);
    op_extent extent = op_shape_extent(g->shape, operand);
    return ggml_view_3d(g->context, g->stored[operand], (int64_t)extent.cols, group, (int64_t)extent.rows / group,
                        extent.stride_bytes, (size_t)group * extent.stride_bytes, extent.offset_bytes);
}

tensor *graph_constant(graph *g, enum ggml_type type, int64_t cols, int64_t rows, void *bytes)
{
    tensor *constant = ggml_new_tensor_2d(g->context, type, cols, rows);
    g_hash_table_insert(g->constants, constant, bytes);
    return constant;
}

tensor *graph_count_from(graph *g, enum ggml_type type, int64_t first, int64_t count)
{
    void *numbers = g_malloc_n(count, ggml_type_size(type));
    for (int64_t i = 0; i < count; i++)
        if (type == GGML_TYPE_I64)
            ((int64_t *)numbers)[i] = first + i;
        else
            ((int32_t *)numbers)[i] = (int32_t)(first + i);
    return graph_constant(g, type, count, 1, numbers);
}

void graph_output(graph *g, const char *name, tensor *result)
{
    int operand = operand_index(g, name);
    op_extent extent = op_shape_extent(g->shape, operand);
    tensor *stored = g->stored[operand], *owner = result->view_src ? result->view_src : result;
    bool is_whole = ggml_is_contiguous(result) && ggml_nbytes(result) == ggml_nbytes(owner);
    if (owner != stored && is_whole && !owner->data && owner->type == stored->type && store_is_dense(&extent))
        g->writers[operand] = owner;
    else if (owner != stored)
        result = ggml_cpy(g->context, result, graph_operand(g, name));
    g_ptr_array_add(g->results, result);
}
