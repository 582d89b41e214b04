#include "model/graph.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/choose.h"
#include "op/shape.h"

void graph_free(graph *g)
{
    if (!g)
        return;
    g_array_unref(g->nodes);
    g_ptr_array_unref(g->activations);
    g_ptr_array_unref(g->slots);
    g_free(g);
}

op_shape graph_shape_at(const graph_node *node, size_t pos)
{
    op_shape shape = node->place.shape;
    if (!node->moves)
        return shape;
    for (int v = 0; v < OP_MAX_VARIABLES; v++)
        if (node->moves >> v & 1)
            op_shape_set(&shape, v, shape.value[v] + (int64_t)pos);
    op_shape_settle(&shape, NULL);
    return shape;
}

graph_view graph_activation(graph *g, uint64_t rows, uint64_t cols)
{
    graph_tensor *tensor = g_new(graph_tensor, 1);
    *tensor = (graph_tensor){.kind = TENSOR_ACTIVATION, .bytes = round_up(rows * cols * sizeof(float), 16)};
    g_ptr_array_add(g->activations, tensor);
    return (graph_view){.tensor = tensor, .rows = rows, .cols = cols};
}

graph_view graph_padded_activation(graph *g, uint64_t rows, uint64_t cols)
{
    uint64_t padded = round_up(cols, g->plan->padding);
    graph_view view = graph_activation(g, rows, padded);
    if (padded > cols) {
        view.cols = view.tensor->cols = cols;
        view.pitch = view.tensor->pitch = padded * sizeof(float);
    }
    return view;
}

graph_view graph_weight(graph *g, model_weight w)
{
    uint64_t rows = weight_rows(&w), bytes = round_up(rows * ref_bytes(w.type, w.cols), 16);
    graph_tensor *tensor = g_hash_table_lookup(g->plan->weights, &w);
    if (!tensor) {
        tensor = g_new(graph_tensor, 1);
        *tensor = (graph_tensor){.kind = TENSOR_WEIGHT, .bytes = bytes, .owner = tensor, .weight = w, .layouts = ~0U};
        g_ptr_array_add(g->plan->kept, tensor);
        g_hash_table_insert(g->plan->weights, &tensor->weight, tensor);
    }
    return (graph_view){.tensor = tensor, .rows = rows, .cols = w.cols};
}

graph_view graph_vector(graph *g, const model_tensor *tensor)
{
    return tensor->rows ? graph_weight(g, weight_of(tensor, REF_F32)) : GRAPH_ABSENT;
}

static graph_tensor *kept_by_layer(graph *g, const char *name, graph_tensor wanted)
{
    g_autofree char *key = g_strdup_printf("%d %s", g->layer, name);
    graph_tensor *tensor = g_hash_table_lookup(g->plan->named, key);
    if (tensor)
        return tensor;
    tensor = g_memdup2(&wanted, sizeof wanted);
    tensor->bytes = round_up(wanted.bytes, 16);
    tensor->needed = true;
    tensor->owner = tensor;
    g_ptr_array_add(g->plan->kept, tensor);
    if (tensor->kind == TENSOR_STATE)
        g_ptr_array_add(g->plan->states, tensor);
    g_hash_table_insert(g->plan->named, g_steal_pointer(&key), tensor);
    g->plan->summary.cache_bytes += tensor->bytes;
    return tensor;
}

graph_view graph_cache(graph *g, const char *name, uint64_t cols)
{
    model_summary *summary = &g->plan->summary;
    uint64_t row_bytes = ref_bytes(summary->cache, cols);
    plan_limit_context(g->plan, g->plan->piece_bytes / row_bytes,
                       "what one binding of the device holds of a layer's cache");
    graph_tensor cache = {.kind = TENSOR_CACHE, .bytes = summary->context * row_bytes, .cols = cols};
    return (graph_view){.tensor = kept_by_layer(g, name, cache), .rows = summary->context, .cols = cols};
}

graph_view graph_state(graph *g, const char *name, uint64_t rows, uint64_t cols)
{
    graph_tensor state = {.kind = TENSOR_STATE, .bytes = rows * cols * sizeof(float)};
    return (graph_view){.tensor = kept_by_layer(g, name, state), .rows = rows, .cols = cols};
}

graph_view graph_cache_start(const graph *g, graph_view cache, uint64_t cols)
{
    cache.pitch = ref_bytes(g->plan->summary.cache, cache.cols);
    cache.cols = cols;
    return cache;
}

graph_view graph_copy(graph *g, const char *name, graph_view from, graph_view to)
{
    graph_add(g, CALL(name, "convert", from, to), "rows=%zu,cols=%zu,from=f32,to=f32", from.rows, from.cols);
    return to;
}

