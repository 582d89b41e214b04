/* The programs that a kernel is compiled into: a pass's source under the macros that a device and a shape give. */
#pragma once

#include "kernel/types.h"

typedef struct {
    size_t source;     /* in kernel.files */
    const char *entry; /* as the source has it */
    char *macros;
} kernel_variant;

/* An empty array of kernel_variant. */
GArray *kernel_variants_new(void);

/* Adds those that a shape runs, unless they are there. */
void kernel_variants_add(GArray *variants, const kernel *k, const dev_info *device, const op_shape *shape);

/* NULL if it does not compile, or if its language is compiled by drivers alone. */
GBytes *kernel_variant_compile(const kernel_variant *variant, const kernel *k, const dev_info *device);
