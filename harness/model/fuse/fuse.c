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

void fuse_graph(graph *g)
{
    rewrite *r = rewrite_begin(g);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        for (size_t n = 0; n < g->nodes->len; n++)
            if (!graph_node_at(g, n)->dropped)
                rules[i](r, graph_node_at(g, n));
    rewrite_end(r);
}
