/* llvmpipe gives an invocation one budget of iterations for all its loops. Once that is spent, each loop runs once.
 * A loop watch notices: after the kernel's own work it walks a chain of two links in a buffer, and if the links do not
 * add up, the loop was cut short.
 *
 * The watch runs once, in a new entry point that first calls the old one. One before each `return` would be run, with
 * no lane active, in every iteration of a loop around it, and so would spend a budget that the kernel does not. */
#pragma once

#include <glib.h>

enum { LOOP_WATCH_FIRST = 1, LOOP_WATCH_END = 3, LOOP_WATCH_SUM = 2 + 7, LOOP_WATCH_HIT = 0x10057 };

/* The buffer at the start. Word 0 becomes LOOP_WATCH_HIT. */
static const guint32 LOOP_WATCH_WORDS[] = {0, 2, 7, 0};

/* The statements, for a buffer named assay_watch. `declare` starts the declaration of an unsigned integer. */
static inline void loop_watch_append(GString *text, const char *declare)
{
    g_string_append_printf(text,
                           "%s assay_at = %du; %s assay_sum = 0u; "
                           "while (true) { assay_at = assay_watch[assay_at]; assay_sum += assay_at; "
                           "if (assay_at >= %du) { break; } } "
                           "if (assay_sum != %du) { assay_watch[0] = %du; } ",
                           declare, LOOP_WATCH_FIRST, declare, LOOP_WATCH_END, LOOP_WATCH_SUM, LOOP_WATCH_HIT);
}
