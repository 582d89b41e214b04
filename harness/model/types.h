/* What plans and sessions take and give. */
#pragma once

#include "kernel/kernel.h"
#include "model/weight.h"

typedef struct model_plan model_plan;

/* The defaults are f32, except for a quantised model file on a GPU, which gets the narrow ones. */
typedef enum { MODEL_CACHE_DEFAULT, MODEL_CACHE_F32, MODEL_CACHE_F16 } model_cache;
typedef enum {
    MODEL_ACTIVATIONS_DEFAULT,
    MODEL_ACTIVATIONS_F32, /* no built-in kernel that rounds anything to less than f32 */
    MODEL_ACTIVATIONS_Q8,  /* also the kernels that round to int8 or f16 */
} model_activations;

/* Whether the dispatches of one token overlap (relay.h). By default they do on a GPU, where their kernels can. */
typedef enum { MODEL_OVERLAP_DEFAULT, MODEL_OVERLAP_OFF, MODEL_OVERLAP_ON } model_overlap;

enum { MODEL_BATCH = 512 };

typedef struct {
    ref_type quantize; /* REF_Q4_0, REF_Q8_0 or REF_I8, for every matrix but the embedding; 0: as the file has them */
    model_cache cache;
    model_activations activations;
    model_overlap overlap;
    size_t context;      /* positions in the cache; at most, and by default, the model's context */
    bool past_context;   /* lets `context` pass the model's own, as timing at a depth may */
    size_t batch;        /* the most tokens in one pass; default MODEL_BATCH */
    bool checked_argmax; /* MODEL_ARGMAX gives -1 if a logit is not finite */
    bool dumped;         /* each node's outputs are saved under its name */
    /* Optional kernels, which must outlive the plan. Each replaces the built-in ones in every node that it can take. */
    const GPtrArray *replacements;
    /* Optional: a stored tuning's kernel to go before the built-in one `like`, or NULL. It must outlive the plan, and
     * is taken if it fits, and its precision and its weights' layout are those of the run. */
    const kernel *(*tuned)(void *context, const op_shape *shape, const kernel *like);
    void *tuned_context;
} model_options;

/* The options with their defaults and limits applied. */
typedef struct {
    size_t context, batch;
    const char *context_limit; /* what made the context less than was asked, or NULL */
    ref_type cache;
    ref_type weights;            /* of the feed-forward matrices, which are most of a model */
    const char *activations;     /* the narrowest that a chosen kernel declares: "f32", "f16", "q8", ... */
    bool overlaps;               /* the dispatches of one token do */
    const char *overlap_failure; /* why they no longer do, or NULL */
    uint64_t weight_bytes, cache_bytes, work_bytes;
} model_summary;

/* What a pass gives back. */
typedef enum {
    MODEL_NOTHING,    /* it only fills the cache */
    MODEL_ARGMAX,     /* an int32_t: the last token's likeliest successor, found on the device */
    MODEL_LOGITS,     /* `vocab` floats, for the last token */
    MODEL_ALL_LOGITS, /* `vocab` floats for each token */
    MODEL_OUTPUT_COUNT,
} model_output;

typedef struct {
    const int32_t *tokens; /* not needed for model_plan_uses() */
    size_t n_tokens, pos;  /* `pos` is the first token's; the cache must hold all before it */
    model_output output;
} model_request;

/* A node, in one pass. */
typedef struct {
    size_t index;
    const char *name; /* "q", "attention", "down", ... */
    int layer;        /* -1 before and after the layers */
    op_shape shape;
    const kernel *kernel; /* NULL on the oracle */
} model_place;

typedef struct {
    model_place place;
    double start, seconds; /* by the device's clock, from the start of the pass */
} model_timing;

/* A node that has just run. */
typedef struct {
    model_place place;
    const model_request *pass; /* the batch that it belongs to */
    const op_data *data;       /* its operands as they were beforehand, dense and in the plain layout */
    uint8_t *const *outputs;   /* what it wrote, by operand */
    uint32_t caches;           /* a bit for each operand that is a cache */
    const model_weight *weights[OP_MAX_OPERANDS]; /* of the operands that are weights */
} model_step;

/* Returning false ends the request with that error. */
typedef bool model_watcher(void *context, const model_step *step, GError **error);
