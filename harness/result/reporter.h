/* Where a run's output goes. The library prints nothing: it hands text to whoever called it. */
#pragma once

#include "base/error.h"

typedef enum {
    REPORT_RESULTS,  /* results for people, with their newlines */
    REPORT_NOTE,     /* one line beside the results, with no newline */
    REPORT_PROGRESS, /* one line that the next text replaces */
} report_channel;

typedef struct {
    const char *command_line; /* that the document records */
    const char *json;         /* the document's path, or NULL */
    void (*show)(void *context, report_channel channel, const char *text);
    void *context;
} reporter;

void report(const reporter *r, report_channel channel, const char *format, ...) G_GNUC_PRINTF(3, 4);
