/* The programs that a kernel is compiled into: a pass's source under the macros that a device and a shape give. */
#pragma once

#include "kernel/kernel.h"

typedef struct {
    size_t source; /* in kernel.files */
    const char *entry;
    char *macros;
} mutate_variant;

/* An empty array of mutate_variant. */
GArray *mutate_variants_new(void);

/* Adds those that a shape runs, unless they are there. */
void mutate_variants_add(GArray *variants, const kernel *k, const dev_info *device, const op_shape *shape);

/* A digest of all the variants' optimised SPIR-V. NULL unless the kernel is GLSL and spirv-opt is on the PATH. */
char *mutate_variants_digest(const GArray *variants, const kernel *k, const dev_info *device);
