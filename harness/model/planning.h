/* The inside of a plan, and its tensors and nodes, for this folder alone. */
#pragma once

#include "model/types.h"
#include "model/weight.h"

struct model_plan {
    const model_file *file;
    dev_info *device;      /* NULL: the oracle */
    model_options options; /* with no default left */
    model_summary summary;
    size_t logits_batch;  /* the most tokens of a pass that gives all their logits */
    uint64_t piece_bytes; /* the largest tensor; weights that are larger are cut */
    uint64_t padding;     /* quantised rows are padded to a multiple of this many values */
    bool fuses;           /* false on the oracle, and where a fused op could bypass a replacement */

    GPtrArray *kept;         /* of graph_tensor: the weights, and the layers' caches and states */
    GPtrArray *states;       /* the recurrent states among those */
    GHashTable *named;       /* from a layer's number and a name to a cache or a state */
    GHashTable *weights;     /* from a model_weight to its tensor */
    GHashTable *rankings;    /* from the GBytes of a shape to its kernels, the preferred first */
    GHashTable *overlapping; /* from a kernel to its copy that overlaps */
};

/* The most tokens in one pass. */
static inline size_t plan_batch(const model_plan *plan, model_output output)
{
    return output == MODEL_ALL_LOGITS ? plan->logits_batch : plan->summary.batch;
}

static inline void plan_limit_context(model_plan *plan, uint64_t limit, const char *cause)
{
    if (limit && limit < plan->summary.context) {
        plan->summary.context = limit;
        plan->summary.context_limit = cause;
    }
}

/* No two tensors that are live together share a buffer: WebGPU lets no dispatch both read and write one. */
typedef struct graph_tensor {
    enum { TENSOR_ACTIVATION, TENSOR_WEIGHT, TENSOR_CACHE, TENSOR_STATE } kind;
    uint64_t bytes; /* a multiple of 16, since kernels read whole words */
    bool needed;    /* some node uses it */
    bool given;     /* the host writes it before each pass */

    struct graph_tensor *owner; /* whose memory it uses: its own, or an earlier activation's */
    dev_buffer *buffer;         /* an owner's memory on a device, */
    uint8_t *host;              /* or on the oracle, unless it is a weight that the file holds as it is */

    /* A cache has rows of `cols`. So has an activation whose rows are followed by zeros, up to `pitch`. */
    uint64_t cols, pitch;
    size_t last_wave; /* that uses an activation's memory */

    model_weight weight;
    unsigned layouts; /* a bit for each op_layout that all the weight's nodes can take; one bit once it is needed */
} graph_tensor;

typedef struct {
    graph_tensor *tensor; /* NULL for an absent operand */
    uint64_t rows, cols;
    uint64_t offset, pitch; /* in bytes; a pitch of 0 is whatever the op takes as dense */
} graph_view;

typedef struct {
    model_place place;                 /* its shape and kernel at position 0 */
    uint64_t moves;                    /* a bit for each variable to which the position is added */
    graph_view views[OP_MAX_OPERANDS]; /* as it was called with them, which fusion goes by */
    bool dropped;                      /* by fusion, which then closes the gaps */
    bool overlaps;                     /* it is a leg of a relay (relay.h) */
    struct {
        graph_tensor *tensor;
        uint64_t offset; /* where the binding starts, aligned; the shape's offset has the rest */
    } operands[OP_MAX_OPERANDS];
    size_t wave; /* the nodes of a wave are neighbours with no hazard among them, and may run together */
} graph_node;
