/* A model loaded on a device, or on the oracle, with its cache. */
#pragma once

#include "kernel/launch.h"
#include "model/plan.h"

typedef struct model_session model_session;

/* Loads the weights. `l` is a launcher on the plan's device, or NULL for the oracle; both must outlive the session.
 * A plan has one session at a time. A model that does not fit is ERROR_UNSUPPORTED, with what it needs, before anything
 * is loaded. */
model_session *model_session_new(model_plan *plan, launcher *l, GError **error);
void model_session_free(model_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_session, model_session_free)

/* Runs any number of tokens, in batches, and stores in `result` what the request's `output` says. The first request
 * of a kind compiles and records its list, so a benchmark warms up with the request that it times. */
bool model_session_eval(model_session *session, const model_request *request, void *result, GError **error);

/* After a request for MODEL_ARGMAX: the logits from which it chose, for g_free(). */
float *model_session_logits(const model_session *session, GError **error);

/* Compiles and records all that a request needs, and runs nothing. */
bool model_session_prepare(model_session *session, const model_request *request, GError **error);

/* For timing: fills the first `depth` positions of the cache with random values, and lets a model with recurrent
 * state start a request anywhere. Without it, that is at 0 or where the last one ended. */
bool model_session_fill(model_session *session, size_t depth, GError **error);

/* What it now holds of the device's memory, or for the oracle of the host's. */
uint64_t model_session_bytes(const model_session *session);

/* How many nodes have run on one of the plan's `replacements`. */
uint64_t model_session_replaced(const model_session *session, const kernel *k);

/* Runs a request of at most one batch with each node waiting for the last, and returns an array of model_timing.
 * Timestamps and waits cost time, so the sum is more than a plain pass takes. Needs DEV_TIMESTAMPS. */
GArray *model_session_profile(model_session *session, const model_request *request, GError **error);

/* From now on nodes run one at a time, and each is shown to the watcher. A device then also runs its recording, and a
 * result that differs from that of the nodes alone is ERROR_WRONG. */
void model_session_watch(model_session *session, model_watcher *watcher, void *context);
