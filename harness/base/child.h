/* Runs a tool in a temporary folder of its own, within limits. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { CHILD_MAX_INPUTS = 2 };

typedef struct {
    const char *name; /* in the folder */
    const void *data;
    size_t size;
} child_input;

/* A limit of 0 is none. */
typedef struct {
    const char *command; /* words, quoted as for a shell. The first is looked for on the PATH */
    char **environment;  /* NULL for this process's */
    child_input inputs[CHILD_MAX_INPUTS];
    const char *output;                /* the name of a file that it writes, or NULL */
    uint64_t cpu_seconds;              /* past which it gets SIGKILL */
    gint64 deadline;                   /* by g_get_monotonic_time(), at which it gets SIGALRM */
    uint64_t memory_bytes, file_bytes; /* past which its own calls fail */
} child_request;

typedef struct {
    int status;      /* as waitpid() gives it */
    char *out, *err; /* what it printed */
    GBytes *output;  /* the file, with a NUL after it. NULL unless the status is 0 */
} child_result;

/* Waits for the tool, whose own failure is no error. One that cannot be started is ERROR_NO_DEVICE. */
bool child_run(const child_request *request, child_result *result, GError **error);

void child_result_clear(child_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(child_result, child_result_clear)
