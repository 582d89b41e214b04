/* The weights and caches of a plan, in a device's memory. */
#pragma once

#include "model/executor.h"

typedef struct {
    model_plan *plan;
    launcher *launcher;
    dev_device *device;
    uint64_t before;                    /* what the device held already */
    GPtrArray *buffers;                 /* by slot of the plan's `kept`: NULL for a weight that is not needed */
    dev_buffer *spare[OP_MAX_OPERANDS]; /* for absent operands that a kernel binds */
} resident;

/* Fails before it loads anything if the plan does not fit. */
resident *resident_new(model_plan *plan, launcher *l, GError **error);
void resident_free(resident *r);

/* Loads the weights that graphs built since have come to need. */
bool resident_update(resident *r, GError **error);

/* A buffer of zeros. */
dev_buffer *resident_buffer(const resident *r, uint64_t bytes, GError **error);

/* Runs commands once. */
bool resident_run(const resident *r, const dev_command *commands, size_t count, GError **error);
