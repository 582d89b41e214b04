/* llvmpipe gives an invocation one budget of iterations for all its loops. Once that is spent, each loop runs once.
 * A canary notices: after the kernel's own work it walks a chain of two links in a buffer, and if the links do not add
 * up, the loop was cut short.
 *
 * The canary runs once, in a new entry point that first calls the old one. One before each `return` would be run, with
 * no lane active, in every iteration of a loop around it, and so would spend a budget that the kernel does not. */
#pragma once

#include "kernel/reflect.h"

enum { CANARY_FIRST = 1, CANARY_END = 3, CANARY_SUM = 2 + 7, CANARY_HIT = 0x10057 };

/* The buffer at the start. Word 0 becomes CANARY_HIT. */
#define CANARY_WORDS                                                                                                   \
    {                                                                                                                  \
        0, 2, 7, 0                                                                                                     \
    }

#define CANARY_OPENCL_ENTRY "assay_canary_entry"

GBytes *canary_in_spirv(const spirv_module *module, int slot);

/* Fails with ERROR_UNSUPPORTED if the entry point cannot be made out. */
GBytes *canary_in_text(const program_request *request, const char *text, const shader_interface *shader, int slot,
                       GError **error);
