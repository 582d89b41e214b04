/* The rules. Each is shown a node, and calls rewrite_try() if that node and those behind it have the form it knows. */
#pragma once

#include "model/fuse/rewrite.h"

typedef void fuse_rule(rewrite *r, const graph_node *node);

/* decode.c: the products of one token. */
fuse_rule fuse_decode_qkv, fuse_decode_projections, fuse_decode_swiglu, fuse_decode_residual, fuse_decode_biased,
    fuse_decode_product;

/* prefill.c: the products of a batch. */
fuse_rule fuse_prefill_projections, fuse_prefill_swiglu, fuse_prefill_residual, fuse_prefill_biased;

/* experts.c: one token's way through its experts, and a batch's. */
fuse_rule fuse_experts_hidden, fuse_experts_residual, fuse_grouped_swiglu;

/* heads.c: what lies between the products for Q, K and V and attention. */
fuse_rule fuse_rope_store;

/* residual.c: other steps that end in a residual sum. */
fuse_rule fuse_norm_residual, fuse_mixture_residual;
