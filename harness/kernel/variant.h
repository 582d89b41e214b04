/* The programs that a kernel is compiled into: a pass's source under the macros that a device and a shape give. */
#pragma once

#include "kernel/types.h"

typedef struct {
    size_t prelude;     /* in kernel.files, or 0 */
    size_t source;      /* in kernel.files */
    const char *entry;  /* as the source has it */
    const char *macros; /* interned */
} kernel_variant;

/* An empty array of kernel_variant. */
GArray *kernel_variants_new(void);

/* Adds those that a shape runs, unless they are there. */
void kernel_variants_add(GArray *variants, const kernel *k, const dev_info *device, const op_shape *shape);

/* A digest of their optimised SPIR-V, which tells whether two sources compile to the same programs. NULL unless the
 * kernel is GLSL that compiles, and spirv-opt is on the PATH. */
char *kernel_variants_digest(const GArray *variants, const kernel *k, const dev_info *device);
