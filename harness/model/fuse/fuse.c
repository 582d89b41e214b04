#include "model/fuse/fuse.h"

#include "model/fuse/rules.h"

/* A rule that takes more nodes goes before one that would take a part of them. */
static fuse_rule *const rules[] = {
    fuse_decode_qkv,          //
    fuse_rope_store,          //
    fuse_decode_projections,  //
    fuse_decode_swiglu,       //
    fuse_experts_hidden,      //
    fuse_experts_residual,    //
    fuse_grouped_swiglu,      //
    fuse_decode_residual,     //
    fuse_norm_residual,       //
    fuse_mixture_residual,    //
    fuse_decode_biased,       //
    fuse_decode_product,      //
    fuse_prefill_projections, //
    fuse_prefill_swiglu,      //
    fuse_prefill_residual,    //
    fuse_prefill_biased,      //
};

static void apply(rewrite *r, const graph *g, fuse_rule *rule)
{
    for (size_t n = 0; n < g->nodes->len; n++)
        if (!graph_node_at(g, n)->dropped)
            rule(r, graph_node_at(g, n));
}

void fuse_graph(graph *g)
{
    /* Scripts find an f32 run's tensors by the names of the plain nodes. A mixture keeps its sum's name. */
    bool keeps_names = g->plan->options.dumped && g->plan->options.activations == MODEL_ACTIVATIONS_F32;
    rewrite *r = rewrite_begin(g);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (!keeps_names || rules[i] == fuse_mixture_residual)
            apply(r, g, rules[i]);
    rewrite_end(r);
}
