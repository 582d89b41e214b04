/* ggml's devices. Only workers load ggml's back ends, so that this process can still fork. */
#pragma once

#include <ggml-backend.h>

#include "result/document.h"

typedef struct {
    char **libraries; /* back ends to load beside those that ggml finds itself; NULL-ended, or NULL */
    size_t threads;   /* for a back end that has a count of them */
} backend_options;

/* An array of document_device. An ID is ggml's name for the device ("Vulkan0"), and a driver its back end ("Vulkan").
 */
GArray *backend_list(const backend_options *options, GError **error);

/* The device of that ID, or the first of the back end of that name. NULL means the first GPU, or else the CPU. */
bool backend_choose(const backend_options *options, const char *name, document_device *device, GError **error);

/* In a worker. From then on, a GGML_ABORT fails the worker's task with its message. */
ggml_backend_t backend_open(const backend_options *options, const char *id, GError **error);
