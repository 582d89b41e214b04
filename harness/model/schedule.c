#include "model/schedule.h"

static bool conflict(const graph_node *a, const graph_node *b)
{
    for (int i = 0; i < OP_MAX_OPERANDS; i++)
        for (int j = 0; a->operands[i].tensor && j < OP_MAX_OPERANDS; j++)
            if (a->operands[i].tensor == b->operands[j].tensor && (graph_writes(a, i) || graph_writes(b, j)))
                return true;
    return false;
}

static void form_waves(graph *g)
{
    for (size_t n = 0, first = 0, wave = 0; n < g->nodes->len; n++) {
        graph_node *node = graph_node_at(g, n);
        for (size_t other = first; other < n; other++)
            if (conflict(graph_node_at(g, other), node)) {
                wave++;
                first = n;
                break;
            }
        node->wave = wave;
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            if (node->operands[o].tensor)
                node->operands[o].tensor->last_wave = wave;
    }
}

/* A model's activations come in a few sizes, so only equals take turns. That also keeps padding zero. */
static bool interchangeable(const graph_tensor *a, const graph_tensor *b)
{
    return a->bytes == b->bytes && a->cols == b->cols && a->pitch == b->pitch;
}

/* A buffer is free a whole wave after its last use, so that reuse adds no hazard. What the host gives is never free,
 * so that a pass can run again. */
static void find_owner(graph *g, graph_tensor *tensor, size_t wave)
{
    if (!tensor || tensor->owner)
        return;
    for (size_t slot = 0; slot < g->slots->len; slot++) {
        graph_tensor *owner = g->slots->pdata[slot];
        if (owner->last_wave < wave && !owner->given && interchangeable(owner, tensor)) {
            owner->last_wave = tensor->last_wave;
            tensor->owner = owner;
            return;
        }
    }
    tensor->owner = tensor;
    g_ptr_array_add(g->slots, tensor);
}

void schedule_graph(graph *g)
{
    form_waves(g);
    if (g->output != MODEL_NOTHING)
        g->logits.tensor->last_wave = g->result.tensor->last_wave = SIZE_MAX;
    find_owner(g, g->tokens.tensor, 0);
    for (size_t i = 0; i < MODEL_MAX_ROPES; i++)
        find_owner(g, g->angles[i].tensor, 0);
    for (size_t n = 0; n < g->nodes->len; n++) {
        const graph_node *node = graph_node_at(g, n);
        for (int o = 0; o < OP_MAX_OPERANDS; o++)
            find_owner(g, node->operands[o].tensor, node->wave);
    }
}
