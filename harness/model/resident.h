/* The memory of tensors: a device's buffers, or the host's memory for the oracle. */
#pragma once

#include "model/planning.h"

/* Gives memory to those of an array of graph_tensor that are needed and lack it. Weights are loaded, and the rest are
 * zeros. `device` is NULL for the oracle, and `what` names the tensors if the host has no room for them. */
bool resident_load(dev_device *device, const GPtrArray *tensors, const char *what, GError **error);
void resident_unload(const GPtrArray *tensors);
uint64_t resident_host_bytes(const GPtrArray *tensors);

/* A tensor on a device, from `offset` to its end. */
static inline dev_span resident_span(const graph_tensor *tensor, uint64_t offset)
{
    return (dev_span){.buffer = tensor->owner->buffer, .offset = offset, .bytes = tensor->bytes - offset};
}

/* `bytes` is a multiple of 4. The first returns a copy, for g_free(). */
uint8_t *resident_read(const graph_tensor *tensor, uint64_t offset, uint64_t bytes, GError **error);
bool resident_write(const graph_tensor *tensor, const void *data, uint64_t bytes, GError **error);

/* Runs commands once. */
bool resident_run(dev_device *device, const dev_command *commands, size_t count, GError **error);

/* For a plan's recurrent states. A copy is an array of their bytes. */
bool resident_clear_states(dev_device *device, const GPtrArray *states, GError **error);
GPtrArray *resident_save_states(const GPtrArray *states, GError **error);
bool resident_restore_states(const GPtrArray *states, const GPtrArray *copy, GError **error);