char *graph_rope_variables(const model_rope *rope)
{
    const ref_yarn *yarn = &rope->yarn;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "pos=0,half_split=%d,base=%.9g,scaled=%d", rope->half_split, rope->base,
                    rope->factors.rows > 0);
    if (yarn->stretch != 0)
        g_string_append_printf(text, ",stretch=%.9g,ramp_low=%.9g,ramp_high=%.9g,magnitude=%.9g", yarn->stretch,
                               yarn->ramp_low, yarn->ramp_high, yarn->magnitude);
    return g_string_free(text, false);
}

const model_rope *graph_rope_of(const graph *g, graph_view angles)
{
    size_t index = 0;
    while (g->angles[index].tensor != angles.tensor)
        index++;
    return &g->plan->file->ropes[index];
}

/* An offset that the device can bind at, or a pitch that does not matter, stays out of the shape, so that a kernel
 * which names neither can take the node. */
static bool bind(const graph *g, graph_node *node, int operand, graph_view view, GError **error)
{
    op_shape *shape = &node->place.shape;
    op_extent extent = op_shape_extent(shape, operand);
    if (!view.tensor || !extent.rows)
        return true;
    if (view.tensor->bytes > g->plan->piece_bytes)
        return fail(error, ERROR_UNSUPPORTED, "the node '%s' has an operand of %s, and %s binds at most %s",
                    node->place.name, text_bytes((double)view.tensor->bytes).text, g->plan->device->id,
                    text_bytes((double)g->plan->piece_bytes).text);
    uint64_t unit = ref_formats[extent.type].block_bytes;
    uint64_t rest = g->plan->device ? view.offset % g->plan->device->limits.offset_alignment : 0;
    node->views[operand] = view;
    node->operands[operand].tensor = view.tensor;
    node->operands[operand].offset = view.offset - rest;
    if (rest)
        op_shape_set(shape, OP_OFFSET(operand), (int64_t)(rest / unit));
    if (view.pitch && (extent.rows > 1 || view.tensor->kind == TENSOR_CACHE))
        op_shape_set(shape, OP_STRIDE(operand), (int64_t)(view.pitch / unit));
    return true;
}

/* All but the kernel. */
static bool describe(graph *g, const graph_call *call, const char *text, graph_node *node, GError **error)
{
    const op_def *op = g->error ? NULL : op_find(call->op, error);
    if (!op)
        return false;
    *node = (graph_node){.place = {.index = g->nodes->len, .name = call->name, .layer = g->layer}};
    op_shape *shape = &node->place.shape;
    if (!op_shape_make(shape, op, error, "%s", text))
        return false;
    for (size_t v = 0; v < op_count_variables(op); v++)
        if (g_str_equal(op->variables[v].name, "pos") || g_str_equal(op->variables[v].name, "n_kv"))
            node->moves |= 1U << v;
    uint64_t given = shape->given;
    for (int o = 0; o < (int)op_count_operands(op); o++)
        if (!bind(g, node, o, call->operands[o], error))
            return false;
    return shape->given == given || op_shape_finish(shape, error);
}

bool graph_make_node(graph *g, const graph_call *call, const char *shape, graph_node *node)
{
    if (!describe(g, call, shape, node, NULL))
        return false;
    if (g->plan->device)
        node->place.kernel = choose_kernel(g->plan, node, &node->place.shape, NULL);
    return node->place.kernel || !g->plan->device;
}

void graph_add(graph *g, const graph_call *call, const char *shape, ...)
{
    GRAPH_FORMAT_TEXT(shape);
    graph_node node;
    if (describe(g, call, text, &node, &g->error))
        g_array_append_val(g->nodes, node);
}

bool graph_try(graph *g, const graph_call *call, const char *shape, ...)
{
    GRAPH_FORMAT_TEXT(shape);
    graph_node node;
    if (!graph_make_node(g, call, text, &node))
        return false;
    g_array_append_val(g->nodes, node);
    return true;
}

const kernel *graph_offer(graph *g, const graph_call *call, const char *shape, ...)
{
    GRAPH_FORMAT_TEXT(shape);
    graph_node node;
    return graph_make_node(g, call, text, &node) ? node.place.kernel : NULL;
}

void graph_fix_layouts(const graph_node *node)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        if (node->operands[o].tensor)
            node->operands[o].tensor->layouts = 1U << choose_layout(node->place.kernel, node, o);
}

void graph_choose_kernels(graph *g)
{
    for (size_t n = 0; !g->error && n < g->nodes->len; n++) {
        graph_node *node = graph_node_at(g, n);
        if (g->plan->device)
            node->place.kernel = choose_kernel(g->plan, node, &node->place.shape, &g->error);
        if (g->survey || g->error)
            continue;
        graph_fix_layouts(node);
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            if (node->operands[o].tensor)
                node->operands[o].tensor->needed = true;
    }
}
