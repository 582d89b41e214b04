#include "model/fuse/rewrite.h"

#include "kernel/manifest.h"
#include "model/choose.h"
#include "op/compose/compose.h"

/* While the rules run, nodes keep their places and each activation is written once. An output that takes the memory of
 * a residual stays a tensor of its own until the end. */
struct rewrite {
    graph *graph;
    GHashTable *users;       /* from a tensor to a GPtrArray of the nodes that read or write it */
    GHashTable *residuals;   /* from an output to the tensor whose memory it takes */
    GHashTable *overwriters; /* from such a tensor to the node that overwrites it */
};

static const GPtrArray *users_of(const rewrite *r, const graph_tensor *tensor)
{
    static const GPtrArray none = {0};
    const GPtrArray *users = g_hash_table_lookup(r->users, tensor);
    return users ? users : &none;
}

static void add_user(rewrite *r, graph_tensor *tensor, graph_node *node)
{
    if (!tensor || tensor->kind == TENSOR_WEIGHT)
        return;
    if (!g_hash_table_contains(r->users, tensor))
        g_hash_table_insert(r->users, tensor, g_ptr_array_new());
    GPtrArray *users = g_hash_table_lookup(r->users, tensor);
    if (!g_ptr_array_find(users, node, NULL))
        g_ptr_array_add(users, node);
}

static void add_uses(rewrite *r, graph_node *node)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++)
        add_user(r, node->views[o].tensor, node);
}

rewrite *rewrite_begin(graph *g)
{
    rewrite *r = g_new(rewrite, 1);
    *r = (rewrite){.graph = g,
                   .users = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                   .residuals = g_hash_table_new(NULL, NULL),
                   .overwriters = g_hash_table_new(NULL, NULL)};
    for (size_t n = 0; n < g->nodes->len; n++)
        add_uses(r, graph_node_at(g, n));
    return r;
}

static graph_tensor *memory_of(const rewrite *r, graph_tensor *tensor)
{
    while (g_hash_table_contains(r->residuals, tensor))
        tensor = g_hash_table_lookup(r->residuals, tensor);
    return tensor;
}

void rewrite_end(rewrite *r)
{
    graph *g = r->graph;
    guint count = 0;
    for (size_t n = 0; n < g->nodes->len; n++) {
        graph_node node = *graph_node_at(g, n);
        if (node.dropped)
            continue;
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            node.operands[o].tensor = memory_of(r, node.operands[o].tensor);
        node.place.index = count;
        *graph_node_at(g, count++) = node;
    }
    g_array_set_size(g->nodes, count);
    g_hash_table_unref(r->users);
    g_hash_table_unref(r->residuals);
    g_hash_table_unref(r->overwriters);
    g_free(r);
}

const graph *rewrite_graph(const rewrite *r)
{
    return r->graph;
}

/* The operand through which a node writes to a tensor, or -1. */
static int output_in(const graph_node *node, const graph_tensor *tensor)
{
    for (int o = 0; !node->dropped && o < OP_MAX_OPERANDS; o++)
        if (node->views[o].tensor == tensor && graph_writes(node, o))
            return o;
    return -1;
}

static bool reads(const rewrite *r, const graph_node *node, const graph_tensor *tensor)
{
    for (int o = 0; !node->dropped && o < OP_MAX_OPERANDS; o++)
        if (node->views[o].tensor == tensor && !graph_writes(node, o))
            return true;
    return !node->dropped && g_hash_table_lookup(r->overwriters, tensor) == node;
}

/* The host counts as a reader of what it may fetch. */
static size_t count_readers(const rewrite *r, const graph_tensor *tensor)
{
    const GPtrArray *users = users_of(r, tensor);
    size_t count = tensor == r->graph->logits.tensor || tensor == r->graph->result.tensor;
    for (size_t i = 0; i < users->len; i++)
        count += reads(r, users->pdata[i], tensor);
    return count;
}

static bool writes_view(const graph_node *node, graph_view view)
{
    int output = output_in(node, view.tensor);
    return output >= 0 && graph_same_values(node->views[output], view);
}

const graph_node *rewrite_writer(const rewrite *r, graph_view view, const char *op)
{
    const GPtrArray *users = users_of(r, view.tensor);
    const graph_node *writer = NULL;
    for (size_t i = 0; i < users->len; i++) {
        if (output_in(users->pdata[i], view.tensor) < 0)
            continue;
        if (writer)
            return NULL;
        writer = users->pdata[i];
    }
    return writer && writes_view(writer, view) && (!op || graph_node_is(writer, op)) ? writer : NULL;
}

const graph_node *rewrite_feeder(const rewrite *r, graph_view view, const char *op)
{
    return count_readers(r, view.tensor) == 1 ? rewrite_writer(r, view, op) : NULL;
}

/* The nodes that write what `fused` does, or NULL if one of them also writes something else. */
static GPtrArray *find_replaced(const rewrite *r, const graph_node *fused)
{
    g_autoptr(GPtrArray) replaced = g_ptr_array_new();
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const GPtrArray *users = users_of(r, graph_writes(fused, o) ? fused->views[o].tensor : NULL);
        for (size_t i = 0; i < users->len; i++)
            if (writes_view(users->pdata[i], fused->views[o]))
                g_ptr_array_add(replaced, users->pdata[i]);
    }
    for (size_t i = 0; i < replaced->len; i++) {
        const graph_node *node = replaced->pdata[i];
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            if (graph_writes(node, o) && !writes_view(fused, node->views[o]))
                return NULL;
    }
    return replaced->len ? g_steal_pointer(&replaced) : NULL;
}

