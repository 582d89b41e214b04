/* Tells whether a mutant compiles to the same programs as its original. */
#pragma once

#include "kernel/variant.h"

/* A digest of all the variants' optimised SPIR-V. NULL unless the kernel is GLSL and spirv-opt is on the PATH. */
char *mutate_variants_digest(const GArray *variants, const kernel *k, const dev_info *device);
