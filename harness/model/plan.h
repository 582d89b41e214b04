/* How a model will run on a device: its nodes, their kernels and the memory that they need. A plan loads no driver
 * and reads no weight; session.h runs it. */
#pragma once

#include "model/load/model_file.h"
#include "model/types.h"

/* `device` is copied; NULL is the oracle. The file must outlive the plan. A node that no kernel takes is
 * ERROR_UNSUPPORTED. */
model_plan *model_plan_new(const model_file *file, const dev_info *device, const model_options *options,
                           GError **error);
void model_plan_free(model_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_plan, model_plan_free)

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
