/* Runs a model in a worker process. A crash, a hang, or logits that are not finite then end the run with an error that
 * names the node. */
#pragma once

#include "model/outcome.h"

typedef struct {
    void *context;
    /* In the worker, once the model is loaded. It runs requests with model_evaluate(), each from position 0 or from
     * where the last one ended, and adds its figures to `fields`. What it reports is passed on. */
    bool (*work)(void *context, json_t *fields, GError **error);
    /* These are optional, and are called in the caller's process: as a request begins, and when the work has ended in
     * any way. */
    void (*follow)(void *context, const model_request *request);
    void (*finish)(void *context, const json_t *fields);
} model_job;

/* Takes a setup that has its plan and its `uses`, checks its kernels and does the job. The caller must not have loaded
 * a driver. */
bool model_supervise(model_setup *m, const model_job *job, model_outcome *outcome, GError **error);
