/* A loop on all the cores that this process may use. Its threads start and end within the call, so the caller may fork
 * at any other time, and a short loop starts none. */
#pragma once

#include <stddef.h>

typedef void ref_loop_body(void *context, size_t first, size_t count);

/* Calls `body` on ranges that cover [0, count) once, in any order. `nanoseconds` is a guess at the cost of one item. */
void ref_parallel_for(size_t count, double nanoseconds, ref_loop_body *body, void *context);
