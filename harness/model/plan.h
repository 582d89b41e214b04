/* How a model will run on a device: its nodes, their kernels and the memory that they need. A plan loads no driver
 * and reads no weight; session.h runs it. */
#pragma once

#include "kernel/kernel.h"
#include "model/load/model_file.h"

/* The defaults are f32, except for a quantised model file on a GPU, which gets the narrow ones. */
typedef enum { MODEL_CACHE_DEFAULT, MODEL_CACHE_F32, MODEL_CACHE_F16 } model_cache;
typedef enum {
    MODEL_ACTIVATIONS_DEFAULT,
    MODEL_ACTIVATIONS_F32, /* no built-in kernel that rounds anything to less than f32 */
    MODEL_ACTIVATIONS_Q8,  /* also the kernels that round to int8 or f16 */
} model_activations;

enum { MODEL_BATCH = 512 };

typedef struct {
    ref_type quantize; /* REF_Q4_0, REF_Q8_0 or REF_I8, for every matrix but the embedding; 0: as the file has them */
    model_cache cache;
    model_activations activations;
    size_t context;    /* positions in the cache; at most, and by default, the model's context or its sliding window */
    bool past_context; /* lets `context` pass the model's own, as timing at a depth may */
    size_t batch;      /* the most tokens in one pass; default MODEL_BATCH */
    /* Optional kernels, which must outlive the plan. Each replaces the built-in ones in every node that it can take. */
    const GPtrArray *replacements;
    /* Optional: a stored tuning's kernel to go before the built-in one `like`, or NULL. It must outlive the plan, and
     * is taken if it fits, and its precision and its weights' layout are those of the run. */
    const kernel *(*tuned)(void *context, const op_shape *shape, const kernel *like);
    void *tuned_context;
} model_options;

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

typedef struct model_plan model_plan;

/* `device` is copied; NULL is the oracle. The file must outlive the plan. A node that no kernel takes is
 * ERROR_UNSUPPORTED. */
model_plan *model_plan_new(const model_file *file, const dev_info *device, const model_options *options,
                           GError **error);
void model_plan_free(model_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_plan, model_plan_free)

/* The options with their defaults and limits applied. */
typedef struct {
    size_t context, batch;
    const char *context_limit; /* what made the context less than was asked, or NULL */
    ref_type cache;
    ref_type weights;        /* of the feed-forward matrices, which are most of a model */
    const char *activations; /* the narrowest that a chosen kernel declares: "f32", "f16", "q8", ... */
    uint64_t weight_bytes, cache_bytes, work_bytes;
    uint64_t token_bytes; /* that decoding the first token moves through memory, nearly all of them weights */
} model_summary;

const model_summary *model_plan_summary(const model_plan *plan);

/* Fails with ERROR_UNSUPPORTED, and what the model needs, unless the device has room for it beside `taken` bytes. */
bool model_plan_fits(const model_plan *plan, uint64_t taken, GError **error);

/* One distinct shape of a pass. */
typedef struct {
    op_shape shape;
    const kernel *kernel; /* NULL on the oracle */
    const char *name;     /* of the first node that has it: "q", "down", "logits" */
    size_t n_nodes;
    uint64_t moves; /* a bit for each variable that grows with the position */
    bool replaced;  /* the kernel is one of `replacements` */
} model_use;

/* Adds to an array of model_use those of a request that it lacks. Decode is {.n_tokens = 1, .output = MODEL_ARGMAX}.
 * A request of more tokens than a batch stands for its first batch. */
bool model_plan_uses(model_plan *plan, const model_request *request, GArray *uses, GError **error);
