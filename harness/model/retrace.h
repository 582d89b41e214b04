/* Runs the end of a failed run again, a node at a time, in a fresh worker. A node that crashes or hangs is then the
 * last one in the worker's news. */
#pragma once

#include "model/setup.h"

/* The requests that have begun since the last one at position 0. */
typedef struct {
    GArray *requests; /* of model_request, without their tokens */
    GArray *tokens;   /* of int32_t, by position */
} model_trail;

static inline const model_request *model_trail_at(const model_trail *trail, size_t index)
{
    return &g_array_index(trail->requests, model_request, index);
}

/* Loads the model. If the setup has `not_finite`, it stops at the first node that writes NaN or infinity, and gives
 * `fields` its `bad_node`, any `bad_weight`, and a `message`. */
bool model_retrace(model_setup *m, const model_trail *trail, json_t *fields, GError **error);
