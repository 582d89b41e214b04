/* The code that a variant really uses: what the preprocessor keeps, and the entry point reaches. */
#pragma once

#include "kernel/token.h"
#include "kernel/variant.h"

/* An array of GArrays of token: the bodies of functions and macros, and the values of constants. */
GPtrArray *mutate_live_code(const kernel *k, const kernel_variant *variant);
