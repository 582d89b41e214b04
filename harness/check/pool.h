/* Runs tasks in worker processes, so that a driver's crash or hang is one task's outcome. Workers are forked from
 * the caller, which must never load a driver itself; they see its memory as it was then. */
#pragma once

#include <jansson.h>

#include "base/error.h"

enum { POOL_MAX_JOBS = 256 };

typedef enum { POOL_DONE, POOL_CRASHED, POOL_TIMED_OUT } pool_outcome;

typedef struct {
    unsigned jobs;  /* default: one for each core */
    double timeout; /* seconds for one task; 0: none */
    void *context;

    /* In the caller: a task for a worker (from 0), or NULL if there is none for now. It is asked again after every
     * outcome. A task whose "home" differs from that of the worker's last one gets a fresh process. */
    json_t *(*next)(void *context, unsigned worker);
    /* In a worker: a task's reply. After a reply with "retire": true, the worker is replaced. */
    json_t *(*work)(void *context, const json_t *task);
    /* In a worker, before it ends in good order. Optional. */
    void (*leave)(void *context);
    /* In the caller: `reply` if the task is done, else `cause`, such as "killed by SIGSEGV". False ends the run. */
    bool (*finish)(void *context, const json_t *task, pool_outcome outcome, json_t *reply, const char *cause,
                   GError **error);
} pool_params;

/* Returns when no task is left, or on an error, or on SIGINT or SIGTERM; no worker outlives it, or the caller.
 * Under AddressSanitizer, a leak in a worker that ends in good order is an error. */
bool pool_run(const pool_params *params, GError **error);

/* The signal that ended a run early, or 0. */
int pool_interrupted(void);
