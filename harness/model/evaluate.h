/* Runs the requests of `run` and `perplexity`, under --verify and --dump if those are asked for. */
#pragma once

#include "model/setup.h"

/* Adds to the setup's `uses` those of a request. */
bool model_expect(model_setup *m, const model_request *request, GError **error);

/* As model_session_prepare(). */
bool model_prepare(model_setup *m, const model_request *request, GError **error);

/* As model_session_eval(), but logits that are not finite are ERROR_WRONG, and set `not_finite`. The time that it
 * takes is added to the setup's `seconds`. */
bool model_evaluate(model_setup *m, const model_request *request, void *result, GError **error);
