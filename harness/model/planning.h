/* The inside of a plan, for this folder alone. */
#pragma once

#include "base/memory.h"
#include "model/graph.h"

struct model_plan {
    const model_file *file;
    dev_info *device;      /* NULL: the oracle */
    model_options options; /* with no default left */
    model_summary summary;
    size_t logits_batch;  /* the most tokens of a pass that gives all their logits */
    uint64_t piece_bytes; /* the largest tensor; weights that are larger are cut */
    uint64_t padding;     /* quantised rows are padded to a multiple of this many values */
    bool fuses;           /* false on the oracle, and where a fused op could bypass a replacement */

    GPtrArray *kept;      /* of graph_tensor: each layer's two caches, then the weights */
    GHashTable *weights;  /* from a model_weight to its tensor */
    GHashTable *rankings; /* choose.c's, by shape */
};

/* The most tokens in one pass. */
static inline size_t plan_batch(const model_plan *plan, model_output output)
{
    return output == MODEL_ALL_LOGITS ? plan->logits_batch : plan->summary.batch;
}

/* --- choose.c --- */

GHashTable *choose_rankings_new(void);

/* The kernel for a node at a shape, or ERROR_UNSUPPORTED. Needs a device. */
const kernel *choose_kernel(model_plan *plan, const graph_node *node, const op_shape *shape, GError **error);

/* Leaves the node's weights only the layouts in which it can take them. */
void choose_narrow_layouts(model_plan *plan, const graph_node *node);

bool choose_is_replacement(const model_plan *plan, const kernel *k);
bool choose_replaces_op(const model_plan *plan, const op_def *op);

/* The narrowest rounding that a kernel declares. */
ref_rounding choose_narrowest(const kernel *k);
