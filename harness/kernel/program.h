/* Builds one pass of a kernel for a device. */
#pragma once

#include "kernel/fit.h"

typedef struct {
    const kernel *kernel;
    const pass *pass;
    const pass_settings *settings;
    const dev_info *device;
} program_request;

typedef struct {
    dev_pipeline *pipeline;
    dev_slot slots[DEV_MAX_BINDINGS];
    int canary_slot; /* -1 without one */
} program;

/* With `canary`, the program sets the first word of one more binding if the driver cuts its loops short
 * (canary.h). `error` may not be NULL. */
bool program_build(program *built, dev_device *device, const program_request *request, bool canary, GError **error);

/* The lines that go before a pass's source, and the version of SPIR-V that its GLSL is compiled to. */
char *program_macros(const program_request *request);
uint32_t program_spirv_target(const dev_info *device);