/* Whether a node's results are of no use: they are activations that nothing reads, other than `kept`. */
static bool is_idle(const rewrite *r, const graph_node *node, const graph_tensor *kept)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const graph_tensor *tensor = node->views[o].tensor;
        if (graph_writes(node, o) && (tensor->kind != TENSOR_ACTIVATION || tensor == kept || count_readers(r, tensor)))
            return false;
    }
    return true;
}

/* Drops the idle nodes behind one that is gone, and lists them. */
static void drop_idle_writers(const rewrite *r, const graph_node *gone, const graph_tensor *kept, GPtrArray *dropped)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const GPtrArray *users = users_of(r, graph_writes(gone, o) ? NULL : gone->views[o].tensor);
        for (size_t i = 0; i < users->len; i++) {
            graph_node *writer = users->pdata[i];
            if (output_in(writer, gone->views[o].tensor) < 0 || !is_idle(r, writer, kept))
                continue;
            writer->dropped = true;
            g_ptr_array_add(dropped, writer);
        }
    }
}

/* Whether each input is ready and still there, and no output is read before it is written. */
static bool is_in_order(const rewrite *r, const graph_node *fused)
{
    for (int o = 0; o < OP_MAX_OPERANDS; o++) {
        const graph_tensor *tensor = fused->views[o].tensor;
        const graph_node *overwriter = g_hash_table_lookup(r->overwriters, tensor);
        if (overwriter && overwriter <= fused)
            return false;
        const GPtrArray *users = users_of(r, tensor);
        for (size_t i = 0; i < users->len; i++) {
            const graph_node *other = users->pdata[i];
            bool reads_early = graph_writes(fused, o) && other < fused && reads(r, other, tensor);
            bool writes_late = !graph_writes(fused, o) && other > fused && output_in(other, tensor) >= 0;
            if (reads_early || writes_late)
                return false;
        }
    }
    return true;
}

static graph_view first_output(const graph_node *node)
{
    int o = 0;
    while (!graph_writes(node, o))
        o++;
    return node->views[o];
}

static bool may_overwrite(const rewrite *r, const graph_node *fused, graph_view residual)
{
    const GPtrArray *users = users_of(r, residual.tensor);
    for (size_t i = 0; i < users->len; i++)
        if ((const graph_node *)users->pdata[i] >= fused && reads(r, users->pdata[i], residual.tensor))
            return false;
    graph_view sum = first_output(fused);
    return residual.tensor->kind == TENSOR_ACTIVATION && !g_hash_table_contains(r->overwriters, residual.tensor) &&
           residual.tensor->bytes == sum.tensor->bytes && !residual.offset && !sum.offset && !residual.pitch &&
           !sum.pitch && sum.tensor != r->graph->logits.tensor;
}

/* Makes the change, and takes it back if it breaks the order. */
static bool substitute(rewrite *r, const graph_node *fused, GPtrArray *dropped, graph_view residual)
{
    graph_node *place = dropped->pdata[0];
    for (size_t i = 0; i < dropped->len; i++) {
        graph_node *node = dropped->pdata[i];
        node->dropped = true;
        place = MAX(place, node);
    }
    const graph_node before = *place;
    *place = *fused;
    place->place.layer = before.place.layer;
    add_uses(r, place);
    drop_idle_writers(r, &before, residual.tensor, dropped);
    for (size_t i = 0; i < dropped->len; i++)
        drop_idle_writers(r, dropped->pdata[i], residual.tensor, dropped);
    bool overwrites = residual.tensor && may_overwrite(r, place, residual);
    bool allowed = (overwrites || !residual.tensor) && is_in_order(r, place);
    if (!allowed) {
        *place = before;
        for (size_t i = 0; i < dropped->len; i++)
            ((graph_node *)dropped->pdata[i])->dropped = false;
        return false;
    }
    if (overwrites) {
        add_user(r, residual.tensor, place);
        g_hash_table_insert(r->overwriters, residual.tensor, place);
        g_hash_table_insert(r->residuals, first_output(place).tensor, residual.tensor);
    }
    graph_fix_layouts(place);
    return true;
}

/* On a software driver, a kernel for GPUs is slower than the plain nodes. */
static bool is_worth_it(const model_plan *plan, const kernel *k)
{
    return !k || plan->device->kind != DEV_SOFTWARE || k->manifest->suits != SUITS_GPU ||
           choose_is_replacement(plan, k);
}

static bool try_node(rewrite *r, graph_view residual, const graph_call *call, const char *shape)
{
    graph_node fused;
    if (!graph_make_node(r->graph, call, shape, &fused) || !is_worth_it(r->graph->plan, fused.place.kernel))
        return false;
    if (compose_quantises(&fused.place.shape) && r->graph->plan->options.activations != MODEL_ACTIVATIONS_Q8)
        return false;
    g_autoptr(GPtrArray) replaced = find_replaced(r, &fused);
    return replaced && substitute(r, &fused, replaced, residual);
}

bool rewrite_try(rewrite *r, const graph_call *call, const char *shape, ...)
{
    GRAPH_FORMAT_TEXT(shape);
    return try_node(r, GRAPH_ABSENT, call, text);
}

bool rewrite_try_onto(rewrite *r, graph_view residual, const graph_call *call, const char *shape, ...)
{
    GRAPH_FORMAT_TEXT(shape);
    return try_node(r, residual, call, text);
}
