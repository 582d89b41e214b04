#include "model/forward.h"

#include "model/family/architecture.h"
#include "model/fuse/fuse.h"
#include "model/relay.h"
#include "model/schedule.h"

graph *forward_graph(model_plan *plan, size_t n_tokens, model_output output, bool survey, GError **error)
{
    g_autoptr(graph) g = g_new(graph, 1);
    *g = (graph){.plan = plan,
                 .n_tokens = n_tokens,
                 .output = output,
                 .nodes = g_array_new(false, false, sizeof(graph_node)),
                 .activations = g_ptr_array_new_with_free_func(g_free),
                 .slots = g_ptr_array_new(),
                 .layer = -1,
                 .survey = survey};
    g->tokens = graph_activation(g, 1, n_tokens);
    g->tokens.tensor->given = true;
    for (size_t i = 0; i < plan->file->n_ropes; i++) {
        g->angles[i] = graph_activation(g, n_tokens, plan->file->ropes[i].dims);
        g->angles[i].tensor->given = true;
        g->angles[i].tensor->needed = true; /* even if no layer has this RoPE */
    }
    plan->file->architecture->forward(g);
    if (plan->fuses && !g->error)
        fuse_graph(g);
    graph_choose_kernels(g);
    if (g->error) {
        g_propagate_error(error, g->error);
        return NULL;
    }
    relay_mark(g);
    schedule_graph(g);
    return g_steal_pointer(&g);
}
